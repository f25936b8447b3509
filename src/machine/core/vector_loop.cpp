#include "machine/core/vector_loop.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "core/allocate.hpp"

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
      if (!loads) stores_.push_back(static_cast<int>(accesses_.size()));
      accesses_.push_back({&in, progression_of(in.c), in.b, in.extra});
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
  const int index = code.instructions[loop.first - 1].a;
  follows_range_ =
      prelude_.empty() &&
      std::ranges::all_of(progressions_, [&](const Progression& own) { return own.reg == index; });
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

inline void VectorLoop::fill_splats(const Scalar* registers, std::int64_t lanes) {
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

bool VectorLoop::measure_accesses(const Interpreter& interpreter, std::int64_t passes) {
  for (StridedAccess& access : accesses_) {
    const Instruction& in = *access.instruction;
    const auto [reg, first, step] = progressions_[access.progression];
    if (first < 0 || first >= in.imm || step > in.imm || step < -in.imm) return false;
    const std::int64_t last = first + (passes - 1) * step;
    if (last < 0 || last >= in.imm || (interpreter.observes_ && step != 0 && step != 1))
      return false;
    access.stride = step;
    access.offset = first * access.bytes;
    access.low = std::min<std::int64_t>(last - first, 0) * access.bytes;
    access.high = (std::max<std::int64_t>(last - first, 0) + 1) * access.bytes;
  }
  return true;
}

bool VectorLoop::prepare(Interpreter& interpreter, const Instruction& entry, const Range& range) {
  prepared_.reset();
  if (__builtin_sub_overflow(range.stop, range.start, &passes_) || range.step < 1 || passes_ < 1)
    return false;
  if (range.step > 1) passes_ = (passes_ - 1) / range.step + 1;
  if (passes_ < min_passes || passes_ > max_passes) return false;
  measure_progressions(interpreter, entry);
  if (!measure_accesses(interpreter, passes_)) return false;
  if (storage_.empty()) {
    storage_.resize(rows_.size() * row_lanes + cache_line_bytes / sizeof storage_[0]);
    auto* row = reinterpret_cast<std::byte*>(storage_.data());
    row += -reinterpret_cast<std::uintptr_t>(row) % cache_line_bytes;
    for (Row& own : rows_) {
      own.data = own.own = row;
      row += row_lanes * sizeof storage_[0];
    }
  }
  if (follows_range_) prepared_ = range;
  return true;
}

inline bool VectorLoop::are_independent() {
  for (const int position : stores_) {
    const StridedAccess& store = accesses_[position];
    for (StridedAccess& other : accesses_) {
      if (&other == &store || other.start + other.high <= store.start + store.low ||
          store.start + store.high <= other.start + other.low)
        continue;
      // Each pass may share memory with itself, but with no other.
      if (other.start != store.start || other.stride != store.stride || store.stride == 0)
        return false;
      other.is_overwritten = true;
    }
  }
  return true;
}

inline void VectorLoop::run_steps(std::int64_t done, std::int64_t lanes) {
  for (auto next = steps_.cbegin(); next != steps_.cend();) {
    const Step& step = *next++;
    Row& row = rows_[step.row];
    if (step.action == Step::Action::compute) {
      std::byte* result = row.own;
      if (step.feeds_only_next && accesses_[next->operand].stride == 1) {
        const StridedAccess& stored = accesses_[next++->operand];
        result = stored.start + done * stored.bytes;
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
      const std::int64_t bytes = access.bytes;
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
  const Range range{r[entry.a].integer, r[entry.b].integer, r[entry.c].integer,
                    interpreter.observes_};
  if (prepared_ != range && !prepare(interpreter, entry, range)) return 0;
  for (StridedAccess& access : accesses_) {
    access.start = r[access.array].pointer + access.offset;
    access.is_overwritten = false;
  }
  if (!are_independent()) return 0;

  const std::int64_t passes = passes_;
  if (interpreter.observes_) {
    for (const StridedAccess& access : accesses_) {
      interpreter.observe(*access.instruction, access.start,
                          (access.stride == 0 ? 1 : passes) * access.bytes);
    }
  }
  fill_splats(r, std::min(passes, row_lanes));
  for (std::int64_t done = 0; done < passes; done += row_lanes)
    run_steps(done, std::min(passes - done, row_lanes));
  return passes;
}

}  // namespace ironsand::machine
