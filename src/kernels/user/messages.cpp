#include "kernels/user/messages.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"

namespace ironsand::user_kernels {
namespace {

/// The place at the start of a message such as "file:12:5: error: ...".
Location place_in(std::string_view message) {
  for (const std::string_view lead : {"In file included from ", "                 from "}) {
    if (message.starts_with(lead)) message.remove_prefix(lead.size());
  }
  for (auto colon = message.find(':'); colon != message.npos;
       colon = message.find(':', colon + 1)) {
    std::uint32_t line = 0;
    std::from_chars(message.data() + colon + 1, message.data() + message.size(), line);
    if (line != 0 && !message.starts_with(' ')) return Location::at(message.substr(0, colon), line);
  }
  return Location::unknown();
}

bool is_users(const std::string& line) {
  const Location place = place_in(line);
  return place.known() && !line.starts_with("In file") && !is_library_header(place.file);
}

SourceLine source_line(Location where) { return {where.file, where.line}; }

bool starts_message(const std::string& line) {
  return !line.starts_with(' ') && (line.find(": warning: ") != std::string::npos ||
                                    line.find(" error: ") != std::string::npos);
}

/// The user's line nearest to the message at `index`: its own, or the one that instantiated it.
Location users_place(const std::vector<std::string>& lines, std::size_t index) {
  if (is_users(lines[index])) return place_in(lines[index]);
  // Clang names the instantiations in notes after the message.
  for (std::size_t i = index + 1; i < lines.size() && !starts_message(lines[i]); ++i) {
    if (is_users(lines[i]) && lines[i].find(": note: ") != std::string::npos) {
      return place_in(lines[i]);
    }
  }
  // GCC names them before it, and only once for several messages.
  for (std::size_t i = index; i-- > 0;) {
    if (is_users(lines[i]) && lines[i].find("required ") != std::string::npos) {
      return place_in(lines[i]);
    }
  }
  const auto any = std::ranges::find_if(lines, is_users);
  return any != lines.end() ? place_in(*any) : Location::unknown();
}

Note first_error(const std::vector<std::string>& lines) {
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::size_t start = line->find("undefined reference");
    if (const std::size_t at = line->find("error: "); at != std::string::npos) start = at + 7;
    if (start == std::string::npos) continue;
    return {users_place(lines, line - lines.begin()), line->substr(start)};
  }
  return {Location::unknown(), lines.empty() ? "the compiler failed" : lines.front()};
}

}  // namespace

std::vector<fs::path> parse_depfile(std::string_view text) {
  std::vector<fs::path> files;
  std::string name;
  const auto finish = [&] {
    if (!name.empty()) files.push_back(fs::absolute(std::exchange(name, "")));
  };
  for (std::size_t i = text.find(':') + 1; i < text.size(); ++i) {
    const char next = i + 1 < text.size() ? text[i + 1] : '\n';
    if ((text[i] == '\\' && (next == ' ' || next == '#')) || (text[i] == '$' && next == '$')) {
      name += text[++i];
    } else if (text[i] == ' ' || text[i] == '\n' || (text[i] == '\\' && next == '\n')) {
      finish();
    } else {
      name += text[i];
    }
  }
  finish();
  return files;
}

void explain_failure(const Kernel& kernel, const Compiler& compiler, const std::string& output) {
  constexpr std::size_t most_lines = 30;
  constexpr std::size_t longest_line = 400;
  std::vector<std::string> lines = os::split(output, '\n');
  const Note error = first_error(lines);
  Diagnostic diagnostic{
      Kind::kernel, error.where.known() ? error.where : kernel.where(),
      fmt::format("kernel '{}' does not build: {}", kernel.symbol(), error.message)};
  const auto mentions = [&](std::string_view part) { return output.find(part) != output.npos; };
  if (!compiler.has_builtin_bfloat16() && mentions("bfloat16") &&
      (mentions("?:") || mentions("ambiguous"))) {
    diagnostic.notes.push_back(
        {diagnostic.where, fmt::format("{} has no built-in bfloat16, so it is a class here; "
                                       "install clang-19, or set CXX to it or to g++ 13 or later",
                                       compiler.name())});
  }
  if (error.message.find("aie_kernels/") != std::string::npos) {
    diagnostic.notes.push_back(
        {diagnostic.where,
         "upstream's kernel sources are not installed; declare the built-in kernel by its symbol, "
         "or add a checkout of mlir-aie to the include directories"});
  }
  lines.resize(std::min(lines.size(), most_lines));
  for (std::string& line : lines) line.resize(std::min(line.size(), longest_line));
  diagnostic.notes.push_back(
      {kernel.where(), fmt::format("it is declared here, and {} says:\n{}", compiler.name(),
                                   fmt::join(lines, "\n"))});
  throw Error(std::move(diagnostic));
}

SourceLine line_of_first_error(const std::string& output) {
  return source_line(first_error(os::split(output, '\n')).where);
}

std::vector<Finding> header_findings(const std::string& output) {
  constexpr std::string_view mark = "is deprecated: ironsand: ";
  const std::vector<std::string> lines = os::split(output, '\n');
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t at = lines[i].find(mark);
    if (at == std::string::npos || !starts_message(lines[i])) continue;
    std::string text = lines[i].substr(at + mark.size());
    text.resize(std::min(text.size(), text.rfind(" [-W")));
    const std::size_t cure = text.find("; ");
    const Finding finding{source_line(users_place(lines, i)),
                          "would not build for the device: " + text.substr(0, cure),
                          cure != std::string::npos ? text.substr(cure + 2) : ""};
    if (std::ranges::count(findings, finding) == 0) findings.push_back(finding);
  }
  return findings;
}

}  // namespace ironsand::user_kernels
