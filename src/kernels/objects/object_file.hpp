#pragma once

// The stand-in for Peano writes a real host object, so that `ar`, `nm` and `objcopy` work on it.
// A section of its own holds the source, which is built again for each way of running a design.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ironsand/device/device.hpp"

namespace ironsand::user_kernels {

/// What one run of the compiler was given.
struct ObjectSource {
  Architecture architecture = Architecture::aie2p;
  std::string file;
  /// The whole source. It is empty if `file` is one of upstream's kernels, which are built in here.
  std::string text = {};
  std::vector<std::string> flags = {};
};

/// An object file, or a member of an archive.
struct ObjectFile {
  struct Definition {
    /// It differs from the symbol once `objcopy` has renamed that.
    std::string name_in_source;
    bool is_strong;
    std::uint32_t section;
  };
  struct Section {
    std::set<std::uint32_t> sections_used;
    std::set<std::string> undefined_used;
  };

  /// "k.o", or "kernels.a(k.o)".
  std::string name;
  /// A member of an archive is linked only if one of its symbols is needed.
  bool is_member = false;
  /// There are several after `ld -r`.
  std::vector<ObjectSource> sources = {};
  std::map<std::string, Definition> defined = {};
  std::set<std::string> undefined = {};
  std::vector<Section> sections = {};

  /// The undefined symbols that a defined one needs, directly or through others of this object.
  std::set<std::string> needs_of(const std::string& symbol) const;
};

/// Builds the object. Throws `[kernel]` for what the device's compiler would refuse.
std::string compile_object(ObjectSource source);

/// Whether the file is an object, or an archive of objects, that `compile_object` made.
bool holds_own_objects(const std::filesystem::path& path);
/// Reads an object or an archive. One that was built for a device is `[unsupported]`.
std::vector<ObjectFile> read_objects(const std::filesystem::path& path, Location where);

}  // namespace ironsand::user_kernels
