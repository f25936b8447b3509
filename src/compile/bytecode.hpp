#pragma once

// Bytecode is a body turned into a flat program over registers, which is what the machine runs.
// Register n holds the IR's value n. An array's register holds the address of the whole object, and
// its elements are reached by a flat index.

#include <cstdint>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

enum class Opcode : std::uint8_t {
  move,      ///< a = b
  add,       ///< a = b + c, for signed integers that are `imm` bits narrower than 64
  subtract,  ///< likewise
  multiply,  ///< likewise
  binary,    ///< a = b `op` c, in `dtype`
  cast,      ///< a = b, from `dtype` to the dtype `imm`
  unary,     ///< a = the `UnaryOp` `extra` of b, from `dtype` to the dtype `imm`
  select,    ///< a = imm ? b : c, where `imm` is a register
  index,     ///< a = b + c * imm
  load,      ///< a = b[c], where b has `imm` elements of `dtype`, each of `extra` bytes
  store,     ///< b[c] = a, likewise
  address,   ///< a = &b[c], counting in `dtype`, for a view that ends `imm` elements further on
  copy,      ///< The view at a gets the one at b, as the source says.
  call,      ///< `calls[imm]`
  print,     ///< The source operation, whose values are in the registers `prints[imm]`.

  enter_loop,      ///< To `imm` unless a < b. The step is c.
  vector_loop,     ///< The same, but first tries to run the whole loop as `loop_plans[extra]`.
  next_pass,       ///< a += c; to `imm` if a < b
  repeat_forever,  ///< The same, for a loop that is meant never to end.
  jump,            ///< To `imm`.
  jump_unless,     ///< To `imm` unless a.
  halt,

  acquire,     ///< Ring c holds b objects, whose addresses go to a, a + 1, ...
  release,     ///< Ring c gives up b objects.
  stamp,       ///< a = the serial number of held object b of ring c
  check_held,  ///< Ring c still holds the object with serial number a.
  use_lock,    ///< `LockAction` a, by amount b, on lock c

  /// Adds to series `imm`, for the timing model, the passes of the loop that follows or, unless
  /// `extra` is set, whether register a takes the branch that follows.
  note,

  sequence,  ///< The source operation, which only the sequencer can do. `imm` indexes its table.
};

struct Instruction {
  Opcode code;
  DType dtype = DType::i32;
  BinaryOp op = BinaryOp::add;
  int extra = 0;
  int a = 0, b = 0, c = 0;
  std::int64_t imm = 0;
  const ir::Op* source = nullptr;
};

/// How a value changes from pass to pass of an innermost loop.
enum class Variation : std::uint8_t { invariant, affine, varying };

/// A loop without control flow or carried values, which can run an operation at a time over many
/// passes.
struct LoopPlan {
  int first, last;  ///< Its body's instructions, without the one that goes round again.
  /// For each of them: of its result, and always `varying` for a load or store.
  std::vector<Variation> variation;
};

struct KernelCall {
  int kernel;  ///< A position in `Bytecode::kernels`.
  std::vector<int> arguments;
  std::int64_t array_bytes;
};

struct Bytecode {
  std::vector<Instruction> instructions;
  /// As they are at the start, but for buffer addresses.
  std::vector<Scalar> registers;
  std::vector<std::pair<int, ir::BufferId>> buffer_registers;
  std::vector<ir::EndId> rings;
  std::vector<ir::KernelId> kernels;
  std::vector<KernelCall> calls;
  std::vector<LoopPlan> loop_plans;
  std::vector<std::vector<int>> prints;
  /// How many `ConfigureTask` and `AwaitToken` operations it has; they are numbered in order.
  int channel_operations = 0;
  int notes = 0;
  bool may_use_released = false;
};

using ir::count_passes;

Bytecode generate_bytecode(const ir::Body& body);

/// Classifies the body of a loop over register `index`. Nothing if it must run pass by pass.
std::optional<LoopPlan> vectorize_loop(const std::vector<Instruction>& instructions, int first,
                                       int index);

}  // namespace ironsand
