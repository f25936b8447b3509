#pragma once

// How a tool sees the arguments of every call, before it and after it.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/scalar.hpp"
#include "ironsand/core/tolerance.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand {

/// The graph or the operator that a call is made for.
struct CallLabel {
  std::string name;
  /// Differs between two that do different work.
  std::string text;
  std::optional<Tolerance> tolerance = {};
};

struct TappedCall {
  const Design& design;
  /// The design after lowering.
  const ir::Design& lowered;
  /// The same for the calls of one executable.
  const void* executable;
  /// It starts from the state of a load.
  bool is_fresh;
  /// Each has an entry for every parameter.
  std::span<const Tensor> tensors;
  std::span<const Scalar> numbers;
};

/// Takes the place of each call, and must `run` it.
using CallTap = std::function<void(const TappedCall& call, const std::function<void()>& run)>;

/// Null unless one is set, which costs a call nothing.
std::shared_ptr<const CallTap> call_tap();
/// False if one is set already. Null takes it away.
bool set_call_tap(std::shared_ptr<const CallTap> tap);

/// While it lives, labels the calls of this thread for the tap.
class CallScope {
 public:
  enum class Of { graph, op };

  template <class MakeLabel>
  CallScope(Of what, const MakeLabel& make_label) {
    if (!call_tap()) return;
    label = make_label();
    place_ = &innermost(what);
    outer_ = std::exchange(*place_, this);
  }
  ~CallScope() {
    if (place_ != nullptr) *place_ = outer_;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  /// Null outside any.
  static CallScope*& innermost(Of what);

  std::optional<CallLabel> label;
  /// For the tap: whether it takes the calls of this scope, once it has decided.
  std::optional<bool> is_taken;

 private:
  CallScope** place_ = nullptr;
  CallScope* outer_ = nullptr;
};

}  // namespace ironsand
