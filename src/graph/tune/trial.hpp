#pragma once

// A trial runs an operator at one setting of its tunables.
// It gives the predicted time, and checks that the results are still right.

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graph/refusal.hpp"
#include "ironsand/graph/tune.hpp"

namespace ironsand::tuning {

using ironsand::ForeignRefusal;

/// A smaller share of the starting time is not worth an entry.
constexpr double least_gain = 1e-3;

/// Values for an operand of the operator. Floats are positive, so that no sum cancels. Integers are
/// below every length, as ids must be.
Tensor made_up_operand(const OperatorDefinition& definition, const Type& type, std::uint64_t seed);

/// What a call that ran alone would take as a step of a graph, after each `timing::Entry`.
std::array<double, 3> times_after_entries(const Prediction& alone);

/// An operator as it is called.
struct Use {
  /// Not resolved, at the setting that it starts from.
  Operator op;
  Device device;
  Values values = {};
  /// Empty, or a tensor for each operand, of which empty ones are made up.
  std::vector<Tensor> contents = {};
  /// The tunables that a setting reaches.
  ValueNames open = {};
  /// How often it runs after each `timing::Entry`: a dispatch, a reconfiguration, or neither.
  std::vector<double> weights = {1, 0, 0};
  /// Tells it from the other uses of one tuning.
  std::size_t id = 0;
  /// A setting must give the start's very bits, and not only results within the tolerance.
  bool same_bits = false;

  /// With the setting's open tunables. One that is "not given" is left to the operator.
  Operator at(const Fields& setting) const;
};

/// Holds a use's operands, and what it wrote at its starting setting. Times are weighted.
class TrialRunner {
 public:
  /// Throws if the starting setting does not run.
  explicit TrialRunner(Use use);

  double start_nanoseconds() const { return start_nanoseconds_; }
  Trial run(const Fields& setting);

 private:
  /// The operands, with new copies of those that are written.
  std::vector<Argument> fresh_arguments() const;
  double call(const Operator& op, const std::vector<Argument>& arguments) const;
  void check(const std::vector<Argument>& actual);

  Use use_;
  Operator start_;
  Options options_ = Options::from_environment();
  SharedTiles tiles_;
  std::vector<Argument> operands_;
  std::vector<Argument> written_at_start_;
  double start_nanoseconds_ = 0;
  // Made when a setting first gives other bits than the start.
  std::vector<Argument> expected_;
  Tolerance tolerance_;
};

}  // namespace ironsand::tuning
