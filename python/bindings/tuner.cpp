#include "graph/tune/search.hpp"
#include "operators.hpp"

namespace ironsand::python {
namespace {

using tuning::Use;

/// A recording, its values, its weight, and contents by name.
using PythonCall = std::tuple<Recording, nb::dict, double, std::map<std::string, nb::object>>;

/// `submit(use, setting)` returns what waits for `(nanoseconds, refusal)`.
tuning::Submit submit_through(nb::handle submit) {
  if (submit.is_none()) return {};
  return [submit](const Use& use, const Fields& setting) -> std::function<Trial()> {
    const nb::gil_scoped_acquire acquired;
    const auto wait = nb::cast<std::function<std::pair<double, std::string>()>>(
        submit(nb::cast(use, nb::rv_policy::copy), fields_to_python(setting)));
    return [wait] {
      auto [nanoseconds, refusal] = wait();
      return Trial{{}, nanoseconds, std::move(refusal)};
    };
  };
}

/// Runs `action` without the GIL, which it takes after each trial to show progress or to stop.
template <class Action>
Tuning run_tuner(TuneOptions options, nb::handle progress, const Action& action) {
  options.progress = [progress](const TuneProgress& now) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(now.text(), now.is_finished);
  };
  options.activity = [progress](const std::string& text) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(text, false);
  };
  return run_quietly_released([&] { return action(options); });
}

void bind_tuning(nb::module_& module) {
  nb::class_<TunedStep>(module, "TunedStep")
      .def_ro("kind", &TunedStep::kind, nb::rv_policy::copy)
      .def_ro("count", &TunedStep::count)
      .def_ro("best", &TunedStep::best)
      .def("keys", [](const TunedStep& self) { return fields_to_python(self.keys); })
      .def("summary", &TunedStep::summary)
      .def("ranking", &TunedStep::ranking)
      .def("trials", [](const TunedStep& self) {
        std::vector<std::tuple<nb::dict, double, std::string>> trials;
        trials.reserve(self.trials.size());
        for (const auto& [tunables, nanoseconds, refusal] : self.trials) {
          trials.emplace_back(fields_to_python(tunables), nanoseconds, refusal);
        }
        return trials;
      });
  nb::class_<Tuning>(module, "Tuning")
      .def_ro("profile", &Tuning::profile, nb::rv_policy::copy)
      .def_ro("found", &Tuning::found, nb::rv_policy::copy)
      .def_ro("steps", &Tuning::steps, nb::rv_policy::copy)
      .def("before", &Tuning::before)
      .def("after", &Tuning::after)
      .def("report", &Tuning::report)
      .def("merge_into",
           [](const Tuning& self, Profile& other) { self.merge_into(other, caller()); });
}

void bind_trials(nb::module_& module) {
  nb::class_<Use>(module, "Use")
      .def_ro("id", &Use::id)
      .def_ro("op", &Use::op, nb::rv_policy::copy)
      .def_ro("device", &Use::device, nb::rv_policy::copy)
      .def_ro("values", &Use::values)
      .def_ro("weights", &Use::weights)
      .def_ro("open", &Use::open)
      .def_ro("same_bits", &Use::same_bits)
      .def_ro("contents", &Use::contents);
  nb::class_<tuning::TrialRunner>(module, "TrialRunner")
      .def("__init__",
           [](tuning::TrialRunner* self, const OperatorClass& kind, const nb::dict& given,
              const ValueNames& varying, const Device& device, const nb::dict& values,
              nb::handle contents, const ValueNames& open, const std::vector<double>& weights,
              bool same_bits) {
             const Use use{Operator(kind, fields_from(given), varying, caller()),
                           device,
                           values_from(values),
                           tensors_from(contents),
                           open,
                           weights,
                           0,
                           same_bits};
             run_quietly_released([&] { new (self) tuning::TrialRunner(use); });
           })
      .def("run", [](tuning::TrialRunner& self, const nb::dict& given) {
        const Fields setting = fields_from(given);
        const Trial trial = run_quietly_released([&] { return self.run(setting); });
        return std::pair(trial.predicted_nanoseconds, trial.refusal);
      });
}

}  // namespace

void bind_tuner(nb::module_& module) {
  bind_tuning(module);
  bind_trials(module);

  nb::class_<TuneOptions>(module, "TuneOptions")
      .def("__init__",
           [](TuneOptions* self, const Device& device, const Profile& start,
              std::vector<OperatorClass> hold, std::int64_t exhaustive, double budget) {
             new (self)
                 TuneOptions{device, start, std::move(hold), exhaustive, budget, {}, caller()};
           })
      .def_rw("tunables", &TuneOptions::tunables)
      .def_rw("packings", &TuneOptions::packings)
      .def_rw("coded_weights", &TuneOptions::coded_weights)
      .def_rw("same_bits", &TuneOptions::same_bits)
      .def("set_fusions", [](TuneOptions& self, const std::vector<std::string>& names) {
        self.fusions.clear();
        for (const std::string& name : names) self.fusions.push_back(fusion_kind_named(name));
      });
  module.def(
      "tune_operator",
      [](const Operator& op, const ValueNames& pinned, const nb::dict& given,
         const TuneOptions& options, nb::handle progress, nb::handle submit) {
        const Values values = values_from(given);
        return run_tuner(options, progress, [&](const TuneOptions& chosen) {
          return tuning::tune_operator(op, pinned, values, chosen, submit_through(submit));
        });
      },
      "op"_a, "pinned"_a, "values"_a, "options"_a, "progress"_a.none(), "submit"_a.none());
  module.def(
      "tune_calls",
      [](nb::handle record, const TuneOptions& options, nb::handle progress, nb::handle submit) {
        const auto record_calls = [record](const Profile& profile) {
          const nb::gil_scoped_acquire acquired;
          std::vector<TimedCall> calls;
          for (const nb::handle call : record(nb::cast(profile, nb::rv_policy::copy))) {
            const auto [recording, values, weight, contents] = nb::cast<PythonCall>(call);
            calls.push_back({recording, values_from(values), weight});
            for (const auto& [name, array] : contents) {
              calls.back().contents[name] = tensor_from(array);
            }
          }
          return calls;
        };
        return run_tuner(options, progress, [&](const TuneOptions& chosen) {
          return tuning::tune_calls(record_calls, chosen, submit_through(submit));
        });
      },
      "record"_a, "options"_a, "progress"_a.none(), "submit"_a.none());
}

}  // namespace ironsand::python
