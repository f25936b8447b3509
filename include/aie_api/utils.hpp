#pragma once

#include "accum.hpp"
#include "mask.hpp"

namespace aie {

struct LoopOptions {
  unsigned peel_front = 0;
  unsigned peel_back = 0;
};

/// Calls `body(i)` for each `i` below `count`. The device's compiler relies on the minimum.
template <unsigned MinIterations, LoopOptions = LoopOptions{}, class Body>
IRONSAND_INLINE void pipelined_loop(unsigned count, Body&& body) {
  detail::require(count >= MinIterations, "a pipelined_loop has fewer iterations than it promises");
  for (unsigned i = 0; i < count; ++i) body(i);
}

/// Calls `body` with each index as a constant, or with nothing.
template <class T, T Start, T End, T Step = 1, class Body>
IRONSAND_INLINE void unroll_for(Body&& body) {
  if constexpr (Step > 0 ? Start < End : Start > End) {
    if constexpr (std::is_invocable_v<Body, std::integral_constant<T, Start>>) {
      body(std::integral_constant<T, Start>());
    } else {
      body();
    }
    unroll_for<T, Start + Step, End, Step>(body);
  }
}

template <unsigned Times, class Body>
IRONSAND_INLINE void unroll_times(Body&& body) {
  unroll_for<unsigned, 0, Times>(body);
}

template <detail::Register R>
void print(const R& value, bool ends_line = false, const char* prefix = nullptr) {
  const auto lanes = detail::lanes(value);
  fputs(prefix != nullptr ? prefix : "", stdout);
  for (unsigned i = 0; i < detail::count_of<decltype(lanes)>; ++i) {
    if constexpr (R::is_floating_point()) {
      printf("%f ", lanes[i]);
    } else {
      printf("%lld ", static_cast<long long>(lanes[i]));
    }
  }
  if (ends_line) puts("");
}

}  // namespace aie
