#pragma once

// What the library needs of files beyond std::filesystem: ownership, locks and change times.
// A failure is a `std::system_error`, which the caller turns into a diagnostic.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ironsand::os {

namespace fs = std::filesystem;

/// Changes whenever a file does, even if a tool puts its modification time back.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t bytes = 0;
  std::chrono::system_clock::time_point modified, changed;

  /// Whether another write could still leave the stamp as it is, because file times are coarse.
  bool is_recent() const;
  bool operator==(const FileStamp&) const = default;
};

/// Nothing if there is no such file or folder.
std::optional<FileStamp> stamp_of(const fs::path& path);

/// Nothing unless `path` is a regular file that can be read.
std::optional<std::string> read_file(const fs::path& path);
/// A reader sees the old contents or the new, whenever the writer dies.
void replace_file(const fs::path& path, std::string_view contents);

bool is_executable(const fs::path& path);
bool belongs_to_this_user(const fs::path& path);
/// Makes a folder that only this user can enter, unless there is one already.
void make_private_folder(const fs::path& path);
/// Makes a private folder whose name is `prefix` and a few unique characters.
fs::path make_unique_folder(const fs::path& prefix);

/// An open file or folder that no other `LockedFile`, in any process, has at the same time. On a
/// file system without locks, it is merely open.
class LockedFile {
 public:
  /// A file is made if it is missing.
  explicit LockedFile(const fs::path& path);
  ~LockedFile();
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;

  std::int64_t size() const;
  void write_at(std::int64_t offset, std::string_view bytes) const;

 private:
  int descriptor_;
};

bool standard_error_is_terminal();

}  // namespace ironsand::os
