// The wrapper around each public function of `aie` and `iron`. It passes a call straight on, and
// only if that fails asks `ironsand._arguments` whether a wrong argument was the cause.
//
// It is written against Python's C API because a wrapper in Python would add a frame and a few
// hundred nanoseconds to every call.

#include <structmember.h>

#include <array>
#include <cstddef>

#include "bindings.hpp"

namespace ironsand::python {
namespace {

struct EntryPoint {
  PyObject head;
  vectorcallfunc call;
  PyObject* function;
  PyObject* weak_references;
};

/// The last object that a binding refused. Only its address is kept, and it is never followed.
thread_local std::pair<std::uintptr_t, const char*> last_refusal = {0, ""};

PyObject* wrapped_function(PyObject* self) { return reinterpret_cast<EntryPoint*>(self)->function; }

/// Replaces the pending error by one that names the argument, or leaves it as it is.
void explain_failure(PyObject* function, PyObject* const* values, Py_ssize_t count,
                     PyObject* keywords) {
  nb::python_error failure;
  try {
    nb::list positional;
    nb::dict named;
    for (Py_ssize_t i = 0; i < count; ++i) positional.append(nb::handle(values[i]));
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
      named[nb::handle(PyTuple_GET_ITEM(keywords, i))] = nb::handle(values[count + i]);
    }
    const auto refusal = last_refusal;
    nb::module_::import_("ironsand._arguments")
        .attr("explain")(nb::handle(function), positional, named, failure.value(), refusal);
    failure.restore();
  } catch (nb::python_error& clearer) {
    clearer.restore();
  }
}

PyObject* call_entry_point(PyObject* self, PyObject* const* values, std::size_t count,
                           PyObject* keywords) {
  PyObject* function = wrapped_function(self);
  PyObject* result = PyVectorcall_Function(function)(function, values, count, keywords);
  if (result == nullptr && PyErr_ExceptionMatches(PyExc_Exception) != 0 &&
      PyErr_ExceptionMatches(PyExc_RecursionError) == 0) {
    explain_failure(function, values, PyVectorcall_NARGS(count), keywords);
  }
  return result;
}

/// Every attribute is the function's, `__class__` too, so that tools see a plain function.
PyObject* entry_point_attribute(PyObject* self, PyObject* name) {
  if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0) {
    return Py_NewRef(wrapped_function(self));
  }
  for (const char* own : {"__reduce_ex__", "__get__", "__call__"}) {
    if (PyUnicode_CompareWithASCIIString(name, own) == 0)
      return PyObject_GenericGetAttr(self, name);
  }
  return PyObject_GetAttr(wrapped_function(self), name);
}

int set_entry_point_attribute(PyObject* self, PyObject* name, PyObject* value) {
  return PyObject_SetAttr(wrapped_function(self), name, value);
}

PyObject* entry_point_as_method(PyObject* self, PyObject* instance, PyObject*) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyMethod_New(self, instance);
}

PyObject* entry_point_text(PyObject* self) { return PyObject_Repr(wrapped_function(self)); }

/// Like a function, it is pickled and copied by name.
PyObject* entry_point_name(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(wrapped_function(self), "__qualname__");
}

void free_entry_point(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_ClearWeakRefs(self);
  Py_DECREF(wrapped_function(self));
  type->tp_free(self);
  Py_DECREF(type);
}

nb::object make_entry_point_type() {
  static std::array<PyMemberDef, 3> members = {
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(EntryPoint, call), READONLY, nullptr},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(EntryPoint, weak_references), READONLY, nullptr},
       {}}};
  static std::array<PyMethodDef, 2> methods = {
      {{"__reduce_ex__", entry_point_name, METH_O, nullptr}, {}}};
  std::array<PyType_Slot, 9> slots = {
      {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
       {Py_tp_getattro, reinterpret_cast<void*>(entry_point_attribute)},
       {Py_tp_setattro, reinterpret_cast<void*>(set_entry_point_attribute)},
       {Py_tp_descr_get, reinterpret_cast<void*>(entry_point_as_method)},
       {Py_tp_repr, reinterpret_cast<void*>(entry_point_text)},
       {Py_tp_dealloc, reinterpret_cast<void*>(free_entry_point)},
       {Py_tp_members, members.data()},
       {Py_tp_methods, methods.data()},
       {}}};
  PyType_Spec spec = {"ironsand._core.EntryPoint", sizeof(EntryPoint), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                          Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE |
                          Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots.data()};
  nb::object type = nb::steal(PyType_FromSpec(&spec));
  if (!type.is_valid()) throw nb::python_error();
  return type;
}

}  // namespace

void note_refusal(nb::handle object, const char* wanted) noexcept {
  last_refusal = {reinterpret_cast<std::uintptr_t>(object.ptr()), wanted};
}

void bind_entry_points(nb::module_& module) {
  auto* type = reinterpret_cast<PyTypeObject*>(make_entry_point_type().release().ptr());
  module.def("entry_point", [type](nb::handle function) {
    if (!PyFunction_Check(function.ptr())) return nb::borrow(function);
    nb::object wrapper = nb::steal(PyType_GenericAlloc(type, 0));
    if (!wrapper.is_valid()) throw nb::python_error();
    auto* entry = reinterpret_cast<EntryPoint*>(wrapper.ptr());
    entry->call = call_entry_point;
    entry->function = Py_NewRef(function.ptr());
    return wrapper;
  });
}

}  // namespace ironsand::python
