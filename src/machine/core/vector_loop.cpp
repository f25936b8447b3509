#include "machine/core/vector_loop.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace ironsand::machine {
namespace {

constexpr std::int64_t row_lanes = 512;
/// With fewer, setting up costs more than interpreting.
constexpr std::int64_t min_passes = 4;
/// No array has more elements, and a longer loop must let the scheduler be heard.
constexpr std::int64_t max_passes = 1 << 20;

}  // namespace

VectorLoop::VectorLoop(const Bytecode& code, const LoopPlan& loop) {
  std::map<int, Variation> variation = {{code.instructions[loop.first - 1].a, Variation::affine}};
  std::map<int, int> row_of;
  const auto new_row = [&](int reg) {
    return row_of.try_emplace(reg, std::ssize(row_of)).first->second;
  };
  const auto operand_row = [&](int reg, DType dtype) {
    if (row_of.contains(reg)) return row_of[reg];
    const int row = new_row(reg);
    if (variation[reg] == Variation::affine) {
      steps_.push_back({Step::Action::count, row, progression_of(reg)});
    } else {
      splats_.push_back({row, reg, dtype});
    }
    return row;
  };
  for (int position = loop.first; position < loop.last; ++position) {
    const Instruction& in = code.instructions[position];
    const Variation own = loop.variation[position - loop.first];
    if (in.code != Opcode::store) variation[in.a] = own;
    if (own != Variation::varying) {
      prelude_.push_back(&in);
    } else if (in.code == Opcode::load || in.code == Opcode::store) {
      const bool loads = in.code == Opcode::load;
      const int row = loads ? new_row(in.a) : operand_row(in.a, in.dtype);
      steps_.push_back({loads ? Step::Action::load : Step::Action::store, row,
                        static_cast<int>(accesses_.size())});
      accesses_.push_back({&in, progression_of(in.c)});
    } else {
      const bool casts = in.code == Opcode::cast;
      const int left = operand_row(in.b, in.dtype);
      const int right = casts ? left : operand_row(in.c, in.dtype);
      steps_.push_back({Step::Action::compute, new_row(in.a), left, right,
                        casts ? cast_lanes(in.dtype, static_cast<DType>(in.imm))
                              : binary_lanes(in.op, in.dtype)});
    }
  }
  rows_.resize(row_of.size());
  find_direct_results();
}

void VectorLoop::find_direct_results() {
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const auto reads = [row = steps_[i].row](const Step& step) {
      if (step.action == Step::Action::compute) return step.operand == row || step.right == row;
      return step.action == Step::Action::store && step.row == row;
    };
    const Step& next = steps_[i + 1];
    steps_[i].feeds_only_next = next.action == Step::Action::store && reads(next) &&
                                std::ranges::count_if(steps_, reads) == 1;
  }
}

void VectorLoop::fill_splats(const Scalar* registers, std::int64_t lanes) {
  for (Splat& splat : splats_) {
    const Scalar value = registers[splat.reg];
    const auto bits = std::bit_cast<std::int64_t>(value);
    if (splat.bits == bits && splat.lanes >= lanes) continue;
    std::byte* row = rows_[splat.row].own;
    store_scalar(splat.dtype, row, value);
    copy_lanes(row, 1, row, 0, lanes, size_of(splat.dtype));
    splat.bits = bits;
    splat.lanes = lanes;
  }
}

int VectorLoop::progression_of(int reg) {
  const auto position =
      std::ranges::find(progressions_, reg, &Progression::reg) - progressions_.begin();
  if (position == std::ssize(progressions_)) progressions_.push_back({reg});
  return static_cast<int>(position);
}

void VectorLoop::measure_progressions(Interpreter& interpreter, const Instruction& entry) {
  Scalar* const r = interpreter.registers_.data();
  const std::int64_t step = r[entry.c].integer;
  r[entry.a].integer += step;
  if (!prelude_.empty()) interpreter.calculate_all(prelude_);
  for (Progression& progression : progressions_) progression.step = r[progression.reg].integer;
  r[entry.a].integer -= step;
  if (!prelude_.empty()) interpreter.calculate_all(prelude_);
  for (Progression& progression : progressions_) {
    progression.first = r[progression.reg].integer;
    __builtin_sub_overflow(progression.step, progression.first, &progression.step);
  }
}

