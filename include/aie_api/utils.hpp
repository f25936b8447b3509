#pragma once

/// @file
/// Loops that the device's compiler unrolls or pipelines, and functions that print registers. The
/// host runs such a loop plainly, in the same order.

#include <string.h>

#include "block_vector.hpp"
#include "mask.hpp"

namespace aie {

/// Hints on how the device's compiler should pipeline a loop.
struct LoopOptions {
  /// How many of the first passes are taken out of the loop.
  unsigned peel_front = 0;
  /// How many of the last passes are taken out of the loop.
  unsigned peel_back = 0;
  /// Tunes the code before the loop on a device. It is ignored here.
  int preamble_offset = 0;
};

/// Calls `body(i)` for each `i` below `count`. The device's compiler relies on there being at least
/// `MinIterations`, so a lower count stops the kernel with an error.
template <unsigned MinIterations, LoopOptions = LoopOptions{}, class Body>
IRONSAND_INLINE void pipelined_loop(unsigned count, Body&& body) {
  detail::require(count >= MinIterations, "a pipelined_loop has fewer iterations than it promises");
  for (unsigned i = 0; i < count; ++i) body(i);
}

/// Does what `pipelined_loop` does with two bodies, which take turns. The one that peels more
/// passes from its front runs that many passes ahead.
template <unsigned MinIterations, LoopOptions first_options = LoopOptions{},
          LoopOptions second_options = LoopOptions{}, class First, class Second>
IRONSAND_INLINE void pipelined_loops(unsigned count, First&& first, Second&& second) {
  static_assert(first_options.peel_front + first_options.peel_back ==
                    second_options.peel_front + second_options.peel_back,
                "both bodies must peel the same number of iterations");
  detail::require(count >= MinIterations, "a pipelined_loop has fewer iterations than it promises");
  constexpr int lead = static_cast<int>(first_options.peel_front - second_options.peel_front);
  constexpr unsigned first_delay = lead < 0 ? -lead : 0;
  constexpr unsigned second_delay = lead > 0 ? lead : 0;
  for (unsigned i = 0; i < count + first_delay + second_delay; ++i) {
    if (i - first_delay < count) first(i - first_delay);
    if (i - second_delay < count) second(i - second_delay);
  }
}

namespace detail {

/// The index of an unrolled loop, which knows the loop's bounds.
template <class T, T Start, T End, T Index>
struct unrolled_index : std::integral_constant<T, Index> {
  static constexpr T min() { return Start; }
  static constexpr T max() { return End; }
  static constexpr T current() { return Index; }
};

template <class Body, class... Indices>
IRONSAND_INLINE void call_unrolled(Body& body, Indices... indices) {
  if constexpr (std::is_invocable_v<Body&, Indices...>) {
    body(indices...);
  } else {
    body();
  }
}

template <class T, T Start, T End, T Step, T Index, class Body>
IRONSAND_INLINE void unroll_from(Body& body) {
  if constexpr (Step > 0 ? Index < End : Index > End) {
    call_unrolled(body, unrolled_index<T, Start, End, Index>());
    unroll_from<T, Start, End, Step, Index + Step>(body);
  }
}

}  // namespace detail

/// Calls `body` for each index from `Start` up to but excluding `End`, unrolled at compile time.
/// The body takes the index as a constant, or takes nothing.
template <class T, T Start, T End, T Step = 1, class Body>
IRONSAND_INLINE void unroll_for(Body&& body) {
  detail::unroll_from<T, Start, End, Step, Start>(body);
}

/// Does what `unroll_for` does for the indices from 0 to `Times - 1`.
template <unsigned Times, class Body>
IRONSAND_INLINE void unroll_times(Body&& body) {
  unroll_for<unsigned, 0, Times>(body);
}

/// Nests two unrolled loops, and calls `body(y, x)` with `x` changing fastest.
template <class T, T StartY, T EndY, T StepY, T StartX, T EndX, T StepX, class Body>
IRONSAND_INLINE void unroll_for_2d(Body&& body) {
  unroll_for<T, StartY, EndY, StepY>([&](auto y) {
    unroll_for<T, StartX, EndX, StepX>([&](auto x) { detail::call_unrolled(body, y, x); });
  });
}

/// Does what `unroll_for_2d` does, with both indices counting from 0.
template <unsigned TimesY, unsigned TimesX, class Body>
IRONSAND_INLINE void unroll_times_2d(Body&& body) {
  unroll_for_2d<unsigned, 0, TimesY, 1, 0, TimesX, 1>(body);
}

/// A counter that goes from 0 to one less than a limit, and then starts again.
template <unsigned Limit = ~0U>
class circular_index {
 public:
  /// Starts at 0. The limit is the argument, or else `Limit`.
  constexpr circular_index(unsigned limit = Limit) : limit_(limit) {}
  /// Gives the present count.
  constexpr operator unsigned() const { return index_; }
  /// Adds one, or goes back to 0 on reaching the limit.
  constexpr circular_index& operator++() {
    index_ = index_ + 1 < limit_ ? index_ + 1 : 0;
    return *this;
  }
  constexpr circular_index operator++(int) {
    const auto earlier = *this;
    ++*this;
    return earlier;
  }

