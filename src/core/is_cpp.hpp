#pragma once

// Tells a line of a C++ program from one of a Python script or an MLIR file.
// Advice is worded for the user's language, and only C++ looks for a kernel beside its source.

#include <string_view>

#include "ironsand/core/location.hpp"

namespace ironsand {

inline bool is_cpp(const Location& where) {
  const std::string_view file = where.known() ? where.file : "";
  return file.ends_with(".cpp") || file.ends_with(".cc") || file.ends_with(".cxx") ||
         file.ends_with(".hpp") || file.ends_with(".h");
}

}  // namespace ironsand
