#include <nanobind/stl/map.h>

#include <map>

#include "bindings.hpp"
#include "core/fail.hpp"
#include "timing/recorded_call.hpp"

namespace ironsand::python {
namespace {

using timing::ChipTable;
using ChipConstants = std::map<std::string, double>;

const std::map<std::string, double ChipTable::*> fitted_constants = {
    {"gigahertz", &ChipTable::gigahertz},
    {"dispatch_nanoseconds", &ChipTable::dispatch_nanoseconds},
    {"ddr_bytes_per_nanosecond", &ChipTable::ddr_bytes_per_nanosecond},
    {"ddr_run_bytes", &ChipTable::ddr_run_bytes},
    {"task_nanoseconds", &ChipTable::task_nanoseconds},
    {"kernel_factor", &ChipTable::kernel_factor}};

/// For calibration: the same calls, on their chip with some constants changed.
double predict_with(const Prediction& prediction, const ChipConstants& constants) {
  Prediction changed;
  for (const auto& call : timing::RecordedCall::all_in(prediction)) {
    ChipTable chip = call->model->chip;
    for (const auto& [name, value] : constants) chip.*fitted_constants.at(name) = value;
    changed.append(Prediction(std::make_shared<const timing::RecordedCall>(
        std::make_shared<const timing::Model>(call->model->image, call->model->traits, chip),
        call->record)));
  }
  return changed;
}

}  // namespace

void bind_timing(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Prediction>(module, "Prediction")
      .def("__float__", &Prediction::nanoseconds, Released())
      .def_prop_ro("is_extrapolated", &Prediction::is_extrapolated, Released())
      .def("with_constants", &predict_with, Released());
}

}  // namespace ironsand::python
