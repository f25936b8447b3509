#include "kernels/user/build.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <thread>

#include "core/fail.hpp"
#include "kernels/user/cache.hpp"

namespace ironsand::user_kernels {
namespace {

/// The prerequisites of a Makefile rule, as a compiler writes one.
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

/// The first error, at the user's line nearest to it: its own, or the one that instantiated it.
Note first_error(const std::vector<std::string>& lines) {
  const auto is_users = [](const std::string& line) {
    const Location place = place_in(line);
    return place.known() && !line.starts_with("In file") && !is_library_header(place.file);
  };
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::size_t start = line->find("undefined reference");
    if (const std::size_t at = line->find("error: "); at != std::string::npos) start = at + 7;
    if (start == std::string::npos) continue;
    // GCC names the instantiation before the error, and clang after it.
    auto blamed = is_users(*line) ? line : std::find_if(lines.begin(), lines.end(), is_users);
    const Location where = blamed != lines.end() ? place_in(*blamed) : Location::unknown();
    return {where, line->substr(start)};
  }
  return {Location::unknown(), lines.empty() ? "the compiler failed" : lines.front()};
}

[[noreturn]] void explain_failure(const Kernel& kernel, const Compiler& compiler,
                                  const std::string& output) {
  constexpr std::size_t most_lines = 30;
  constexpr std::size_t longest_line = 400;
  std::vector<std::string> lines = split(output, '\n');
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

Library build_library(const BuildJob& job) {
  const auto& [unit, kernel] = job;
  if (!fs::exists(support_source())) {
    fail(Kind::kernel, kernel.where(), "the kernel headers are missing from '{}'; install again",
         header_directory().string());
  }
  Compiler compiler = Compiler::find(kernel.where());
  CacheEntry entry(
      fmt::format("{} {} {} {}{}{}", IRONSAND_VERSION, unit.file.native().size(), unit.text.size(),
                  unit.file.native(), unit.text, compiler.identity(unit)),
      kernel.where());
  if (std::optional<Library> cached = entry.fetch()) return std::move(*cached);

  // Text is kept as a file, for messages and debuggers to point to.
  const fs::path source = unit.file.empty() ? entry.folder() / "source_string.cc" : unit.file;
  if (unit.file.empty() && read_file(source) != unit.text) replace_file(source, unit.text);
  compiler.examine();
  const fs::path scratch = entry.begin_build();
  const fs::path object = scratch / "kernel.o";
  const fs::path depfile = scratch / "kernel.d";
  const fs::path linked = scratch / "kernel.so";
  for (const Command& command :
       {compiler.compile(unit, source, object, depfile), compiler.link(unit, object, linked)}) {
    const ProgramResult result = run_program(command);
    if (!result.succeeded) explain_failure(kernel, compiler, result.output);
  }

  Library library{.bytes = read_file(linked).value_or("")};
  if (!library.bytes.starts_with("\177ELF\2")) {
    explain_failure(kernel, compiler, "no 64-bit library was written");
  }
  inspect(library);
  Inputs inputs{parse_depfile(read_file(depfile).value_or("")), include_dirs_in(unit.flags)};
  inputs.files.insert(inputs.files.end(), {source, support_source(),
                                           header_directory() / "ironsand/core/core_context.hpp"});
  entry.store(library, inputs);
  return library;
}

}  // namespace

std::vector<std::shared_ptr<const Library>> build_libraries(const std::vector<BuildJob>& jobs) {
  std::vector<std::shared_ptr<const Library>> libraries(jobs.size());
  std::vector<std::exception_ptr> failures(jobs.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < jobs.size(); i = next++) {
      try {
        libraries[i] = std::make_shared<const Library>(build_library(jobs[i]));
      } catch (...) {
        failures[i] = std::current_exception();
        next = jobs.size();
      }
    }
  };
  {
    const auto threads = std::min<std::size_t>(jobs.size(), std::thread::hardware_concurrency());
    std::vector<std::jthread> others;
    while (others.size() + 1 < threads) others.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return libraries;
}

}  // namespace ironsand::user_kernels
