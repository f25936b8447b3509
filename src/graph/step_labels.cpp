#include "graph/step_labels.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace ironsand::detail {
namespace {

bool is_line_of_built_in_model(Location where) {
  constexpr std::string_view own = __FILE__;
  const std::string root(own.substr(0, own.rfind("src/graph/")));
  const std::string_view file = where.file;
  return file.starts_with(root + "src/lm/") || file.starts_with(root + "include/ironsand/lm/");
}

/// "model.layers.3" of "model.layers.3.mlp.up_proj". Empty if no part is a number.
std::string numbered_prefix(const std::string& name) {
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find('.', start), name.size());
    if (end > start && name.find_first_not_of("0123456789", start) >= end)
      return name.substr(0, end);
    start = end + 1;
  }
  return "";
}

std::vector<timing::StepLabel> label_each_step(const Recording& recording) {
  std::vector<timing::StepLabel> labels;
  // A step without weights is taken to be in the layer of the last one that had some.
  std::string current;
  for (const Step& step : recording.steps) {
    std::string layer = current;
    const auto weight = std::ranges::find(step.slots, Role::weight, &Handle::role);
    if (weight != step.slots.end()) {
      layer = weight->name();
      if (layer.starts_with("weights.")) layer.erase(0, layer.find('.') + 1);
      if (layer.ends_with(".weight")) layer.resize(layer.rfind('.'));
      current = numbered_prefix(layer);
    }
    labels.push_back(
        {.graph = recording.name,
         .index = static_cast<int>(labels.size()),
         .count = static_cast<int>(recording.steps.size()),
         .text = step.op.text(),
         .where = is_line_of_built_in_model(step.where) ? Location::unknown() : step.where,
         .layer = std::move(layer)});
  }
  return labels;
}

}  // namespace

std::vector<timing::StepLabel> label_steps(const Recording& recording,
                                           const std::vector<PlannedStep>& plan) {
  const std::vector<timing::StepLabel> each = label_each_step(recording);
  std::vector<timing::StepLabel> labels;
  labels.reserve(plan.size());
  for (const PlannedStep& planned : plan) {
    timing::StepLabel& label = labels.emplace_back(each[planned.steps.front()]);
    if (!planned.fusion) continue;
    // What comes before the first bracket is taken for the name.
    std::vector<std::string> names, texts;
    for (const std::size_t step : planned.steps) {
      names.push_back(recording.steps[step].op.name());
      texts.push_back(each[step].text);
    }
    label.text = fmt::format("{}({} of {})", fmt::join(names, " + "), name_of(*planned.fusion),
                             fmt::join(texts, " and "));
  }
  return labels;
}

}  // namespace ironsand::detail
