#include "toolchain/build.hpp"

#include <algorithm>

#include "compile/image.hpp"
#include "ironsand/design/read_mlir.hpp"
#include "ironsand/device/options.hpp"
#include "kernels/link.hpp"
#include "kernels/objects/link_objects.hpp"
#include "machine/check/kernel_fit.hpp"

namespace ironsand::toolchain {
namespace {

[[noreturn]] void throw_as_error(Diagnostic warning) {
  warning.severity = Severity::error;
  throw Error(std::move(warning));
}

/// The rest, such as a large stack frame, a device would build and run. A run reports those.
bool stops_the_build(const Diagnostic& warning) {
  return warning.kind == Kind::memory || warning.message.find(" would not ") != std::string::npos;
}

void check_kernels(const Image& image) {
  // Cores that call the same kernels are loaded once.
  LinkRequest request{image.design.device.architecture(),
                      image.design.kernels,
                      {},
                      Options::from_environment().sanitize};
  for (const Bytecode& code : image.cores) {
    if (std::ranges::count(request.calls, code.kernels) == 0) request.calls.push_back(code.kernels);
  }
  const std::vector<std::vector<LinkedKernel>> distinct = link_kernels(request);
  std::vector<std::vector<LinkedKernel>> cores;
  cores.reserve(image.cores.size());
  for (const Bytecode& code : image.cores)
    cores.push_back(
        distinct[std::ranges::find(request.calls, code.kernels) - request.calls.begin()]);
  for (const Diagnostic& warning : machine::check_kernel_fit(image, cores)) {
    if (stops_the_build(warning)) throw_as_error(warning);
  }
}

}  // namespace

ir::Module read_module(const std::filesystem::path& file) {
  return read_mlir_file(absolute(file).lexically_normal(), {}, Location::unknown()).ir();
}

void link_device(ir::Configuration& device, const std::vector<std::filesystem::path>& folders) {
  for (const Diagnostic& warning : user_kernels::link_objects(device.design, folders)) {
    if (Options::from_environment().strict) throw_as_error(warning);
    report(warning);
  }
}

void check_buildable(const Design& design, bool builds_kernels) {
  const std::shared_ptr<const Image> image = compile(design.ir());
  if (!image->warnings.empty()) throw_as_error(image->warnings.front());
  if (builds_kernels) check_kernels(*image);
}

bool loads_devices(const ir::Configuration& device) {
  return std::ranges::any_of(device.sequences, ir::reconfigures, &ir::Sequence::body);
}

}  // namespace ironsand::toolchain
