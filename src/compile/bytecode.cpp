#include "compile/bytecode.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace ironsand {
namespace {

int position_in(std::vector<int>& table, int id) {
  const auto position = std::ranges::find(table, id) - table.begin();
  if (position == std::ssize(table)) table.push_back(id);
  return static_cast<int>(position);
}

bool does_more_than_arithmetic(const ir::Block& block) {
  bool found = false;
  ir::walk(block, [&](const ir::Op& op) {
    found |= op.as<ir::For>() || op.as<ir::Call>() || op.as<ir::Copy>() || op.as<ir::Acquire>() ||
             op.as<ir::Release>() || op.as<ir::UseLock>();
  });
  return found;
}

class Generator {
 public:
  explicit Generator(const ir::Body& body) : body_(body) {
    code_.registers.resize(body.values.size());
    zero_ = new_register();
  }

  Bytecode run() {
    generate(body_.block);
    source_ = nullptr;
    emit({Opcode::halt});
    drop_unused_stamps();
    return std::move(code_);
  }

  void operator()(const ir::Constant& op) { code_.registers[op.result] = op.value; }

  void operator()(const ir::Binary& op) {
    const DType dtype = info(op.left).type.dtype;
    const bool is_signed = is_integer(dtype) && !is_unsigned(dtype) && dtype != DType::i1;
    Opcode code = Opcode::binary;
    if (is_signed && op.op == BinaryOp::add) code = Opcode::add;
    if (is_signed && op.op == BinaryOp::subtract) code = Opcode::subtract;
    if (is_signed && op.op == BinaryOp::multiply) code = Opcode::multiply;
    emit({code, dtype, op.op, 0, op.result, op.left, op.right, 64 - 8 * size_of(dtype)});
  }

  void operator()(const ir::Cast& op) {
    emit({.code = Opcode::cast,
          .dtype = info(op.source).type.dtype,
          .a = op.result,
          .b = op.source,
          .imm = static_cast<std::int64_t>(info(op.result).type.dtype)});
  }

  void operator()(const ir::Unary& op) {
    emit({.code = Opcode::unary,
          .dtype = info(op.source).type.dtype,
          .extra = static_cast<int>(op.op),
          .a = op.result,
          .b = op.source,
          .imm = static_cast<std::int64_t>(info(op.result).type.dtype)});
  }

  void operator()(const ir::Select& op) {
    emit({.code = Opcode::select,
          .a = op.result,
          .b = op.if_true,
          .c = op.if_false,
          .imm = op.condition});
  }

  void operator()(const ir::BufferRef& op) {
    code_.buffer_registers.emplace_back(op.result, op.buffer);
  }

  /// A view's own register holds its flat index in the whole object.
  void operator()(const ir::View& op) { move(op.result, flat_index(op.source, op.offsets)); }

  /// The result is a whole object of its own, so its register holds an address.
  void operator()(const ir::Reinterpret& op) {
    const ir::ValueInfo& source = info(op.source);
    int first_byte = op.byte_offset;
    if (source.root != op.source) {
      first_byte = new_register();
      emit({.code = Opcode::index,
            .dtype = DType::index,
            .a = first_byte,
            .b = op.byte_offset,
            .c = op.source,
            .imm = size_of(source.type.dtype)});
    }
    emit({.code = Opcode::address,
          .dtype = DType::u8,
          .a = op.result,
          .b = source.root,
          .c = first_byte,
          .imm = info(op.result).type.bytes() - 1});
    if (source.type.dtype != info(op.result).type.dtype || retyped_.contains(source.root))
      retyped_.insert(op.result);
    if (source.end != ir::none) objects_[op.result] = Object(objects_[source.root]);
  }

  void operator()(const ir::Load& op) { access(Opcode::load, op.result, op.array, op.indices); }
  void operator()(const ir::Store& op) { access(Opcode::store, op.value, op.array, op.indices); }

  void operator()(const ir::Copy& op) {
    emit({.code = Opcode::copy, .a = address_of(op.target), .b = address_of(op.source)});
  }

  void operator()(const ir::Call& op) {
    KernelCall call{position_in(code_.kernels, op.kernel), {}, 0};
    for (const ir::ValueId argument : op.arguments) {
      const Type& type = info(argument).type;
      call.arguments.push_back(type.is_scalar() ? argument : address_of(argument));
      call.array_bytes += type.bytes();
    }
    emit({.code = Opcode::call, .imm = std::ssize(code_.calls)});
    code_.calls.push_back(std::move(call));
  }

