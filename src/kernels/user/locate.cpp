#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "kernels/user/locate.hpp"
#include "kernels/user/process.hpp"

namespace ironsand {
namespace user_kernels {
namespace {

/// The innermost line that is the user's, among the calls that were inlined at that offset.
Location users_line(const std::string& library, std::uintptr_t offset) {
  for (const char* tool : {"llvm-addr2line-19", "addr2line", "llvm-addr2line"}) {
    const ProgramResult result =
        run_program({tool, "-i", "-e", library, fmt::format("{:#x}", offset)});
    if (!result.succeeded) continue;
    for (const std::string& frame : split(result.output, '\n')) {
      const std::size_t colon = frame.rfind(':');
      if (!frame.starts_with('/') || colon == std::string::npos) continue;
      const fs::path file = fs::path(frame.substr(0, colon)).lexically_normal();
      const auto line = std::strtoul(&frame[colon + 1], nullptr, 10);
      if (line != 0 && !is_library_header(file)) return Location::at(file.native(), line);
    }
    break;
  }
  return Location::unknown();
}

}  // namespace
}  // namespace user_kernels

Location locate_kernel_code(const void* code) {
  Dl_info library{};
  if (dladdr(code, &library) == 0) return Location::unknown();
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(code) - reinterpret_cast<std::uintptr_t>(library.dli_fbase);

  // Every core's copy of a library has the same lines, and a name that starts with its digest.
  constexpr std::size_t digest_length = 32;
  const std::pair key(
      std::filesystem::path(library.dli_fname).filename().string().substr(0, digest_length),
      offset);
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::uintptr_t>, Location> known;
  const std::lock_guard lock(mutex);
  auto found = known.find(key);
  if (found == known.end()) {
    found = known.emplace(key, user_kernels::users_line(library.dli_fname, offset)).first;
  }
  return found->second;
}

}  // namespace ironsand
