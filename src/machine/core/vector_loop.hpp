#pragma once

// Interpreting a simple loop one pass at a time is slow. A vectorised loop runs each of its
// operations over many passes at once instead, as NumPy would.

#include <optional>
#include <vector>

#include "machine/core/interpreter.hpp"
#include "machine/core/vector_ops.hpp"

namespace ironsand::machine {

/// Runs a simple loop an operation at a time over many passes, with the result that the interpreter
/// would give pass by pass.
class VectorLoop {
 public:
  VectorLoop(const Bytecode& code, const LoopPlan& loop);

  /// Runs the loop that `entry` starts and returns its passes. Returns 0, having changed no memory,
  /// if a pass would leave its array or depend on an earlier one.
  std::int64_t run(Interpreter& interpreter, const Instruction& entry);

 private:
  /// An affine register's value in the first pass, and its change from pass to pass.
  struct Progression {
    int reg;
    std::int64_t first = 0, step = 0;
  };
  /// A load or a store, over all passes.
  struct StridedAccess {
    const Instruction* instruction;
    int progression;
    /// The register that holds its array, and the size of an element.
    int array;
    std::int64_t bytes;
    /// In elements.
    std::int64_t stride = 0;
    /// From the array to the first pass's element, and from there to the bounds of all it touches.
    std::int64_t offset = 0, low = 0, high = 0;
    std::byte* start = nullptr;
    /// A load whose memory the loop also writes cannot be used where it lies.
    bool is_overwritten = false;
  };
  struct Range {
    std::int64_t start, stop, step;
    bool is_observed;

    bool operator==(const Range&) const = default;
  };
  struct Row {
    std::byte* own = nullptr;
    const std::byte* data = nullptr;
  };
  struct Step {
    enum class Action { count, load, store, compute } action;
    int row;
    int operand;  ///< A progression, an access, or the left row.
    int right = 0;
    VectorOp kernel = nullptr;
    /// A result that only the next step stores can be computed where that would put it.
    bool feeds_only_next = false;
  };
  struct Splat {
    int row, reg;
    DType dtype;
    /// What the row was last filled with, and how far.
    std::int64_t bits = 0, lanes = 0;
  };

  int progression_of(int reg);
  void find_direct_results();
  void fill_splats(const Scalar* registers, std::int64_t lanes);
  void measure_progressions(Interpreter& interpreter, const Instruction& entry);
  bool measure_accesses(const Interpreter& interpreter, std::int64_t passes);
  /// Works out all that does not depend on where the arrays lie.
  bool prepare(Interpreter& interpreter, const Instruction& entry, const Range& range);
  bool are_independent();
  void run_steps(std::int64_t done, std::int64_t lanes);

  /// What is the same in every pass, or affine, is computed as numbers.
  std::vector<const Instruction*> prelude_;
  std::vector<Progression> progressions_;
  std::vector<StridedAccess> accesses_;
  /// Positions in `accesses_`.
  std::vector<int> stores_;
  std::vector<Splat> splats_;
  std::vector<Step> steps_;
  std::vector<Row> rows_;
  std::vector<std::uint64_t> storage_;
  std::int64_t passes_ = 0;
  /// Every index is the loop's own, so a run over the same range needs no new preparation.
  bool follows_range_ = false;
  std::optional<Range> prepared_;
};

}  // namespace ironsand::machine
