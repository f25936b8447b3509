#pragma once

/// @file
/// Source locations, by which errors point at a line of the user's program.

#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>

namespace ironsand {

/// A line of the user's program. As a default argument, `Location where = {}` is the caller's line.
struct Location {
  /// Takes the file and line at which it is constructed.
  Location(std::source_location here = std::source_location::current())
      : file(here.file_name()), line(here.line()) {}

  /// Makes a location that the C++ compiler does not know, such as a line of a Python script. The
  /// file's name is copied.
  static Location at(std::string_view file, std::uint32_t line);
  /// Returns the location for something that has no line of the user's program.
  static Location unknown() { return {"", 0}; }

  /// Returns false for `unknown()`, and true for any real line.
  bool known() const { return line != 0; }
  /// Returns "file:line", or "ironsand" if the location is unknown.
  std::string text() const;
  /// Two locations are equal if they have the same line and the same file name.
  bool operator==(const Location& other) const;

  const char* file;  ///< The path of the source file. The text lives as long as the process.
  /// The line number, counted from 1. It is 0 if the location is unknown.
  std::uint32_t line;

 private:
  Location(const char* path, std::uint32_t number) : file(path), line(number) {}
};

}  // namespace ironsand
