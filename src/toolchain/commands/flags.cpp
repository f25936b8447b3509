#include "toolchain/commands/flags.hpp"

#include <algorithm>
#include <cstdio>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "os/process.hpp"

namespace ironsand::toolchain {

Flags::Flags(std::string_view command, const CommandLine& words, std::string_view switches,
             std::string_view with_values) {
  const CommandLine plain = os::split(switches, ' '), valued = os::split(with_values, ' ');
  const auto is_in = [](const CommandLine& names, const std::string& name) {
    return std::ranges::count(names, name) != 0;
  };
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->empty() || *word == "--") continue;
    if (!word->starts_with('-') || *word == "-") {
      inputs.push_back(*word);
      continue;
    }
    const std::string option = word->substr(word->starts_with("--") ? 2 : 1);
    const std::size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    if (equals != std::string::npos && (is_in(plain, name) || is_in(valued, name))) {
      values_[name].push_back(option.substr(equals + 1));
    } else if (is_in(plain, name)) {
      values_[name].emplace_back("true");
    } else if (is_in(valued, name)) {
      if (++word == words.end())
        reject(Location::unknown(), "{}: --{} needs a value", command, name);
      values_[name].push_back(*word);
    } else if (!word->starts_with("--") && is_in(valued, option.substr(0, 1)) &&
               name.find('-') == std::string::npos) {
      values_[option.substr(0, 1)].push_back(option.substr(1));
    } else {
      fail(Kind::unsupported, Location::unknown(), "{} has no option '{}' here; see {} --help",
           command, *word, command);
    }
  }
}

bool Flags::is_on(std::string_view name) const {
  const std::string given = value(name, "false");
  return given != "false" && given != "False" && given != "FALSE" && given != "0";
}

std::string Flags::value(std::string_view name, std::string_view otherwise) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second.back() : std::string(otherwise);
}

CommandLine Flags::items(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  return os::split(fmt::format("{}", fmt::join(found->second, ",")), ',');
}

std::string only_input(std::string_view command, const Flags& flags) {
  if (flags.inputs.size() > 1) {
    reject(Location::unknown(), "{} reads one file, and is given '{}'", command,
           fmt::join(flags.inputs, "' and '"));
  }
  return flags.inputs.empty() || flags.inputs[0] == "-" ? "/dev/stdin" : flags.inputs[0];
}

void write_output(const Flags& flags, std::string_view bytes) {
  if (const std::string path = flags.value("o", "-"); path != "-") {
    write_file(path, [&](std::ostream& out) { out << bytes; }, Location::unknown());
  } else if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) {
    reject(Location::unknown(), "cannot write to standard output");
  }
}

}  // namespace ironsand::toolchain
