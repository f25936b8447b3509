#include "bundle/upstream.hpp"

#include "core/fail.hpp"
#include "kernels/builtin.hpp"
#include "kernels/library/factory.hpp"

namespace ironsand::bundle {

UpstreamBuild upstream_build(const Kernel& kernel, Architecture architecture) {
  const std::string& named = kernel.source().file;
  UpstreamBuild build{named.empty() ? "" : named.substr(named.rfind("aie_kernels/"))};
  const auto* source = std::get_if<builtin::UpstreamSource>(&builtin::record_of(kernel).source);
  if (source == nullptr) return build;
  if (build.file.empty() && source->file.empty()) {
    throw Error(
        {Kind::unsupported,
         kernel.where(),
         fmt::format("exporting built-in kernel '{}', whose source and flags for the device "
                     "do not follow from its symbol",
                     kernel.symbol()),
         {{kernel.where(), "declare it through the kernel library, or give its source"}}});
  }
  if (build.file.empty()) build.file = kernels::library_path(source->file, architecture);
  build.needs_tables = source->uses_tables && architecture == Architecture::aie2 &&
                       build.file == kernels::library_path(source->file, Architecture::aie2);
  if (!source->inferred_flags) return build;
  const builtin::Declaration declared(kernel, architecture);
  for (const auto& [name, value] : source->inferred_flags(declared)) {
    if (!declared.defines(name)) build.flags.push_back(fmt::format("-D{}={}", name, value));
  }
  return build;
}

}  // namespace ironsand::bundle
