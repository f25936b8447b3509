#pragma once

// A model's blocks ask for their weights by name while they are made.
// The ledger hands them out and notes each request, so that one message can list all that is wrong.

#include <map>
#include <string>
#include <vector>

#include "ironsand/lm/decoder.hpp"

namespace ironsand::lm::detail {

class WeightLedger {
 public:
  /// `renames` is that of the family.
  WeightLedger(NamedHandles given, const std::map<std::string, std::string>& renames,
               Location where);

  bool has(const std::string& name) const { return given_.contains(name); }
  /// As `Weights::take`.
  Handle take(const std::string& name, const Shape& shape, double offset);
  /// The weight that the blocks call `name`, as it is stored. It is empty if it does not fit.
  Handle find(const std::string& name, const Shape& shape);
  /// As `Weights::ignore`.
  void ignore(const std::string& prefix) { ignored_.push_back(prefix); }
  /// As `Weights::state`.
  Handle state(const std::string& name, const Type& type);
  /// From now on, `for_products` quantises, and tells `progress`, which may be empty.
  void quantize_products(Progress progress);
  /// As `Weights::for_products`.
  Handle for_products(const Handle& matrix);
  /// Throws if a weight was missing or did not fit. Otherwise, warns of any that was not asked for.
  void settle() const;

  /// Each weight that was asked for.
  std::map<std::string, Shape> wanted;
  NamedHandles states;
  bool has_recurrent_state = false;
  Location where;

 private:
  NamedHandles given_;
  std::map<std::string, std::string> stored_names_;
  std::vector<std::string> problems_, ignored_;
  bool quantizes_ = false;
  Progress progress_;
  std::int64_t quantized_ = 0, to_quantize_ = 0;
};

}  // namespace ironsand::lm::detail
