// The user's line, and C++ errors as the exceptions that IRON programs expect.

#include <frameobject.h>

#include "bindings.hpp"
#include "design/conversion.hpp"

namespace ironsand::python {
namespace {

nb::module_ errors_module() { return nb::module_::import_("ironsand._errors"); }

bool is_plumbing(std::string_view file, nb::handle code) {
  // A dataclass's constructor is compiled from text.
  if (file == "<string>") return code.attr("co_name").equal(nb::str("__init__"));
  static const auto package = nb::cast<std::string>(errors_module().attr("PACKAGE_DIRECTORY"));
  return file.starts_with(package) || file.starts_with("<frozen ") ||
         file.ends_with("/contextlib.py") || file.ends_with("/functools.py");
}

/// A notebook runs each cell from a file with a made-up name, which means nothing to its user.
std::string shown_name(std::string_view file, nb::handle name) {
  if (file.find("ipykernel_") == std::string_view::npos && !file.starts_with("<ipython-input-"))
    return std::string(file);
  return nb::cast<std::string>(errors_module().attr("cell_name")(name));
}

/// Code that knows no line of the user's leaves it to the caller's.
Diagnostic located(Diagnostic diagnostic) {
  if (!diagnostic.where.known()) diagnostic.where = caller();
  for (Note& note : diagnostic.notes) {
    if (!note.where.known()) note.where = diagnostic.where;
  }
  return diagnostic;
}

nb::object exception_class(const Error& error) {
  if (dynamic_cast<const TypeError*>(&error) != nullptr) return nb::borrow(PyExc_TypeError);
  if (dynamic_cast<const IndexError*>(&error) != nullptr) return nb::borrow(PyExc_IndexError);
  if (dynamic_cast<const KeyError*>(&error) != nullptr) return nb::borrow(PyExc_KeyError);
  if (dynamic_cast<const StateError*>(&error) != nullptr) {
    return errors_module().attr("IronRuntimeError");
  }
  return errors_module().attr("exception_for")(name_of(error.kind()));
}

/// Set while a step runs that the user wrote earlier, and that has no frame any more.
thread_local std::optional<Location> deferred_line;

/// The error that `announce` printed last, so that it is not printed again if nobody catches it.
thread_local const Diagnostic* announced = nullptr;

void translate(const std::exception_ptr& thrown, void*) {
  // The unwinding of a thread is no C++ exception, and arrives as a null one.
  if (!thrown) sleep_if_python_has_exited();
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = exception_class(error);
    const Diagnostic diagnostic = located(error.diagnostic());
    const nb::object exception = type(diagnostic.text());
    exception.attr("diagnostic") = diagnostic;
    exception.attr("announced") = std::exchange(announced, nullptr) == &error.diagnostic();
    PyErr_SetObject(type.ptr(), exception.ptr());
  }
}

}  // namespace

Location caller() {
  if (deferred_line) return *deferred_line;
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (frame.is_valid()) {
    auto* raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(raw)));
    const nb::object name = nb::borrow(reinterpret_cast<PyCodeObject*>(code.ptr())->co_filename);
    const auto encoded = nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(name.ptr()));
    if (!encoded.is_valid()) throw nb::python_error();
    const std::string_view file = encoded.c_str();
    if (!is_plumbing(file, code))
      return Location::at(shown_name(file, name), PyFrame_GetLineNumber(raw));
    frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw)));
  }
  return Location::unknown();
}

void announce(const Error& error) {
  report(located(error.diagnostic()));
  announced = &error.diagnostic();
}

void bind_errors(nb::module_& module) {
  nb::class_<Location>(module, "Location",
                       "A place in the user's source. `str()` gives the file and the line.")
      .def_prop_ro(
          "file", [](const Location& where) { return where.file; }, "The path of the source file.")
      .def_ro("line", &Location::line, "The number of the line, counted from 1.")
      .def("__str__", &Location::text);
  nb::class_<Note>(module, "Note", "A further remark of a `Diagnostic`, often about another line.")
      .def_ro("where", &Note::where, "The `Location` that the remark is about.")
      .def_prop_ro(
          "file", [](const Note& self) { return self.where.file; },
          "The path of the source file that the remark is about.")
      .def_prop_ro(
          "line", [](const Note& self) { return self.where.line; },
          "The number of the line that the remark is about.")
      .def_ro("message", &Note::message, "The text of the remark, without its location.")
      .def("__repr__", [](const Note& self) { return self.where.text() + ": " + self.message; });
  nb::class_<Diagnostic>(module, "Diagnostic",
                         "An error or a warning about a design. `str()` gives all of its text. An "
                         "exception of Ironsand's has one as its `diagnostic`.")
      .def_prop_ro(
          "kind", [](const Diagnostic& self) { return name_of(self.kind); },
          "The class of the fault, as the word in square brackets that its text shows.")
      .def_prop_ro(
          "is_error", [](const Diagnostic& self) { return self.severity == Severity::error; },
          "True for an error, and False for a warning.")
      .def_ro("where", &Diagnostic::where, "The `Location` in the user's source that caused it.")
      .def_prop_ro(
          "file", [](const Diagnostic& self) { return self.where.file; },
          "The path of the source file that caused it.")
      .def_prop_ro(
          "line", [](const Diagnostic& self) { return self.where.line; },
          "The number of the line that caused it.")
      .def_ro("message", &Diagnostic::message,
              "What went wrong, without the location and the notes.")
      .def_ro("notes", &Diagnostic::notes,
              "A list of `Note`, with other lines that are involved and what to try.")
      .def("terminal_text", &Diagnostic::terminal_text,
           "Returns the whole diagnostic as it is printed to a terminal.")
      .def("__repr__", &Diagnostic::text)
      .def("__str__", &Diagnostic::text);
  module.def("report", &report);
  module.def("caller", &caller);
  module.def(
      "call_at",
      [](Location where, const nb::callable& action, const nb::args& arguments) {
        struct Restore {
          ~Restore() { deferred_line = outer; }
          std::optional<Location> outer;
        } const restore{std::exchange(deferred_line, where)};
        return action(*arguments);
      },
      nb::sig("def call_at(where: Location, action: collections.abc.Callable[..., typing.Any], /, "
              "*args: typing.Any) -> typing.Any"));
  module.def(
      "reject",
      [](std::string message) { throw Error({Kind::invalid, caller(), std::move(message)}); },
      nb::sig("def reject(message: str, /) -> typing.NoReturn"));
  module.def(
      "reject_argument",
      [](std::string message, std::optional<Location> where) {
        throw TypeError({Kind::invalid, where.value_or(caller()), std::move(message)});
      },
      "message"_a, "where"_a.none(),
      nb::sig("def reject_argument(message: str, where: Location | None) -> typing.NoReturn"));
  module.def("warn_unless_strict", [](std::string message) {
    warn_unless_strict({Kind::invalid, caller(), std::move(message)});
  });
  module.def(
      "unsupported",
      [](const std::string& feature) {
        throw Error({Kind::unsupported, caller(), feature + " is not supported"});
      },
      nb::sig("def unsupported(feature: str, /) -> typing.NoReturn"));

  nb::register_exception_translator(translate);
  // Through sys.stderr, so that notebooks and test runners see it.
  set_diagnostic_handler([](const Diagnostic& diagnostic) {
    const nb::gil_scoped_acquire acquired;
    errors_module().attr("show")(located(diagnostic));
  });
}

}  // namespace ironsand::python
