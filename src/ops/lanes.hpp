#pragma once

// Most operators share their work between cores, and each core's share is called a lane.
// These helpers divide the work, whether its size is fixed or is given by each call.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// An int32 that is traced only if it depends on the call, so that a design without bounds has
/// fixed descriptors.
class Amount {
 public:
  Amount(std::int64_t number) : number_(number) {}
  Amount(const Value& value) : value_(cast(value, DType::i32)) {}
  /// What the call gives for `value`.
  Amount(const TracedCall& call, const PerCall& value)
      : Amount(value.varies() ? Amount(call[value]) : Amount(value.default_value())) {}

  std::optional<std::int64_t> fixed() const {
    return value_ ? std::nullopt : std::optional(number_);
  }
  operator Operand() const { return value_ ? Operand(*value_) : Operand(number_); }

  friend Amount operator+(const Amount& a, const Amount& b) {
    return a.with(b, BinaryOp::add, std::plus());
  }
  friend Amount operator-(const Amount& a, const Amount& b) {
    return a.with(b, BinaryOp::subtract, std::minus());
  }
  friend Amount operator*(const Amount& a, const Amount& b) {
    return a.with(b, BinaryOp::multiply, std::multiplies());
  }
  friend Amount operator/(const Amount& a, const Amount& b) {
    return a.with(b, BinaryOp::divide, std::divides());
  }
  friend Amount operator%(const Amount& a, const Amount& b) {
    return a.with(b, BinaryOp::remainder, std::modulus());
  }
  Amount at_most(const Amount& b) const { return with(b, BinaryOp::minimum, std::ranges::min); }
  Amount at_least(const Amount& b) const { return with(b, BinaryOp::maximum, std::ranges::max); }
  /// How many pieces of `size` cover it.
  Amount pieces_of(const Amount& size) const { return (*this + (size - 1)) / size; }

 private:
  template <class Fold>
  Amount with(const Amount& other, BinaryOp op, const Fold& fold) const {
    if (value_ || other.value_) return apply(op, *this, other);
    return fold(number_, other.number_);
  }

  std::int64_t number_ = 0;
  std::optional<Value> value_;
};

/// One of `parts` nearly equal runs that cover `total` items.
struct Share {
  Share(const Amount& total, const Amount& parts, const Amount& part)
      : first(total / parts * part + (total % parts).at_most(part)),
        count((total + parts - 1 - part) / parts) {}

  Amount first, count;
};

/// An integer for one worker: a constant in its program, or a runtime parameter if it `varies`.
class WorkerSetting {
 public:
  WorkerSetting(bool varies, std::int64_t constant);

  /// In the worker, once it holds an input of the call.
  Amount read() const { return word_ ? Amount((*word_)[0]) : Amount(constant_); }
  /// In the sequence, before any transfer.
  void write(const Amount& amount) const;

 private:
  std::int64_t constant_;
  std::optional<Buffer> word_;
};

/// Traces `body` for each of `count` indices: in a loop, unless there is just one.
void for_each_index(const Amount& count, const std::function<void(const Amount&)>& body);

/// Queues the transfers of one unit of work on one lane. It makes at least one with `wait`.
using QueueUnit = std::function<void(int lane, const Amount& unit, const TaskGroup& group)>;

/// In the sequence: deals out units of work, so that lane `i` gets units `i`, `i + lanes` and so
/// on. Each round is waited for before the next.
void deal_units(const Amount& units, std::int64_t lanes, const QueueUnit& queue);

/// `count` consecutive elements from `offset`, sent `times` times.
TransferPattern run_at(const Amount& offset, const Amount& count, std::int64_t times = 1);

/// The greatest multiple of `unit` that divides `total` and is at most `limit`; else `unit`.
std::int64_t largest_divisor(std::int64_t total, std::int64_t limit, std::int64_t unit = 1);

/// Whether a core has room for buffers of these sizes.
bool fits_core(const std::vector<std::int64_t>& buffer_bytes);

/// An operator with a lane of work for each of `num_aie_columns * num_channels` cores.
class LaneOperator : public OperatorDefinition {
 public:
  Tunable<> num_aie_columns{
      this, "num_aie_columns", {.help = "How many columns of the array share the work."}};
  Tunable<> num_channels{
      this,
      "num_channels",
      1,
      {.maximum = Device::cores_per_column, .help = "How many cores of each column work."}};

  void compatible() const override;
  static void require_columns(const OperatorDefinition& op, std::int64_t columns);

 protected:
  std::int64_t lanes() const { return num_aie_columns * num_channels; }
  /// By default, takes as many columns as `units` of work can keep busy.
  void spread_over(std::int64_t units);
  WorkerOptions worker_of(int lane) const;
};

/// Refuses on NPU1, where `what` does not exist.
void require_npu2(const OperatorDefinition& op, const std::string& what);

/// A fifo named after an operand and a lane.
ObjectFifo lane_fifo(const std::string& name, std::int64_t lane, Type type, int depth = 2);

}  // namespace ironsand
