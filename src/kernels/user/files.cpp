#include "kernels/user/files.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "os/shared_library.hpp"

namespace ironsand::user_kernels {
namespace {

fs::path find_installed_headers() {
  static const char in_this_library = 0;
  const fs::path library = os::place_of(&in_this_library).value_or(os::PlaceInLibrary()).library;
  std::error_code ignored;
  const fs::path root = fs::canonical(library, ignored).parent_path().parent_path();
  return fs::weakly_canonical(root / "include", ignored);
}

// It is found on loading, since the library's name may be relative to a working directory that
// changes. It is never destroyed, since another thread may be building while the process exits.
const fs::path& installed_headers = *new fs::path(find_installed_headers());

}  // namespace

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string stamp_text(const fs::path& path) {
  const auto stamp = os::stamp_of(path);
  if (!stamp) return "";
  return fmt::format("{} {} {} {}", stamp->inode, stamp->bytes,
                     stamp->modified.time_since_epoch().count(),
                     stamp->changed.time_since_epoch().count());
}

const fs::path& header_directory() { return installed_headers; }

bool is_system_header(const fs::path& path) {
  const std::string name = path.lexically_normal();
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return name.starts_with("/usr/include/") || has("/include/c++/") || has("/lib/gcc/") ||
         has("/lib/clang/") || has("/sysroot/usr/include/");
}

bool is_library_header(const fs::path& path) {
  const std::string name = path.lexically_normal();
  return name.starts_with((header_directory() / "aie_api/").native()) ||
         name.starts_with((header_directory() / "ironsand/").native()) || is_system_header(path);
}

}  // namespace ironsand::user_kernels
