#include "lm/weight_ledger.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/device/options.hpp"
#include "ironsand/ops/q4.hpp"
#include "lm/files.hpp"

namespace ironsand::lm {
namespace {

std::string first_problems(std::vector<std::string> problems) {
  constexpr std::int64_t listed = 12;
  if (const std::int64_t more = std::ssize(problems) - listed; more > 0) {
    problems.resize(listed);
    problems.push_back(fmt::format("and {} more", more));
  }
  return fmt::format("{}", fmt::join(problems, "; "));
}

Tensor values_of(const Handle& dense) {
  return dense.storage()->host.view(dense.offset().evaluate(0) * size_of(dense.dtype()),
                                    dense.type());
}

}  // namespace

Weights Weights::operator[](std::string_view name) const {
  Weights child = *this;
  child.prefix_ += fmt::format("{}.", name);
  return child;
}

Handle Weights::take(std::string_view name, const Shape& shape, double offset) const {
  return ledger_->take(prefix_ + std::string(name), shape, offset);
}

Handle Weights::for_products(const Handle& matrix) const { return ledger_->for_products(matrix); }

namespace detail {

WeightLedger::WeightLedger(NamedHandles given, Location where)
    : given_(std::move(given)), where_(where) {
  // A model that was saved without its head has no "model." before its names.
  if (!has("embed_tokens.weight")) return;
  NamedHandles renamed;
  for (const auto& [name, handle] : given_) {
    renamed[name.starts_with("lm_head.") ? name : "model." + name] = handle;
  }
  given_ = std::move(renamed);
}

Handle WeightLedger::take(const std::string& name, const Shape& shape, double offset) {
  wanted[name] = shape;
  const auto found = given_.find(name);
  Handle given = found != given_.end() ? found->second : Handle();
  if (!given) {
    problems_.push_back(name + " is missing");
  } else if (given.shape() != shape || !is_float(given.dtype())) {
    problems_.push_back(fmt::format("{} is {}, not {}", name, given.type().text(),
                                    Type{DType::bf16, shape}.text()));
  } else if (given.role() != Role::weight || !given.is_dense()) {
    problems_.push_back(name + " is not a dense weight");
  } else if (given.dtype() == DType::bf16 && offset == 0) {
    return given;
  } else {
    Tensor values = values_of(given);
    if (offset != 0) {
      values = values.cast(DType::f64);
      for (double& value : values.values<double>()) value += offset;
    }
    return weight(values.cast(DType::bf16), name, where_);
  }
  return {};
}

void WeightLedger::quantize_products(Progress progress) {
  quantizes_ = true;
  progress_ = std::move(progress);
  for (const auto& [name, handle] : given_) {
    // An embedding is multiplied by only where it serves as the head.
    const bool is_only_gathered = name == "model.embed_tokens.weight" && has("lm_head.weight");
    if (handle && handle.shape().size() == 2 && !is_only_gathered)
      to_quantize_ += handle.elements();
  }
}

Handle WeightLedger::for_products(const Handle& matrix) {
  if (!quantizes_ || !matrix) return matrix;
  Tensor blocks;
  try {
    blocks = quantize_q4(values_of(matrix), where_);
  } catch (const Error& error) {
    reject(where_, "in {}, {}", matrix.name(), error.diagnostic().message);
  }
  quantized_ += matrix.elements();
  if (progress_) progress_(quantized_, std::max(quantized_, to_quantize_));
  return weight(std::move(blocks), matrix.name() + ".q4", where_);
}

void WeightLedger::settle() const {
  std::vector<std::string> problems = problems_;
  for (const auto& [name, handle] : given_) {
    // Old checkpoints store RoPE's rates, which follow from the config.
    if (wanted.contains(name) || name.ends_with("rotary_emb.inv_freq")) continue;
    problems.push_back(quoted_name(name) + " is extra");
  }
  if (problems.empty()) return;
  if (!problems_.empty() || Options::from_environment().strict) {
    reject(where_, "the weights do not fit the model: {}", first_problems(problems));
  }
  Diagnostic unused{Kind::invalid, where_,
                    "the model leaves some weights unused: " + first_problems(problems)};
  unused.severity = Severity::warning;
  report(unused);
}

}  // namespace detail
}  // namespace ironsand::lm
