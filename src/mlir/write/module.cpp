#include "ironsand/export/mlir.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "compile/passes.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "design/dialect.hpp"
#include "mlir/spellings.hpp"
#include "mlir/write/body.hpp"
#include "mlir/write/module.hpp"
#include "mlir/write/switches.hpp"
#include "os/environment.hpp"

namespace ironsand::mlir {
namespace {

std::string dims_text(std::string_view keyword, const Dims& dims) {
  if (dims.empty()) return "";
  std::vector<std::string> parts;
  for (const Dim& dim : dims)
    parts.push_back(fmt::format("<size = {}, stride = {}>", dim.size, dim.stride));
  return fmt::format(" {} [{}]", keyword, fmt::join(parts, ", "));
}

Region trace_region(const ir::TraceUnit& unit) {
  Region region;
  const auto add = [&](std::string text) { region.operations.push_back({{}, std::move(text)}); };
  if (unit.module == ir::TraceUnit::Module::core) add(R"(aie.trace.mode "Event-Time")");
  add(fmt::format("aie.trace.packet type={}", trace_module_names[static_cast<int>(unit.module)]));
  // A port event's name ends in the slot that watches its port.
  std::map<char, WatchedPort> ports;
  for (const TraceEvent& event : unit.events) {
    add(fmt::format("aie.trace.event<{}>", string_text(event.name)));
    if (event.port) ports.emplace(event.name.back(), *event.port);
  }
  for (const auto& [slot, port] : ports) {
    add(fmt::format("aie.trace.port<{}> port={} channel={} direction={}", slot - '0',
                    symbol(port.bundle).substr(1), port.channel, direction_text(port.direction)));
  }
  add("aie.trace.start broadcast=15");
  add("aie.trace.stop broadcast=14");
  return region;
}

std::vector<std::string> sync_attributes(const ir::Body& body) {
  if (!body.starts_with_sync) return {};
  return {fmt::format("emit_parameter_sync_preamble = {}", *body.starts_with_sync)};
}

/// A module's first line, and the scratchpad parameters that its devices share.
std::string module_start(const ir::Design& design) {
  std::string text = "module {\n";
  for (const ir::ScratchpadParameter& own : design.scratchpad)
    text += fmt::format("  aiex.scratchpad_parameter {} : {}\n", symbol(own.name),
                        type_text(ir::signless(own.dtype)));
  return text;
}

class DeviceWriter {
 public:
  DeviceWriter(const ir::Design& design, const MlirOptions& options)
      : design_(design),
        options_(options),
        declared_{.design = design, .symbols = symbols_of(design)} {
    declared_.printer.prints_locations = options.locations;
  }

  std::string write(const std::vector<LinkName>& kernels,
                    const std::vector<NamedSequence>& sequences) {
    for (const LinkName& kernel : kernels) declared_.symbols.insert(kernel.symbol);
    for (const NamedSequence& sequence : sequences) declared_.symbols.insert(sequence.name);
    for (const ir::Tile& tile : design_.tiles) write_tile(tile);
    write_fifos();
    for (const ir::Flow& flow : design_.flows) write_flow(flow);
    for (const ir::ControlFlow& flow : design_.control_flows) write_flow(flow);
    for (const ir::Switch& own : design_.switches) {
      where_ = own.where;
      emit(fmt::format("aie.{}({})", own.is_multiplexer ? "shim_mux" : "switchbox", tile(own.tile)),
           "")
          .regions.push_back(switch_region(declared_.printer, own));
    }
    for (const ir::ShimPort& port : design_.shim_ports) {
      where_ = port.where;
      emit(fmt::format("aie.shim_dma_allocation {}({}, {}, {})", symbol(port.name),
                       tile(port.channel.tile), direction_text(port.channel.direction),
                       port.channel.index));
    }
    for (const ir::Lock& lock : design_.locks) write_lock(lock);
    for (const ir::Buffer& buffer : design_.buffers) write_buffer(buffer);
    write_kernels(kernels);
    for (const ir::Core& core : design_.cores) {
      where_ = core.where;
      Operation& op = emit(fmt::format("aie.core({})", tile(core.tile)), "");
      op.regions.push_back(core_region(declared_, core));
      std::vector<std::string> attributes = sync_attributes(core.body);
      if (core.stack_bytes) attributes.push_back(i32_attribute("stack_size", *core.stack_bytes));
      op.after_regions = attributes_text(attributes);
    }
    for (const ir::Cascade& cascade : design_.cascades) {
      where_ = cascade.where;
      emit(fmt::format("aie.cascade_flow({}, {})", tile(cascade.source), tile(cascade.target)));
    }
    write_dmas();
    const std::vector<std::string> traces = write_traces();
    for (const NamedSequence& sequence : sequences) write_sequence(sequence, traces);

    Operation device{{},
                     fmt::format("aie.device({}){}", design_.device.name(),
                                 design_.name == "main" ? "" : " " + symbol(design_.name))};
    device.where = design_.where;
    device.regions.push_back(std::move(region_));
    return declared_.printer.print(device, 1);
  }