 private:
  unsigned limit_;
  unsigned index_ = 0;
};

namespace detail {

/// Kernels reach into the device library for these, also as `aie::Utils`.
namespace utils {
using aie::circular_index, aie::unroll_for, aie::unroll_for_2d, aie::unroll_times;
using detail::is_one_of_v;
constexpr bool is_powerof2(unsigned value) { return value != 0 && (value & (value - 1)) == 0; }
constexpr unsigned log2(unsigned value) { return 31 - __builtin_clz(value | 1); }
}  // namespace utils

/// Prints `count` elements from `first` on. Integers are multiplied by `2^scale` if that is not 1.
template <Register R>
void print_elements(const R& value, unsigned first, unsigned count, int scale = 0) {
  constexpr unsigned parts = element<typename R::value_type>::parts;
  const auto all = lanes(value);
  for (unsigned i = first * parts; i < (first + count) * parts; ++i) {
    if (R::is_floating_point() || scale != 0) {
      printf("%f ", __builtin_ldexp(static_cast<double>(all[i]), scale));
    } else {
      printf("%lld ", static_cast<long long>(all[i]));
    }
  }
}

inline void print_text(const char* text) { printf("%s", text != nullptr ? text : ""); }

}  // namespace detail

/// The name under which kernels reach `is_powerof2`, `log2` and the unrolled loops.
namespace Utils = detail::utils;

/// Prints `prefix` and then each lane on standard output, with a line break if `ends_line` is set.
/// It takes a vector, an accumulator, a block vector or a mask.
template <detail::Register R>
void print(const R& value, bool ends_line = false, const char* prefix = nullptr) {
  detail::print_text(prefix);
  detail::print_elements(value, 0, R::size());
  if (ends_line) printf("\n");
}

template <class T, unsigned N>
void print(const block_vector<T, N>& value, bool ends_line = false, const char* prefix = nullptr) {
  print(value.to_accum(), ends_line, prefix);
}

template <unsigned N>
void print(const mask<N>& value, bool ends_line = false, const char* prefix = nullptr) {
  detail::print_text(prefix);
  for (unsigned i = 0; i < N; ++i) printf("%d ", value.test(i) ? 1 : 0);
  if (ends_line) printf("\n");
}

/// Does what `print` does for fixed-point integers, and shows each as its value times `2^scale`.
template <class T, unsigned N>
void print_fixed(const vector<T, N>& value, int scale, bool ends_line = false,
                 const char* prefix = nullptr) {
  static_assert(!detail::is_floating_point_v<T>, "print_fixed takes integers");
  detail::print_text(prefix);
  detail::print_elements(value, 0, N, scale);
  if (ends_line) printf("\n");
}

/// Prints a register as a row-major matrix, with each row on a line and the later rows under the
/// first. `columns` must divide the number of lanes.
template <detail::Register R>
void print_matrix(const R& value, unsigned columns, const char* prefix = nullptr) {
  detail::require(columns != 0 && R::size() % columns == 0,
                  "the columns of print_matrix must divide the number of lanes");
  const int indent = prefix != nullptr ? static_cast<int>(strlen(prefix)) : 0;
  for (unsigned first = 0; first < R::size(); first += columns) {
    printf("%*s", indent, first == 0 && prefix != nullptr ? prefix : "");
    detail::print_elements(value, first, columns);
    printf("\n");
  }
}

}  // namespace aie
