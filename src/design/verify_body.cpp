// This is the half of `verify_ir` that checks a body: each value is made once and used only where
// it is in scope, and each operation has the types that the bytecode assumes.

#include <bit>
#include <utility>

#include "design/ir_checks.hpp"

namespace ironsand::ir {
namespace {

class BodyVerifier : Checks {
 public:
  BodyVerifier(const Design& design, const Body& body, const Core* core, Location where)
      : Checks(design), body_(body), core_(core), states_(body.values.size()) {
    where_ = where;
  }

  void run() {
    for (const ValueInfo& value : body_.values) check_type(value.type);
    require_range(body_.parameter_count, 0, core_ != nullptr ? 0 : std::ssize(body_.values),
                  "the number of parameters");
    for (ValueId id = 0; id < body_.parameter_count; ++id) {
      if (body_.values[id].type.is_scalar()) {
        define_number(id);
      } else {
        define_whole(id, none, none);
      }
    }
    check_block(body_.block, {}, {});
  }

  void operator()(const Constant& op) {
    const ValueInfo& value = define(op.result);
    const DType dtype = value.type.dtype;
    require(value.type.is_scalar() && value.strides.empty() && is_in(Domain::numbers, dtype),
            "a constant must be a number");
    require(is_float(dtype) || wrap_to(dtype, op.value.integer) == op.value.integer,
            "a constant does not fit its dtype");
    require(!value.constant || std::bit_cast<std::int64_t>(*value.constant) ==
                                   std::bit_cast<std::int64_t>(op.value),
            "a constant has two values");
  }

  void operator()(const Binary& op) {
    require_range(static_cast<int>(op.op), 0, std::ssize(binary_rows) - 1, "a binary operator");
    const DType dtype = number(op.left);
    require(number(op.right) == dtype && is_in(row_of(op.op).domain, dtype),
            "an operator has operands of the wrong dtype");
    define_number(op.result, is_comparison(op.op) ? DType::i1 : dtype);
  }

  void operator()(const Unary& op) {
    require_range(static_cast<int>(op.op), 0, std::ssize(unary_rows) - 1, "a unary operator");
    const DType from = number(op.source), to = define_number(op.result);
    const bool keeps_size =
        size_of(from) == size_of(to) && (from == DType::i1) == (to == DType::i1);
    require(
        is_in(row_of(op.op).domain, from) && (op.op == UnaryOp::bitcast ? keeps_size : from == to),
        "an operator has an operand of the wrong dtype");
  }

  void operator()(const Cast& op) {
    number(op.source);
    define_number(op.result);
  }

  void operator()(const Select& op) {
    const DType dtype = number(op.if_true);
    require(number(op.condition) == DType::i1 && number(op.if_false) == dtype,
            "a select has operands of the wrong dtype");
    define_number(op.result, dtype);
  }

  void operator()(const BufferRef& op) {
    const Type& type = at(design_.buffers, op.buffer, "buffer").type;
    require(define_whole(op.result, op.buffer, none).type == type,
            "a buffer is used as another type");
  }

  void operator()(const View& op) {
    const ValueInfo& source = indexed(op.source, op.offsets);
    const ValueInfo& view = define(op.result);
    bool fits = view.type.dtype == source.type.dtype &&
                view.type.shape.size() == source.type.shape.size() &&
                view.strides == source.strides && view.root == source.root &&
                view.buffer == source.buffer && view.end == source.end && !view.constant;
    for (std::size_t axis = 0; fits && axis < view.type.shape.size(); ++axis)
      fits = view.type.shape[axis] >= 1 && view.type.shape[axis] <= source.type.shape[axis];
    require(fits, "a view is not a part of its source");
  }

  void operator()(const Reinterpret& op) {
    const ValueInfo& source = array(op.source);
    require(source.is_contiguous(), "only an array without gaps can be given another type");
    require(number(op.byte_offset) == DType::index, "a byte offset must be an index");
    check_object_type(define_whole(op.result, source.buffer, source.end).type);
  }

  void operator()(const Load& op) {
    define_number(op.result, indexed(op.array, op.indices).type.dtype);
  }

  void operator()(const Store& op) {
    require(number(op.value) == indexed(op.array, op.indices).type.dtype,
            "a stored value has another dtype than its array");
  }

  void operator()(const Copy& op) {
    require(array(op.source).type == array(op.target).type, "a copy needs two arrays of one type");
  }

