#include "ironsand/export/bundle.hpp"

#include "bindings.hpp"

namespace ironsand::python {

void bind_bundle(nb::module_& module) {
  module.def("export_bundles", [](const std::string& folder, const nb::callable& program,
                                  bool pin_placement, int calls) {
    const auto run = [&] {
      const nb::gil_scoped_acquire acquired;
      program();
    };
    const auto folders = run_released(
        [&] { return export_bundles(folder, run, {pin_placement, calls}, Location::unknown()); });
    return std::vector<std::string>(folders.begin(), folders.end());
  });
  module.def("add_to_export", [](const Design& design, const std::string& name,
                                 const std::vector<std::string>& aiecc_flags) {
    run_released([&] { add_to_export(design, {name, aiecc_flags}); });
  });
}

}  // namespace ironsand::python
