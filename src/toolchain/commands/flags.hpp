#pragma once

// LLVM's tools take an option with one dash or two, and its value after `=` or as the next word.
// This reads such a command line against a list of the options that a command has.

#include <map>
#include <string>
#include <string_view>

#include "toolchain/commands/commands.hpp"

namespace ironsand::toolchain {

class Flags {
 public:
  /// Both lists have names with spaces between. Any other option is `[unsupported]`. A switch may
  /// have a value after `=`, and an option of one letter may have its value straight after it.
  Flags(std::string_view command, const CommandLine& words, std::string_view switches,
        std::string_view with_values);

  bool has(std::string_view name) const { return values_.contains(name); }
  /// Whether a switch is given, and not as `=false`.
  bool is_on(std::string_view name) const;
  /// The last one that was given.
  std::string value(std::string_view name, std::string_view otherwise = {}) const;
  /// The items of an option that may be given several times, each time as a list with commas.
  CommandLine items(std::string_view name) const;

  /// The words that are no options.
  CommandLine inputs;

 private:
  std::map<std::string, CommandLine, std::less<>> values_;
};

/// The one input of a command that reads MLIR, which is standard input if there is none.
std::string only_input(std::string_view command, const Flags& flags);
/// Writes to the file that `-o` names, or else to standard output.
void write_output(const Flags& flags, std::string_view bytes);

}  // namespace ironsand::toolchain