 private:
  const Name& tile(ir::TileId id) const { return declared_.tiles[id]; }

  /// An operation with a result if it has a hint, which may be empty.
  Operation& emit(std::string text, std::optional<std::string> hint = {}) {
    Operation& op = region_.operations.emplace_back(Operation{{}, std::move(text)});
    op.where = where_;
    if (hint) op.results.push_back(declared_.printer.new_name(*hint));
    return op;
  }

  void write_tile(const ir::Tile& request) {
    where_ = request.where;
    constexpr std::array hints = {"logical_core", "logical_mem", "logical_shim_noc"};
    const auto kind = static_cast<int>(request.kind);
    std::vector<std::string> attributes;
    if (request.allocation != ir::AllocationScheme::automatic)
      attributes.push_back("allocation_scheme = " +
                           string_text(dialect::name_of(request.allocation)));
    if (request.controller)
      attributes.push_back("controller_id = #aie.packet_info" + packet_text(*request.controller));
    declared_.tiles.push_back(emit(fmt::format("aie.logical_tile<{}>{}{}", tile_kind_names[kind],
                                               request.text(), attributes_text(attributes)),
                                   hints[kind])
                                  .results[0]);
  }

  std::vector<std::string> fifo_attributes(const ir::Fifo& fifo) const {
    const FifoOptions& options = fifo.options;
    std::vector<std::string> attributes;
    if (options.via_dma) attributes.emplace_back("via_DMA = true");
    if (!options.synchronized) attributes.emplace_back("disable_synchronization = true");
    if (options.repeat_count)
      attributes.push_back(i32_attribute("repeat_count", *options.repeat_count));
    if (fifo.iteration_count)
      attributes.push_back(i32_attribute("iter_count", *fifo.iteration_count));
    if (!options.padding.empty())
      attributes.push_back("padDimensions = #aie<bd_pad_layout_array" +
                           padding_text(options.padding) + ">");
    if (fifo.pad_word() != 0)
      attributes.push_back(i32_attribute("padValue", static_cast<std::int32_t>(fifo.pad_word())));
    if (options.stream_ends != StreamEnds::none) {
      attributes.push_back(i32_attribute("aie_stream", static_cast<int>(options.stream_ends) - 1));
      attributes.push_back(i32_attribute("aie_stream_port", options.stream_port));
    }
    if (const auto channel = design_.ends[fifo.producer()].channel)
      attributes.push_back(i32_attribute("prod_dma_channel", *channel));
    std::vector<int> channels;
    for (const ir::EndId end : std::span(fifo.ends).subspan(1))
      channels.push_back(design_.ends[end].channel.value_or(-1));
    if (std::ranges::max(channels) >= 0)
      attributes.push_back(
          fmt::format("cons_dma_channels = array<i32: {}>", fmt::join(channels, ", ")));
    return attributes;
  }

