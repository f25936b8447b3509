#include "kernels/user/locate.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "os/fork.hpp"
#include "os/process.hpp"
#include "os/shared_library.hpp"

namespace ironsand {
namespace user_kernels {
namespace {

/// The output has each address on a line of its own, and then its frames from the innermost.
void read_frames(const std::string& output, std::vector<SourceLine>& lines) {
  for (const std::string& frame : os::split(output, '\n')) {
    if (frame.starts_with("0x")) lines.emplace_back();
    const std::size_t colon = frame.rfind(':');
    if (!frame.starts_with('/') || colon == std::string::npos) continue;
    if (lines.empty() || lines.back().line != 0) continue;
    const fs::path file = fs::path(frame.substr(0, colon)).lexically_normal();
    const auto line = static_cast<std::uint32_t>(std::strtoul(&frame[colon + 1], nullptr, 10));
    if (!is_library_header(file)) lines.back() = {file, line};
  }
}

}  // namespace

std::vector<SourceLine> users_lines(const fs::path& library,
                                    const std::vector<std::uint64_t>& offsets) {
  constexpr std::size_t batch = 1000;
  std::vector<SourceLine> lines;
  for (std::size_t first = 0; first < offsets.size(); first += batch) {
    const std::size_t end = std::min(first + batch, offsets.size());
    os::Command command = {"", "-a", "-i", "-e", library};
    for (std::size_t i = first; i < end; ++i) command.push_back(fmt::format("{:#x}", offsets[i]));
    for (const char* tool : {"llvm-addr2line-19", "addr2line", "llvm-addr2line"}) {
      command[0] = tool;
      const os::ProgramResult result = os::run_program(command);
      if (!result.succeeded) continue;
      read_frames(result.output, lines);
      break;
    }
    lines.resize(end);
  }
  return lines;
}

std::string text_of(const SourceLine& where) {
  std::ifstream file(where.file);
  std::string text;
  for (std::uint32_t line = 0; line < where.line; ++line) {
    if (!std::getline(file, text)) return "";
  }
  return text;
}

}  // namespace user_kernels

Location locate_kernel_code(const void* code) {
  const auto place = os::place_of(code);
  if (!place) return Location::unknown();

  // Every core's copy of a library has the same lines, and a name that starts with its digest.
  constexpr std::size_t digest_length = 32;
  const std::pair key(place->library.filename().string().substr(0, digest_length), place->offset);
  // These are never destroyed, since another thread may be in a call while the process exits.
  static auto& mutex = *new os::ForkSafeMutex;
  static auto& known = *new std::map<std::pair<std::string, std::uintptr_t>, Location>;
  const std::lock_guard lock(mutex);
  auto found = known.find(key);
  if (found == known.end()) {
    const auto lines = user_kernels::users_lines(place->library, {place->offset});
    found = known.emplace(key, lines.front().location_or(Location::unknown())).first;
  }
  return found->second;
}

}  // namespace ironsand
