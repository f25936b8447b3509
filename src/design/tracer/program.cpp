#include "ironsand/design/program.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/fail.hpp"
#include "design/dialect.hpp"
#include "design/references.hpp"
#include "design/tracer/chain.hpp"
#include "ironsand/design/module.hpp"

namespace ironsand {
namespace {

/// A port may be declared after the sequence that names it, so its direction is known only now.
void settle_memcpy_tokens(const ir::Design& design, ir::Body& sequence) {
  ir::walk(sequence.block, [&](ir::Op& op) {
    auto* task = op.as<ir::ConfigureTask>();
    if (task == nullptr || !task->is_memcpy) return;
    const ir::TaskTarget& target = task->target;
    const bool sends = target.channel ? target.channel->direction == Direction::send
                                      : design.ends[target.end].is_producer;
    task->issue_token = dialect::memcpy_issues_token(sends ? Direction::send : Direction::receive,
                                                     task->issue_token);
  });
}

ir::Configuration finish_configuration(Builder& builder, const std::string& name) {
  if (const Trace* trace = Trace::active(); trace != nullptr && &trace->builder() == &builder) {
    reject<StateError>(Location::unknown(), "a program cannot be finished inside its own body");
  }
  ir::Configuration built = builder.finish(name);
  for (ir::Sequence& sequence : built.sequences) settle_memcpy_tokens(built.design, sequence.body);
  return built;
}

}  // namespace

Device Design::device() const { return ir_->device; }
std::vector<Kernel> Design::kernels() const { return ir_->kernels; }

std::vector<Type> Design::parameters() const {
  std::vector<Type> types;
  types.reserve(ir_->sequence.parameter_count);
  for (int i = 0; i < ir_->sequence.parameter_count; ++i) {
    types.push_back(ir_->sequence.values[i].type);
  }
  return types;
}

Design Design::with_kernel_options(const KernelOptions& options) const {
  if (options.source_files.empty() && options.include_dirs.empty() && options.flags.empty())
    return *this;
  const auto with_options = [&](const Kernel& kernel) {
    KernelSource source = kernel.source();
    for (const std::filesystem::path file : options.source_files) {
      if (source.file.empty() && source.text.empty() &&
          file.stem() == std::filesystem::path(source.object_file).stem()) {
        source.file = file;
      }
    }
    source.include_dirs.insert(source.include_dirs.end(), options.include_dirs.begin(),
                               options.include_dirs.end());
    source.flags.insert(source.flags.end(), options.flags.begin(), options.flags.end());
    return Kernel(kernel.symbol(), kernel.parameters(), std::move(source), kernel.where());
  };
  return ir::with_change(*this, [&](ir::Design& design) {
    for (Kernel& kernel : design.kernels) kernel = with_options(kernel);
  });
}

SequenceArgument::operator Array() const {
  if (const auto* array = std::get_if<Array>(&held_)) return *array;
  reject<TypeError>(where_, "the sequence takes a scalar parameter as an Array");
}

SequenceArgument::operator Value() const {
  if (const auto* value = std::get_if<Value>(&held_)) return *value;
  reject<TypeError>(where_, "the sequence takes an array parameter as a Value");
}

Program::Program(Device device, Location where)
    : builder_(std::make_unique<Builder>(device, where)) {}
Program::~Program() = default;
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;

Builder& Program::builder() const {
  if (!builder_) reject<StateError>(Location::unknown(), "this program is already finished");
  return *builder_;
}

Device Program::device() const { return builder().design.device; }

Tile Program::worker(const std::function<void()>& body, const WorkerOptions& options,
                     Location where) {
  Tile tile = options.tile.value_or(Tile::any(TileKind::core, where));
  if (tile.kind() != TileKind::core) {
    reject(where, "a worker needs a core tile, not a {}", name_of(tile.kind()));
  }
  if (options.stack_bytes.value_or(1) < 1) reject(where, "a worker's stack size must be positive");
  const ir::TileId id = builder().id_of(tile);
  Trace trace(builder(), tile);
  if (options.loop) {
    for ([[maybe_unused]] const Value pass : range_(Operand(forever, where))) body();
  } else {
    body();
  }
  builder().design.cores.push_back({options.name, id, options.stack_bytes, trace.finish(), where});
  return tile;
}

void Program::trace_sequence(const std::vector<Type>& parameters, const SequenceBody& body,
                             std::optional<std::size_t> arity, const SequenceOptions& options,
                             Location where) {
  std::vector<ir::Sequence>& sequences = builder().sequences;
  if (std::ranges::find(sequences, options.name, &ir::Sequence::name) != sequences.end()) {
    reject<StateError>(where, "a program has only one sequence called '{}'", options.name);
  }
  if (arity && *arity != parameters.size()) {
    reject<TypeError>(where, "the sequence has {}, and its body takes {}",
                      counted(std::ssize(parameters), "parameter"), *arity);
  }
  Trace trace(builder(), std::nullopt);
  std::vector<SequenceArgument> arguments;
  for (const Type& type : parameters) {
    if (type.is_scalar()) {
      arguments.emplace_back(trace.new_value(type.dtype, where), where);
    } else {
      arguments.emplace_back(trace.new_array({.type = type}, where), where);
    }
  }
  trace.set_parameter_count(static_cast<int>(parameters.size()));
  body(arguments);
  trace.finish_groups(options.strict_task_groups, where);
  sequences.push_back({options.name, trace.finish(), where});
}

void Program::limit_cores_per_column(int count, Location where) {
  if (count < 1 || count > Device::cores_per_column) {
    fail(Kind::placement, where, "a column has 1 to {} cores, not {}", Device::cores_per_column,
         count);
  }
  builder().design.cores_per_column = count;
}

void Program::add(const Tile& tile) { builder().id_of(tile); }
void Program::add(const FifoEnd& end) { builder().id_of(end); }
void Program::add(const Buffer& buffer) { builder().id_of(buffer, builder().design.where); }
void Program::add(const Lock& lock) { builder().id_of(lock); }
void Program::add(const Kernel& kernel) { builder().id_of(kernel); }

void Program::flow(const Port& source, const Port& target, Location where) {
  builder().design.flows.push_back({builder().port_of(source), {builder().port_of(target)}, where});
}

void Program::packet_flow(int id, const Port& source, const std::vector<Port>& targets,
                          bool keep_header, Location where) {
  ir::Flow flow{builder().port_of(source), {}, where, id, keep_header};
  for (const Port& target : targets) flow.targets.push_back(builder().port_of(target));
  builder().design.flows.push_back(std::move(flow));
}

void Program::control_flow(const SwitchPort& source, const std::vector<SwitchPort>& targets,
                           std::optional<int> packet_id, bool keep_header, Location where) {
  const auto port_of = [&](const SwitchPort& port) {
    return ir::SwitchPort{builder().id_of(port.tile), port.bundle, port.channel};
  };
  ir::ControlFlow flow{port_of(source), {}, where, packet_id, keep_header};
  for (const SwitchPort& target : targets) flow.targets.push_back(port_of(target));
  builder().design.control_flows.push_back(std::move(flow));
}

int Program::free_channel(const Tile& tile, Direction direction) {
  const ir::TileId id = builder().id_of(tile);
  std::set<int> used;
  for (const ir::Flow& flow : builder().design.flows) {
    const std::vector<ir::Port> source = {flow.source};
    for (const ir::Port& port : direction == Direction::send ? source : flow.targets) {
      if (port.tile == id && port.kind == PortKind::dma) used.insert(port.channel);
    }
  }
  int channel = 0;
  while (used.contains(channel)) ++channel;
  return channel;
}

void Program::dma(const Channel& channel, const std::vector<Descriptor>& chain,
                  const ChainOptions& options, Location where) {
  for (const Descriptor& descriptor : chain) {
    const auto* buffer = std::get_if<Buffer>(&descriptor.memory);
    if (buffer != nullptr && !buffer->tile()) buffer->attach(channel.tile, where);
  }
  builder().design.dmas.push_back({builder().channel_of(channel),
                                   build_chain(builder(), nullptr, chain, options, where), where});
}

void Program::shim_port(const std::string& name, const Channel& channel, Location where) {
  if (channel.tile.kind() != TileKind::shim) reject(where, "port '{}' is not on a shim tile", name);
  builder().design.shim_ports.push_back({name, builder().channel_of(channel), where});
}

Direction Program::shim_direction(const std::string& name, Location where) const {
  return builder().shim_direction(name, where);
}

void Program::cascade(const Tile& source, const Tile& target, Location where) {
  if (source.kind() != TileKind::core || target.kind() != TileKind::core) {
    reject(where, "a cascade joins two core tiles");
  }
  builder().design.cascades.push_back({builder().id_of(source), builder().id_of(target), where});
}

Module Program::finish_module(const std::string& name) {
  auto module = std::make_shared<ir::Module>();
  module->devices.push_back(finish_configuration(builder(), name));
  builder_.reset();
  return Module(std::move(module));
}

Design Program::finish(const std::string& name) {
  if (builder().sequences.size() > 1) {
    reject<StateError>(builder().sequences[1].where,
                       "a design has only one sequence; finish_module takes several");
  }
  ir::Configuration built = finish_configuration(builder(), name);
  builder_.reset();
  for (ir::Sequence& only : built.sequences) {
    built.design.sequence = std::move(only.body);
    built.design.sequence_where = only.where;
  }
  return Design(std::make_shared<const ir::Design>(std::move(built.design)));
}

}  // namespace ironsand
