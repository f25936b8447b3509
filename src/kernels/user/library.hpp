#pragma once

// A user's source once it is built: the host's code, and all that the build learned of it.
// The cache keeps the whole of this, so a later process gives the same findings without building.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/type.hpp"
#include "kernels/user/files.hpp"

namespace ironsand::user_kernels {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;

  Location location_or(Location otherwise) const {
    return line != 0 ? Location::at(file, line) : otherwise;
  }
  auto operator<=>(const SourceLine&) const = default;
};

/// Something in the source that goes wrong on a device.
struct Finding {
  SourceLine where;
  /// Follows the kernel's name in the warning.
  std::string deed;
  std::string cure;

  bool operator==(const Finding&) const = default;
};

/// A parameter as the C source has it.
struct Parameter {
  enum class Form {
    /// To anything but numbers.
    pointer,
    pointer_to_numbers,
    number,
    /// A class of one number, as `bfloat16` is under g++ 12.
    wrapped_number,
    other,
  };
  Form form = Form::other;
  DType dtype = DType::i32;

  bool is_pointer() const { return form == Form::pointer || form == Form::pointer_to_numbers; }
  bool operator==(const Parameter&) const = default;
};

/// A static variable or a constant table, which lies in the core's data memory.
struct StaticData {
  std::string name;
  std::int64_t bytes = 0;
  SourceLine where;
};

/// An estimate of some memory that a function needs, with the line that needs most of it.
struct Demand {
  std::int64_t bytes = 0;
  SourceLine where;
};

/// A function with all that it calls.
struct Function {
  /// False if the debug information lacks it, and `parameters` is then unknown.
  bool is_described = false;
  std::vector<Parameter> parameters;
  SourceLine where;
  /// The local arrays that are live together.
  Demand local_arrays;
  /// The vectors that are live together, beyond those that the registers hold.
  Demand spills;
  Demand program;
  std::vector<StaticData> statics;
  std::vector<Finding> findings;
};

/// A unit, built.
struct Library {
  fs::path path;
  std::string bytes;
  /// By symbol.
  std::map<std::string, Function> functions;
  /// The symbols that a linker would refuse to find in a second object.
  std::vector<std::string> strong_symbols;
  /// These hold whichever function is called.
  std::vector<Finding> findings;
  bool uses_ports = false;
  /// In a profiled build, the lines that have counters of scalar work.
  std::vector<SourceLine> counted_lines;

  /// The files that it was built from, and a fingerprint of each.
  std::vector<fs::path> inputs;
  std::vector<std::string> fingerprints;
  /// The paths at which a new file would hide an input.
  std::vector<std::string> absent;
};

}  // namespace ironsand::user_kernels
