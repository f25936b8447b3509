// The device's event trace, and the files that `ironsand run` asks for.

#include "ironsand/export/capture.hpp"

#include "bindings.hpp"
#include "design/ir.hpp"
#include "design/tracer/event_trace.hpp"
#include "report/report.hpp"

namespace ironsand::python {

void bind_capture(nb::module_& module) {
  nb::class_<TraceEvent>(module, "TraceEvent")
      .def("__init__",
           [](TraceEvent* self, const std::string& name) { new (self) TraceEvent{name}; })
      .def("__init__", [](TraceEvent* self, const std::string& name, const std::string& bundle,
                          int channel, Direction direction) {
        new (self) TraceEvent{name, WatchedPort{bundle, channel, direction}};
      });
  using Events = std::optional<std::vector<TraceEvent>>;
  module.def(
      "enable_trace", [](Program& program, std::int64_t bytes, const std::vector<Tile>& tiles,
                         const std::vector<Events>& events, int column, bool reuse) {
        program.enable_trace(
            {bytes, tiles, events.at(0), events.at(1), events.at(2), events.at(3), column, reuse},
            caller());
      });
  module.def("with_cores_traced", [](const Design& design, std::int64_t bytes) {
    return with_cores_traced(design, bytes, caller());
  });
  module.def("has_event_trace", [](const Design& design) { return design.ir().trace.has_value(); });
  module.def("capture_event_trace", [](const nb::callable& call) {
    const Location where = caller();
    const Capture capture;
    call();
    EventTrace trace = run_released([&] { return capture.event_trace(where); });
    return std::pair(std::move(trace.words), std::move(trace.description));
  });
  module.def("parse_event_trace", [](std::vector<std::uint32_t> words, std::string description) {
    return parse_event_trace({std::move(words), std::move(description)}, caller());
  });

  // After Ctrl-C, Python ends without running the C library's exit handlers.
  Py_AtExit(reporting::write_requested_files);
}

}  // namespace ironsand::python
