#include "timing/core_model.hpp"

#include <algorithm>

#include "design/prints.hpp"
#include "kernels/scalar_cycles.hpp"

namespace ironsand::timing {
namespace {

// Traced code is scalar, and its compiler hides little of any latency.
constexpr double copy_bytes_per_cycle = 32;

double cycles_of(const Instruction& in, const ir::Body& body, const ChipTable& chip) {
  switch (in.code) {
    case Opcode::add:
    case Opcode::subtract:
    case Opcode::index:
    case Opcode::select:
    case Opcode::address:
      return 1;
    case Opcode::multiply:
      return scalar_cycles::multiply;
    case Opcode::binary:
      return ir::divides(in.op) || is_float(in.dtype) ? scalar_cycles::library_call : 1;
    case Opcode::unary: {
      const auto op = static_cast<ir::UnaryOp>(in.extra);
      const bool only_changes_bits =
          op == ir::UnaryOp::negate || op == ir::UnaryOp::absolute || op == ir::UnaryOp::bitcast;
      return is_float(in.dtype) && !only_changes_bits ? scalar_cycles::library_call : 1;
    }
    case Opcode::cast:
      return is_float(in.dtype) != is_float(static_cast<DType>(in.imm))
                 ? scalar_cycles::library_call
                 : 0;
    case Opcode::load:
      return scalar_cycles::load;
    case Opcode::store:
      return scalar_cycles::store;
    case Opcode::copy: {
      const Type& type = body.values[in.source->as<ir::Copy>()->target].type;
      return chip.call_cycles + static_cast<double>(type.bytes()) / copy_bytes_per_cycle;
    }
    case Opcode::next_pass:
    case Opcode::repeat_forever:
    case Opcode::jump_unless:
      return scalar_cycles::jump;
    case Opcode::acquire:
    case Opcode::release:
    case Opcode::use_lock:
      return chip.lock_cycles;
    default:
      return 0;
  }
}

bool always_stops(Opcode code) {
  return code == Opcode::acquire || code == Opcode::release || code == Opcode::use_lock ||
         code == Opcode::call || code == Opcode::note || code == Opcode::repeat_forever ||
         code == Opcode::halt;
}

bool enters_loop(Opcode code) { return code == Opcode::enter_loop || code == Opcode::vector_loop; }

std::int64_t constant_passes(const ir::For& loop, const ir::Body& body) {
  const auto &start = body.values[loop.start].constant, &stop = body.values[loop.stop].constant,
             &step = body.values[loop.step].constant;
  // Of the loops with no note, only an endless one has a bound that is computed.
  return start && stop && step ? count_passes(start->integer, stop->integer, step->integer) : 1;
}

CoreModel::Call call_at(const Instruction& in, const Image& image, int core,
                        const std::vector<KernelTraits>& traits, const ChipTable& chip) {
  const ir::Call& call = *in.source->as<ir::Call>();
  std::vector<std::optional<std::int64_t>> numbers;
  for (const ir::ValueId argument : call.arguments) {
    const ir::ValueInfo& value = image.design.cores[core].body.values[argument];
    numbers.emplace_back();
    if (value.constant && is_integer(value.type.dtype)) numbers.back() = value.constant->integer;
  }
  const KernelTraits own = traits[image.cores[core].calls[in.imm].kernel];
  return {call.kernel, own,
          cost_of(image.design.kernels[call.kernel], own.is_builtin, numbers, chip)};
}

}  // namespace

CoreModel::CoreModel(const Image& image, int core, const std::vector<KernelTraits>& traits,
                     const ChipTable& chip) {
  const ir::Body& body = image.design.cores[core].body;
  const std::vector<Instruction>& code = image.cores[core].instructions;
  const auto count = static_cast<int>(code.size());
  segments.resize(count);
  loops.resize(count);
  calls.resize(image.cores[core].calls.size());

  // How many instructions that always stop come before each.
  std::vector<int> stops(count + 1);
  for (int i = 0; i < count; ++i) stops[i + 1] = stops[i] + (always_stops(code[i].code) ? 1 : 0);
  const auto is_arithmetic = [&](std::int64_t first, std::int64_t end) {
    return stops[first] == stops[end];
  };

  const auto only_for_prints = ir::ops_for_prints(body);
  for (int i = count - 1; i >= 0; --i) {
    const Instruction& in = code[i];
    const double own = only_for_prints.contains(in.source) ? 0 : cycles_of(in, body, chip);
    const bool is_noted = i > 0 && code[i - 1].code == Opcode::note;
    heaviest_pass_ += own;
    if (in.code == Opcode::call) {
      const Call& call = calls[in.imm] = call_at(in, image, core, traits, chip);
      heaviest_pass_ += call.cost.fixed;
      largest_per_counted_ = std::max(largest_per_counted_, call.cost.per_counted);
    }
    Segment& segment = segments[i];
    segment = {i, own};
    if (enters_loop(in.code)) {
      Loop& loop = loops[i];
      const Segment after = segments[in.imm];
      if (!is_noted) loop.passes = constant_passes(*in.source->as<ir::For>(), body);
      if (!is_arithmetic(i, in.imm)) continue;
      loop.pass_cycles = segments[i + 1].cycles - after.cycles;
      if (in.code == Opcode::vector_loop)
        heaviest_vector_pass_ = std::max(heaviest_vector_pass_, loop.pass_cycles);
      if (!is_noted)
        segment = {after.stop, after.cycles + static_cast<double>(loop.passes) * loop.pass_cycles};
    } else if (in.code == Opcode::jump) {
      segment = segments[in.imm];
    } else if (in.code == Opcode::jump_unless) {
      if (is_noted) continue;
      // Its arms are arithmetic alone, and are taken to be equally likely.
      const Segment taken = segments[i + 1];
      segment = {taken.stop, own + (taken.cycles + segments[in.imm].cycles) / 2};
    } else if (!always_stops(in.code) &&
               (in.code != Opcode::next_pass || is_arithmetic(in.imm, i))) {
      segment = {segments[i + 1].stop, own + segments[i + 1].cycles};
    }
  }
}

double CoreModel::most_cycles(const machine::CoreTotals& totals) const {
  return static_cast<double>(totals.repeats + totals.passes + 1) * heaviest_pass_ +
         static_cast<double>(totals.vector_passes) * heaviest_vector_pass_ +
         static_cast<double>(totals.cycles) * largest_per_counted_;
}

}  // namespace ironsand::timing
