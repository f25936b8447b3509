#include "machine/core/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "machine/core/arithmetic.hpp"
#include "machine/core/prints.hpp"

namespace ironsand::machine {
namespace {

std::uint64_t bits_of(Scalar value) { return static_cast<std::uint64_t>(value.integer); }

Scalar sign_extended(std::uint64_t bits, std::int64_t unused) {
  return {.integer = static_cast<std::int64_t>(bits << unused) >> unused};
}

}  // namespace

inline void Interpreter::calculate(const Instruction& in) {
  Scalar* const r = registers_.data();
  switch (in.code) {
    case Opcode::add:
      r[in.a] = sign_extended(bits_of(r[in.b]) + bits_of(r[in.c]), in.imm);
      break;
    case Opcode::subtract:
      r[in.a] = sign_extended(bits_of(r[in.b]) - bits_of(r[in.c]), in.imm);
      break;
    case Opcode::multiply:
      r[in.a] = sign_extended(bits_of(r[in.b]) * bits_of(r[in.c]), in.imm);
      break;
    case Opcode::index:
      r[in.a] = sign_extended(bits_of(r[in.b]) + bits_of(r[in.c]) * in.imm, 0);
      break;
    case Opcode::cast:
      r[in.a] = convert(r[in.b], in.dtype, static_cast<DType>(in.imm));
      break;
    case Opcode::unary:
      r[in.a] = evaluate(static_cast<ir::UnaryOp>(in.extra), in.dtype, static_cast<DType>(in.imm),
                         r[in.b]);
      break;
    default:
      const auto result = evaluate(in.op, in.dtype, r[in.b], r[in.c]);
      if (!result) raise({Kind::crash, in.source->where, "this divides an integer by zero"});
      r[in.a] = *result;
  }
}

void Interpreter::calculate_all(std::span<const Instruction* const> instructions) {
  for (const Instruction* instruction : instructions) calculate(*instruction);
}

template <bool only_one>
inline const Instruction* Interpreter::interpret(const Instruction* at, int& passes) {
  Scalar* const r = registers_.data();
  const auto element = [&](const Instruction& in) {
    const std::int64_t index = r[in.c].integer;
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(in.imm))
      raise_out_of_bounds(in, index);
    std::byte* address = r[in.b].pointer + index * in.extra;
    if (observes_) observe(in, address, in.extra);
    return address;
  };
  while (true) {
    const Instruction& in = *at++;
    switch (in.code) {
      case Opcode::move:
        r[in.a] = r[in.b];
        break;
      case Opcode::add:
      case Opcode::subtract:
      case Opcode::multiply:
      case Opcode::index:
      case Opcode::cast:
      case Opcode::unary:
      case Opcode::binary:
        calculate(in);
        break;
      case Opcode::select:
        r[in.a] = r[r[in.imm].integer != 0 ? in.b : in.c];
        break;
      case Opcode::load:
        if (in.dtype == DType::i32) {
          std::int32_t word;
          std::memcpy(&word, element(in), sizeof word);
          r[in.a].integer = word;
        } else {
          r[in.a] = load_scalar(in.dtype, element(in));
        }
        break;
      case Opcode::store:
        if (in.dtype == DType::i32) {
          const auto word = static_cast<std::int32_t>(r[in.a].integer);
          std::memcpy(element(in), &word, sizeof word);
        } else {
          store_scalar(in.dtype, element(in), r[in.a]);
        }
        break;
      case Opcode::address: {
        const std::int64_t first = r[in.c].integer;
        // A view of another dtype counts in bytes, and the message counts in the array's elements.
        const Type& whole = body_.values[in.b].type;
        const std::int64_t units = in.dtype == whole.dtype ? 1 : size_of(whole.dtype);
        if (first < 0) raise_out_of_bounds(in, (first + 1) / units - 1);
        if (first >= whole.elements() * units - in.imm)
          raise_out_of_bounds(in, (std::min(first, INT64_MAX - in.imm) + in.imm) / units);
        r[in.a].pointer = r[in.b].pointer + first * size_of(in.dtype);
        break;
      }
      case Opcode::enter_loop:
        at = enter_loop(in);
        break;
      case Opcode::next_pass:
        if (step_loop(in)) at = target_of(in);
        if (--passes <= 0) return at;
        break;
      case Opcode::note:
        if (notes_ == nullptr) break;
        notes_[in.imm].add(in.extra != 0
                               ? count_passes(r[in.a].integer, r[in.b].integer, r[in.c].integer)
                               : std::int64_t{r[in.a].integer != 0});
        break;
      case Opcode::jump:
        at = target_of(in);
        break;
      case Opcode::jump_unless:
        if (r[in.a].integer == 0) at = target_of(in);
        break;
      case Opcode::print:
        print(in);
        break;
      default:
        return &in;
    }
    if constexpr (only_one) return at;
  }
}

const Instruction* Interpreter::compute(const Instruction* at, int& passes) {
  return interpret<false>(at, passes);
}

const Instruction* Interpreter::compute_one(const Instruction* at, int& passes) {
  return interpret<true>(at, passes);
}

void Interpreter::print_as(std::string_view runner, const Instruction& in) const {
  const auto& op = *in.source->as<ir::Print>();
  if (op.asserted != ir::none && registers_[op.asserted].integer != 0) return;
  const std::string message = message_of(op, body_, code_.prints[in.imm], registers_);
  if (op.asserted == ir::none) return print_line(fmt::format("{}: {}", runner, message));
  fail(Kind::assertion, in.source->where, "an assertion fails in {}{}{}", runner,
       message.empty() ? "" : ": ", message);
}

const Instruction* Interpreter::enter_loop(const Instruction& loop) const {
  if (registers_[loop.a].integer >= registers_[loop.b].integer) return target_of(loop);
  if (const std::int64_t step = registers_[loop.c].integer; step < 1) {
    raise({Kind::no_progress, loop.source->where,
           fmt::format("this loop has step {}, so it never ends", step)});
  }
  return &loop + 1;
}

void Interpreter::raise(Diagnostic diagnostic) const {
  add_runner(diagnostic);
  throw Error(std::move(diagnostic));
}

void Interpreter::raise_out_of_bounds(const Instruction& instruction, std::int64_t index) const {
  const ir::ValueInfo& array = body_.values[instruction.b];
  const bool is_object = array.end != ir::none;
  raise({Kind::out_of_bounds,
         instruction.source->where,
         fmt::format("this {} element {} of {}, which has {}",
                     instruction.code == Opcode::load    ? "reads"
                     : instruction.code == Opcode::store ? "writes"
                                                         : "view reaches",
                     index,
                     is_object ? fmt::format("an object of '{}'", design_.fifo_of(array.end).name())
                               : design_.describe_buffer(array.buffer),
                     counted(array.type.elements(), "element")),
         {{is_object ? design_.fifo_of(array.end).where : design_.buffers[array.buffer].where,
           fmt::format("its type is {}", array.type.text())}}});
}

}  // namespace ironsand::machine
