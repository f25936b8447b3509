#pragma once

// Finds the host's C++ compiler, and makes the commands that build a kernel with it.
// The flags that give host code the device's arithmetic are all in compiler.cpp.

#include <map>
#include <string>
#include <vector>

#include "ironsand/device/device.hpp"
#include "kernels/user/library.hpp"
#include "os/process.hpp"

namespace ironsand::user_kernels {

using os::Command;

/// Among a kernel's flags, this says that Chess builds it for the device, and not Peano.
inline constexpr const char* chess_flag = "-DIRONSAND_CHESS";

/// One source with its flags: what makes one device object.
struct Unit {
  /// Absolute, or empty if there is `text`.
  fs::path file;
  std::string text;
  /// Those that mean something to a host compiler, with every path absolute.
  std::vector<std::string> flags;
  Architecture architecture = Architecture::aie2p;
  bool sanitize = false;
  /// Counts work by line, which is slower.
  bool profile = false;
  /// By symbol, the declared parameters of functions that the debug information lacks.
  std::map<std::string, std::vector<Parameter>> assumed = {};

  bool operator==(const Unit&) const = default;
};

/// `Unit::flags` for what a declaration gives to the device's compiler.
std::vector<std::string> host_flags(const std::vector<std::string>& include_dirs,
                                    const std::vector<std::string>& flags);
/// The folders that such flags add to the search for headers.
std::vector<fs::path> include_dirs_in(const std::vector<std::string>& flags);

/// The host's C++ compiler.
class Compiler {
 public:
  /// `IRONSAND_CXX`, `CXX`, or else the best one on `PATH`. Throws `[kernel]` if there is none.
  static Compiler find(Location where);

  std::string name() const;
  /// The environment variable that named it, or empty if it was found on `PATH`.
  const std::string& chosen_by() const { return chosen_by_; }
  /// Differs if the compiler, or anything that it is told about the unit, differs. Runs nothing.
  std::string identity(const Unit& unit) const;
  /// The files that may run when it does.
  std::vector<fs::path> programs() const;
  /// The values of the environment variables that choose a compiler and its headers.
  static std::string settings();

  /// Asks the compiler what it is, which the members below depend on.
  void examine();
  /// Such as "clang 19" or "g++ 12".
  const std::string& version() const { return version_; }
  bool has_builtin_bfloat16() const;
  /// Whether `compile` writes LLVM IR that is not yet optimised, for `finish` to make an object of.
  bool writes_ir() const { return clang_version_ >= 17; }
  /// Also writes the files that it read to `depfile`.
  Command compile(const Unit& unit, const fs::path& source, const fs::path& output,
                  const fs::path& depfile) const;
  Command finish(const Unit& unit, const fs::path& ir, const fs::path& object) const;
  /// `entries` is the source of the entry points.
  Command link(const Unit& unit, const fs::path& object, const fs::path& entries,
               const fs::path& library) const;

 private:
  Command options(const Unit& unit, bool for_clang) const;

  Command words_;
  std::string chosen_by_;
  std::string version_;
  int clang_version_ = 0;
  bool has_builtin_bfloat16_ = false;
};

/// The flag that chooses this processor's instructions for a kernel.
std::string processor_flag();
/// The source that is linked into every kernel library.
fs::path support_source();

}  // namespace ironsand::user_kernels
