#include "ironsand/graph/graph.hpp"

#include "profile.hpp"

namespace ironsand::python {
namespace {

/// Converts the arguments, and runs `action` on them without the GIL. Finding the caller's line
/// costs a tenth of a small call, so that is left until there is an error.
template <class Action>
Results call_from_python(nb::handle given_inputs, const nb::dict& given_values,
                         const Action& action) {
  const std::vector<Tensor> inputs = tensors_from(given_inputs);
  const Values values = values_from(given_values);
  return run_quietly_released([&] { return action(inputs, values, Location::unknown()); });
}

/// The arrays of the last call. A version writes the same buffers each time, and making an array
/// costs as much as a small step.
class OutputArrays {
 public:
  auto of(Results results) {
    auto arrays = std::move(arrays_);  // Python may switch threads below.
    arrays.resize(results.outputs.size());
    nb::list outputs;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      auto& [address, array] = arrays[i];
      if (const Tensor& output = results.outputs[i]; address != output.data()) {
        array = nb::module_::import_("iron._compiled").attr("device_array")(output);
        address = output.data();
      }
      outputs.append(array);
    }
    arrays_.swap(arrays);
    return std::tuple(outputs, std::move(results.carry), std::move(results.predicted_nanoseconds));
  }

 private:
  // The array keeps the memory, so no other buffer can come to have its address.
  std::vector<std::pair<const std::byte*, nb::object>> arrays_;
};

template <class Callee>
auto call_on_device(Callee& callee, nb::handle inputs, const nb::dict& values,
                    OutputArrays& arrays) {
  return arrays.of(
      call_from_python(inputs, values, [&](const auto&... all) { return callee.call(all...); }));
}

void bind_recording(nb::module_& module) {
  nb::class_<Step>(module, "Step")
      .def_ro("op", &Step::op, nb::rv_policy::copy)
      .def_ro("open_tunables", &Step::open_tunables)
      .def_ro("slots", &Step::slots, nb::rv_policy::copy)
      .def_ro("values", &Step::values, nb::rv_policy::copy);
  nb::class_<HostStep>(module, "HostStep")
      .def_ro("position", &HostStep::position)
      .def_ro("reads", &HostStep::reads, nb::rv_policy::copy)
      .def_ro("writes", &HostStep::writes, nb::rv_policy::copy);
  nb::class_<Recording>(module, "Recording")
      .def_ro("host_steps", &Recording::host_steps, nb::rv_policy::copy)
      .def_ro("name", &Recording::name)
      .def_ro("inputs", &Recording::inputs, nb::rv_policy::copy)
      .def_ro("steps", &Recording::steps, nb::rv_policy::copy)
      .def_prop_ro("outputs", [](const Recording& self) { return self.returned.outputs; })
      .def_prop_ro("carry", [](const Recording& self) { return self.returned.carry; })
      .def("values_read", &Recording::values_read)
      .def("wholes", [](const Recording& self) {
        const auto storages = self.storages();
        return std::vector<Handle>(storages.begin(), storages.end());
      });
}

void bind_compiled_graph(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<OutputArrays>(module, "OutputArrays").def(nb::init<>());
  nb::class_<CompiledGraph>(module, "CompiledGraph")
      .def_prop_ro("recording", &CompiledGraph::recording)
      .def_prop_ro("plan", &CompiledGraph::plan, nb::rv_policy::copy)
      .def_prop_ro("check", [](const CompiledGraph& self) { return self.options().check; })
      .def_prop_ro("device",
                   [](const CompiledGraph& self) {
                     return self.options().device.value_or(current_device());
                   })
      .def_prop_ro("scratch_bytes", &CompiledGraph::scratch_bytes)
      // Copies of one version have one recording, so its address identifies the version.
      .def_prop_ro("id",
                   [](const CompiledGraph& self) {
                     return reinterpret_cast<std::uintptr_t>(&self.recording());
                   })
      .def("call", &call_on_device<const CompiledGraph>)
      .def("contents",
           [](const CompiledGraph& self, const Handle& handle) {
             const Location where = caller();
             return run_quietly_released([&] { return self.contents(handle, where); });
           })
      .def("load", &CompiledGraph::load, Released())
      .def("is_loaded", &CompiledGraph::is_loaded, Released())
      .def("release", &CompiledGraph::release, Released());

  nb::class_<CarriedLoop>(module, "CarriedLoop")
      .def("__init__",
           [](CarriedLoop* self, const CompiledGraph& first, const CompiledGraph& body) {
             new (self) CarriedLoop(first, body, caller());
           })
      .def("start",
           [](CarriedLoop& self, nb::handle inputs, const nb::dict& values) {
             call_from_python(inputs, values,
                              [&](const auto&... all) { return self.start(all...); });
           })
      .def("next", [](CarriedLoop& self, const CompiledGraph& body) {
        const Location where = caller();
        self.replace_body(body, where);
        run_quietly_released([&] { self.next(where); });
      });
}

}  // namespace

