#pragma once

#include <fstream>
#include <string>

namespace ironsand::testing {

/// A diagnostic's text, with the source line that it blames put in front.
inline std::string with_blamed_line(const std::string& text) {
  const std::size_t colon = text.find(':');
  std::ifstream source(text.substr(0, colon));
  std::string line;
  for (int number = std::stoi(text.substr(colon + 1)); number > 0; --number)
    std::getline(source, line);
  return line + text;
}

}  // namespace ironsand::testing
