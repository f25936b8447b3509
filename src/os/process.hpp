#pragma once

// Facts about this process, and running other programs.
// The compiler of users' kernels is started through here.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ironsand::os {

using Command = std::vector<std::string>;

struct ProgramResult {
  bool succeeded = false;
  /// Standard output and standard error together.
  std::string output;
};

/// Runs a program to its end, with no shell and with messages in English.
ProgramResult run_program(const Command& command);

/// Every executable of that name on `PATH`, in order; or the file itself if the name has a slash.
std::vector<std::filesystem::path> find_programs(const std::string& name);

/// The parts between separators, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);

int process_id();
/// Differs from that of every other living thread, in any process.
int thread_id();
/// The processors that this process may use, which a container can limit.
int usable_processors();
bool is_being_debugged();

}  // namespace ironsand::os
