#pragma once

// Graphs, profiles and the tuner all name a version by the types of its inputs. This header turns
// those from their Python form, and declares the bindings of profiles and fusions.

#include "ironsand/graph/fusion.hpp"
#include "operators.hpp"

namespace ironsand::python {

/// The dtype and the shape of each input, by name.
using PythonTypes = std::map<std::string, std::pair<DType, Shape>>;

InputTypes input_types_from(const PythonTypes& given);

void bind_profile(nb::module_& module);
/// After recordings are bound.
void bind_fusions(nb::module_& module);

}  // namespace ironsand::python
