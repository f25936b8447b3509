#pragma once

// The interpreter runs the bytecode that only computes. Cores and the sequencer derive from it, and
// add the instructions that wait or that reach other parts of the device.

#include <span>
#include <string_view>
#include <vector>

#include "compile/bytecode.hpp"
#include "ironsand/core/diagnostic.hpp"
#include "machine/listener.hpp"
#include "machine/record/series.hpp"

namespace ironsand::machine {

/// The part of running bytecode that cores and the sequencer share: arithmetic, memory and loops.
class Interpreter {
 public:
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

 protected:
  Interpreter(const ir::Design& design, const ir::Body& body, const Bytecode& code)
      : design_(design), body_(body), code_(code), registers_(code.registers) {}
  virtual ~Interpreter() = default;

  /// Runs from `at` until an instruction that it does not know, or until loops have gone round
  /// `passes` times, which it counts down. Returns the next instruction.
  const Instruction* compute(const Instruction* at, int& passes);
  /// The same for one instruction.
  const Instruction* compute_one(const Instruction* at, int& passes);

  /// Hears of each load and store while `observes_` is set.
  virtual void observe(const Instruction& /*access*/, const std::byte* /*address*/,
                       std::int64_t /*bytes*/) {}
  /// Only what really runs a body prints; what times it or writes it out does not.
  virtual void print(const Instruction& /*instruction*/) {}
  /// Does a `print_` or an `assert_` in the name of `runner`.
  void print_as(std::string_view runner, const Instruction& instruction) const;
  /// Adds a note that says who was running.
  virtual void add_runner(Diagnostic& /*diagnostic*/) const {}
  [[noreturn]] void raise(Diagnostic diagnostic) const;

  const Instruction* target_of(const Instruction& jump) const {
    return &code_.instructions[jump.imm];
  }
  /// The first instruction of a loop's body, or the one after the loop.
  const Instruction* enter_loop(const Instruction& loop) const;
  /// Steps a loop's index, and returns whether it has another pass.
  bool step_loop(const Instruction& loop) {
    std::int64_t& index = registers_[loop.a].integer;
    return !__builtin_add_overflow(index, registers_[loop.c].integer, &index) &&
           index < registers_[loop.b].integer;
  }

  const ir::Design& design_;
  const ir::Body& body_;
  const Bytecode& code_;
  std::vector<Scalar> registers_;
  bool observes_ = false;
  Listener* listener_ = nullptr;
  /// Where `note` instructions write. Null for a sequence, which its numbers alone decide.
  Series* notes_ = nullptr;

 private:
  friend class VectorLoop;

  template <bool only_one>
  const Instruction* interpret(const Instruction* at, int& passes);
  /// An instruction that only computes a number.
  void calculate(const Instruction& instruction);
  void calculate_all(std::span<const Instruction* const> instructions);
  [[noreturn]] void raise_out_of_bounds(const Instruction& instruction, std::int64_t index) const;
};

}  // namespace ironsand::machine
