#include "design/dump.hpp"

#include <array>

#include "core/fail.hpp"
#include "design/operands.hpp"

namespace ironsand::ir {
namespace {

std::string listed(char prefix, const std::vector<int>& ids) {
  std::string text;
  for (const int id : ids) text += fmt::format("{}{}{}", text.empty() ? "" : ", ", prefix, id);
  return text;
}

std::string flag(std::string_view word, bool is_set) {
  return is_set ? fmt::format(" {}", word) : "";
}

template <class Number>
std::string setting(std::string_view word, const std::optional<Number>& number) {
  return number ? fmt::format(" {} {}", word, *number) : "";
}

std::string reference(std::string_view word, char prefix, int id) {
  return id == none ? "" : fmt::format(" {} {}{}", word, prefix, id);
}

std::string text_of(const Extent& extent) {
  return extent.is_fixed() ? std::to_string(extent.constant) : fmt::format("%{}", extent.value);
}

std::string number_or_open(int number) { return number == none ? "?" : std::to_string(number); }

std::string text_of(const Channel& channel) {
  return fmt::format("t{} {} {}", channel.tile,
                     channel.direction == Direction::send ? "MM2S" : "S2MM",
                     number_or_open(channel.index));
}

std::string text_of(const Port& port) {
  return fmt::format("t{} {} {}", port.tile, port.kind == PortKind::dma ? "DMA" : "Core",
                     number_or_open(port.channel));
}

std::string text_of(const SwitchPort& port) {
  return fmt::format("t{} {} {}", port.tile, port.bundle, port.channel);
}

std::string text_of(const TaskTarget& target) {
  return reference("for", 'e', target.end) +
         (target.channel ? " on " + text_of(*target.channel) : "");
}

std::string text_of(const RegisterAddress& at) {
  if (at.buffer != none) return fmt::format("b{} + {:#x}", at.buffer, at.offset);
  return fmt::format("({}, {}) {:#x}", at.column, at.row, at.offset);
}

std::string text_of(const std::vector<Pad>& padding) {
  std::string text;
  for (const Pad& pad : padding) text += fmt::format(" pad ({}, {})", pad.before, pad.after);
  return text;
}

std::string text_of(const Descriptor& own) {
  std::string text =
      fmt::format("{} offset {} length {}",
                  own.host != none ? listed('%', {own.host}) : listed('b', {own.buffer}),
                  text_of(own.offset), text_of(own.length));
  for (const Level& level : own.dims)
    text += fmt::format(" <{}, {}>", text_of(level.size), text_of(level.stride));
  text += text_of(own.padding);
  if (own.iteration)
    text += fmt::format(" iterates <{}, {}> from {}", own.iteration->size, own.iteration->stride,
                        own.iteration->current);
  if (own.packet) text += fmt::format(" packet {} type {}", own.packet->id, own.packet->type);
  if (own.acquire)
    text += fmt::format(" acquires l{} {} {}", own.acquire->lock, own.acquire->exact ? "at" : "by",
                        own.acquire->amount);
  if (own.release)
    text += fmt::format(" releases l{} by {}", own.release->lock, own.release->amount);
  if (own.burst_bytes != 0) text += fmt::format(" burst {}", own.burst_bytes);
  return text + setting("bd_id", own.number) + reference("next", '#', own.next);
}

/// What follows an operation's name. By default that is its operands.
struct OpDetails {
  const Body& body;
  const Op& whole;

  std::string operands() const { return listed('%', operands_of(whole)); }

