#include <algorithm>
#include <cctype>

#include "core/fail.hpp"
#include "runtime/instructions.hpp"
#include "toolchain/build.hpp"
#include "toolchain/commands/flags.hpp"

namespace ironsand::toolchain {
namespace {

std::string identifier_like(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

std::string cpp_type_of(DType dtype) {
  if (is_float(dtype)) return "double";
  return dtype == DType::i1 ? "bool" : fmt::format("std::{}_t", name_of(dtype));
}

/// A function that gives the sequence's instructions, with its numbers in them.
std::string generator_text(const Design& design, const std::string& name) {
  std::vector<std::string> parameters;
  std::string stores;
  for (const Type& type : design.parameters()) {
    if (!type.is_scalar()) continue;
    const std::size_t n = parameters.size();
    parameters.push_back(fmt::format("{} number{}", cpp_type_of(type.dtype), n));
    stores +=
        fmt::format("  const {1} wide{0} = number{0};\n  std::memcpy(&words[{2}], &wide{0}, 8);\n",
                    n, is_float(type.dtype) ? "double" : "std::int64_t", first_scalar_word + 2 * n);
  }
  std::string table;
  std::size_t count = 0;
  for (const std::uint32_t word : instructions_with_scalars(design))
    table += fmt::format("{}{:#010x},", count++ % 8 == 0 ? "\n      " : " ", word);
  return fmt::format(R"(
inline std::optional<std::vector<std::uint32_t>> generate_txn_{}({}) {{
  static const std::uint32_t table[] = {{{}
  }};
  std::vector<std::uint32_t> words(table, table + {});
{}  return words;
}}
)",
                     identifier_like(name), fmt::join(parameters, ", "), table, count, stores);
}

std::string header_text(const Module& module, const std::string& only_device,
                        const std::string& only_sequence) {
  std::string functions;
  for (const std::string& device : module.devices()) {
    for (const std::string& sequence : module.sequences(device)) {
      if ((!only_device.empty() && device != only_device) ||
          (!only_sequence.empty() && sequence != only_sequence))
        continue;
      const Design design = module.design(device, sequence);
      check_buildable(design, false);
      functions += generator_text(design, fmt::format("{}_{}", device, sequence));
    }
  }
  if (functions.empty()) reject(Location::unknown(), "aie-translate: there is no such sequence");
  return "// Instructions for Ironsand's virtual NPU, from its aie-translate.\n#pragma once\n\n"
         "#include <cstdint>\n#include <cstring>\n#include <optional>\n#include <vector>\n" +
         functions;
}

}  // namespace

void aie_translate(const CommandLine& words) {
  const Flags flags("aie-translate", words,
                    "help h aie-npu-to-cpp aie-npu-to-binary aie-output-binary",
                    "o aie-device-name aie-sequence-name");
  if (flags.has("help") || flags.has("h")) {
    fmt::print(
        "usage: aie-translate (--aie-npu-to-binary | --aie-npu-to-cpp) [FILE.mlir] [-o FILE]\n"
        "                     [--aie-device-name NAME] [--aie-sequence-name NAME]\n\n"
        "Writes a sequence's instructions for Ironsand's virtual NPU.\n");
    return;
  }
  if (flags.has("aie-npu-to-cpp") == flags.has("aie-npu-to-binary"))
    reject(Location::unknown(), "aie-translate: give --aie-npu-to-binary or --aie-npu-to-cpp");
  const std::filesystem::path input = only_input("aie-translate", flags);
  ir::Module read = read_module(input);
  // Instructions that load a device hold its kernels.
  if (std::ranges::any_of(read.devices, loads_devices)) {
    for (ir::Configuration& device : read.devices)
      link_device(device, {std::filesystem::current_path(), absolute(input).parent_path()});
  }
  const Module module(std::make_shared<ir::Module>(std::move(read)));
  const std::string device = flags.value("aie-device-name");
  const std::string sequence = flags.value("aie-sequence-name");
  if (flags.has("aie-npu-to-cpp"))
    return write_output(flags, header_text(module, device, sequence));

  const Design design = module.design(device, sequence, Location::unknown());
  check_buildable(design, false);
  const Words stream = sequence_instructions(design);
  if (flags.has("aie-output-binary") && !flags.is_on("aie-output-binary"))
    return write_output(flags, fmt::format("{:08X}\n", fmt::join(stream, "\n")));
  write_output(flags,
               {reinterpret_cast<const char*>(stream.data()), stream.size() * sizeof stream[0]});
}

}  // namespace ironsand::toolchain
