// Finds the files that a generator reads, through Python's audit events. A hook cannot be removed,
// and one written in Python would slow every audited call of the program for good.

#include <cstring>
#include <utility>

#include "bindings.hpp"

namespace ironsand::python {
namespace {

/// The list that takes this thread's "open" events, if any.
thread_local PyObject* open_events = nullptr;

int note_open_event(const char* event, PyObject* arguments, void*) {
  if (open_events == nullptr || std::strcmp(event, "open") != 0) return 0;
  return PyList_Append(open_events, arguments);
}

}  // namespace

void bind_file_watch(nb::module_& module) {
  module.def(
      "call_noting_opens",
      [](const nb::callable& action, const nb::list& events) {
        [[maybe_unused]] static const int added = PySys_AddAuditHook(note_open_event, nullptr);
        struct Restore {
          ~Restore() { open_events = outer; }
          PyObject* outer;
        } const restore{std::exchange(open_events, events.ptr())};
        return action();
      },
      nb::sig("def call_noting_opens(action: collections.abc.Callable[[], typing.Any], "
              "events: list[typing.Any], /) -> typing.Any"));
}

}  // namespace ironsand::python