  void write_fifo(const ir::Fifo& fifo) {
    where_ = fifo.where;
    std::vector<std::string> ends, depths, values;
    for (const ir::EndId id : fifo.ends) {
      const ir::FifoEnd& end = design_.ends[id];
      ends.push_back(
          tile(end.tile) +
          dims_text(end.is_producer ? "dimensionsToStream" : "dimensionsFromStream", end.dims));
      depths.push_back(fmt::format("{} : i32", end.depth));
    }
    for (const Tensor& value : fifo.options.initial_values)
      values.push_back(dense_text(value) + " : " + type_text(fifo.type));
    const auto& consumer_type = fifo.options.consumer_type;
    emit(fmt::format(
        "aie.objectfifo {}({}, {{{}}}, {}){} : !aie.objectfifo<{}> {} {}", symbol(fifo.name()),
        ends.front(), fmt::join(ends.begin() + 1, ends.end(), ", "),
        design_.has_depth_list(fifo) ? fmt::format("[{}]", fmt::join(depths, ", "))
                                     : depths.front(),
        attributes_text(fifo_attributes(fifo)), type_text(fifo.type),
        consumer_type ? fmt::format("-> !aie.objectfifo<{}>", type_text(*consumer_type)) : "",
        values.empty() ? "" : fmt::format("= [{}]", fmt::join(values, ", "))));
    if (fifo.delegate != ir::none)
      emit(fmt::format("aie.objectfifo.allocate {}({})", symbol(fifo.name()), tile(fifo.delegate)));
  }

  void write_link(const ir::Link& link) {
    where_ = link.where;
    const auto symbols = [&](const std::vector<ir::EndId>& ends) {
      std::vector<std::string> names;
      names.reserve(ends.size());
      for (const ir::EndId end : ends) names.push_back(symbol(design_.fifo_of(end).name()));
      return fmt::format("{}", fmt::join(names, ", "));
    };
    const std::string offsets = fmt::format("{}", fmt::join(link.offsets, ", "));
    const bool joins = link.sources.size() > 1;
    emit(fmt::format("aie.objectfifo.link [{}] -> [{}]([{}] [{}])", symbols(link.sources),
                     symbols(link.targets), joins ? offsets : "", joins ? "" : offsets));
  }

  /// A link follows the last of its fifos.
  void write_fifos() {
    std::vector<std::size_t> written(design_.links.size());
    for (const ir::Fifo& fifo : design_.fifos) {
      write_fifo(fifo);
      for (const ir::EndId end : fifo.ends) {
        const int id = design_.ends[end].link;
        if (id == ir::none) continue;
        const ir::Link& link = design_.links[id];
        if (++written[id] == link.sources.size() + link.targets.size()) write_link(link);
      }
    }
  }

  std::string port_text(const ir::SwitchPort& port) const {
    return fmt::format("{}, {} : {}", tile(port.tile), symbol(port.bundle).substr(1), port.channel);
  }

  std::string port_text(const ir::Port& port) const {
    return port_text(
        ir::SwitchPort{port.tile, port.kind == PortKind::dma ? "DMA" : "Core", port.channel});
  }

  template <class FlowType>
  void write_flow(const FlowType& flow) {
    where_ = flow.where;
    if (!flow.packet_id) {
      for (const auto& target : flow.targets)
        emit(fmt::format("aie.flow({}, {})", port_text(flow.source), port_text(target)));
      return;
    }
    Operation& op = emit(fmt::format("aie.packet_flow({})", *flow.packet_id));
    auto& ends = op.regions.emplace_back().operations;
    ends.push_back({{}, fmt::format("aie.packet_source<{}>", port_text(flow.source))});
    for (const auto& target : flow.targets)
      ends.push_back({{}, fmt::format("aie.packet_dest<{}>", port_text(target))});
    std::vector<std::string> attributes;
    if (flow.keep_header) attributes.emplace_back("keep_pkt_header = true");
    if (flow.has_priority) attributes.emplace_back("priority_route = true");
    op.after_regions = attributes_text(attributes);
  }

