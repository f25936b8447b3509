// The entry point for libFuzzer. docs/mlir.md says how to build and run it.

#include <cstddef>
#include <cstdint>

#include "mlir/fuzz_reader.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ironsand::set_diagnostic_handler([](const ironsand::Diagnostic& /*warning*/) {});
  ironsand::testing::fuzz_reader({reinterpret_cast<const char*>(data), size});
  return 0;
}
