// NumPy's types and arrays, to and from ours.

#include <nanobind/ndarray.h>

#include <unordered_map>

#include "bindings.hpp"

namespace ironsand::python {
namespace {

// These live as long as the process, since destructors would run after the interpreter is gone.
nb::handle numpy_attribute(const char* name) {
  return nb::object(nb::module_::import_("numpy").attr(name)).release();
}

nb::handle numpy_dtype() {
  static const nb::handle dtype = numpy_attribute("dtype");
  return dtype;
}

nb::handle numpy_ndarray() {
  static const nb::handle ndarray = numpy_attribute("ndarray");
  return ndarray;
}

std::optional<DType> dtype_of_class(nb::handle scalar_class) {
  static std::unordered_map<PyObject*, DType> known;
  if (const auto hit = known.find(scalar_class.ptr()); hit != known.end()) return hit->second;
  auto dtype = dtype_named(nb::cast<std::string>(scalar_class.attr("__name__")));
  if (!dtype) dtype = dtype_named(nb::cast<std::string>(numpy_dtype()(scalar_class).attr("name")));
  if (dtype) known.emplace(scalar_class.inc_ref().ptr(), *dtype);
  return dtype;
}

nb::tuple to_tuple(const Shape& shape) { return nb::tuple(nb::cast(shape)); }

void release_buffer(Py_buffer* view) {
  if (nb::is_alive()) {
    const nb::gil_scoped_acquire acquired;
    PyBuffer_Release(view);
  }
  delete view;
}

}  // namespace

bool from_python(nb::handle object, DType& dtype) {
  std::optional<DType> found;
  if (object.is_type()) {
    found = dtype_of_class(object);
  } else if (nb::isinstance(object, numpy_dtype())) {
    if (nb::cast<bool>(object.attr("isnative"))) found = dtype_of_class(object.attr("type"));
  } else if (nb::isinstance<nb::str>(object)) {
    found = dtype_named(nb::cast<std::string>(object));
  }
  if (found) dtype = *found;
  return found.has_value();
}

bool from_python(nb::handle object, Type& type) {
  type = {};
  const nb::object origin = nb::getattr(object, "__origin__", nb::none());
  if (!origin.is(numpy_ndarray())) return from_python(object, type.dtype);
  const nb::tuple arguments = nb::cast<nb::tuple>(object.attr("__args__"));
  if (arguments.size() != 2) return false;
  const nb::object shape = arguments[0];
  const nb::object dtype = arguments[1];
  if (std::int64_t extent = 0; nb::try_cast(shape, extent)) {
    type.shape = {extent};
  } else if (!nb::try_cast(shape, type.shape)) {
    return false;
  }
  return from_python(nb::hasattr(dtype, "__args__") ? nb::object(dtype.attr("__args__")[0]) : dtype,
                     type.dtype);
}

bool from_python(nb::handle object, Tensor& tensor) {
  Type type;
  if (!nb::isinstance(object, numpy_ndarray()) || !from_python(object.attr("dtype"), type.dtype)) {
    return false;
  }
  // No format is asked for, because NumPy has none for bfloat16.
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), view.get(), PyBUF_C_CONTIGUOUS) != 0) {
    PyErr_Clear();
    return false;
  }
  type.shape.assign(view->shape, view->shape + view->ndim);
  void* data = view->buf;
  tensor = Tensor::wrap(data, std::move(type),
                        std::shared_ptr<Py_buffer>(view.release(), release_buffer));
  return true;
}

bool from_python(nb::handle object, Dim& dim) {
  std::pair<std::int64_t, std::int64_t> pair;
  if (!nb::try_cast(object, pair)) return false;
  dim = {pair.first, pair.second};
  return true;
}

nb::object to_python(DType dtype) {
  static const nb::handle classes =
      nb::object(nb::module_::import_("ironsand._dtypes").attr("BY_NAME")).release();
  return classes[nb::cast(name_of(dtype))];
}

nb::object to_python(const Type& type) {
  nb::object scalar = to_python(type.dtype);
  if (type.is_scalar()) return scalar;
  return numpy_ndarray()[nb::make_tuple(to_tuple(type.shape), numpy_dtype()[scalar])];
}

nb::object to_python(const Tensor& tensor) {
  if (!tensor) return nb::none();
  const nb::capsule owner(new Tensor(tensor),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const nb::ndarray<nb::numpy, std::uint8_t> bytes(
      tensor.data(), {static_cast<std::size_t>(tensor.bytes())}, owner);
  return numpy_ndarray()(to_tuple(tensor.shape()), to_python(tensor.dtype()), bytes);
}

nb::object to_python(const Dim& dim) { return nb::make_tuple(dim.size, dim.stride); }

}  // namespace ironsand::python
