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

Tensor Weights::values(std::string_view name, const Shape& shape) const {
  const Handle stored = ledger_->find(prefix_ + std::string(name), shape);
  return stored ? values_of(stored) : Tensor();
}

Handle Weights::derived(std::string_view name, Tensor values) const {
  return weight(std::move(values), prefix_ + std::string(name), ledger_->where);
}

Handle Weights::for_products(const Handle& matrix) const { return ledger_->for_products(matrix); }

void Weights::ignore() const { ledger_->ignore(prefix_); }

Handle Weights::state(const std::string& name, const Type& type) const {
  return ledger_->state(name, type);
}

Handle Weights::recurrent_state(std::string_view name, const Type& type) const {
  ledger_->has_recurrent_state = true;
  return ledger_->state(prefix_ + std::string(name), type);
}

std::string renamed(std::string_view name, const std::map<std::string, std::string>& renames) {
  std::string dotted = fmt::format(".{}.", name);
  std::vector<std::pair<std::string, std::string>> longest_first(renames.begin(), renames.end());
  std::ranges::stable_sort(longest_first, std::greater(),
                           [](const auto& entry) { return entry.first.size(); });
  for (const auto& [from, to] : longest_first) {
    const std::size_t at = dotted.find(fmt::format(".{}.", from));
    if (at != std::string::npos) dotted.replace(at + 1, from.size(), to);
  }
  return dotted.substr(1, dotted.size() - 2);
}

namespace detail {

WeightLedger::WeightLedger(NamedHandles given, const std::map<std::string, std::string>& renames,
                           Location line)
    : where(line), given_(std::move(given)) {
  for (const auto& [stored, own] : renames) stored_names_[own] = stored;
  // The decoder's names begin with "model.", except in a model that was saved without its head and
  // in one that also has towers for images or sound. Those towers are left out.
  for (const std::string prefix : {"", "model.language_model."}) {
    if (!has(prefix + "embed_tokens.weight")) continue;
    NamedHandles usual;
    for (const auto& [name, handle] : given_) {
      if (name.starts_with("lm_head.")) {
        usual[name] = handle;
      } else if (name.starts_with(prefix)) {
        usual["model." + name.substr(prefix.size())] = handle;
      }
    }
    given_ = std::move(usual);
    return;
  }
}

Handle WeightLedger::find(const std::string& name, const Shape& shape) {
  const std::string stored = renamed(name, stored_names_);
  wanted[stored] = shape;
  const auto found = given_.find(stored);
  Handle given = found != given_.end() ? found->second : Handle();
  if (!given) {
    problems_.push_back(stored + " is missing");
  } else if (given.shape() != shape || !is_float(given.dtype())) {
    problems_.push_back(fmt::format("{} is {}, not {}", stored, given.type().text(),
                                    Type{DType::bf16, shape}.text()));
  } else if (given.role() != Role::weight || !given.is_dense()) {
    problems_.push_back(stored + " is not a dense weight");
  } else {
    return given;
  }
  return {};
}

Handle WeightLedger::take(const std::string& name, const Shape& shape, double offset) {
  Handle given = find(name, shape);
  if (!given || (given.dtype() == DType::bf16 && offset == 0)) return given;
  Tensor values = values_of(given);
  if (offset != 0) {
    values = values.cast(DType::f64);
    for (double& value : values.values<double>()) value += offset;
  }
  return weight(values.cast(DType::bf16), name, where);
}

Handle WeightLedger::state(const std::string& name, const Type& type) {
  Handle& known = states[name];
  if (!known) known = ironsand::state(type, name, where);
  if (known.type() != type)
    reject(where, "the state {} cannot also be {}", known.text(), type.text());
  return known;
}

void WeightLedger::quantize_products(Progress progress) {
  quantizes_ = true;
  progress_ = std::move(progress);
  for (const auto& [name, handle] : given_) {
    // An embedding is multiplied by only where it serves as the head.
    const bool is_only_gathered = name.starts_with("model.embed_tokens") &&
                                  (name != "model.embed_tokens.weight" || has("lm_head.weight"));
    if (handle && handle.shape().size() == 2 && !is_only_gathered)
      to_quantize_ += handle.elements();
  }
}

Handle WeightLedger::for_products(const Handle& matrix) {
  if (!quantizes_ || !matrix) return matrix;
  Tensor blocks;
  try {
    blocks = quantize_q4(values_of(matrix), where);
  } catch (const Error& error) {
    reject(where, "in {}, {}", matrix.name(), error.diagnostic().message);
  }
  quantized_ += matrix.elements();
  if (progress_) progress_(quantized_, std::max(quantized_, to_quantize_));
  return weight(std::move(blocks), matrix.name() + ".q4", where);
}

void WeightLedger::settle() const {
  // The total counted any matrices that turned out to be unused.
  if (progress_ && quantized_ < to_quantize_) progress_(quantized_, quantized_);
  std::vector<std::string> problems = problems_;
  for (const auto& [name, handle] : given_) {
    // Old checkpoints store RoPE's rates, which follow from the config.
    if (wanted.contains(name) || name.ends_with("rotary_emb.inv_freq")) continue;
    const std::string_view whole = name;
    const auto covers = [&](const std::string& prefix) { return whole.starts_with(prefix); };
    if (std::ranges::any_of(ignored_, covers)) continue;
    problems.push_back(quoted_name(name) + " is extra");
  }
  if (problems.empty()) return;
  if (!problems_.empty() || Options::from_environment().strict) {
    reject(where, "the weights do not fit the model: {}", first_problems(problems));
  }
  Diagnostic unused{Kind::invalid, where,
                    "the model leaves some weights unused: " + first_problems(problems)};
  unused.severity = Severity::warning;
  report(unused);
}

}  // namespace detail
}  // namespace ironsand::lm
