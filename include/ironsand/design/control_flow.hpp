#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/value.hpp"

namespace ironsand {

/// As a loop's bound: it never ends.
constexpr std::int64_t forever = std::numeric_limits<std::int64_t>::max();

/// A loop on the device: `for (Value i : range_(n)) out[i] = in[i];`. The body is traced once, so
/// C++ variables are not carried round it; use a `Buffer` or `fold_range` for that.
class range_ {
 public:
  explicit range_(const Operand& stop) : range_(Operand(0, stop.where), stop) {}
  range_(const Operand& start, const Operand& stop, const Operand& step = 1)
      : start_(start), stop_(stop), step_(step) {}

  class Iterator {
   public:
    Value operator*() const { return *index_; }
    void operator++();
    bool operator==(std::default_sentinel_t) const { return !index_; }

   private:
    friend class range_;
    std::optional<Value> index_;
  };

  Iterator begin() const;
  std::default_sentinel_t end() const { return {}; }

 private:
  Operand start_, stop_, step_;
};

/// Runs `body` on the device `count` times.
void repeat(const Operand& count, const std::function<void()>& body);

using FoldBody = std::function<std::vector<Value>(Value index, const std::vector<Value>& carried)>;

/// A loop that carries values from pass to pass, and returns their last ones.
std::vector<Value> fold_range(const Operand& start, const Operand& stop, const Operand& step,
                              const std::vector<Value>& initial, const FoldBody& body);

/// A branch on the device. Both sides are traced.
void if_(const Value& condition, const std::function<void()>& then,
         const std::function<void()>& otherwise = nullptr, Location where = {});

/// A branch that gives the values of the side that ran. Both sides return values of `dtypes`.
std::vector<Value> if_else(const Value& condition, const std::vector<DType>& dtypes,
                           const std::function<std::vector<Operand>()>& then,
                           const std::function<std::vector<Operand>()>& otherwise,
                           Location where = {});

/// In the sequence: fails the call with `message` unless the condition holds.
void require_that(const Value& condition, std::string message, Location where = {});

}  // namespace ironsand