  void operator()(const Call& op) {
    only_in_worker();
    const std::vector<Type>& parameters = at(design_.kernels, op.kernel, "kernel").parameters();
    require(op.arguments.size() == parameters.size(), "a call has the wrong number of arguments");
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const ValueInfo& given = use(op.arguments[i]);
      const Type& declared = parameters[i];
      require(given.type.dtype == declared.dtype &&
                  given.type.is_scalar() == declared.is_scalar() &&
                  given.type.elements() == declared.elements() && given.is_contiguous(),
              "a call passes another type than its kernel declares");
    }
  }

  void operator()(const For& op) {
    for (const ValueId bound : {op.start, op.stop, op.step})
      require(number(bound) == DType::index, "a loop's bounds must be indices");
    require(op.carried.size() == op.initial.size(),
            "a loop carries more or fewer values than it starts with");
    const std::size_t outer = in_scope_.size();
    for (const ValueId initial : op.initial) number(initial);
    define_number(op.index, DType::index);
    for (std::size_t i = 0; i < op.carried.size(); ++i)
      define_number(op.carried[i], number(op.initial[i]));
    check_block(op.body, op.yielded, op.carried, op.proceeds);
    end_scope(outer);
    require(op.results.size() == op.carried.size(),
            "a loop has more or fewer results than it carries");
    for (std::size_t i = 0; i < op.results.size(); ++i)
      define_number(op.results[i], number(op.initial[i]));
  }

  void operator()(const If& op) {
    require(number(op.condition) == DType::i1, "a condition must be a comparison");
    check_block(op.then, op.then_yielded, op.results);
    check_block(op.otherwise, op.else_yielded, op.results);
    for (const ValueId result : op.results) define_number(result);
  }

  void operator()(const Acquire& op) {
    check_own_end(op.end, std::ssize(op.results));
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      require(define_whole(op.results[i], none, op.end).type == design_.type_of(op.end),
              "an object is used as another type than its fifo's");
      require(i == 0 || op.results[i] == op.results[i - 1] + 1,
              "an acquire's results must be consecutive");
    }
  }

  void operator()(const Release& op) { check_own_end(op.end, op.count); }

  void operator()(const UseLock& op) {
    only_in_worker();
    at(design_.locks, op.lock, "lock");
    require_enumerator(op.action, LockAction::release, "a lock's action");
    require_range(op.amount, 0, max_lock_value, "a lock's amount");
  }

  void operator()(const WriteParameter& op) {
    only_in_sequence();
    const Buffer& buffer = at(design_.buffers, op.buffer, "buffer");
    require(buffer.is_parameter, "the sequence writes a buffer that is no runtime parameter");
    require_range(op.index, 0, buffer.type.bytes() / 4 - 1, "the word of this runtime parameter");
    require(size_of(number(op.value)) == 4, "a runtime parameter is written in 32-bit words");
  }

  void operator()(const SetLock& op) {
    only_in_sequence();
    at(design_.locks, op.lock, "lock");
    require_range(op.value, 0, max_lock_value, "a lock's value");
  }

  void operator()(const ConfigureTask& op) {
    check_target(op.target);
    check_chain(op.chain);
    check_extent(op.chain.runs);
    for (const Descriptor& descriptor : op.chain.descriptors) {
      if (descriptor.host != none)
        require(is_host_array(descriptor.host),
                "host memory must be an array parameter of the sequence");
      require(descriptor.dims.empty() || descriptor.dims.size() == 4,
              "a task's pattern has four dimensions");
      require(descriptor.offset_parameter == none ||
                  (descriptor.host != none &&
                   at(design_.scratchpad, descriptor.offset_parameter, "parameter").is_offset),
              "an offset parameter is a scratchpad's, and for host memory");
      check_extent(descriptor.offset);
      check_extent(descriptor.length);
      for (const Level& level : descriptor.dims) {
        check_extent(level.size);
        check_extent(level.stride);
      }
    }
    define_number(op.result, DType::index);
  }

  void operator()(const StartTask& op) { check_task(op.task); }
  void operator()(const AwaitTask& op) { check_task(op.task); }
  void operator()(const FreeTask& op) { check_task(op.task); }
  void operator()(const AwaitToken& op) { check_target(op.target); }

  void operator()(const WriteRegister& op) {
    check_address(op.at);
    check_extent(op.value);
    check_extent(op.mask);
  }

