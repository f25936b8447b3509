#pragma once

// What every file of the bindings shares: the user's line, running without the GIL, and the
// conversions between NumPy's types and the library's. Include it in place of nanobind's headers.

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand::python {

namespace nb = nanobind;
using namespace nb::literals;

/// The innermost Python line that is not Ironsand's own.
Location caller();

/// Reports an error of compiling or running, which is also about to be raised.
void announce(const Error& error);

/// Never returns in a daemon thread that an exiting Python is trying to end.
void sleep_if_python_has_exited();

/// Runs `action` without the GIL, and announces an error before it goes on to Python.
template <class Action>
auto run_released(const Action& action) {
  try {
    const nb::gil_scoped_release released;
    return action();
  } catch (const Error& error) {
    announce(error);
    throw;
  }
}

// Each returns false, with no Python error set, for an object of another sort.
bool from_python(nb::handle object, DType& dtype);
bool from_python(nb::handle object, Type& type);
bool from_python(nb::handle object, Tensor& tensor);
bool from_python(nb::handle object, Dim& dim);
/// Notes that a binding could not take `object` as `wanted`, for the message of the error to come.
void note_refusal(nb::handle object, const char* wanted) noexcept;

nb::object to_python(DType dtype);
nb::object to_python(const Type& type);
nb::object to_python(const Tensor& tensor);
nb::object to_python(const Dim& dim);

}  // namespace ironsand::python

/// Converts `CppType` with its overloads of `from_python` and `to_python`. Use at global scope.
#define IRONSAND_CASTER(CppType, python_name)                                        \
  template <>                                                                        \
  struct nanobind::detail::type_caster<CppType> {                                    \
    NB_TYPE_CASTER(CppType, const_name(python_name))                                 \
    bool from_python(handle source, uint32_t, cleanup_list*) noexcept {              \
      try {                                                                          \
        if (ironsand::python::from_python(source, value)) return true;               \
      } catch (const std::exception&) {                                              \
        PyErr_Clear();                                                               \
      }                                                                              \
      ironsand::python::note_refusal(source, #CppType);                              \
      return false;                                                                  \
    }                                                                                \
    static handle from_cpp(const Value& source, rv_policy, cleanup_list*) noexcept { \
      try {                                                                          \
        return ironsand::python::to_python(source).release();                        \
      } catch (python_error & error) {                                               \
        error.restore();                                                             \
        return {};                                                                   \
      }                                                                              \
    }                                                                                \
  }

// A NumPy scalar class or dtype.
IRONSAND_CASTER(ironsand::DType, "typing.Any");
// `np.ndarray[shape, np.dtype[T]]`, or a dtype for a scalar.
IRONSAND_CASTER(ironsand::Type, "typing.Any");
// A C-contiguous array, whose memory is shared in both directions.
IRONSAND_CASTER(ironsand::Tensor, "numpy.typing.NDArray[typing.Any]");
// (size, stride).
IRONSAND_CASTER(ironsand::Dim, "collections.abc.Sequence[int]");
