#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/type.hpp"
#include "kernels/user/files.hpp"

namespace ironsand::user_kernels {

/// A parameter as the C source has it.
struct Parameter {
  enum class Form {
    pointer,
    number,
    /// A class of one number, which travels in an integer register: `bfloat16` under g++ 12.
    wrapped_number,
    other,
  };
  Form form = Form::other;
  DType dtype = DType::i32;
};

struct Function {
  /// Nothing if the debug information does not describe it.
  std::optional<std::vector<Parameter>> parameters;
  std::string file;
  std::uint32_t line = 0;
  /// The local arrays that are live together, callees included, and the largest of them.
  std::int64_t stack_bytes = 0;
  std::string stack_file;
  std::uint32_t stack_line = 0;
};

/// A unit, built.
struct Library {
  fs::path path;
  std::string bytes;
  /// By symbol.
  std::map<std::string, Function> functions;
  bool uses_ports = false;
  /// The files that it was built from.
  std::vector<fs::path> inputs;
};

/// Fills in `functions` and `uses_ports` from `bytes`.
void inspect(Library& library);

}  // namespace ironsand::user_kernels
