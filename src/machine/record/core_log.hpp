#pragma once

// What one core writes down while it runs: the numbers that depend on its data, such as a kernel's
// cycles. They become part of the call's record, which the timing model reads.

#include <cstdint>
#include <vector>

#include "compile/bytecode.hpp"
#include "ironsand/core/core_context.hpp"
#include "machine/record/series.hpp"

namespace ironsand::machine {

struct CoreTotals {
  /// The passes of endless loops, of vectorised loops, and of all others.
  std::int64_t repeats = 0, vector_passes = 0, passes = 0;
  /// The cycles that its kernels counted.
  std::int64_t cycles = 0;

  bool operator==(const CoreTotals&) const = default;
};

/// What a kernel that can block does, after so many cycles of work.
struct PortEvent {
  enum Kind { put_cascade, get_cascade, put_stream, get_stream, take_lock, give_lock, end };

  static PortEvent unpack(std::int64_t word);
  std::int64_t pack() const;

  Kind kind;
  ir::LockId lock = 0;
  int amount = 0;
  std::int64_t cycles = 0;
};

/// A kernel leaves a mark when it calls `event0` or `event1`. The mark's lowest bit says which, and
/// the others count the cycles since the kernel began. This value stands before each call's marks.
constexpr std::int64_t kernel_begins = -1;

/// What one core writes down as it runs.
class CoreLog final : public MarkListener {
 public:
  CoreLog(const Bytecode& code, const CoreContext& context);

  void end_call(std::int64_t call) { calls_[call].add(take_cycles()); }
  void use_port(PortEvent event);
  void begin_kernel() override;
  void mark(int event) override;

  /// The core's count of cycles is about to start from zero.
  void reset() { taken_until_ = call_began_at_ = 0; }
  /// Appends its series, and starts afresh.
  CoreTotals move_to(std::vector<std::int64_t>& words);

  /// By `note` instruction.
  std::vector<Series> notes;
  /// The last instruction of each loop that ends.
  std::vector<const Instruction*> loops;
  CoreTotals totals;

 private:
  std::int64_t take_cycles() {
    const auto cycles = static_cast<std::int64_t>(context_.cycles - taken_until_);
    taken_until_ = context_.cycles;
    return cycles;
  }

  const CoreContext& context_;
  std::vector<Series> calls_;
  Series ports_, marks_;
  bool has_ports_or_marks_ = false;
  std::uint64_t taken_until_ = 0, call_began_at_ = 0, kernel_began_at_ = 0;
};

/// One core's part of a record's `series`, read back.
struct CoreSeries {
  /// Moves `words` past it.
  CoreSeries(const Bytecode& code, const std::int64_t*& words);

  /// The cycles that each call counted, by its position in `Bytecode::calls`.
  std::vector<SeriesReader> calls;
  std::vector<SeriesReader> notes;
  SeriesReader ports, marks;
};

}  // namespace ironsand::machine