  void operator()(const ir::Print& op) {
    std::vector<int> registers;
    registers.reserve(op.values.size());
    for (const ir::ValueId value : op.values)
      registers.push_back(info(value).type.is_scalar() ? value : address_of(value));
    emit({.code = Opcode::print, .imm = std::ssize(code_.prints)});
    code_.prints.push_back(std::move(registers));
  }

  void operator()(const ir::For& op) {
    const ir::Op* const source = source_;
    move(op.index, op.start);
    for (std::size_t i = 0; i < op.carried.size(); ++i) move(op.carried[i], op.initial[i]);
    // A release late in the body comes before an early use in the next pass.
    ir::walk(op.body, [&](const ir::Op& inner) {
      if (const auto* release = inner.as<ir::Release>()) ++releases_[release->end];
    });
    const auto stop = info(op.stop).constant;
    const bool is_endless = ir::is_endless(op, body_);
    if (!is_endless && !(stop && info(op.start).constant && info(op.step).constant)) {
      emit({.code = Opcode::note,
            .extra = 1,
            .a = op.index,
            .b = op.stop,
            .c = op.step,
            .imm = code_.notes++});
    }
    const int entry = emit({.code = Opcode::enter_loop, .a = op.index, .b = op.stop, .c = op.step});
    generate(op.body);
    source_ = source;

    const bool is_tested = op.proceeds != ir::none;
    if (op.carried.empty() && !is_endless && !is_tested) try_lanes(entry, op.index);
    // The condition may be a carried value, which is about to change.
    const int proceeds = is_tested ? new_register() : ir::none;
    if (is_tested) move(proceeds, op.proceeds);
    std::vector<int> next;
    for (const ir::ValueId value : op.yielded) move(next.emplace_back(new_register()), value);
    for (std::size_t i = 0; i < next.size(); ++i) move(op.carried[i], next[i]);
    if (is_tested) emit({.code = Opcode::note, .a = proceeds, .imm = code_.notes++});
    const int exit = is_tested ? emit({.code = Opcode::jump_unless, .a = proceeds}) : ir::none;
    emit({.code = is_endless ? Opcode::repeat_forever : Opcode::next_pass,
          .a = op.index,
          .b = op.stop,
          .c = op.step,
          .imm = entry + 1});
    land_here(entry);
    if (is_tested) land_here(exit);
    for (std::size_t i = 0; i < op.results.size(); ++i) move(op.results[i], op.carried[i]);
  }

  void operator()(const ir::If& op) {
    if (does_more_than_arithmetic(op.then) || does_more_than_arithmetic(op.otherwise))
      emit({.code = Opcode::note, .a = op.condition, .imm = code_.notes++});
    int pending = emit({.code = Opcode::jump_unless, .a = op.condition});
    const auto generate_side = [&](const ir::Block& block,
                                   const std::vector<ir::ValueId>& yielded) {
      generate(block);
      for (std::size_t i = 0; i < yielded.size(); ++i) move(op.results[i], yielded[i]);
    };
    generate_side(op.then, op.then_yielded);
    if (!op.otherwise.empty() || !op.results.empty()) {
      const int over_else = emit({Opcode::jump});
      land_here(std::exchange(pending, over_else));
      generate_side(op.otherwise, op.else_yielded);
    }
    land_here(pending);
  }

  void operator()(const ir::Acquire& op) {
    const int ring = position_in(code_.rings, op.end);
    const auto count = static_cast<int>(op.results.size());
    emit({.code = Opcode::acquire, .a = op.results.front(), .b = count, .c = ring});
    for (int i = 0; i < count; ++i) {
      const int serial = new_register();
      emit({.code = Opcode::stamp, .a = serial, .b = i, .c = ring});
      objects_[op.results[i]] = {serial, releases_[op.end]};
    }
  }

  void operator()(const ir::Release& op) {
    ++releases_[op.end];
    emit({.code = Opcode::release, .b = op.count, .c = position_in(code_.rings, op.end)});
  }

  void operator()(const ir::UseLock& op) {
    emit(
        {.code = Opcode::use_lock, .a = static_cast<int>(op.action), .b = op.amount, .c = op.lock});
  }

  template <class SequenceOp>
  void operator()(const SequenceOp&) {
    constexpr bool names_channel =
        std::is_same_v<SequenceOp, ir::ConfigureTask> || std::is_same_v<SequenceOp, ir::AwaitToken>;
    emit({.code = Opcode::sequence, .imm = names_channel ? code_.channel_operations++ : 0});
  }

 private:
  struct Object {
    int serial;
    /// Releases of its end before it in program order. If no more have come, it is still held.
    int releases;
  };

