#pragma once

// Decides whether a built kernel is still what its sources would give.
// The cache asks once for each load, and a loaded design asks before every call.

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/user/compiler.hpp"
#include "kernels/user/library.hpp"
#include "os/fork.hpp"

namespace ironsand::user_kernels {

/// Differs if the file's contents do.
std::string fingerprint_of(const fs::path& file);
/// The paths at which a new file would hide one of `files`, given the folders that were searched.
std::vector<std::string> absent_rivals(const std::vector<fs::path>& files,
                                       const std::vector<fs::path>& folders);
bool inputs_are_unchanged(const Library& library);

/// Answers the same for a library that is loaded, at the price of a few `stat` calls.
class InputWatch {
 public:
  InputWatch(std::shared_ptr<const Library> library, Unit unit);

  bool is_current();

 private:
  struct Seen {
    fs::path path;
    /// Null for a folder in which a rival may appear, or for the compiler.
    const std::string* fingerprint = nullptr;
    /// Nothing unless an equal stamp proves that nothing has changed.
    std::optional<os::FileStamp> stamp = {};
  };
  static bool may_have_changed(Seen& seen);
  static bool are_unchanged(std::vector<Seen>& files);
  bool look();
  bool has_same_compiler();

  std::shared_ptr<const Library> library_;
  Unit unit_;
  std::string compiler_identity_, compiler_settings_;
  std::vector<Seen> users_files_, installed_files_, folders_, programs_;
  std::chrono::steady_clock::time_point last_full_look_;
  bool is_stale_ = false;
  os::ForkSafeMutex mutex_;
};

}  // namespace ironsand::user_kernels
