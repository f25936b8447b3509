#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/user/files.hpp"

namespace ironsand::user_kernels {

using Command = std::vector<std::string>;

struct ProgramResult {
  bool succeeded = false;
  /// Standard output and standard error together.
  std::string output;
};

/// Runs a program to its end, with no shell and with messages in English.
ProgramResult run_program(const Command& command);

/// Every executable of that name on `PATH`, in order; or the file itself if the name has a slash.
std::vector<fs::path> find_programs(const std::string& name);

/// The parts between separators, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace ironsand::user_kernels