  template <class Other>
  std::string operator()(const Other& /*op*/) const {
    return operands();
  }
  std::string operator()(const Constant& op) const {
    return is_float(body.values[op.result].type.dtype) ? fmt::format("{}", op.value.real)
                                                       : std::to_string(op.value.integer);
  }
  std::string operator()(const Binary& op) const {
    return fmt::format("{} {}", row_of(op.op).name, operands());
  }
  std::string operator()(const Unary& op) const {
    return fmt::format("{} {}", row_of(op.op).name, operands());
  }
  std::string operator()(const BufferRef& op) const { return listed('b', {op.buffer}); }
  std::string operator()(const Call& op) const {
    return fmt::format("k{}({})", op.kernel, operands());
  }
  std::string operator()(const For& op) const {
    std::string text = fmt::format("%{} from %{} to %{} step %{}{}", op.index, op.start, op.stop,
                                   op.step, flag("endless", is_endless(op, body)));
    if (!op.carried.empty())
      text += fmt::format(" carrying {} from {}", listed('%', op.carried), listed('%', op.initial));
    return text + reference("while", '%', op.proceeds);
  }
  std::string operator()(const If& op) const { return listed('%', {op.condition}); }
  std::string operator()(const Acquire& op) const { return listed('e', {op.end}); }
  std::string operator()(const Release& op) const {
    return fmt::format("{} of e{}", op.count, op.end);
  }
  std::string operator()(const UseLock& op) const {
    constexpr std::array actions = {"acquire", "acquire exactly", "release"};
    return fmt::format("l{} {} {}", op.lock, actions[static_cast<int>(op.action)], op.amount);
  }
  std::string operator()(const WriteParameter& op) const {
    return fmt::format("b{}[{}] = %{}", op.buffer, op.index, op.value);
  }
  std::string operator()(const SetLock& op) const {
    return fmt::format("l{} = {}", op.lock, op.value);
  }
  std::string operator()(const ConfigureTask& op) const {
    return fmt::format("runs {}{}{}{}", text_of(op.chain.runs), text_of(op.target),
                       flag("token", op.issue_token), flag("memcpy", op.is_memcpy));
  }
  std::string operator()(const AwaitToken& op) const { return text_of(op.target).substr(1); }
  std::string operator()(const WriteRegister& op) const {
    return fmt::format("{} = {} mask {}", text_of(op.at), text_of(op.value), text_of(op.mask));
  }
  std::string operator()(const WriteBlock& op) const {
    return fmt::format("{} = {:#x}", text_of(op.at), fmt::join(op.words, " "));
  }
  std::string operator()(const PatchAddress& op) const {
    return fmt::format("{} = argument {} + {}", text_of(op.at), op.argument, text_of(op.offset));
  }
  std::string operator()(const PushQueue& op) const {
    return fmt::format("({}, {}) {} {} bd_id {} repeats {}{}", op.column, op.row,
                       op.direction == Direction::send ? "MM2S" : "S2MM", op.channel,
                       text_of(op.descriptor), text_of(op.repeats), flag("token", op.issue_token));
  }
  std::string operator()(const LoadDevice& op) const { return op.name + flag("always", op.always); }
  std::string operator()(const ReadScratchpad& op) const { return std::to_string(op.parameter); }
  std::string operator()(const SyncScratchpad& /*op*/) const { return ""; }
  std::string operator()(const CreateScratchpad& op) const { return counted(op.bytes, "byte"); }
  std::string operator()(const UpdateFromScratchpad& op) const {
    return fmt::format("{} += word {} function {} of {}", text_of(op.at), op.word,
                       static_cast<int>(op.function), op.operand);
  }
  std::string operator()(const Require& op) const {
    return fmt::format("{} '{}'", operands(), op.message);
  }
  std::string operator()(const Print& op) const {
    return fmt::format("{}{} '{}'", operands(), flag("asserts", op.asserted != none),
                       fmt::join(op.texts, "{}"));
  }
  std::string operator()(const RunSequence& op) const {
    return fmt::format("{}:{}({})", op.device, op.sequence, operands());
  }
  std::string operator()(const ControlPacket& op) const {
    return fmt::format("{} operation {} stream {}{} {:#x}", text_of(op.at), op.operation, op.stream,
                       setting("length", op.length), fmt::join(op.words, " "));
  }
};

class Dumper {
 public:
  explicit Dumper(const Design& design) : design_(design) {}

