#include "kernels/user/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/fail.hpp"

namespace ironsand::user_kernels {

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
  int error = file < 0 ? errno : 0;
  while (error == 0 && !contents.empty()) {
    const auto written = write(file, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (file >= 0 && close(file) != 0) error = errno;
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (file >= 0) unlink(temporary.c_str());
  fail(Kind::kernel, Location::unknown(), "cannot write '{}': {}", path.string(),
       std::strerror(error));
}

std::string digest_of(std::string_view bytes) {
  // FNV-1a in 128 bits, a word at a time, with a rotation that brings the high bits back down.
  __extension__ using Wide = unsigned __int128;
  constexpr Wide prime = (Wide{1} << 88) + 0x13b;
  Wide state = (Wide{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d) + bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(8, bytes.size() - at));
    state = (state ^ word) * prime;
    state = state << 37 | state >> 91;
  }
  return fmt::format("{:032x}", state);
}

std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Found on loading, since the library's name may be relative to a working directory that changes.
const fs::path installed_headers = [] {
  Dl_info library{};
  dladdr(&installed_headers, &library);
  std::error_code ignored;
  const fs::path root = fs::canonical(library.dli_fname, ignored).parent_path().parent_path();
  return fs::weakly_canonical(root / "include", ignored);
}();

const fs::path& header_directory() { return installed_headers; }

bool is_library_header(const fs::path& path) {
  const std::string name = path.lexically_normal();
  return name.starts_with((header_directory() / "aie_api/").native()) ||
         name.starts_with("/usr/include/") || name.starts_with("/usr/lib/") ||
         name.find("/include/c++/") != std::string::npos;
}

}  // namespace ironsand::user_kernels
