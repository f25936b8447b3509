#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "os/errors.hpp"

namespace ironsand::os {
namespace {

std::chrono::system_clock::time_point time_of(timespec time) {
  using namespace std::chrono;
  return system_clock::time_point(
      duration_cast<system_clock::duration>(seconds(time.tv_sec) + nanoseconds(time.tv_nsec)));
}

/// Returns the error's number, or 0.
int write_all(int file, std::int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = pwrite(file, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno != EINTR) return errno;
    if (written < 0) continue;
    bytes.remove_prefix(written);
    offset += written;
  }
  return 0;
}

}  // namespace

bool FileStamp::is_recent() const {
  using namespace std::chrono;
  // File times advance with the kernel's tick, and on some file systems only every two seconds.
  const bool has_whole_seconds = changed == floor<seconds>(changed);
  return abs(system_clock::now() - changed) < milliseconds(has_whole_seconds ? 2000 : 20);
}

std::optional<FileStamp> stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{status.st_ino, status.st_size, time_of(status.st_mtim), time_of(status.st_ctim)};
}

std::optional<std::string> read_file(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) return std::nullopt;
  std::string contents(size, '\0');
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(contents.data(), std::ssize(contents))) return std::nullopt;
  return contents;
}

void replace_file(const fs::path& path, std::string_view contents) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) throw_system_error();
  int error = write_all(file, 0, contents);
  if (close(file) != 0) error = errno;
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(temporary.c_str());
  throw_system_error(error);
}

bool is_executable(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
}

bool belongs_to_this_user(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_system_error();
  return status.st_uid == geteuid();
}

void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_system_error();
}

fs::path make_unique_folder(const fs::path& prefix) {
  std::string name = prefix.native() + "XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_system_error();
  return name;
}

LockedFile::LockedFile(const fs::path& path)
    : descriptor_(open(path.c_str(),
                       O_CLOEXEC | (fs::is_directory(path) ? O_RDONLY : O_WRONLY | O_CREAT),
                       0666)) {
  if (descriptor_ < 0) throw_system_error();
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
}

LockedFile::~LockedFile() {
  flock(descriptor_, LOCK_UN);  // A forked child may hold the descriptor too.
  close(descriptor_);
}

std::int64_t LockedFile::size() const { return lseek(descriptor_, 0, SEEK_END); }

void LockedFile::write_at(std::int64_t offset, std::string_view bytes) const {
  if (const int error = write_all(descriptor_, offset, bytes)) throw_system_error(error);
}

bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace ironsand::os
