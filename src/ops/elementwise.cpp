#include "ironsand/ops/elementwise.hpp"

#include <algorithm>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t buffer_alignment = 32;
/// Sizes that are a multiple of this are never padded.
constexpr std::int64_t whole_size_unit = 64;
/// Three such lines of bf16 fit a core twice over.
constexpr std::int64_t longest_piece = 4096;

std::int64_t core_data_bytes() {
  return limits_of(TileKind::core).memory_bytes - default_stack_bytes;
}

void require_line(const OperatorDefinition& op, const Field& tile_size, const LineRules& rules) {
  const auto length = std::get<std::int64_t>(tile_size.value());
  if (length < rules.shortest || length > rules.longest) {
    op.refuse(fmt::format("tile_size must be from {} to {}",
                          std::max(rules.shortest, rules.multiple), rules.longest));
  }
  op.require_multiple(tile_size, rules.multiple, "what its kernel takes at a time");
}

}  // namespace

std::int64_t Elementwise::most_columns() const {
  std::int64_t inputs = 0, outputs = 0, shared = 0;
  for (const Slot* slot : slots())
    ++(is_shared(*slot) ? shared : slot->is_read() ? inputs : outputs);
  const std::int64_t channels = limits_of(TileKind::shim).dma_channels * device().columns();
  const std::int64_t most_cores = std::min((channels - shared) / std::max<std::int64_t>(inputs, 1),
                                           channels / std::max<std::int64_t>(outputs, 1));
  return std::min<std::int64_t>(device().columns(), most_cores / num_channels);
}

void Elementwise::resolve() {
  std::int64_t columns = std::max<std::int64_t>(most_columns(), 1);
  while (columns > 1 && lines() % (columns * num_channels) != 0) --columns;
  num_aie_columns.default_to(columns);
}

Type Elementwise::line_type(const Slot& slot) const {
  const Type whole = staged_type(slot);
  return {whole.dtype, {whole.elements() / (is_shared(slot) ? 1 : lines()) / pieces()}};
}

std::int64_t Elementwise::core_bytes(int depth) const {
  std::int64_t bytes = 0;
  for (const Slot* slot : slots()) {
    const bool is_held = is_shared(*slot) && pieces() == 1;
    bytes += (is_held ? 1 : depth) * round_up(line_type(*slot).bytes(), buffer_alignment);
  }
  return bytes;
}

void Elementwise::compatible() const {
  if (num_channels > Device::cores_per_column) {
    refuse(fmt::format("a column has {} cores", Device::cores_per_column));
  }
  if (num_aie_columns > most_columns()) {
    refuse(fmt::format("the device and its shims' channels can serve at most {} of {}",
                       counted(most_columns(), "column"), counted(num_channels, "channel")));
  }
  if (lines() % cores() != 0) {
    refuse(fmt::format("{} cannot be shared equally by {}", counted(lines(), "line"),
                       counted(cores(), "core")));
  }
  for (const Slot* slot : slots()) {
    if (slot->use() == SlotUse::in_out) refuse(slot->name() + " must be an input or an output");
    if (const Type line = line_type(*slot); line.bytes() % 4 != 0) {
      refuse(fmt::format("a line of {} is {}, which is not whole 4-byte words", slot->name(),
                         line.text()));
    }
  }
  if (core_bytes(1) > core_data_bytes()) {
    refuse(fmt::format("a line of each operand takes {} bytes, and a core has {}", core_bytes(1),
                       core_data_bytes()));
  }
}

