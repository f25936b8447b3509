#pragma once

// The bindings of operators, graphs and models all pass tensors, fields and tolerances. These
// functions turn each of those from its Python form into its C++ one, and back.

#include <nanobind/stl/map.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand::python {

/// A tensor that shares an array's memory if it can. None gives an empty one.
Tensor tensor_from(nb::handle object);
std::vector<Tensor> tensors_from(nb::handle objects);

FieldValue field_from(const std::string& name, nb::handle object);
Fields fields_from(const nb::dict& fields);
nb::dict fields_to_python(const Fields& fields);
Values values_from(const nb::dict& values);

/// From and to `aie.utils.verify.Tolerance`, or None.
std::optional<Tolerance> tolerance_from(nb::handle object);
nb::object tolerance_to_python(const std::optional<Tolerance>& tolerance);

/// An operator as plain data, which outlives its definition.
struct Description {
  /// Operands need every param to have its value.
  Description(const OperatorDefinition& definition, bool with_operands);

  std::string text;
  Device device;
  Fields fields;
  /// Name, whether it is read, whether it is written, and the type that a call passes. Then its
  /// logical shape, and its rows' capacity if it is coded.
  std::vector<std::tuple<std::string, bool, bool, DType, Shape, Shape, std::optional<std::int64_t>>>
      operands;
  /// Name, whether it varies, and its default.
  std::vector<std::tuple<std::string, bool, std::int64_t>> values;
};

/// As `run_released`, but a refused argument is only raised: the caller may be expecting it.
template <class Action>
auto run_quietly_released(const Action& action) {
  try {
    const nb::gil_scoped_release released;
    return action();
  } catch (const Error& error) {
    if (error.kind() != Kind::invalid && typeid(error) == typeid(Error)) announce(error);
    throw;
  }
}

}  // namespace ironsand::python
