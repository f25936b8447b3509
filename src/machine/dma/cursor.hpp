#pragma once

// A descriptor walks memory in a pattern of up to four dimensions, and a stream can stop it
// anywhere. A cursor is that position, and copies bytes to or from it.

#include <array>
#include <cstddef>
#include <cstdint>

#include "compile/descriptor.hpp"
#include "machine/memory/command_list.hpp"

namespace ironsand::machine {

/// A position in a descriptor's walk over memory. It can stop and go on at any word.
class Cursor {
 public:
  explicit Cursor(const Copier& copier) : copier_(&copier) {}

  void start(std::byte* base, const Walk& walk) {
    walk_ = &walk;
    run_start_ = at_ = base;
    run_left_ = walk.run;
    indices_ = {};
  }

  std::byte* address() const { return at_; }
  /// How many of the next bytes are consecutive.
  std::int64_t run_left() const { return run_left_; }

  /// The memory that it walks has moved.
  void relocate(const std::byte* from, std::byte* to) {
    run_start_ = to + (run_start_ - from);
    at_ = to + (at_ - from);
  }

  /// Moves on by at most `run_left()`.
  void skip(std::int64_t bytes) {
    at_ += bytes;
    run_left_ -= bytes;
    if (run_left_ == 0 && walk_->levels > 0) step(0, 1);
  }

  /// Copies the next bytes of the walk to consecutive memory.
  void gather(std::byte* to, std::int64_t bytes) {
    if (bytes > run_left_) return move_runs<true>(to, bytes);
    copier_->move(to, at_, bytes);
    skip(bytes);
  }

  /// Copies consecutive memory to the next bytes of the walk.
  void scatter(const std::byte* from, std::int64_t bytes) {
    if (bytes > run_left_) return move_runs<false>(const_cast<std::byte*>(from), bytes);
    copier_->move(at_, from, bytes);
    skip(bytes);
  }

 private:
  template <bool gathers>
  void move_runs(std::byte* flat, std::int64_t bytes);
  /// The levels inside `level` must be at their start, and `count` must not pass its end.
  void step(int level, std::int64_t count);

  const Copier* copier_;
  const Walk* walk_ = nullptr;
  std::byte* run_start_ = nullptr;
  std::byte* at_ = nullptr;
  std::int64_t run_left_ = 0;
  std::array<std::int64_t, Walk::max_levels> indices_ = {};
};

}  // namespace ironsand::machine