  void write_lock(const ir::Lock& lock) {
    where_ = lock.where;
    std::vector<std::string> attributes;
    if (lock.role != ir::Lock::Role::barrier)
      attributes.push_back(i32_attribute("init", lock.initial_value));
    if (!lock.name.empty()) attributes.push_back("sym_name = " + string_text(lock.name));
    declared_.locks.push_back(
        emit(fmt::format("aie.lock({}{}){}", tile(lock.tile),
                         lock.id ? fmt::format(", {}", *lock.id) : "", attributes_text(attributes)),
             lock.name)
            .results[0]);
  }

  void write_buffer(const ir::Buffer& buffer) {
    where_ = buffer.where;
    std::vector<std::string> attributes = {"sym_name = " + string_text(buffer.name)};
    if (buffer.address) attributes.push_back(i32_attribute("address", *buffer.address));
    if (buffer.bank) attributes.push_back(i32_attribute("mem_bank", *buffer.bank));
    declared_.buffers.push_back(
        emit(fmt::format("aie.buffer({}){} : {} {}", tile(buffer.tile), attributes_text(attributes),
                         type_text(buffer.type),
                         buffer.initial_value ? "= " + dense_text(buffer.initial_value) : ""),
             buffer.name)
            .results[0]);
  }

  void write_kernels(const std::vector<LinkName>& names) {
    for (const LinkName& name : names) declared_.kernels.push_back(symbol(name.symbol));
    for (const ir::Core& core : design_.cores) {
      ir::walk(core.body.block, [&](const ir::Op& op) {
        const auto* call = op.as<ir::Call>();
        for (std::size_t i = 0; call != nullptr && i < call->arguments.size(); ++i) {
          const ir::ValueInfo& value = core.body.values[call->arguments[i]];
          if (!value.type.is_scalar() && value.root != call->arguments[i])
            declared_.pointer_parameters.emplace(declared_.kernels[call->kernel], i);
        }
      });
    }
    std::set<std::string> written;
    for (int id = 0; id < std::ssize(names); ++id) {
      if (!written.insert(names[id].symbol).second) continue;
      where_ = design_.kernels[id].where();
      emit(fmt::format("func.func private {}({}) attributes {{link_with = {}}}",
                       declared_.kernels[id], declared_.signature_of(id),
                       string_text(names[id].object)));
    }
  }

  /// Returns the lines with which a sequence starts them.
  std::vector<std::string> write_traces() {
    if (!design_.trace || design_.trace->units.empty()) return {};
    const ir::TraceRequest& request = *design_.trace;
    std::vector<std::string> attributes = {i32_attribute("buffer_size", request.bytes)};
    if (request.egress_column != 0)
      attributes.push_back(i32_attribute("egress_shim_col", request.egress_column));
    if (request.reuse_output_buffer) attributes.emplace_back("reuse_output_buffer = true");
    std::vector<std::string> starts = {"aie.trace.host_config" + attributes_text(attributes)};
    for (const ir::TraceUnit& unit : request.units) {
      const std::string name =
          symbol(take_name(declared_.symbols, fmt::format("trace_{}", starts.size())));
      emit(fmt::format("aie.trace {}({})", name, tile(unit.tile)))
          .regions.push_back(trace_region(unit));
      starts.push_back("aie.trace.start_config " + name);
    }
    return starts;
  }

  void write_dmas() {
    constexpr std::array operations = {"aie.mem", "aie.memtile_dma", "aie.shim_dma"};
    std::map<ir::TileId, std::vector<const ir::Dma*>> by_tile;
    for (const ir::Dma& dma : design_.dmas) by_tile[dma.channel.tile].push_back(&dma);
    for (const auto& [id, dmas] : by_tile) {
      where_ = dmas.front()->where;
      Region region = dma_region(declared_, dmas);
      emit(fmt::format("{}({})", operations[static_cast<int>(design_.tiles[id].kind)], tile(id)),
           "")
          .regions.push_back(std::move(region));
    }
  }

