#pragma once

// The device's compiler builds on a loop's stated number of passes, and a core hangs or runs past
// its data if that is wrong. In a sanitized kernel, this counts the passes of each such `for` loop.
//
// The promise is a macro that stands before the loop, where no code can see the passes. So `for` is
// a macro too, which counts when its __COUNTER__ shows that it is the first loop after a promise.
// `while` and `do` only use up a number, so that a loop inside one is not taken for the first.

#include "../detail/hazard.h"

/// Gives the warning at the line that calls it. It is in `support.cpp`.
extern "C" void ironsand_broken_promise(uint64_t passes_, uint64_t least_, uint64_t most_);

namespace ironsand {
namespace {

template <int Id_>
uint64_t loop_passes_ = 0;
/// False unless a `for` follows the promise. Without it, no passes could mean another kind of loop.
template <int Id_>
bool is_counted_ = false;
template <int Id_>
const bool starts_counting_ = is_counted_<Id_> = true;

struct no_loop_promise_ {
  static constexpr int id_ = -1;
  static constexpr int loop_ = -1;
};

/// Lives as long as the loop runs. Promises that stand together share the count of the first.
template <class Outer_, int Number_>
class loop_promise_ {
 public:
  static constexpr int id_ = Outer_::loop_ == Number_ ? Outer_::id_ : Number_;
  /// The promise's own `for` takes the next number.
  static constexpr int loop_ = Number_ + 2;

  constexpr loop_promise_(uint64_t at_least_, uint64_t at_most_)
      : least_(at_least_), most_(at_most_) {
    if (__builtin_is_constant_evaluated()) return;
    interrupted_ = loop_passes_<id_>;
    loop_passes_<id_> = 0;
  }

  IRONSAND_AT_CALLER constexpr bool is_first_test_() {
    if (!has_run_) return has_run_ = true;
    if (__builtin_is_constant_evaluated()) return false;
    const uint64_t passes_ = loop_passes_<id_>;
    if (is_counted_<id_> && (passes_ < least_ || passes_ > most_)) {
      ironsand_broken_promise(passes_, least_, most_);
      __asm__ volatile("");  // Keeps the call from becoming a jump, which would lose the line.
    }
    return false;
  }

  /// A function may call itself from inside the loop.
  constexpr ~loop_promise_() {
    if (!__builtin_is_constant_evaluated() && id_ == Number_) loop_passes_<id_> = interrupted_;
  }

 private:
  uint64_t least_, most_, interrupted_ = 0;
  bool has_run_ = false;
};

template <class Promise_, int Number_>
IRONSAND_AT_CALLER constexpr bool count_pass_() {
  if constexpr (Promise_::loop_ == Number_) {
    if (!__builtin_is_constant_evaluated() && starts_counting_<Promise_::id_>) {
      ++loop_passes_<Promise_::id_>;
    }
  }
  return false;
}

}  // namespace
}  // namespace ironsand

/// Only its type is used. Inside a promise, the promise hides it.
static constexpr ironsand::no_loop_promise_ ironsand_loop{};

#define IRONSAND_LOOP_PROMISE(least, most)                                                         \
  for (::ironsand::loop_promise_<decltype(ironsand_loop), __COUNTER__> ironsand_loop(least, most); \
       ironsand_loop.is_first_test_();)

#define IRONSAND_DISCARD(number)
#define IRONSAND_USE_UP(number) IRONSAND_DISCARD(number)
// NOLINTBEGIN(clang-diagnostic-keyword-macro)
#define for(...)                                                           \
  for (__VA_ARGS__)                                                        \
    if (::ironsand::count_pass_<decltype(ironsand_loop), __COUNTER__>()) { \
    } else
#define while(...) while (__VA_ARGS__ IRONSAND_USE_UP(__COUNTER__))
#define do IRONSAND_USE_UP(__COUNTER__) do
// NOLINTEND(clang-diagnostic-keyword-macro)
