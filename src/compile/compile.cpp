#include "compile/address_map.hpp"
#include "compile/image.hpp"
#include "compile/passes.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "design/dump.hpp"
#include "design/verify_ir.hpp"
#include "os/environment.hpp"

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

/// These flows can be traced, stored and printed, but the machine does not run them.
void refuse_what_cannot_run(const ir::Design& design) {
  // Tokens reach the sequence without a flow, and a trace is made from the timing model.
  for (const ir::ControlFlow& flow : design.control_flows) {
    for (const ir::SwitchPort& target : flow.targets) {
      if (flow.source.bundle == "Trace" || carries_control_packets(flow, target) ||
          (flow.source.bundle == "TileControl" && target.bundle == "South"))
        continue;
      fail(Kind::unsupported, flow.where, "running a flow from a {} port to a {} port",
           flow.source.bundle, target.bundle);
    }
  }
}

void finish_image(Image& image) {
  map_registers(image);
  lay_out_host_memory(image);
  for (const ir::Core& core : image.design.cores)
    image.cores.push_back(generate_bytecode(core.body));
  image.sequence = generate_bytecode(image.design.sequence);
  connect_streams(image);
  find_uses(image);
  find_islands(image);
}

void dump_if_asked(std::string_view pass, const ir::Design& design) {
  if (os::environment("IRONSAND_DUMP_IR") == "1")
    fmt::print(stderr, "// after {}\n{}\n", pass, ir::dump(design));
}

}  // namespace

std::string Image::describe_channel(int id) const {
  const ChannelImage& own = channels[id];
  const ir::Tile& tile = design.tiles[own.channel.tile];
  if (own.kind == PortKind::core) return fmt::format("the stream port of tile {}", tile.text());
  if (own.kind == PortKind::control) return fmt::format("the control port of tile {}", tile.text());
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

std::shared_ptr<Image> compile_configuration(const ir::Design& source) {
  auto image = std::make_shared<Image>(source);
  ir::Design& design = image->design;

// Runs a pass, and then prints the design under the pass's name if that is asked for.
#define IRONSAND_PASS(pass, ...) (pass(__VA_ARGS__), dump_if_asked(#pass, design))
  IRONSAND_PASS(verify_ir, design);
  if (!design.switches.empty()) IRONSAND_PASS(lower_switches, design, image->warnings);
  IRONSAND_PASS(refuse_what_cannot_run, design);
  if (!design.scratchpad.empty()) IRONSAND_PASS(lower_scratchpad, design);
  IRONSAND_PASS(verify, design);
  check_chained_links(design, image->warnings);
  IRONSAND_PASS(place, design);
  IRONSAND_PASS(lower_fifos, design);
  IRONSAND_PASS(assign_channels, design);
  IRONSAND_PASS(check_reach, design);
  IRONSAND_PASS(allocate_memory, design, image->warnings);
  IRONSAND_PASS(allocate_locks, design, image->warnings);
  IRONSAND_PASS(fold_rings, design, image->warnings);
  IRONSAND_PASS(number_descriptors, design, image->warnings);
  IRONSAND_PASS(route, design, image->warnings);
  IRONSAND_PASS(check_trace_channel, design, image->warnings);
  IRONSAND_PASS(check_transfers, design, image->warnings);
#undef IRONSAND_PASS

  finish_image(*image);
  return image;
}

std::shared_ptr<const Image> compile(const ir::Design& design) {
  return compile_configuration(design);
}

std::shared_ptr<const Image> compile_sequence(const Image& configuration, ir::Body sequence,
                                              Location where) {
  const auto image = std::make_shared<Image>(configuration.design);
  image->design.sequence = std::move(sequence);
  image->design.sequence_where = where;
  check_reach(image->design);
  for (const ChannelImage& own : configuration.channels)
    image->channels.push_back({own.channel, own.kind});
  image->writes_registers = configuration.writes_registers;
  image->reached_tiles = configuration.reached_tiles;
  image->spare_memory = configuration.spare_memory;
  finish_image(*image);
  return image;
}

}  // namespace ironsand