  void operator()(const WriteBlock& op) {
    check_address(op.at);
    require_range(std::ssize(op.words), 1, (address_space - op.at.offset) / 4,
                  "the words of this block write");
  }

  void operator()(const PatchAddress& op) {
    check_address(op.at);
    require(op.at.buffer == none, "an address patch names a register");
    require_range(op.argument, 0, 255, "an address patch's argument");
    check_extent(op.offset);
  }

  void operator()(const PushQueue& op) {
    check_address({op.column, op.row});
    require_enumerator(op.direction, Direction::send, "a direction");
    require_range(op.channel, 0, limits_of(Device::kind_of_row(op.row)).dma_channels - 1,
                  "a channel of this tile");
    check_extent(op.descriptor);
    check_extent(op.repeats);
  }

  void operator()(const ControlPacket& op) {
    check_address(op.at);
    require(op.at.buffer == none, "a control packet names an address");
    require_range(op.operation, 0, 1, "a control packet's opcode");
    require_range(op.stream, 0, 31, "a control packet's stream");
    require_range(op.operation == 0 ? std::ssize(op.words) : op.length.value_or(1), 1, 4,
                  "the words of a control packet");
  }

  void operator()(const ReadScratchpad& op) {
    only_in_worker();
    const ScratchpadParameter& parameter = at(design_.scratchpad, op.parameter, "parameter");
    if (parameter.is_offset) {
      reject(where_, "scratchpad parameter '{}' is a transfer's offset, so no worker can read it",
             parameter.name);
    }
    define_number(op.result, parameter.dtype);
  }

  void operator()(const SyncScratchpad& /*op*/) { only_in_sequence(); }

  void operator()(const CreateScratchpad& op) {
    only_in_sequence();
    require_range(op.bytes, 0, 4 * ScratchpadParameter::most, "the bytes of a scratchpad");
  }

  void operator()(const UpdateFromScratchpad& op) {
    check_address(op.at);
    require_range(op.word, 0, ScratchpadParameter::most - 1, "a word of the scratchpad");
    require_enumerator(op.function, UpdateFromScratchpad::Function::subtract, "a function");
  }

  void operator()(const Require& op) {
    only_in_sequence();
    require(number(op.condition) == DType::i1, "a requirement must be true or false");
  }

  void operator()(const Print& op) {
    require(op.texts.size() == op.values.size() + 1, "a print has a text around each value");
    require(op.asserted == none || number(op.asserted) == DType::i1,
            "an assertion must be true or false");
    for (const ValueId id : op.values) {
      if (!use(id).type.is_scalar()) array(id);
    }
  }

  void operator()(const LoadDevice& /*op*/) { only_in_sequence(); }

  void operator()(const RunSequence& op) {
    only_in_sequence();
    for (const RunSequence::Argument& argument : op.arguments) {
      const Type& whole = use(argument.value).type;
      check_type(argument.type);
      require(whole.is_scalar() ? argument.type == whole
                                : is_host_array(argument.value) && !argument.type.is_scalar(),
              "a sequence is passed numbers and host arrays");
      require_range(argument.byte_offset, 0, whole.bytes() - argument.type.bytes(),
                    "the byte at which this argument starts");
    }
  }

 private:
  enum class State : std::uint8_t { unmade, in_scope, ended };
  static constexpr std::int64_t address_space = 1 << 20;

  void only_in_worker() const { require(core_ != nullptr, "only a worker can do this"); }
  void only_in_sequence() const { require(core_ == nullptr, "only the sequence can do this"); }

  const ValueInfo& define(ValueId id) {
    const ValueInfo& value = at(body_.values, id, "value");
    require(std::exchange(states_[id], State::in_scope) == State::unmade, "a value is made twice");
    in_scope_.push_back(id);
    return value;
  }

  DType define_number(ValueId id) {
    const ValueInfo& value = define(id);
    require(value.type.is_scalar() && is_in(Domain::numbers, value.type.dtype) && !value.constant &&
                value.strides.empty(),
            "this result must be a computed number");
    return value.type.dtype;
  }

  void define_number(ValueId id, DType dtype) {
    require(define_number(id) == dtype, "a result has the wrong dtype");
  }

