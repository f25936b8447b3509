#pragma once

/// @file
/// Reads a model's weights from safetensors files.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace ironsand::lm {

/// Tensors under the dotted names that a Hugging Face checkpoint gives them.
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

/// The tensors of one or more safetensors files. They are mapped and not copied, except that 8-bit
/// floats are converted to bf16. A tensor keeps its file mapped, and writing to it changes only
/// this process's memory.
class Checkpoint {
 public:
  /// Opens a `.safetensors` file, the `.index.json` of several, or a folder that has either under
  /// its usual name. In a folder with both, the single file is used. Throws unless each header is
  /// at most 16 MiB long and describes every byte after it.
  explicit Checkpoint(const std::filesystem::path& path, Location where = {});

  /// Returns the names of the tensors, in the order in which the files hold them.
  const std::vector<std::string>& names() const { return names_; }
  /// Returns all the tensors by name, as a `Decoder` takes them.
  const NamedTensors& tensors() const { return tensors_; }
  /// Returns a hash of the names, the types and a sample of the values. It is quick, since it reads
  /// only a page or two of each tensor.
  std::uint64_t fingerprint() const;
  /// Lets the system reclaim the memory pages behind a part of one of the tensors. The part stays
  /// readable.
  void release(const Tensor& part) const;

 private:
  void add_file(const std::filesystem::path& path, Location where);
  void add_shards(const std::filesystem::path& index, Location where);

  std::vector<std::string> names_;
  NamedTensors tensors_;
};

}  // namespace ironsand::lm
