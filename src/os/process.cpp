#include "os/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace ironsand::os {
namespace {

std::vector<char*> child_environment() {
  static char english[] = "LC_ALL=C";
  std::vector<char*> variables = {english};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    // A preloaded sanitizer is meant for this process, and would fail the compiler for its leaks.
    const bool is_sanitizer =
        text.starts_with("LD_PRELOAD=") && text.find("san") != std::string_view::npos;
    if (!is_sanitizer && !text.starts_with("LC_ALL=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

std::string read_to_end(int file) {
  constexpr std::size_t most_kept = 1 << 20;
  std::string text;
  std::array<char, 4096> block{};
  while (true) {
    const auto count = read(file, block.data(), block.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
    if (count > 0 && text.size() < most_kept) text.append(block.data(), count);
  }
}

}  // namespace

ProgramResult run_program(const Command& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const auto not_started = [&](int error) {
    return ProgramResult{false, fmt::format("cannot run {}: {}", command[0], std::strerror(error))};
  };

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return not_started(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(),
                                 child_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output = read_to_end(ends[0]);
  close(ends[0]);
  if (error != 0) return not_started(error);

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) {
    output += fmt::format("{} ended: {}", command[0], strsignal(WTERMSIG(status)));
  }
  return {status == 0, std::move(output)};
}

std::vector<fs::path> find_programs(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  std::vector<fs::path> found;
  for (const fs::path folder : is_path ? Command{""} : split(environment("PATH"), ':')) {
    const fs::path path = folder / name;
    if (is_executable(path)) found.push_back(fs::absolute(path));
  }
  return found;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

int process_id() { return getpid(); }

int thread_id() { return gettid(); }

int usable_processors() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

bool is_being_debugged() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

}  // namespace ironsand::os
