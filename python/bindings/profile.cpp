#include "profile.hpp"

#include "graph/passes/passes.hpp"

namespace ironsand::python {
namespace {

/// A class, its keys and its tunables.
using PythonEntry = std::tuple<OperatorClass, nb::dict, nb::dict>;
using PythonEdge = std::tuple<std::size_t, std::string, std::size_t, std::string>;
/// A kind, steps and edges.
using PythonFusion = std::tuple<std::string, std::vector<std::size_t>, std::vector<PythonEdge>>;

template <class Item, class Convert>
auto each_converted(const std::vector<Item>& items, const Convert& convert) {
  std::vector<decltype(convert(items.front()))> all;
  all.reserve(items.size());
  for (const Item& item : items) all.push_back(convert(item));
  return all;
}

std::vector<Profile::Entry> entries_from(const std::vector<PythonEntry>& entries) {
  return each_converted(entries, [](const PythonEntry& entry) {
    const auto& [kind, keys, tunables] = entry;
    return Profile::Entry{kind, fields_from(keys), fields_from(tunables)};
  });
}

std::vector<PythonEntry> entries_to_python(const std::vector<Profile::Entry>& entries) {
  return each_converted(entries, [](const Profile::Entry& entry) {
    return PythonEntry(entry.kind, fields_to_python(entry.keys), fields_to_python(entry.tunables));
  });
}

std::vector<Edge> edges_from(const std::vector<PythonEdge>& edges) {
  return each_converted(edges, [](const PythonEdge& edge) {
    const auto& [producer, output, consumer, input] = edge;
    return Edge{producer, output, consumer, input};
  });
}

std::vector<PythonEdge> edges_to_python(const std::vector<Edge>& edges) {
  return each_converted(edges, [](const Edge& edge) {
    return PythonEdge(edge.producer, edge.output, edge.consumer, edge.input);
  });
}

std::vector<InputTypes> versions_from(const std::vector<PythonTypes>& versions) {
  return each_converted(versions, input_types_from);
}

std::vector<PythonTypes> versions_to_python(const std::vector<InputTypes>& versions) {
  return each_converted(versions, [](const InputTypes& version) {
    PythonTypes types;
    for (const auto& [name, type] : version) types[name] = {type.dtype, type.shape};
    return types;
  });
}

std::vector<PythonFusion> fusions_to_python(const std::vector<Fusion>& fusions) {
  return each_converted(fusions, [](const Fusion& own) {
    return PythonFusion(name_of(own.kind), own.steps, edges_to_python(own.edges));
  });
}

}  // namespace

InputTypes input_types_from(const PythonTypes& given) {
  InputTypes types;
  for (const auto& [name, type] : given) types[name] = {type.first, type.second};
  return types;
}

void bind_profile(nb::module_& module) {
  nb::class_<Profile>(module, "Profile")
      .def(nb::init<>())
      .def("add", [](Profile& self, const OperatorClass& kind,
                     const nb::dict& fields) { self.add(kind, fields_from(fields), caller()); })
      .def("entries", [](const Profile& self) { return entries_to_python(self.entries()); })
      .def("add_fusion",
           [](Profile& self, const std::string& kind, const std::vector<PythonEntry>& steps,
              const std::vector<PythonEdge>& edges, const std::vector<PythonTypes>& versions) {
             self.add_fusion(fusion_kind_named(kind, caller()), entries_from(steps),
                             edges_from(edges), versions_from(versions), caller());
           })
      .def("add_packing",
           [](Profile& self, const std::vector<PythonEntry>& members,
              const std::vector<PythonTypes>& versions) {
             self.add_packing(entries_from(members), versions_from(versions), caller());
           })
      .def("fusions",
           [](const Profile& self) {
             std::vector<std::tuple<std::string, std::vector<PythonEntry>, std::vector<PythonEdge>,
                                    std::vector<PythonTypes>>>
                 all;
             all.reserve(self.fusions().size());
             for (const Profile::FusionEntry& own : self.fusions()) {
               all.emplace_back(name_of(own.kind), entries_to_python(own.steps),
                                edges_to_python(own.edges), versions_to_python(own.versions));
             }
             return all;
           })
      .def("packings",
           [](const Profile& self) {
             std::vector<std::pair<std::vector<PythonEntry>, std::vector<PythonTypes>>> all;
             all.reserve(self.packings().size());
             for (const Profile::PackingEntry& own : self.packings()) {
               all.emplace_back(entries_to_python(own.members), versions_to_python(own.versions));
             }
             return all;
           })
      .def_static("matches",
                  [](const OperatorClass& kind, const nb::dict& keys, const Operator& op) {
                    return passes::matches({kind, fields_from(keys)}, op);
                  })
      .def("tunables_for",
           [](const Profile& self, const OperatorClass& kind, const nb::dict& given) {
             return fields_to_python(self.tunables_for(kind, fields_from(given), caller()));
           })
      .def("save",
           [](const Profile& self, const nb::bytes& path) { self.save(path.c_str(), caller()); })
      .def_static("load",
                  [](const nb::bytes& path, const std::vector<OperatorClass>& extra) {
                    return Profile::load(path.c_str(), extra, caller());
                  })
      .def("apply", [](const Profile& self, const nb::callable& action) {
        const ProfileScope scope(self, caller());
        return action();
      });
}

void bind_fusions(nb::module_& module) {
  nb::class_<PlannedStep>(module, "PlannedStep")
      .def_ro("steps", &PlannedStep::steps)
      .def_ro("packing", &PlannedStep::packing)
      .def_prop_ro("fusion",
                   [](const PlannedStep& self) {
                     return std::string(self.fusion ? name_of(*self.fusion) : "");
                   })
      .def("text", [](const PlannedStep& self) { return self.op.text(); })
      .def("design", [](const PlannedStep& self) { return self.op.design(); });
  module.def(
      "fusion_candidates", [](const Recording& recording, const std::vector<std::string>& names) {
        const std::vector<FusionKind> kinds = each_converted(
            names, [](const std::string& name) { return fusion_kind_named(name, caller()); });
        return fusions_to_python(fusion_candidates(recording, kinds));
      });
  module.def("fusions_of", [](const Recording& recording, const Profile& profile) {
    return fusions_to_python(fusions_of(recording, profile));
  });
}

}  // namespace ironsand::python
