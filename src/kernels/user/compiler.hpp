#pragma once

#include <string>
#include <vector>

#include "ironsand/device/device.hpp"
#include "kernels/user/process.hpp"

namespace ironsand::user_kernels {

/// One source with its flags: what makes one device object.
struct Unit {
  /// Absolute, or empty if there is `text`.
  fs::path file;
  std::string text;
  /// Those that mean something to a host compiler, with every path absolute.
  std::vector<std::string> flags;
  Architecture architecture = Architecture::aie2p;
  bool sanitize = false;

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
  /// `CXX`, or else the best one on `PATH`. Throws `[kernel]` if there is none.
  static Compiler find(Location where);

  std::string name() const;
  /// Differs if the compiler, or anything that it is told about the unit, differs. Runs nothing.
  std::string identity(const Unit& unit) const;

  /// Asks the compiler what it is, which the members below depend on.
  void examine();
  bool has_builtin_bfloat16() const;
  /// Also writes the files that it read to `depfile`.
  Command compile(const Unit& unit, const fs::path& source, const fs::path& object,
                  const fs::path& depfile) const;
  Command link(const Unit& unit, const fs::path& object, const fs::path& library) const;

 private:
  Command options(const Unit& unit, bool for_clang) const;

  Command words_;
  int clang_version_ = 0;
  bool has_builtin_bfloat16_ = false;
};

/// The source that is linked into every kernel library.
fs::path support_source();

}  // namespace ironsand::user_kernels