void bind_graph(nb::module_& module) {
  bind_profile(module);
  bind_recording(module);
  bind_fusions(module);
  bind_compiled_graph(module);

  nb::enum_<Parameter::Sort>(module, "ParameterSort")
      .value("tensor", Parameter::Sort::tensor)
      .value("optional_tensor", Parameter::Sort::optional_tensor)
      .value("scratchpad", Parameter::Sort::scratchpad)
      .value("carried", Parameter::Sort::carried);

  using PythonParameter =
      std::tuple<std::string, Parameter::Sort, std::optional<std::int64_t>, DType>;
  using PythonBody = std::function<std::pair<std::vector<Handle>, Carry>(
      std::vector<std::optional<Graph::BodyArgument>>)>;
  nb::class_<Graph>(module, "Graph")
      .def("__init__",
           [](Graph* self, const std::string& name, const std::vector<PythonParameter>& declared,
              const PythonBody& body) {
             std::vector<Parameter> parameters;
             for (const auto& [called, sort, preset, dtype] : declared) {
               parameters.emplace_back(called, sort, preset).dtype = dtype;
             }
             const Graph::Body run = [body](const std::vector<Graph::BodyArgument>& arguments) {
               std::vector<std::optional<Graph::BodyArgument>> given;
               for (const Graph::BodyArgument& argument : arguments) {
                 const auto* handle = std::get_if<Handle>(&argument);
                 given.push_back(handle && !*handle ? std::nullopt : std::optional(argument));
               }
               auto [outputs, carry] = body(given);
               return Returned(std::move(outputs), std::move(carry));
             };
             new (self) Graph(parameters, run, caller());
             self->name = name;
           })
      .def("record",
           [](const Graph& self, const PythonTypes& types) {
             return self.record(input_types_from(types), caller());
           })
      .def(
          "compile",
          [](Graph& self, const PythonTypes& types, std::optional<Device> device, bool check) {
            const Location where = caller();
            return run_quietly_released(
                [&] { return self.compile(input_types_from(types), {device, check}, where); });
          },
          "types"_a, "device"_a.none(), "check"_a)
      .def("versions", &Graph::versions, nb::call_guard<nb::gil_scoped_release>())
      .def("invalidate", &Graph::invalidate, nb::call_guard<nb::gil_scoped_release>())
      .def("up_to_date",
           [](Graph& self, const CompiledGraph& version) {
             const Location where = caller();
             return run_quietly_released([&] { return self.up_to_date(version, where); });
           })
      .def("call", &call_on_device<Graph>)
      .def("reference",
           [](Graph& self, nb::handle inputs, const nb::dict& values) {
             const Results results = call_from_python(
                 inputs, values, [&](const auto&... all) { return self.reference(all...); });
             return std::pair(results.outputs, results.carry);
           })
      .def("release", &Graph::release, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace ironsand::python
