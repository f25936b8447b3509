#include "machine/record/core_log.hpp"

#include <algorithm>
#include <utility>

namespace ironsand::machine {

// Three bits of kind, seven of amount and fourteen of lock, below the cycles.
std::int64_t PortEvent::pack() const {
  return kind | std::clamp(amount, 0, 127) << 3 | lock << 10 |
         std::clamp<std::int64_t>(cycles, 0, std::int64_t{1} << 38) << 24;
}

PortEvent PortEvent::unpack(std::int64_t word) {
  return {static_cast<Kind>(word & 7), static_cast<int>(word >> 10 & 0x3fff),
          static_cast<int>(word >> 3 & 127), word >> 24};
}

CoreLog::CoreLog(const Bytecode& code, const CoreContext& context)
    : notes(code.notes), context_(context), calls_(code.calls.size()) {
  for (const Instruction& instruction : code.instructions) {
    if (instruction.code == Opcode::next_pass) loops.push_back(&instruction);
  }
}

void CoreLog::use_port(PortEvent event) {
  event.cycles = take_cycles();
  ports_.add(event.pack());
  has_ports_or_marks_ = true;
}

void CoreLog::begin_kernel() {
  kernel_began_at_ = context_.cycles;
  marks_.add(kernel_begins);
  has_ports_or_marks_ = true;
}

void CoreLog::mark(int event) {
  marks_.add(static_cast<std::int64_t>((context_.cycles - kernel_began_at_) << 2 >> 1) | event);
  has_ports_or_marks_ = true;
}

CoreTotals CoreLog::move_to(std::vector<std::int64_t>& words) {
  for (Series& series : calls_) series.move_to(words);
  for (Series& series : notes) series.move_to(words);
  words.push_back(has_ports_or_marks_ ? 1 : 0);
  if (std::exchange(has_ports_or_marks_, false)) {
    ports_.move_to(words);
    marks_.move_to(words);
  }
  totals.cycles =
      static_cast<std::int64_t>(taken_until_ - std::exchange(call_began_at_, taken_until_));
  return std::exchange(totals, {});
}

CoreSeries::CoreSeries(const Bytecode& code, const std::int64_t*& words) {
  for (std::size_t i = 0; i < code.calls.size(); ++i) calls.emplace_back(words);
  for (int i = 0; i < code.notes; ++i) notes.emplace_back(words);
  if (*words++ == 0) return;
  ports = SeriesReader(words);
  marks = SeriesReader(words);
}

}  // namespace ironsand::machine
