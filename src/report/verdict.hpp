#pragma once

// The timing model divides a call's predicted time among its causes. The verdict puts the largest
// of them into a sentence for the user.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report/calls.hpp"

namespace ironsand::reporting {

struct Verdict {
  /// None for a deadlock.
  std::optional<timing::Cause> cause;
  std::string sentence;
  /// The same for the cause that comes next, if it matters.
  std::string runner_up = {};
  /// What the prediction leaves out.
  std::vector<std::string> caveats = {};
  double nanoseconds = 0;
  std::array<double, timing::cause_count> parts = {};
  /// What to point at on the array.
  std::vector<ir::TileId> tiles = {};
  std::vector<ir::FifoId> fifos = {};
};

/// The calls of a graph that share one design.
struct OperatorTotal {
  const timing::FinishedCall* slowest;
  timing::Breakdown breakdown;  ///< Of the slowest.
  /// Positions among the run's calls.
  std::vector<std::size_t> calls = {};
  double nanoseconds = 0;
  /// Without dispatch and reconfiguration.
  double array_nanoseconds = 0;
};

struct GraphAnalysis {
  Verdict verdict;
  /// The slowest first.
  std::vector<OperatorTotal> operators;
  /// By call.
  std::vector<double> nanoseconds;
};

/// After a deadlock it is empty.
timing::Breakdown breakdown_of(const timing::FinishedCall& call);
Verdict judge(const timing::FinishedCall& call, const timing::Breakdown& breakdown);
GraphAnalysis analyse_graph(const Run& run);

}  // namespace ironsand::reporting