  /// An array that is not a view.
  const ValueInfo& define_whole(ValueId id, BufferId buffer, EndId end) {
    const ValueInfo& value = define(id);
    const Shape& shape = value.type.shape;
    bool is_dense = !shape.empty() && value.strides.size() == shape.size();
    for (std::int64_t axis = std::ssize(shape) - 1, stride = 1; is_dense && axis >= 0;
         stride *= shape[axis--])
      is_dense = value.strides[axis] == stride;
    require(is_dense && value.root == id && value.buffer == buffer && value.end == end &&
                !value.constant,
            "an array does not match the memory that it lies in");
    return value;
  }

  const ValueInfo& use(ValueId id) const {
    const ValueInfo& value = at(body_.values, id, "value");
    require(states_[id] == State::in_scope,
            "a value is used before it is made, or after its block has ended");
    return value;
  }

  DType number(ValueId id) const {
    const Type& type = use(id).type;
    require(type.is_scalar(), "an array is used as a number");
    return type.dtype;
  }

  const ValueInfo& array(ValueId id) const {
    only_in_worker();
    const ValueInfo& value = use(id);
    require(!value.type.is_scalar(), "a number is used as an array");
    return value;
  }

  const ValueInfo& indexed(ValueId id, const std::vector<ValueId>& indices) const {
    const ValueInfo& value = array(id);
    require(indices.size() == value.type.shape.size(),
            "an array takes one index for each dimension");
    for (const ValueId index : indices)
      require(number(index) == DType::index, "an array's indices must be of type index");
    return value;
  }

  bool is_host_array(ValueId id) const {
    return !use(id).type.is_scalar() && id < body_.parameter_count;
  }

  void check_extent(const Extent& extent) const {
    require(extent.is_fixed() || is_integer(number(extent.value)),
            "an offset, size or stride must be an integer");
  }

  void check_task(ValueId id) const {
    only_in_sequence();
    require(is_integer(number(id)), "a task is held in an integer");
  }

  void check_target(const TaskTarget& target) const {
    only_in_sequence();
    require((target.end != none) != target.channel.has_value(),
            "a task is for either a fifo or a channel");
    if (target.channel) return check_channel(*target.channel);
    require(tile(at(design_.ends, target.end, "fifo end").tile).kind == TileKind::shim,
            "the sequence's end of a fifo is a shim tile");
  }

  void check_address(const RegisterAddress& address) const {
    only_in_sequence();
    require_range(address.offset, 0, address_space - 1, "an address within a tile");
    if (address.buffer != none) {
      at(design_.buffers, address.buffer, "buffer");
    } else if (!design_.device.contains(address.column, address.row)) {
      fail(Kind::placement, where_, "{} has no tile ({}, {})", design_.device.name(),
           address.column, address.row);
    }
  }

  void check_own_end(EndId id, std::int64_t count) const {
    only_in_worker();
    const FifoEnd& end = at(design_.ends, id, "fifo end");
    require(is_same_tile(end.tile, core_->tile) && end.link == none,
            "a worker uses an end of a fifo that is not its own");
    require_range(count, 1, max_depth, "the objects acquired or released at once");
  }

  /// The block must yield one value for each of `targets`, of its dtype.
  void check_block(const Block& block, const std::vector<ValueId>& yielded,
                   const std::vector<ValueId>& targets, ValueId proceeds = none) {
    require_range(depth_++, 0, max_nesting, "the nesting of loops and branches");
    const std::size_t outer = in_scope_.size();
    const Location owner = where_;
    for (const Op& op : block) {
      where_ = op.where;
      std::visit(*this, op.what);
    }
    where_ = owner;
    require(proceeds == none || (core_ != nullptr && number(proceeds) == DType::i1),
            "only a worker's loop can have a condition, which must be a comparison");
    require(yielded.size() == targets.size(),
            "a block yields more or fewer values than are expected");
    for (std::size_t i = 0; i < yielded.size(); ++i)
      require(number(yielded[i]) == at(body_.values, targets[i], "value").type.dtype,
              "a block yields a value of the wrong dtype");
    end_scope(outer);
    --depth_;
  }

  void end_scope(std::size_t outer) {
    for (; in_scope_.size() > outer; in_scope_.pop_back()) states_[in_scope_.back()] = State::ended;
  }

  const Body& body_;
  const Core* core_;
  std::vector<State> states_;
  std::vector<ValueId> in_scope_;
  int depth_ = 0;
};

}  // namespace

void verify_body(const Design& design, const Body& body, const Core* core, Location where) {
  BodyVerifier(design, body, core, where).run();
}

}  // namespace ironsand::ir
