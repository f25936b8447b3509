// An artifact is the line "ironsand-KIND VERSION", and then either the words of its instructions,
// or for each kernel a line with its name and the two lines of its design file.

#include "runtime/artifact.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "design/design_bytes.hpp"
#include "design/module.hpp"
#include "kernels/objects/whole_source.hpp"
#include "kernels/user/files.hpp"

namespace ironsand {
namespace {

/// By `Artifact::Kind`.
constexpr std::array<std::string_view, 3> artifact_magics = {
    "ironsand-xclbin ", "ironsand-instructions ", "ironsand-elf "};
constexpr std::string_view artifact_version = "1";
/// The last line, without which a file that was cut after a kernel would seem whole.
constexpr std::string_view end_of_artifact = "end";

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  return line;
}

std::vector<Artifact::Kernel> parse_kernels(std::string_view bytes, std::string_view name,
                                            Location where) {
  constexpr std::string_view prefix = "kernel ";
  std::vector<Artifact::Kernel> kernels;
  while (bytes.starts_with(prefix)) {
    const std::string kernel(take_line(bytes).substr(prefix.size()));
    std::string_view file = bytes;
    take_line(bytes);
    take_line(bytes);
    file.remove_suffix(bytes.size());
    if (!is_design_file(file)) break;
    kernels.push_back({kernel, parse_design(file, name, where)});
  }
  if (take_line(bytes) != end_of_artifact)
    reject(where, "{} is damaged; compile the design again", name);
  return kernels;
}

}  // namespace

const Artifact::Kernel& Artifact::kernel(std::string_view name, Location where) const {
  const auto found = std::ranges::find(kernels, name, &Kernel::name);
  if (found != kernels.end()) return *found;
  std::vector<std::string_view> names;
  names.reserve(kernels.size());
  for (const Kernel& own : kernels) names.emplace_back(own.name);
  reject<KeyError>(where, "no kernel is called '{}'; the file has '{}'", name,
                   fmt::join(names, "' and '"));
}

Artifact full_elf_of(const Module& module) {
  Artifact elf{Artifact::Kind::full_elf};
  for (const std::string& device : module.devices()) {
    for (const std::string& sequence : module.sequences(device))
      elf.kernels.push_back(
          {fmt::format("{}:{}", device, sequence), module.design(device, sequence)});
  }
  return elf;
}

Artifact full_elf_of(const Design& design) {
  if (design.ir().module) return full_elf_of(Module(design.ir().module));
  auto own = std::make_shared<ir::Design>(design.ir());
  if (!ir::reconfigures(own->sequence)) {
    own->sequence.block.insert(own->sequence.block.begin(),
                               {ir::LoadDevice{own->name, true}, own->sequence_where});
  }
  return {Artifact::Kind::full_elf, {{own->name + ":sequence", Design(own)}}};
}

Design with_kernel_sources(const Design& design) {
  auto whole = std::make_shared<ir::Design>(design.ir());
  user_kernels::embed_kernel_sources(*whole);
  if (whole->module) {
    auto module = std::make_shared<ir::Module>(*whole->module);
    for (ir::Configuration& device : module->devices)
      user_kernels::embed_kernel_sources(device.design);
    whole->module = std::move(module);
  }
  return Design(std::move(whole));
}

std::string artifact_bytes(const Artifact& artifact) {
  std::string bytes =
      fmt::format("{}{}\n", artifact_magics[static_cast<int>(artifact.kind)], artifact_version);
  if (artifact.kind == Artifact::Kind::instruction_elf) {
    return bytes.append(reinterpret_cast<const char*>(artifact.instructions.data()),
                        std::span(artifact.instructions).size_bytes());
  }
  for (const auto& [name, design] : artifact.kernels) {
    if (name.find('\n') != std::string::npos)
      reject(Location::unknown(), "a kernel's name cannot have a line break");
    bytes += fmt::format("kernel {}\n{}\n", name, design_bytes(design));
  }
  return bytes.append(end_of_artifact) + '\n';
}

void write_artifact(const Artifact& artifact, const std::filesystem::path& path, Location where) {
  write_file(path, [&](std::ostream& file) { file << artifact_bytes(artifact); }, where);
}

Artifact parse_artifact(std::string_view bytes, std::string_view name, Location where) {
  Artifact artifact{Artifact::Kind::xclbin};
  const std::string digest = user_kernels::digest_of(bytes);
  for (std::size_t i = 0; i < artifact.uuid.size(); ++i)
    artifact.uuid[i] = static_cast<std::uint8_t>(std::stoi(digest.substr(2 * i, 2), nullptr, 16));
  if (is_design_file(bytes)) {
    artifact.kernels.push_back({"MLIR_AIE", parse_design(bytes, name, where)});
    return artifact;
  }
  const auto magic = std::ranges::find_if(
      artifact_magics, [&](std::string_view own) { return bytes.starts_with(own); });
  if (magic == artifact_magics.end()) refuse_foreign_file(name, where);
  if (take_line(bytes).substr(magic->size()) != artifact_version)
    reject(where, "{} is damaged, or from a newer Ironsand", name);
  artifact.kind = static_cast<Artifact::Kind>(magic - artifact_magics.begin());
  if (artifact.kind != Artifact::Kind::instruction_elf) {
    artifact.kernels = parse_kernels(bytes, name, where);
    return artifact;
  }
  if (bytes.empty() || bytes.size() % sizeof(std::uint32_t) != 0)
    reject(where, "{} is damaged; compile the design again", name);
  artifact.instructions.resize(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(artifact.instructions.data(), bytes.data(), bytes.size());
  return artifact;
}

Artifact read_artifact(const std::filesystem::path& path, Location where) {
  return parse_artifact(read_built_file(path, where), path.string(), where);
}

std::string scratchpad_table(const Design& design) {
  const std::vector<ir::ScratchpadParameter>& parameters = design.ir().scratchpad;
  std::string text = fmt::format("{}\n", parameters.size());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ir::ScratchpadParameter& own = parameters[index];
    const std::string type = own.dtype == DType::bf16 ? "bf16"
                             : own.dtype == DType::i1 ? "i1"
                                                      : fmt::format("i{}", 8 * size_of(own.dtype));
    text += fmt::format("{} {} {} {}\n", own.name, index, type, own.is_offset ? "addr" : "core");
  }
  return text;
}

std::int64_t scratchpad_bytes(const Design& design) {
  std::int64_t bytes = 4 * std::ssize(design.ir().scratchpad);
  const auto look_in = [&](const ir::Body& sequence) {
    ir::walk(sequence.block, [&](const ir::Op& op) {
      if (const auto* create = op.as<ir::CreateScratchpad>())
        bytes = std::max<std::int64_t>(bytes, create->bytes);
    });
  };
  look_in(design.ir().sequence);
  if (!design.ir().module) return bytes;
  for (const ir::Configuration& device : design.ir().module->devices) {
    for (const ir::Sequence& sequence : device.sequences) look_in(sequence.body);
  }
  return bytes;
}

}  // namespace ironsand
