#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>

namespace ironsand {

/// A line of the user's program. As a default argument, `Location where = {}` is the caller's line.
struct Location {
  Location(std::source_location here = std::source_location::current())
      : file(here.file_name()), line(here.line()) {}

  /// A line that the C++ compiler does not know, such as one of a Python script.
  static Location at(std::string_view file, std::uint32_t line);
  static Location unknown() { return {"", 0}; }

  bool known() const { return line != 0; }
  /// "file:line", or "ironsand" when unknown.
  std::string text() const;
  bool operator==(const Location& other) const;

  const char* file;  ///< Lives as long as the process.
  std::uint32_t line;

 private:
  Location(const char* path, std::uint32_t number) : file(path), line(number) {}
};

}  // namespace ironsand
