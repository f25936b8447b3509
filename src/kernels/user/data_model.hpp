#pragma once

// On a core, `long` and pointers have 4 bytes, and nothing is aligned to 8; on a host they have 8.
// This finds the pointers through which a kernel would therefore see other data on a device.

#include <set>
#include <vector>

#include "kernels/user/dwarf.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// Whether an alias of this name for a 64-bit type of the host has 64 bits on the device too.
bool has_fixed_width(std::string_view alias);
/// Whether that is the name of `long` or of `unsigned long`, as a compiler spells it.
bool is_plain_long(std::string_view name);

class DataModel {
 public:
  explicit DataModel(const DebugInfo& info);

  /// Looks at the parameters and variables of a function.
  std::vector<Finding> check(const Entry& function) const;

 private:
  struct Layout {
    std::int64_t bytes = 0;
    /// Some number lies at another offset, or has another size, than on the host.
    bool differs = false;
  };
  Layout device_layout(std::uint64_t type) const;
  void check_scope(const Entry& scope, bool is_kernel, std::vector<Finding>& findings) const;
  void check_pointer(const Entry& variable, bool is_argument, std::vector<Finding>& findings) const;

  const DebugInfo& info_;
  /// The types of which the source has objects of its own. A pointer to one may be to those.
  std::set<const Entry*> instantiated_;
};

}  // namespace ironsand::user_kernels
