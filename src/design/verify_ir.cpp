#include "design/verify_ir.hpp"

#include <algorithm>
#include <utility>

#include "design/ir_checks.hpp"

namespace ironsand::ir {
namespace {

class TableVerifier : Checks {
 public:
  using Checks::Checks;

  void run() {
    require_range(design_.cores_per_column, 1, Device::cores_per_column, "the cores of a column");
    check_all(design_.tiles);
    check_all(design_.buffers);
    check_all(design_.locks);
    for (const Kernel& kernel : design_.kernels) {
      where_ = kernel.where();
      for (const Type& type : kernel.parameters()) check_type(type);
    }
    check_all(design_.ends);
    check_all(design_.fifos);
    check_all(design_.links);
    require(ends_in_fifos_ == design_.ends.size(), "an end is in no fifo");
    require(ends_in_links_ == linked_ends_, "an end is missing from its link");
    require_range(std::ssize(design_.scratchpad), 0, ScratchpadParameter::most,
                  "the number of scratchpad parameters");
    check_all(design_.scratchpad);
    check_all(design_.switches);
    check_all(design_.cores);
    check_all(design_.cascades);
    check_all(design_.flows);
    check_all(design_.control_flows);
    check_all(design_.dmas);
    check_all(design_.shim_ports);
    where_ = design_.where;
    if (design_.trace) check(*design_.trace);
  }

 private:
  template <class Node>
  void check_all(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      where_ = node.where;
      check(node);
    }
  }

  void check(const Tile& own) const {
    require_enumerator(own.kind, TileKind::shim, "a tile's kind");
    require_enumerator(own.allocation, AllocationScheme::sequential, "an allocation scheme");
    require(own.column.value_or(0) >= 0 && own.row.value_or(0) >= 0,
            "a tile's column and row cannot be negative");
    if (own.row && Device::kind_of_row(*own.row) != own.kind)
      reject(where_, "row {} holds no {}", *own.row, name_of(own.kind));
  }

  void check(const Buffer& buffer) const {
    tile(buffer.tile);
    check_object_type(buffer.type);
    require(!buffer.initial_value || buffer.initial_value.type() == buffer.type,
            "a buffer's initial value has another type");
    require_range(buffer.address.value_or(0), -max_elements, max_elements, "a buffer's address");
  }

  void check(const Lock& lock) const {
    tile(lock.tile);
    require_range(lock.initial_value, 0, max_lock_value, "a lock's initial value");
    require_enumerator(lock.role, Lock::Role::barrier, "a lock's role");
  }

  void check(const FifoEnd& end) {
    tile(end.tile);
    require_range(end.depth, 1, max_depth, "a fifo's depth");
    if (end.link != none) ++linked_ends_;
  }

  void check(const Fifo& fifo) {
    const FifoOptions& options = fifo.options;
    check_object_type(fifo.type);
    if (options.consumer_type) check_object_type(*options.consumer_type);
    for (const Tensor& value : options.initial_values)
      require(value && value.type() == fifo.type, "a fifo's initial value has another type");
    require_range(options.repeat_count.value_or(1), 1, max_task_runs, "a fifo's repeat count");
    require_range(fifo.iteration_count.value_or(1), 1, max_task_runs, "a fifo's iteration count");
    require_enumerator(options.stream_ends, StreamEnds::both, "a fifo's choice of stream ports");
    if (fifo.delegate != none) tile(fifo.delegate);
    require(fifo.ends.size() >= 2, "a fifo needs a producer and a consumer");
    for (std::size_t i = 0; i < fifo.ends.size(); ++i) {
      const FifoEnd& end = at(design_.ends, fifo.ends[i], "fifo end");
      require(end.fifo == &fifo - design_.fifos.data() && end.is_producer == (i == 0) &&
                  !std::exchange(uses_[fifo.ends[i]].by_fifo, true),
              "a fifo and its ends disagree");
      ++ends_in_fifos_;
    }
  }

  void check(const Link& link) {
    const std::size_t ways = std::max(link.sources.size(), link.targets.size());
    require(std::min(link.sources.size(), link.targets.size()) == 1,
            "a link has one source or one target, and at least one of each");
    if (link.offsets.size() != ways && (ways > 1 || !link.offsets.empty()))
      reject(where_, "a link of {} ways needs as many offsets, not {}", ways, link.offsets.size());
    for (const auto* side : {&link.sources, &link.targets}) {
      for (const EndId id : *side) {
        const FifoEnd& end = at(design_.ends, id, "fifo end");
        require(end.link == &link - design_.links.data() &&
                    end.is_producer == (side == &link.targets) &&
                    is_same_tile(end.tile, link.tile) && !std::exchange(uses_[id].by_link, true),
                "a link and its ends disagree");
        ++ends_in_links_;
      }
    }
  }

