#pragma once

/// @file
/// Hands a checkpoint's weights to the blocks of a model by name.

#include <map>
#include <string>
#include <string_view>

#include "ironsand/graph/handle.hpp"

namespace ironsand::lm {

namespace detail {
class WeightLedger;
}

/// The weights of a checkpoint whose names begin with one dotted prefix. Blocks also make their
/// states here, so that the decoder knows of them.
class Weights {
 public:
  /// Refers to all the weights of a checkpoint. This is for Ironsand's own use: a family is handed
  /// its `Weights`, which are valid only while the decoder is being made.
  explicit Weights(detail::WeightLedger& ledger) : ledger_(&ledger) {}

  /// Returns the weights under one more part of the name, as in `weights["self_attn"]["q_proj"]`.
  Weights operator[](std::string_view name) const;
  /// Returns the weight of this name as bf16, with `offset` added to each value. If it is missing
  /// or has another shape, the result is empty, and the decoder throws once all its blocks are
  /// made.
  Handle take(std::string_view name, const Shape& shape, double offset = 0) const;
  /// Does what `take` does, but returns the values as they are stored, so that a block can compute
  /// another weight from them.
  Tensor values(std::string_view name, const Shape& shape) const;
  /// Makes a weight of computed values, which is named as if it were stored under this prefix.
  Handle derived(std::string_view name, Tensor values) const;
  /// Returns a matrix in the form that matrix products should read: as 4-bit blocks if the config
  /// has `quantize`, and otherwise unchanged.
  Handle for_products(const Handle& matrix) const;
  /// Says that no block needs what is under this prefix, so that it draws no warning.
  void ignore() const;

  /// Returns the decoder's state called `name`, to which the prefix is not added. It is made when
  /// it is first asked for, so several layers can share one.
  Handle state(const std::string& name, const Type& type) const;
  /// Makes a state under this prefix that each position overwrites. A session of such a decoder can
  /// go back only to the start of a chunk.
  Handle recurrent_state(std::string_view name, const Type& type) const;

 private:
  detail::WeightLedger* ledger_;
  std::string prefix_;
};

/// Returns a dotted name in which each run of whole parts that is a key of `renames` is replaced by
/// its value. Longer keys are replaced first. With `{"ln", "norm"}`, "a.ln.weight" becomes
/// "a.norm.weight".
std::string renamed(std::string_view name, const std::map<std::string, std::string>& renames);

}  // namespace ironsand::lm
