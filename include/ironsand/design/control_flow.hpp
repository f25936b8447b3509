#pragma once

/// @file
/// Loops and branches that run on the device. A plain C++ `for` or `if` in a body runs on the host
/// while the body is traced, so it cannot depend on a `Value`.

#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/value.hpp"

namespace ironsand {

/// The bound for a loop that never ends, as in `range_(forever)`.
constexpr std::int64_t forever = std::numeric_limits<std::int64_t>::max();

/// A loop on the device, written as `for (Value i : range_(n)) out[i] = in[i];`. Its body is traced
/// once, so a C++ variable does not carry a value from one pass to the next. Use a `Buffer` or
/// `fold_range` for that.
class range_ {
 public:
  /// Counts from 0 up to but excluding `stop`.
  explicit range_(const Operand& stop) : range_(Operand(0, stop.where), stop) {}
  /// Counts from `start` up to but excluding `stop`, in steps of `step`.
  range_(const Operand& start, const Operand& stop, const Operand& step = 1)
      : start_(start), stop_(stop), step_(step) {}

  /// What a range-based `for` uses to trace the loop. It takes the C++ loop round exactly once.
  class Iterator {
   public:
    /// Returns the loop's variable, whose dtype is `DType::index`.
    Value operator*() const { return *index_; }
    /// Closes the loop's body in the design.
    void operator++();
    /// Returns true once the body has been traced, which ends the C++ loop.
    bool operator==(std::default_sentinel_t) const { return !index_; }

   private:
    friend class range_;
    std::optional<Value> index_;
  };

  /// Opens a loop in the body that is being traced.
  Iterator begin() const;
  /// Returns the marker that an iterator equals once it has closed the loop.
  std::default_sentinel_t end() const { return {}; }

 private:
  Operand start_, stop_, step_;
};

/// Runs `body` on the device `count` times. It is a loop whose variable is not needed.
void repeat(const Operand& count, const std::function<void()>& body);

/// One pass of `fold_range`. It gets the loop's variable and the carried values, and returns the
/// values for the next pass.
using FoldBody = std::function<std::vector<Value>(Value index, const std::vector<Value>& carried)>;

/// Loops on the device as `range_` does, and carries values from pass to pass. The first pass gets
/// `initial`, and what the last one returns is the result.
std::vector<Value> fold_range(const Operand& start, const Operand& stop, const Operand& step,
                              const std::vector<Value>& initial, const FoldBody& body);

/// Runs `then` on the device if the condition holds, and `otherwise`, if there is one, if it does
/// not. Both are traced once.
void if_(const Value& condition, const std::function<void()>& then,
         const std::function<void()>& otherwise = nullptr, Location where = {});

/// Branches on the device, and returns the values of the side that ran. Both sides must return one
/// value for each of `dtypes`.
std::vector<Value> if_else(const Value& condition, const std::vector<DType>& dtypes,
                           const std::function<std::vector<Operand>()>& then,
                           const std::function<std::vector<Operand>()>& otherwise,
                           Location where = {});

/// In the sequence, ends the call with an error that shows `message`, unless the condition holds.
void require_that(const Value& condition, std::string message, Location where = {});

}  // namespace ironsand
