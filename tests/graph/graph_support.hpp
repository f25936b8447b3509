#pragma once

#include <string>
#include <vector>

#include "ironsand/graph/functional.hpp"
#include "ironsand/graph/graph.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {

inline std::vector<std::string> step_names(const Recording& recording) {
  std::vector<std::string> names;
  names.reserve(recording.steps.size());
  for (const Step& step : recording.steps) names.push_back(step.op.name());
  return names;
}

/// The first `count` elements, or all.
inline std::vector<double> numbers(const Tensor& tensor, std::int64_t count = -1) {
  std::vector<double> values(count < 0 ? tensor.elements() : count);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = tensor.at(i);
  return values;
}

}  // namespace ironsand::testing
