#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// What a build depended on, besides its key.
struct Inputs {
  std::vector<fs::path> files;
  /// Where headers were looked for. A new one there may hide one of `files`.
  std::vector<fs::path> folders;
};

/// The cache's folder for one key. While this lives, no other thread or process has that folder.
class CacheEntry {
 public:
  /// Throws `[kernel]` if the cache cannot be made, or is not the user's alone.
  CacheEntry(const std::string& key, Location where);
  ~CacheEntry();
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;

  const fs::path& folder() const { return folder_; }
  /// The stored library, if it is whole and none of its inputs has changed.
  std::optional<Library> fetch() const;
  /// An empty folder to build in, which goes with this object.
  fs::path begin_build();
  /// Writes the library and sets its path. It is remembered unless an input changed meanwhile.
  void store(Library& library, const Inputs& inputs) const;

 private:
  fs::path folder_;
  fs::path scratch_;
  timespec build_start_{};
  int lock_ = -1;
};

}  // namespace ironsand::user_kernels
