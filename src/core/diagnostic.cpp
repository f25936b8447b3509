#include "ironsand/core/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "os/environment.hpp"

namespace ironsand {
namespace {

constexpr std::size_t max_excerpt_length = 160;

/// Nothing if the line cannot be read.
std::string excerpt_of(const Location& where) {
  std::error_code ignored;
  if (!where.known() || !std::filesystem::is_regular_file(where.file, ignored)) return "";
  std::ifstream file(where.file);
  std::string line;
  for (std::uint32_t number = 0; number < where.line; ++number) {
    if (!std::getline(file, line)) return "";
  }
  line.resize(std::min(line.size(), max_excerpt_length));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return fmt::format("\n{:5} | {}", where.line, line);
}

}  // namespace

std::string_view name_of(Kind kind) {
  static constexpr std::array names = {"invalid",
                                       "placement",
                                       "memory",
                                       "channels",
                                       "descriptor",
                                       "routing",
                                       "kernel",
                                       "signature",
                                       "stack",
                                       "deadlock",
                                       "no-progress",
                                       "out-of-bounds",
                                       "use-after-release",
                                       "race",
                                       "crash",
                                       "uninitialized",
                                       "alignment",
                                       "leftover",
                                       "mismatch",
                                       "unsupported",
                                       "timeout",
                                       "assertion"};
  static_assert(names.size() == static_cast<std::size_t>(Kind::assertion) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::string Diagnostic::text() const {
  std::string text =
      fmt::format("{}: {}: {} [{}]", where.text(),
                  severity == Severity::error ? "error" : "warning", message, name_of(kind));
  for (const Note& note : notes) {
    text += fmt::format("\n{}: note: {}", note.where.text(), note.message);
  }
  return text;
}

std::string Diagnostic::terminal_text() const {
  const bool has_no_colour = !os::environment("NO_COLOR").empty();
  const auto styled = [&](std::string_view style, std::string_view part) {
    return has_no_colour ? std::string(part) : fmt::format("\x1b[{}m{}\x1b[0m", style, part);
  };
  const bool is_error = severity == Severity::error;
  std::string text =
      fmt::format("{}: {} {} [{}]{}", styled("1", where.text()),
                  styled(is_error ? "1;31" : "1;35", is_error ? "error:" : "warning:"),
                  styled("1", message), name_of(kind), excerpt_of(where));
  std::vector<Location> shown = {where};
  for (const Note& note : notes) {
    text += fmt::format("\n{}: {} {}", styled("1", note.where.text()), styled("1;36", "note:"),
                        note.message);
    if (std::ranges::count(shown, note.where) == 0)
      text += excerpt_of(shown.emplace_back(note.where));
  }
  return text;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.text()),
      diagnostic_(std::make_shared<const Diagnostic>(std::move(diagnostic))) {}

}  // namespace ironsand
