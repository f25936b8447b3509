// An exiting Python ends a daemon thread by unwinding its stack when it next asks for the GIL.
// C++ frames would turn that into an abort, or free Python's objects without the GIL. So the
// unwinding is stopped at the first of them, and the thread sleeps until the process is gone.

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "bindings.hpp"

namespace ironsand::python {
namespace {

std::atomic<std::thread::id> exiting_thread;
std::terminate_handler outer_terminate = nullptr;

/// Unwinding into a `noexcept` function calls this, and all that take the GIL are such functions.
void sleep_or_terminate() {
  sleep_if_python_has_exited();
  outer_terminate();
}

}  // namespace

void sleep_if_python_has_exited() {
  if (Py_IsInitialized() != 0 || std::this_thread::get_id() == exiting_thread) return;
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

void bind_thread_exit(nb::module_&) {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    exiting_thread = std::this_thread::get_id();
    outer_terminate = std::set_terminate(sleep_or_terminate);
  }));
}

// Python code that C++ calls gives up the GIL too. The linker's `--wrap` sends every such call of
// the bindings through here, to make it `noexcept`. Before 3.11 the function is inline.
#if PY_VERSION_HEX >= 0x030B0000
PyObject* real_vectorcall(PyObject*, PyObject* const*, std::size_t,
                          PyObject*) __asm__("__real_PyObject_Vectorcall");
PyObject* guarded_vectorcall(PyObject*, PyObject* const*, std::size_t, PyObject*) noexcept
    __asm__("__wrap_PyObject_Vectorcall");

PyObject* guarded_vectorcall(PyObject* function, PyObject* const* values, std::size_t count,
                             PyObject* keywords) noexcept {
  return real_vectorcall(function, values, count, keywords);
}
#endif

}  // namespace ironsand::python
