// Watches, the debugger, and prints in traced bodies.

#include <sstream>

#include "core/fail.hpp"
#include "ironsand/debug/debugger.hpp"
#include "ironsand/debug/watch.hpp"
#include "ironsand/design/print.hpp"
#include "machine/core/prints.hpp"
#include "operand.hpp"
#include "operators.hpp"
#include "report/report.hpp"

namespace ironsand::python {
namespace {

/// A watch is locked during a call on another thread, and that call may need the GIL.
template <class Query>
auto ask_released(const Query& query) {
  const Location where = caller();
  const nb::gil_scoped_release released;
  return query(where);
}

void bind_watch_results(nb::module_& module) {
  nb::class_<Origin>(module, "Origin")
      .def_prop_ro(
          "kind",
          [](const Origin& self) {
            return std::array{
                "store",         "kernel",  "unwritten",   "argument",
                "initial_value", "padding", "not_drained", "unknown"}[static_cast<int>(self.kind)];
          })
      .def_ro("call", &Origin::call)
      .def_ro("worker", &Origin::worker)
      .def_ro("tile", &Origin::tile)
      .def_ro("fifo", &Origin::fifo)
      .def_ro("buffer", &Origin::buffer)
      .def_ro("object", &Origin::object)
      .def_ro("index", &Origin::index)
      .def_ro("where", &Origin::where)
      .def_ro("kernel", &Origin::kernel)
      .def_prop_ro("inputs",
                   [](const Origin& self) {
                     std::vector<std::pair<std::string, std::int64_t>> inputs;
                     inputs.reserve(self.inputs.size());
                     for (const auto& [fifo, object] : self.inputs)
                       inputs.emplace_back(fifo, object);
                     return inputs;
                   })
      .def_ro("path", &Origin::path)
      .def_ro("text", &Origin::text);
  nb::class_<Explanation>(module, "Explanation")
      .def_ro("wrong", &Explanation::wrong)
      .def_prop_ro("patterns",
                   [](const Explanation& self) {
                     constexpr std::array names = {"one_core",      "one_object",    "tail",
                                                   "never_written", "previous_call", "reordered"};
                     std::vector<std::string> found;
                     found.reserve(self.patterns.size());
                     for (const auto pattern : self.patterns)
                       found.emplace_back(names[static_cast<int>(pattern)]);
                     return found;
                   })
      .def_ro("first", &Explanation::first)
      .def_ro("origin", &Explanation::origin)
      .def_ro("text", &Explanation::text);
  nb::class_<WatchedStep>(module, "WatchedStep")
      .def_ro("graph", &WatchedStep::graph)
      .def_ro("index", &WatchedStep::index)
      .def_ro("op", &WatchedStep::op)
      .def_ro("layer", &WatchedStep::layer)
      .def_ro("where", &WatchedStep::where)
      .def_ro("inputs", &WatchedStep::inputs)
      .def_ro("outputs", &WatchedStep::outputs);
}

void bind_watch(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Watch>(module, "Watch")
      .def(
          "__init__",
          [](Watch* self, bool sanitize, std::optional<std::vector<std::string>> fifos,
             std::optional<std::int64_t> max_bytes) {
            WatchOptions options{sanitize, std::move(fifos)};
            options.max_bytes = max_bytes.value_or(options.max_bytes);
            new (self) Watch(options, caller());
          },
          "sanitize"_a, "fifos"_a.none(), "max_bytes"_a.none())
      .def("stop", &Watch::stop)
      .def("fifo",
           [](const Watch& self, const std::string& name) {
             return ask_released([&](Location where) { return self.fifo(name, where); });
           })
      .def("dropped",
           [](const Watch& self, const std::string& name) {
             return ask_released([&](Location where) { return self.dropped(name, where); });
           })
      .def("buffer",
           [](const Watch& self, const std::string& name) {
             return ask_released([&](Location where) { return self.buffer(name, where); });
           })
      .def("steps", &Watch::steps, Released())
      .def("findings", &Watch::findings)
      .def("origin",
           [](const Watch& self, const Tensor& tensor, std::int64_t index) {
             return ask_released([&](Location where) { return self.origin(tensor, index, where); });
           })
      .def(
          "explain",
          [](const Watch& self, const Tensor& actual, nb::handle expected, nb::handle tolerance) {
            const Tensor wanted = tensor_from(expected);
            const std::optional<Tolerance> limit = tolerance_from(tolerance);
            return ask_released(
                [&](Location where) { return self.explain(actual, wanted, limit, where); });
          },
          "actual"_a, "expected"_a, "tolerance"_a.none())
      .def("predicted_nanoseconds", &Watch::predicted_nanoseconds, Released())
      .def("bottleneck",
           [](const Watch& self) {
             const Bottleneck found =
                 ask_released([&](Location where) { return self.bottleneck(where); });
             constexpr std::array causes = {"dispatch", "ddr",          "stream",  "core",
                                            "sequence", "shallow_fifo", "deadlock"};
             return std::pair(found.sentence, std::string(causes[static_cast<int>(found.cause)]));
           })
      .def("report", &Watch::report, Released())
      .def("write_report", [](const Watch& self, const std::string& path) {
        ask_released([&](Location where) { self.write_report(path, where); });
      });
}

std::vector<Printable> printables_from(const nb::sequence& objects) {
  std::vector<Printable> parts;
  for (const nb::handle object : objects) {
    if (nb::isinstance<Value>(object)) {
      parts.emplace_back(nb::cast<Value>(object));
    } else if (nb::isinstance<Array>(object)) {
      parts.emplace_back(nb::cast<Array>(object));
    } else {
      parts.emplace_back(nb::cast<std::string>(nb::str(object)));
    }
  }
  return parts;
}

void bind_prints(nb::module_& module) {
  module.def("print_", [](const nb::sequence& parts) { print_(printables_from(parts), caller()); });
  module.def("assert_", [](nb::handle condition, const nb::sequence& parts) {
    const Location where = caller();
    assert_(to_operand(condition, where), printables_from(parts), where);
  });
  for (const char* name : {"Value", "Array"}) {
    module.attr(name).attr("__str__") = nb::cpp_function(
        [](nb::handle self) {
          const auto shown = nb::cast<std::string>(nb::repr(self));
          return fmt::format("{}; ironsand.print_ shows it as the design runs>",
                             shown.substr(0, shown.size() - 1));
        },
        nb::is_method(), nb::name("__str__"));
  }
  // Through sys.stdout, so that notebooks and test runners see it.
  machine::set_line_printer([](const std::string& line) {
    const nb::gil_scoped_acquire acquired;
    nb::print(nb::cast(line));
  });
}

}  // namespace

void bind_debug(nb::module_& module) {
  bind_watch_results(module);
  bind_watch(module);
  bind_prints(module);
  nb::class_<Debugger>(module, "Debugger")
      .def("__init__",
           [](Debugger* self, decltype(Console::read) read, decltype(Console::write) write) {
             new (self) Debugger({std::move(read), std::move(write)});
           })
      .def("stop", &Debugger::stop);
  module.def("placement_page", [](const Design& design) {
    std::ostringstream page;
    reporting::print_placement(page, *compile(design.ir()));
    return std::move(page).str();
  });
}

}  // namespace ironsand::python
