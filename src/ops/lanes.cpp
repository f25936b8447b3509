#include "ops/lanes.hpp"

#include "core/allocate.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Each lane nests inside the one before it, so that all are queued before any is waited for.
void queue_round(const Amount& first, const Amount& units, int lane, std::int64_t lanes,
                 const QueueUnit& queue) {
  if (lane == lanes) return;
  const Amount unit = first + lane;
  const auto take = [&] {
    const TaskGroup group;
    queue(lane, unit, group);
    queue_round(first, units, lane + 1, lanes, queue);
    group.finish();
  };
  if (const auto left = (units - unit).fixed(); !left) {
    if_(Operand(unit) < Operand(units), take);
  } else if (*left > 0) {
    take();
  }
}

}  // namespace

WorkerSetting::WorkerSetting(bool varies, std::int64_t constant) : constant_(constant) {
  if (varies) word_ = Buffer(array_of<std::int32_t>(1), {.runtime_parameter = true});
}

void WorkerSetting::write(const Amount& amount) const {
  if (word_) (*word_)[0] = amount;
}

void for_each_index(const Amount& count, const std::function<void(const Amount&)>& body) {
  if (count.fixed() == 1) return body(0);
  for (const Value index : range_(count)) body(index);
}

void deal_units(const Amount& units, std::int64_t lanes, const QueueUnit& queue) {
  for_each_index(units.pieces_of(lanes),
                 [&](const Amount& round) { queue_round(round * lanes, units, 0, lanes, queue); });
}

TransferPattern run_at(const Amount& offset, const Amount& count, std::int64_t times) {
  if (times == 1) return {offset, {{count, 1}}};
  return {offset, {{times, 0}, {1, 0}, {1, 0}, {count, 1}}};
}

std::int64_t largest_divisor(std::int64_t total, std::int64_t limit, std::int64_t unit) {
  std::int64_t divisor = std::min(total, limit) / unit * unit;
  while (divisor > unit && total % divisor != 0) divisor -= unit;
  return std::max(divisor, unit);
}

bool fits_core(const std::vector<std::int64_t>& buffer_bytes) {
  constexpr std::int64_t alignment = 32;
  // Runtime parameters and other single words.
  constexpr std::int64_t small_buffers = 4 * alignment;
  std::int64_t total = default_stack_bytes + small_buffers;
  for (const std::int64_t bytes : buffer_bytes) total += round_up(bytes, alignment);
  return total <= limits_of(TileKind::core).memory_bytes;
}

void LaneOperator::compatible() const {
  require_columns(*this, num_aie_columns);
  const std::int64_t streams = limits_of(TileKind::shim).dma_channels * device().columns();
  if (lanes() > streams) refuse(fmt::format("the shims can feed {}", counted(streams, "core")));
}

void LaneOperator::require_columns(const OperatorDefinition& op, std::int64_t columns) {
  if (columns > op.device().columns()) {
    op.refuse(fmt::format("the device has {}", counted(op.device().columns(), "column")));
  }
}

void LaneOperator::spread_over(std::int64_t units) {
  const std::int64_t streams = limits_of(TileKind::shim).dma_channels * device().columns();
  num_aie_columns.default_to(
      std::clamp<std::int64_t>(std::min(units, streams) / num_channels, 1, device().columns()));
}

WorkerOptions LaneOperator::worker_of(int lane) const {
  const auto channels = static_cast<int>(*num_channels);
  return {.name = fmt::format("{}_{}", name(), lane),
          .tile = Tile(lane / channels, Device::first_core_row + lane % channels)};
}

void require_npu2(const OperatorDefinition& op, const std::string& what) {
  if (op.device().architecture() != Device::npu2().architecture()) {
    op.refuse(fmt::format("only NPU2 has {}", what));
  }
}

ObjectFifo lane_fifo(const std::string& name, std::int64_t lane, Type type, int depth) {
  return ObjectFifo(std::move(type), {.name = fmt::format("{}_{}", name, lane), .depth = depth});
}

}  // namespace ironsand
