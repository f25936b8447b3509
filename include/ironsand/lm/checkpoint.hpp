#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace ironsand::lm {

/// Tensors by their Hugging Face names.
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

/// The tensors of safetensors files, which are mapped and not copied. They keep their files mapped,
/// and writing to one changes only this process's memory. 8-bit floats alone are copied, to bf16.
class Checkpoint {
 public:
  /// `path` is a `.safetensors` file, the `.index.json` of several, or a folder that has either
  /// under the usual name, where the single file wins. A header has at most 16 MiB, and must
  /// describe every byte after it.
  explicit Checkpoint(const std::filesystem::path& path, Location where = {});

  /// In the order in which the files hold them.
  const std::vector<std::string>& names() const { return names_; }
  const NamedTensors& tensors() const { return tensors_; }
  /// A hash of the names, the types and a sample of the values. It reads a page or two of each.
  std::uint64_t fingerprint() const;
  /// Lets the system reclaim the pages of a part of one of the tensors. It stays readable.
  void release(const Tensor& part) const;

 private:
  void add_file(const std::filesystem::path& path, Location where);
  void add_shards(const std::filesystem::path& index, Location where);

  std::vector<std::string> names_;
  NamedTensors tensors_;
};

}  // namespace ironsand::lm
