#pragma once

// Keeps built kernels on disk, in one folder for each source, compiler and set of flags.
// An entry is used only while every file that it was built from is as it was.

#include <chrono>
#include <optional>
#include <string>

#include "ironsand/core/location.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// Makes the folder that holds every entry. Throws `[kernel]` if that fails, or if the folder is
/// not the user's alone.
fs::path cache_root(Location where);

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
  /// Writes the library, and sets its path and its fingerprints. It is remembered unless an input
  /// changed during the build.
  void store(Library& library) const;

 private:
  fs::path folder_;
  fs::path scratch_;
  std::chrono::system_clock::time_point build_start_;
  // The lock only saves work. Where there are no locks, renaming keeps every file whole.
  std::optional<os::LockedFile> lock_;
};

}  // namespace ironsand::user_kernels
