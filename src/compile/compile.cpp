#include "compile/image.hpp"
#include "compile/passes.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Buffers are packed for the host's caches, with gaps in which a kernel's overrun does no harm.
void lay_out_host_memory(Image& image) {
  constexpr std::int64_t gap = 2 * cache_line_bytes;
  constexpr std::int64_t margin = 64 << 10;
  std::int64_t next = margin;
  for (const ir::Buffer& buffer : image.design.buffers) {
    image.buffer_offsets.push_back(next);
    next += round_up(buffer.type.bytes(), cache_line_bytes) + gap;
  }
  image.memory_bytes = next + margin;
  if (image.memory_bytes > Image::max_memory_bytes) {
    fail(Kind::unsupported, image.design.where, "a design of {} buffers",
         image.design.buffers.size());
  }
}

/// These operations can be traced, stored and printed, but the machine does not run them.
void refuse_what_cannot_run(const ir::Design& design) {
  ir::walk(design.sequence.block, [](const ir::Op& op) {
    if (op.as<ir::ControlPacket>()) fail(Kind::unsupported, op.where, "running a control packet");
    if (op.as<ir::LoadDevice>() || op.as<ir::RunSequence>())
      fail(Kind::unsupported, op.where, "reconfiguring the device in a sequence ({})",
           ir::kind_name(op));
  });
  // Tokens reach the sequence without a flow, and a trace is made from the timing model.
  for (const ir::ControlFlow& flow : design.control_flows) {
    for (const ir::SwitchPort& target : flow.targets) {
      if (flow.source.bundle == "Trace" ||
          (flow.source.bundle == "TileControl" && target.bundle == "South"))
        continue;
      fail(Kind::unsupported, flow.where, "running a flow from a {} port to a {} port",
           flow.source.bundle, target.bundle);
    }
  }
}

}  // namespace

std::string Image::describe_channel(int id) const {
  const ChannelImage& own = channels[id];
  const ir::Tile& tile = design.tiles[own.channel.tile];
  if (own.kind == PortKind::core) return fmt::format("the stream port of tile {}", tile.text());
  if (own.end == ir::none) return design.describe(own.channel);
  const std::string& name = design.fifo_of(own.end).name();
  if (tile.kind != TileKind::shim)
    return fmt::format("the DMA of '{}' on tile {}", name, tile.text());
  return fmt::format("the {} of '{}'", own.channel.direction == Direction::send ? "fill" : "drain",
                     name);
}

int Image::core_on(ir::TileId tile) const {
  const ir::Core* core = design.core_on(tile);
  return core == nullptr ? ir::none : static_cast<int>(core - design.cores.data());
}

const ir::ConfigureTask* Image::first_task_of(int channel) const {
  for (const ChannelOperation& operation : channel_operations) {
    if (operation.channel == channel && operation.task != nullptr) return operation.task;
  }
  return nullptr;
}

std::shared_ptr<const Image> compile(const ir::Design& source) {
  const auto image = std::make_shared<Image>(source);
  ir::Design& design = image->design;

  refuse_what_cannot_run(design);
  verify(design);
  place(design);
  lower_fifos(design);
  assign_channels(design);
  check_reach(design);
  allocate_memory(design, image->warnings);
  allocate_locks(design, image->warnings);
  fold_rings(design, image->warnings);
  number_descriptors(design, image->warnings);
  route(design, image->warnings);
  check_trace_channel(design, image->warnings);
  check_transfers(design, image->warnings);

  map_registers(*image);
  lay_out_host_memory(*image);
  for (const ir::Core& core : design.cores) image->cores.push_back(generate_bytecode(core.body));
  image->sequence = generate_bytecode(design.sequence);
  connect_streams(*image);
  find_uses(*image);
  find_islands(*image);
  return image;
}

}  // namespace ironsand