Design Elementwise::design() const {
  const int depth = core_bytes(2) <= core_data_bytes() ? 2 : 1;
  const auto is_held = [&](const Slot& slot) { return is_shared(slot) && pieces() == 1; };
  Program program(device());

  // For each operand, a fifo for each core, or one for all.
  std::vector<std::vector<ObjectFifo>> fifos;
  for (const Slot* slot : slots()) {
    auto& lanes = fifos.emplace_back();
    for (std::int64_t core = 0; core < (is_shared(*slot) ? 1 : cores()); ++core) {
      // Left to its default, the line would be one of the standard library's.
      lanes.emplace_back(line_type(*slot),
                         FifoOptions{.name = fmt::format("{}_{}", slot->name(), core),
                                     .depth = is_held(*slot) ? 1 : depth},
                         Location());
    }
  }

  // A core gives back what it holds after a call's last line, so that it can run again in a
  // packing.
  const bool holds = std::ranges::any_of(slots(), [&](const Slot* slot) { return is_held(*slot); });
  std::vector<WorkerSetting> line_counts;
  line_counts.reserve(cores());
  for (int core = 0; core < cores(); ++core) {
    line_counts.emplace_back(holds && std::ranges::any_of(values(), &PerCall::varies),
                             holds ? lines() / cores() : 1);
    std::vector<FifoEnd> ends;
    for (const Slot* slot : slots()) {
      const ObjectFifo& fifo = fifos[slot->position()][is_shared(*slot) ? 0 : core];
      ends.push_back(slot->is_read() ? fifo.cons() : fifo.prod());
    }
    const auto body = [&] {
      std::vector<std::optional<Array>> held(ends.size());
      for (std::size_t i = 0; i < ends.size(); ++i) {
        if (is_held(*slots()[i])) held[i] = ends[i].acquire();
      }
      for_each_index(line_counts[core].read(), [&](const Amount&) {
        std::vector<Array> objects;
        objects.reserve(ends.size());
        for (std::size_t i = 0; i < ends.size(); ++i) {
          objects.push_back(held[i] ? *held[i] : ends[i].acquire());
        }
        compute(objects);
        for (std::size_t i = 0; i < ends.size(); ++i) {
          if (!held[i]) ends[i].release();
        }
      });
      for (std::size_t i = 0; i < ends.size(); ++i) {
        if (held[i]) ends[i].release();
      }
    };
    const int channels = static_cast<int>(*num_channels);
    program.worker(body, {.name = fmt::format("{}_{}", name(), core),
                          .tile = Tile(core / channels, Device::first_core_row + core % channels)});
  }

  return finish(program, [&](const TracedCall& call) {
    // `times(n)` is n times the number of lines that each core takes.
    const auto transfer = [&](const std::function<Operand(std::int64_t)>& times) {
      const TaskGroup group;
      for (const Slot* slot : slots()) {
        const auto& lanes = fifos[slot->position()];
        if (is_held(*slot)) lanes[0].prod().fill(call[*slot], {.group = group});
        if (is_shared(*slot)) continue;
        const std::int64_t line = line_type(*slot).elements() * pieces();
        for (int core = 0; core < cores(); ++core) {
          const TransferOptions run{.pattern = {{times(core * line), {{times(line), 1}}}},
                                    .wait = slot->is_written(),
                                    .group = group};
          if (slot->is_read()) {
            lanes[core].prod().fill(call[*slot], run);
          } else {
            lanes[core].cons().drain(call[*slot], run);
          }
        }
      }
      for (const Slot* slot : slots()) {
        if (!is_shared(*slot) || is_held(*slot)) continue;
        repeat(times(1), [&] {
          const TaskGroup pass;
          fifos[slot->position()][0].prod().fill(call[*slot], {.wait = true, .group = pass});
          pass.finish();
        });
      }
      group.finish();
    };
    if (const std::optional<Value> needed = lines_in(call)) {
      const Value each = (*needed + (cores() - 1)) / cores();
      for (const WorkerSetting& count : line_counts) count.write(each);
      if_(each > 0, [&] { transfer([&](std::int64_t n) -> Operand { return each * n; }); });
    } else {
      for (const WorkerSetting& count : line_counts) count.write(lines() / cores());
      transfer([&](std::int64_t n) -> Operand { return lines() / cores() * n; });
    }
  });
}

void Elementwise::call_builtin(const std::string& symbol, const std::vector<Array>& lines,
                               const std::vector<double>& scalars) {
  std::vector<Type> parameters;
  std::vector<KernelOperand> arguments(lines.begin(), lines.end());
  parameters.reserve(lines.size() + 1 + scalars.size());
  for (const Array& line : lines) parameters.push_back(line.type());
  parameters.push_back(scalar_of<std::int32_t>());
  arguments.emplace_back(lines.back().type().elements());
  parameters.insert(parameters.end(), scalars.size(), scalar_of<float>());
  arguments.insert(arguments.end(), scalars.begin(), scalars.end());
  Kernel(symbol, parameters)(arguments);
}

std::int64_t FlatElementwise::lines() const {
  const std::int64_t count = ceil_div(size, tile_size);
  const bool is_padded = size % whole_size_unit != 0;
  return is_padded ? round_up(count, num_aie_columns.value_or(1) * num_channels) : count;
}

std::optional<Value> FlatElementwise::lines_in(const TracedCall& call) const {
  if (!valid.varies()) return std::nullopt;
  return floor_divide(call[valid] - 1, *tile_size) + 1;
}

Type FlatElementwise::staged_type(const Slot& slot) const {
  Type type = slot.type();
  if (type.shape == Shape{*size}) type.shape = {lines() * tile_size};
  return type;
}

void FlatElementwise::resolve() {
  // Long lines first: each line costs a core the same few steps, whatever its length.
  const std::int64_t fewest_cores = num_aie_columns.value_or(1) * num_channels;
  const std::int64_t share = ceil_div(size, fewest_cores);
  std::int64_t tile = std::min(rules_.longest, longest_piece);
  if (size % whole_size_unit == 0) {
    tile = std::max(std::min(tile, share) / rules_.multiple, std::int64_t{1}) * rules_.multiple;
    while (tile > rules_.multiple && share % tile != 0) tile -= rules_.multiple;
  } else {
    tile = round_up(ceil_div(share, ceil_div(share, tile)), rules_.multiple);
  }
  tile_size.default_to(std::max(tile, rules_.shortest));
  Elementwise::resolve();
}

void FlatElementwise::compatible() const {
  require_line(*this, tile_size, rules_);
  if (size % whole_size_unit == 0 && num_channels <= Device::cores_per_column) {
    require_multiple(size, cores() * tile_size, "num_aie_columns * num_channels * tile_size");
  }
  Elementwise::compatible();
}

void RowElementwise::validate() { require_line(*this, tile_size, rules_); }

std::optional<Value> RowElementwise::lines_in(const TracedCall& call) const {
  return valid_rows.varies() ? std::optional(call[valid_rows]) : std::nullopt;
}

std::int64_t RowBroadcast::pieces() const {
  // A few more pieces than needed are better than padding every row.
  const std::int64_t fewest = ceil_div(tile_size, longest_piece);
  for (std::int64_t count = fewest; count <= 4 * fewest; ++count) {
    if (tile_size % (2 * count) == 0) return count;
  }
  return fewest;
}

Type RowBroadcast::staged_type(const Slot& slot) const {
  Type type = slot.type();
  type.shape.back() = round_up(tile_size, 2 * pieces());
  return type;
}

}  // namespace ironsand