  std::string run() && {
    line("design '{}' on {}", design_.name, design_.device.name());
    add_all(design_.tiles);
    add_all(design_.buffers);
    add_all(design_.locks);
    add_all(design_.kernels);
    add_all(design_.fifos);
    for (const Link& link : design_.links)
      line("link on t{}: {} -> {} offsets [{}]", link.tile, listed('e', link.sources),
           listed('e', link.targets), fmt::join(link.offsets, ", "));
    for (const Flow& flow : design_.flows) add_flow(flow, reference("of", 'f', flow.fifo));
    for (const ControlFlow& flow : design_.control_flows) add_flow(flow, "");
    for (const Cascade& cascade : design_.cascades)
      line("cascade t{} -> t{}", cascade.source, cascade.target);
    for (const ShimPort& port : design_.shim_ports)
      line("shim port '{}' on {}{}", port.name, text_of(port.channel),
           reference("of", 'e', port.end));
    for (const Dma& dma : design_.dmas) {
      line("dma on {} runs {}{}", text_of(dma.channel), text_of(dma.chain.runs),
           reference("of", 'e', dma.end));
      add_chain(dma.chain);
    }
    if (design_.trace) add_trace(*design_.trace);
    for (const Core& core : design_.cores) {
      line("core '{}' on t{}{}", core.name, core.tile, setting("stack", core.stack_bytes));
      add_block(core.body, core.body.block, {});
    }
    std::vector<std::string> parameters;
    parameters.reserve(design_.sequence.parameter_count);
    for (int id = 0; id < design_.sequence.parameter_count; ++id)
      parameters.push_back(fmt::format("%{}: {}", id, design_.sequence.values[id].type.text()));
    line("sequence({})", fmt::join(parameters, ", "));
    add_block(design_.sequence, design_.sequence.block, {});
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  template <class Node>
  void add_all(const std::vector<Node>& nodes) {
    for (int id = 0; id < std::ssize(nodes); ++id) add(id, nodes[id]);
  }

  void add(int id, const Tile& tile) {
    line("t{} = {} {}{}{}", id, name_of(tile.kind), tile.text(),
         flag("bank-aware", tile.allocation == AllocationScheme::bank_aware),
         flag("sequential", tile.allocation == AllocationScheme::sequential));
  }

  void add(int id, const Buffer& own) {
    line("b{} = buffer '{}' {} on t{}{}{}{}{}{}", id, own.name, own.type.text(), own.tile,
         setting("address", own.address), setting("bank", own.bank),
         flag("initialised", static_cast<bool>(own.initial_value)),
         flag("parameter", own.is_parameter), reference("of", 'e', own.end));
  }

  void add(int id, const Lock& lock) {
    constexpr std::array roles = {"lock", "barrier", "lock of free objects",
                                  "lock of full objects"};
    line("l{} = {} '{}' on t{} starts at {}{}{}", id, roles[static_cast<int>(lock.role)], lock.name,
         lock.tile, lock.initial_value, setting("id", lock.id), reference("of", 'e', lock.end));
  }

  void add(int id, const Kernel& kernel) {
    std::vector<std::string> types;
    for (const Type& type : kernel.parameters()) types.push_back(type.text());
    line("k{} = kernel {}({}) of '{}'", id, kernel.symbol(), fmt::join(types, ", "),
         kernel.source().object_file);
  }

  void add(int id, const Fifo& fifo) {
    const FifoOptions& options = fifo.options;
    line("f{} = fifo '{}' {}{}{}{}{}{}{}", id, fifo.name(), fifo.type.text(),
         setting("repeats", options.repeat_count), setting("iterations", fifo.iteration_count),
         text_of(options.padding), flag("via DMA", options.via_dma),
         flag("unsynchronised", !options.synchronized), reference("delegate", 't', fifo.delegate));
    for (const EndId end_id : fifo.ends) {
      const FifoEnd& end = design_.ends[end_id];
      std::string rest =
          setting("channel", end.channel) + flag("stream port", design_.is_stream_port(end_id));
      for (const Dim& dim : end.dims) rest += fmt::format(" <{}, {}>", dim.size, dim.stride);
      if (!end.ring.buffers.empty())
        rest += fmt::format(" ring [{}]{}{}", listed('b', end.ring.buffers),
                            reference("takes", 'l', end.ring.take),
                            reference("gives", 'l', end.ring.give));
      line("  e{} = {} on t{} depth {}{}", end_id, end.is_producer ? "producer" : "consumer",
           end.tile, end.depth, rest);
    }
  }

  template <class FlowType>
  void add_flow(const FlowType& flow, const std::string& owner) {
    std::vector<std::string> targets;
    targets.reserve(flow.targets.size());
    for (const auto& target : flow.targets) targets.push_back(text_of(target));
    line("flow {} -> {}{}{}{}", text_of(flow.source), fmt::join(targets, ", "),
         setting("packet", flow.packet_id), flag("keeps header", flow.keep_header), owner);
  }

  void add_chain(const Chain& chain) {
    for (std::size_t i = 0; i < chain.descriptors.size(); ++i)
      line("  #{} {}", i, text_of(chain.descriptors[i]));
    if (chain.pad_word != 0) line("  pads with {:#x}", chain.pad_word);
  }

  void add_trace(const TraceRequest& trace) {
    line("trace of {} bytes through column {}", trace.bytes, trace.egress_column);
    for (const TraceUnit& unit : trace.units) {
      std::string events;
      for (const TraceEvent& event : unit.events) events += " " + event.name;
      line("  t{}:{}", unit.tile, events);
    }
  }

  void add_block(const Body& body, const Block& block, const std::vector<ValueId>& yielded) {
    ++depth_;
    for (const Op& op : block) {
      const std::vector<ValueId> results = results_of(op);
      std::vector<std::string> types;
      types.reserve(results.size());
      for (const ValueId result : results) types.push_back(body.values[result].type.text());
      const std::string text =
          fmt::format("{} {}", kind_name(op), std::visit(OpDetails{body, op}, op.what));
      if (results.empty()) {
        line("{}", text);
      } else {
        line("{} = {} : {}", listed('%', results), text, fmt::join(types, ", "));
      }
      if (const auto* task = op.as<ConfigureTask>()) add_chain(task->chain);
      if (const auto* loop = op.as<For>()) add_block(body, loop->body, loop->yielded);
      if (const auto* branch = op.as<If>()) {
        add_block(body, branch->then, branch->then_yielded);
        if (!branch->otherwise.empty() || !branch->results.empty()) line("else");
        add_block(body, branch->otherwise, branch->else_yielded);
      }
    }
    if (!yielded.empty()) line("yield {}", listed('%', yielded));
    --depth_;
  }

  const Design& design_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string dump(const Design& design) { return Dumper(design).run(); }

}  // namespace ironsand::ir