bool VectorLoop::locate_stripes(const Interpreter& interpreter, std::int64_t passes) {
  for (StridedAccess& access : accesses_) {
    const Instruction& in = *access.instruction;
    const auto [reg, first, step] = progressions_[access.progression];
    if (first < 0 || first >= in.imm || step > in.imm || step < -in.imm) return false;
    const std::int64_t last = first + (passes - 1) * step;
    if (last < 0 || last >= in.imm || (interpreter.observes_ && step != 0 && step != 1))
      return false;
    access = {&in, access.progression, interpreter.registers_[in.b].pointer + first * in.extra,
              step};
  }
  return true;
}

bool VectorLoop::are_independent(std::int64_t passes) {
  const auto extent = [&](const StridedAccess& access) {
    const std::int64_t bytes = access.instruction->extra;
    std::byte* last = access.start + (passes - 1) * access.stride * bytes;
    return std::pair(std::min(access.start, last), std::max(access.start, last) + bytes);
  };
  for (const StridedAccess& store : accesses_) {
    if (store.instruction->code != Opcode::store) continue;
    const auto [begin, end] = extent(store);
    for (StridedAccess& other : accesses_) {
      const auto [other_begin, other_end] = extent(other);
      if (&other == &store || other_end <= begin || end <= other_begin) continue;
      // Each pass may share memory with itself, but with no other.
      if (other.start != store.start || other.stride != store.stride || store.stride == 0)
        return false;
      other.is_overwritten = true;
    }
  }
  return true;
}

void VectorLoop::run_steps(std::int64_t done, std::int64_t lanes) {
  for (auto next = steps_.cbegin(); next != steps_.cend();) {
    const Step& step = *next++;
    Row& row = rows_[step.row];
    if (step.action == Step::Action::compute) {
      std::byte* result = row.own;
      if (step.feeds_only_next && accesses_[next->operand].stride == 1) {
        const StridedAccess& stored = accesses_[next++->operand];
        result = stored.start + done * stored.instruction->extra;
      }
      step.kernel(result, rows_[step.operand].data, rows_[step.right].data, lanes);
    } else if (step.action == Step::Action::count) {
      const Progression& progression = progressions_[step.operand];
      auto* values = reinterpret_cast<std::uint64_t*>(row.own);
      for (std::int64_t i = 0; i < lanes; ++i) {
        values[i] = progression.first + (done + i) * static_cast<std::uint64_t>(progression.step);
      }
    } else {
      const StridedAccess& access = accesses_[step.operand];
      const std::int64_t bytes = access.instruction->extra;
      std::byte* memory = access.start + done * access.stride * bytes;
      if (step.action == Step::Action::store) {
        copy_lanes(memory, access.stride, row.data, 1, lanes, bytes);
      } else if (access.stride == 1 && !access.is_overwritten) {
        row.data = memory;
      } else {
        copy_lanes(row.own, 1, memory, access.stride, lanes, bytes);
        row.data = row.own;
      }
    }
  }
}

std::int64_t VectorLoop::run(Interpreter& interpreter, const Instruction& entry) {
  const Scalar* const r = interpreter.registers_.data();
  const std::int64_t step = r[entry.c].integer;
  std::int64_t passes = 0;
  if (__builtin_sub_overflow(r[entry.b].integer, r[entry.a].integer, &passes) || step < 1 ||
      passes < 1)
    return 0;
  if (step > 1) passes = (passes - 1) / step + 1;
  if (passes < min_passes || passes > max_passes) return 0;
  measure_progressions(interpreter, entry);
  if (!locate_stripes(interpreter, passes) || !are_independent(passes)) return 0;

  if (storage_.empty()) {
    storage_.resize(rows_.size() * row_lanes);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows_[i].data = rows_[i].own = reinterpret_cast<std::byte*>(&storage_[i * row_lanes]);
    }
  }
  if (interpreter.observes_) {
    for (const StridedAccess& access : accesses_) {
      interpreter.observe(*access.instruction, access.start,
                          (access.stride == 0 ? 1 : passes) * access.instruction->extra);
    }
  }
  fill_splats(r, std::min(passes, row_lanes));
  for (std::int64_t done = 0; done < passes; done += row_lanes)
    run_steps(done, std::min(passes - done, row_lanes));
  return passes;
}

}  // namespace ironsand::machine
