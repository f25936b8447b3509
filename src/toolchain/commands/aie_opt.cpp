// Projects run passes by hand only to feed `aiecc` or `aie-translate`, which need none of them
// here. So `aie-opt` checks the text, and prints the design that it holds.

#include "core/fail.hpp"
#include "design/control_overlay.hpp"
#include "ironsand/export/mlir.hpp"
#include "toolchain/build.hpp"
#include "toolchain/commands/flags.hpp"

namespace ironsand::toolchain {
namespace {

/// None of these changes what a design computes.
constexpr std::string_view known_passes =
    "canonicalize cse aie-canonicalize-device aie-place-tiles aie-materialize-bd-chains "
    "aie-substitute-shim-dma-allocations aie-unroll-runtime-sequence-loops "
    "aie-lower-dynamic-bd-pool aie-assign-runtime-sequence-bd-ids aie-dma-tasks-to-npu "
    "aie-dma-to-npu aie-lower-set-lock aie-insert-trace-flows aie-trace-to-config "
    "aie-trace-pack-reg-writes aie-inline-trace-config aie-generate-column-control-overlay";

}  // namespace

void aie_opt(const CommandLine& words) {
  const Flags flags("aie-opt", words, fmt::format("help h mlir-print-debuginfo {}", known_passes),
                    "o");
  if (flags.has("help") || flags.has("h")) {
    fmt::print(
        "usage: aie-opt [passes] [FILE.mlir] [-o FILE]\n\n"
        "Checks MLIR and prints it again, for Ironsand's aiecc and aie-translate.\n"
        "Passes: {}\n",
        known_passes);
    return;
  }
  const auto read = std::make_shared<ir::Module>(read_module(only_input("aie-opt", flags)));
  // Without that setting, the overlay only carries tokens, which need no route here.
  const std::string overlay = flags.value("aie-generate-column-control-overlay");
  if (overlay.find("route-shim-to-tile-ctrl=true") != std::string::npos) {
    for (ir::Configuration& device : read->devices) ir::add_control_overlay(device.design);
  }
  const Module module(read);
  write_output(flags,
               to_mlir(module, {.pin_placement = flags.has("aie-place-tiles"), .locations = true}));
}

}  // namespace ironsand::toolchain