  const ir::ValueInfo& info(ir::ValueId id) const { return body_.values[id]; }

  int new_register() {
    code_.registers.emplace_back();
    return static_cast<int>(code_.registers.size()) - 1;
  }

  int emit(Instruction instruction) {
    instruction.source = source_;
    code_.instructions.push_back(instruction);
    return static_cast<int>(code_.instructions.size()) - 1;
  }

  void move(int to, int from) { emit({.code = Opcode::move, .a = to, .b = from}); }
  void land_here(int jump) { code_.instructions[jump].imm = std::ssize(code_.instructions); }

  void generate(const ir::Block& block) {
    for (const ir::Op& op : block) {
      source_ = &op;
      std::visit(*this, op.what);
    }
  }

  int flat_index(ir::ValueId array, const std::vector<ir::ValueId>& indices) {
    int flat = info(array).root == array ? zero_ : array;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      const std::int64_t stride = info(array).strides[axis];
      if (flat == zero_ && stride == 1) {
        flat = indices[axis];
        continue;
      }
      const int sum = new_register();
      emit({.code = Opcode::index,
            .dtype = DType::index,
            .a = sum,
            .b = flat,
            .c = indices[axis],
            .imm = stride});
      flat = sum;
    }
    return flat;
  }

  void check_held(ir::ValueId root) {
    const ir::EndId end = info(root).end;
    if (end == ir::none || objects_[root].releases == releases_[end]) return;
    code_.may_use_released = true;
    checked_serials_.insert(objects_[root].serial);
    emit({.code = Opcode::check_held,
          .a = objects_[root].serial,
          .c = position_in(code_.rings, end)});
  }

  void access(Opcode code, ir::ValueId value, ir::ValueId array,
              const std::vector<ir::ValueId>& indices) {
    const ir::ValueId root = info(array).root;
    const Type& type = info(root).type;
    check_held(root);
    emit({.code = code,
          .dtype = type.dtype,
          .extra = static_cast<int>(size_of(type.dtype)),
          .a = value,
          .b = root,
          .c = flat_index(array, indices),
          .imm = type.elements()});
  }

  int address_of(ir::ValueId array) {
    const ir::ValueInfo& view = info(array);
    check_held(view.root);
    if (view.root == array) return array;
    std::int64_t span = 0;
    for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
      span += (view.type.shape[axis] - 1) * view.strides[axis];
    }
    const int address = new_register();
    emit({.code = Opcode::address,
          .dtype = view.type.dtype,
          .a = address,
          .b = view.root,
          .c = array,
          .imm = span});
    return address;
  }

  void try_lanes(int entry, int index) {
    // A vectorised loop assumes that accesses to one address have one size.
    for (std::size_t i = entry + 1; !retyped_.empty() && i < code_.instructions.size(); ++i) {
      if (retyped_.contains(code_.instructions[i].b)) return;
    }
    auto loop = vectorize_loop(code_.instructions, entry + 1, index);
    if (!loop) return;
    code_.instructions[entry].code = Opcode::vector_loop;
    code_.instructions[entry].extra = static_cast<int>(code_.loop_plans.size());
    code_.loop_plans.push_back(std::move(*loop));
  }

  /// Whether an object is ever checked is known only at the end, and most never are.
  void drop_unused_stamps() {
    std::vector<Instruction> kept;
    std::vector<int> moved_to;
    for (const Instruction& instruction : code_.instructions) {
      moved_to.push_back(static_cast<int>(kept.size()));
      if (instruction.code != Opcode::stamp || checked_serials_.contains(instruction.a)) {
        kept.push_back(instruction);
      }
    }
    for (Instruction& instruction : kept) {
      if (instruction.code >= Opcode::enter_loop && instruction.code <= Opcode::jump_unless) {
        instruction.imm = moved_to[instruction.imm];
      }
    }
    for (LoopPlan& loop : code_.loop_plans) {
      loop.first = moved_to[loop.first];
      loop.last = moved_to[loop.last];
    }
    code_.instructions = std::move(kept);
  }

  const ir::Body& body_;
  Bytecode code_;
  int zero_;
  const ir::Op* source_ = nullptr;
  std::unordered_map<ir::ValueId, Object> objects_;
  std::unordered_map<ir::EndId, int> releases_;
  std::set<int> checked_serials_;
  /// Arrays that view their memory in another dtype than its own.
  std::set<ir::ValueId> retyped_;
};

}  // namespace

Bytecode generate_bytecode(const ir::Body& body) { return Generator(body).run(); }

}  // namespace ironsand
