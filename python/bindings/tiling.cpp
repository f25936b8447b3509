#include "ironsand/core/tiling.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "compile/allocation_flag.hpp"

namespace ironsand::python {
namespace {

/// (offset, sizes, strides).
using PatternFields = std::tuple<std::int64_t, Shape, Shape>;

PatternFields fields_of(const AccessPattern& pattern) {
  Shape sizes, strides;
  for (const Dim& dim : pattern.dims) {
    sizes.push_back(dim.size);
    strides.push_back(dim.stride);
  }
  return {pattern.offset, sizes, strides};
}

AccessPattern pattern_from(const Shape& tensor, const PatternFields& fields, Location where) {
  const auto& [offset, sizes, strides] = fields;
  return checked_pattern(tensor, offset, sizes, strides, where);
}

}  // namespace

void bind_tensor_pattern(nb::module_& module);
void bind_weight_formats(nb::module_& module);

void bind_tiling(nb::module_& module) {
  bind_tensor_pattern(module);
  bind_weight_formats(module);
  module.def("with_allocation_scheme", [](const Design& design, const std::string& name) {
    return with_allocation_scheme(design, name, caller());
  });
  module.def("checked_tensor_shape",
             [](const Shape& tensor) { return checked_tensor_shape(tensor, caller()); });
  module.def("checked_pattern", [](const Shape& tensor, const PatternFields& fields) {
    return fields_of(pattern_from(tensor, fields, caller()));
  });
  module.def("visits_of", [](const Shape& tensor, const std::vector<PatternFields>& all) {
    const Location where = caller();
    std::vector<AccessPattern> patterns;
    patterns.reserve(all.size());
    for (const PatternFields& fields : all) patterns.push_back(pattern_from(tensor, fields, where));
    const Visits visits = visits_of(tensor, patterns, where);
    return std::pair(visits.order, visits.count);
  });
  module.def("same_visits", [](const Shape& a_tensor, const PatternFields& a, const Shape& b_tensor,
                               const PatternFields& b) {
    const Location where = caller();
    return same_visits(pattern_from(a_tensor, a, where), elements_of(a_tensor),
                       pattern_from(b_tensor, b, where), elements_of(b_tensor), where);
  });
  module.def("tile_matrix", [](Extents matrix, Extents tile, Extents group, Extents step,
                               std::array<bool, 3> by_column, std::int64_t repeat,
                               bool allow_partial, bool merge_tiles) {
    const Tiling tiling = {tile,         group,  step,          by_column[0], by_column[1],
                           by_column[2], repeat, allow_partial, merge_tiles};
    std::vector<PatternFields> all;
    for (const AccessPattern& pattern : tile_matrix(matrix, tiling, caller())) {
      all.push_back(fields_of(pattern));
    }
    return all;
  });
}

}  // namespace ironsand::python
