#pragma once

// The layers of a model repeat a few shapes, and the tuner plans one recording many times. So the
// passes build each design, fusion, packing and coded weight through this context, once.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/fusion/fused.hpp"
#include "ironsand/graph/fusion.hpp"

namespace ironsand::passes {

/// One step of the user's, or a fusion of several.
struct Unit {
  Step step;
  /// Positions among the recording's steps.
  std::vector<std::size_t> steps;
  std::optional<FusionKind> fusion = {};
  /// Of a fusion, as they are tuned there.
  std::vector<Operator> members = {};
  std::optional<std::size_t> packing = {};
  /// In a packing, `step` runs only its own part of the configuration, and this runs all of it.
  std::optional<Operator> whole = {};
};

/// The operators that were built from some members, or why there are none.
struct Built {
  std::vector<Operator> ops = {};
  std::string refusal = {};
  /// The members could be joined, and the result does not fit the device.
  bool is_too_large = false;
  /// For the members of a packing, as in `Unit`.
  std::vector<Operator> wholes = {};
};

class Context {
 public:
  explicit Context(const Device& target) : device(target) {}

  /// The step, resolved, with these tunables in place of its own. If they do not suit those that
  /// the profile gave it, the operator chooses those again.
  Step retuned(Step step, const Fields& tunables);
  /// `op` is resolved.
  const fusion::Member& member_for(const Operator& op);
  /// One operator. Unless it `must_fit`, nobody has checked that it does.
  Built fused(const fusion::Wiring& wiring, bool must_fit);
  /// An operator in place of each of `members`.
  Built packed(const std::vector<Operator>& members);
  /// A finding that is told twice is kept once.
  void warn(Location where, std::string message);

  const Device device;
  std::vector<Diagnostic> warnings;
  /// For a part of a weight, by its offset and its coded shape: its coded rows, or why it has none.
  std::map<std::tuple<std::shared_ptr<Storage>, std::int64_t, Shape>,
           std::pair<Handle, std::string>>
      coded_weights;

 private:
  struct KnownFusion {
    fusion::Wiring wiring;
    Built built;
    bool was_fitted = false;
  };

  /// Each recorded operator and its resolved form, so that steps which share one share the other.
  std::unordered_map<const OperatorDefinition*, std::pair<Operator, Operator>> resolved_;
  /// These two are by the operators' texts, which equal ones share.
  std::unordered_multimap<std::string, fusion::Member> members_;
  std::unordered_multimap<std::string, KnownFusion> fusions_;
  std::vector<std::pair<std::vector<Operator>, Built>> packings_;
};

}  // namespace ironsand::passes
