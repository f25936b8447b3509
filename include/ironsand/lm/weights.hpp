#pragma once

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
  explicit Weights(detail::WeightLedger& ledger) : ledger_(&ledger) {}

  /// Those under one more name: `weights["self_attn"]["q_proj"]`.
  Weights operator[](std::string_view name) const;
  /// The weight of that name, as bf16, with `offset` added to each value. If it is missing or has
  /// another shape, the result is empty, and the decoder refuses the checkpoint once all blocks are
  /// made.
  Handle take(std::string_view name, const Shape& shape, double offset = 0) const;
  /// As `take`, but the values as they are stored, for a block to compute another weight from.
  Tensor values(std::string_view name, const Shape& shape) const;
  /// A weight of computed values, named as if it were stored under this prefix.
  Handle derived(std::string_view name, Tensor values) const;
  /// A matrix as the config wants products to read it: as it is, or as 4-bit blocks.
  Handle for_products(const Handle& matrix) const;
  /// Says that no block needs what is under this prefix, so that it draws no warning.
  void ignore() const;

  /// The decoder's state of that whole name, which is made when it is first asked for.
  Handle state(const std::string& name, const Type& type) const;
  /// The same, under this prefix, for a state that each position overwrites. A session of such a
  /// decoder can go back only to the start of a chunk.
  Handle recurrent_state(std::string_view name, const Type& type) const;

 private:
  detail::WeightLedger* ledger_;
  std::string prefix_;
};

/// A dotted name, where each run of whole parts that is a key of `renames` is replaced by its
/// value. Longer keys are replaced first.
std::string renamed(std::string_view name, const std::map<std::string, std::string>& renames);

}  // namespace ironsand::lm