  void write_sequence(const NamedSequence& sequence, std::vector<std::string> first_lines) {
    where_ = sequence.where.known() ? sequence.where : design_.sequence_where;
    Region region = sequence_region(declared_, sequence.body);
    for (std::string& line : std::exchange(declared_.new_globals, {})) emit(std::move(line));
    if (options_.reload_each_call) {
      first_lines.insert(first_lines.begin(), fmt::format("aiex.npu.load_pdi {{device_ref = {}}}",
                                                          symbol(design_.name)));
    }
    auto place = region.operations.begin();
    for (std::string& line : first_lines)
      place = region.operations.insert(place, {{}, std::move(line)}) + 1;
    std::vector<std::string> parameters;
    parameters.reserve(region.arguments.size());
    for (std::size_t i = 0; i < region.arguments.size(); ++i) {
      parameters.push_back(region.arguments[i] + ": " + type_text(sequence.body.values[i].type));
    }
    emit(fmt::format("aie.runtime_sequence{}({}){}",
                     sequence.name == "sequence" ? "" : " " + symbol(sequence.name),
                     fmt::join(parameters, ", "),
                     sequence.body.starts_with_sync
                         ? " attributes" + attributes_text(sync_attributes(sequence.body))
                         : ""))
        .regions.push_back(std::move(region));
  }

  const ir::Design& design_;
  const MlirOptions& options_;
  Declarations declared_;
  /// The user's line of what is being printed.
  Location where_ = Location::unknown();
  Region region_;
};

std::string device_text(const ir::Design& design, const MlirOptions& options,
                        const std::vector<LinkName>& kernels,
                        const std::vector<NamedSequence>& sequences) {
  if (!options.pin_placement) return DeviceWriter(design, options).write(kernels, sequences);
  ir::Design placed = design;
  verify(placed);
  place(placed);
  return DeviceWriter(placed, options).write(kernels, sequences);
}

/// Inside `ironsand env`, the text goes on to `aiecc`, whose findings should name the generator.
MlirOptions with_toolchain_locations(MlirOptions options) {
  options.locations |= os::environment("IRONSAND_TOOLCHAIN") == "1";
  return options;
}

}  // namespace

std::string module_text(const ir::Design& design, const MlirOptions& options,
                        const std::vector<LinkName>& kernels,
                        const std::vector<NamedSequence>& sequences) {
  return module_start(design) + device_text(design, options, kernels, sequences) + "}\n";
}

}  // namespace ironsand::mlir

namespace ironsand {

std::string to_mlir(const Design& design, const MlirOptions& options) {
  if (design.ir().module) {
    // Its sequence loads the devices itself.
    MlirOptions whole = options;
    whole.reload_each_call = false;
    return to_mlir(Module(design.ir().module), whole);
  }
  const std::vector<mlir::LinkName> kernels = mlir::link_names(design.ir());
  std::set<std::string> symbols = mlir::symbols_of(design.ir());
  for (const mlir::LinkName& kernel : kernels) symbols.insert(kernel.symbol);
  return mlir::module_text(design.ir(), mlir::with_toolchain_locations(options), kernels,
                           {{take_name(symbols, "sequence"), design.ir().sequence}});
}

std::string to_mlir(const Module& module, const MlirOptions& options) {
  std::string text = module.ir().devices.empty()
                         ? "module {\n"
                         : mlir::module_start(module.ir().devices.front().design);
  for (const auto& [design, sequences] : module.ir().devices)
    text += mlir::device_text(design, mlir::with_toolchain_locations(options),
                              mlir::link_names(design), sequences);
  return text + "}\n";
}

}  // namespace ironsand