  void check(const Core& core) const {
    require(tile(core.tile).kind == TileKind::core, "a worker needs a core tile");
    require_range(core.stack_bytes.value_or(1), 1, max_elements, "a worker's stack size");
    verify_body(design_, core.body, &core, core.where);
  }

  void check(const Cascade& cascade) const {
    require(
        tile(cascade.source).kind == TileKind::core && tile(cascade.target).kind == TileKind::core,
        "a cascade joins two core tiles");
  }

  void check(const Port& port) const {
    tile(port.tile);
    require_enumerator(port.kind, PortKind::core, "a port's kind");
  }

  void check(const Flow& flow) const {
    check(flow.source);
    for (const Port& target : flow.targets) check(target);
  }

  void check(const ControlFlow& flow) const {
    tile(flow.source.tile);
    for (const SwitchPort& target : flow.targets) tile(target.tile);
  }

  void check(const Switch& own) const {
    require(tile(own.tile).kind == TileKind::shim || !own.is_multiplexer,
            "only a shim tile has a multiplexer");
  }

  void check(const ScratchpadParameter& parameter) const {
    const DType dtype = parameter.dtype;
    check_type({dtype, {}});
    // The firmware clears two bits of each word, which leaves no room for a float32.
    if (parameter.is_offset ? signless(dtype) != DType::i32
                            : dtype != DType::bf16 && (!is_integer(dtype) || size_of(dtype) > 4)) {
      reject(where_, "scratchpad parameter '{}' is {}, and must be {}", parameter.name,
             name_of(dtype),
             parameter.is_offset ? "int32 to be an offset"
                                 : "bfloat16 or an integer of at most 32 bits");
    }
  }

  void check(const Dma& dma) const {
    check_channel(dma.channel);
    check_chain(dma.chain);
    bool is_fixed = dma.chain.runs.is_fixed();
    for (const Descriptor& descriptor : dma.chain.descriptors) {
      is_fixed &= descriptor.offset_parameter == none && descriptor.host == none &&
                  descriptor.offset.is_fixed() && descriptor.length.is_fixed();
      for (const Level& level : descriptor.dims)
        is_fixed &= level.size.is_fixed() && level.stride.is_fixed();
    }
    require(is_fixed, "a chain that starts at load needs buffers and fixed numbers");
  }

  void check(const ShimPort& port) const {
    check_channel(port.channel);
    require(tile(port.channel.tile).kind == TileKind::shim, "a shim port needs a shim tile");
  }

  void check(const TraceRequest& trace) const {
    using enum TraceUnit::Module;
    require_range(trace.bytes, 1, 1 << 28, "a trace's size");
    require_range(trace.egress_column, 0, design_.device.columns() - 1, "a trace's column");
    for (const TraceUnit& unit : trace.units) {
      require_enumerator(unit.module, memory_tile, "a trace unit's module");
      const TileKind kind = unit.module == shim          ? TileKind::shim
                            : unit.module == memory_tile ? TileKind::memory
                                                         : TileKind::core;
      require(tile(unit.tile).kind == kind, "a trace unit is on a tile of another kind");
      require_range(std::ssize(unit.events), 0, TraceUnit::slots, "the events of a trace unit");
      for (const TraceEvent& event : unit.events) {
        require(!event.name.empty(), "a trace event needs a name");
        if (event.port) require_enumerator(event.port->direction, Direction::send, "a direction");
      }
    }
  }

  struct EndUse {
    bool by_fifo = false, by_link = false;
  };
  std::vector<EndUse> uses_ = std::vector<EndUse>(design_.ends.size());
  std::size_t ends_in_fifos_ = 0, ends_in_links_ = 0, linked_ends_ = 0;
};

}  // namespace

void verify_ir(const Design& design) {
  TableVerifier(design).run();
  verify_sequence(design, design.sequence, design.sequence_where);
}

void verify_sequence(const Design& design, const Body& sequence, Location where) {
  verify_body(design, sequence, nullptr, where);
}

}  // namespace ironsand::ir
