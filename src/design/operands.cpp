#include "design/operands.hpp"

namespace ironsand::ir {
namespace {

struct OperandLister {
  template <class... Parts>
  void add_all(const Parts&... parts) {
    (add(parts), ...);
  }
  void add(ValueId id) {
    if (id != none) found.push_back(id);
  }
  void add(const Extent& extent) { add(extent.value); }
  void add(const Level& level) { add_all(level.size, level.stride); }
  void add(const Descriptor& own) { add_all(own.host, own.offset, own.length, own.dims); }
  void add(const RunSequence::Argument& argument) { add(argument.value); }
  template <class Item>
  void add(const std::vector<Item>& items) {
    for (const Item& item : items) add(item);
  }

  void operator()(const Binary& op) { add_all(op.left, op.right); }
  void operator()(const Unary& op) { add(op.source); }
  void operator()(const Cast& op) { add(op.source); }
  void operator()(const Select& op) { add_all(op.condition, op.if_true, op.if_false); }
  void operator()(const View& op) { add_all(op.source, op.offsets); }
  void operator()(const Reinterpret& op) { add_all(op.source, op.byte_offset); }
  void operator()(const Load& op) { add_all(op.array, op.indices); }
  void operator()(const Store& op) { add_all(op.value, op.array, op.indices); }
  void operator()(const Copy& op) { add_all(op.source, op.target); }
  void operator()(const Call& op) { add(op.arguments); }
  void operator()(const For& op) {
    add_all(op.start, op.stop, op.step, op.initial, op.yielded, op.proceeds);
  }
  void operator()(const If& op) { add_all(op.condition, op.then_yielded, op.else_yielded); }
  void operator()(const WriteParameter& op) { add(op.value); }
  void operator()(const ConfigureTask& op) { add_all(op.chain.runs, op.chain.descriptors); }
  void operator()(const StartTask& op) { add(op.task); }
  void operator()(const AwaitTask& op) { add(op.task); }
  void operator()(const FreeTask& op) { add(op.task); }
  void operator()(const WriteRegister& op) { add_all(op.value, op.mask); }
  void operator()(const PatchAddress& op) { add(op.offset); }
  void operator()(const PushQueue& op) { add_all(op.descriptor, op.repeats); }
  void operator()(const RunSequence& op) { add(op.arguments); }
  void operator()(const Require& op) { add(op.condition); }
  void operator()(const Print& op) { add_all(op.asserted, op.values); }

  // These read no value. They are listed, so that a new operation cannot be forgotten.
  void operator()(const Constant& /*op*/) {}
  void operator()(const BufferRef& /*op*/) {}
  void operator()(const Acquire& /*op*/) {}
  void operator()(const Release& /*op*/) {}
  void operator()(const UseLock& /*op*/) {}
  void operator()(const SetLock& /*op*/) {}
  void operator()(const AwaitToken& /*op*/) {}
  void operator()(const WriteBlock& /*op*/) {}
  void operator()(const LoadDevice& /*op*/) {}
  void operator()(const ControlPacket& /*op*/) {}
  void operator()(const ReadScratchpad& /*op*/) {}
  void operator()(const SyncScratchpad& /*op*/) {}
  void operator()(const CreateScratchpad& /*op*/) {}
  void operator()(const UpdateFromScratchpad& /*op*/) {}

  std::vector<ValueId> found;
};

}  // namespace

std::vector<ValueId> operands_of(const Op& op) {
  OperandLister lister;
  std::visit(lister, op.what);
  return std::move(lister.found);
}

std::vector<ValueId> results_of(const Op& op) {
  return std::visit(
      [](const auto& own) -> std::vector<ValueId> {
        if constexpr (requires { own.result; }) {
          return {own.result};
        } else if constexpr (requires { own.results; }) {
          return own.results;
        } else {
          return {};
        }
      },
      op.what);
}

}  // namespace ironsand::ir
