#pragma once

/// @file
/// Modules, which hold several configurations of the array and several sequences.

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand {

namespace ir {
struct Module;
}

/// A set of named configurations of a device, each with named sequences, as one MLIR module holds
/// them. MLIR calls a configuration a device. `Program::finish_module`, `compose` and `read_mlir`
/// make modules.
class Module {
 public:
  /// Wraps a module's internal form. This is for Ironsand's own use, since that type is not public.
  explicit Module(std::shared_ptr<const ir::Module> ir) : ir_(std::move(ir)) {}

  /// Returns the names of the configurations, in order.
  std::vector<std::string> devices() const;
  /// Returns the names of the sequences of one configuration, which is chosen as for `design`.
  std::vector<std::string> sequences(std::string_view device = {}, Location where = {}) const;

  /// Returns one configuration with one of its sequences. An empty `device` means the only one, or
  /// else "main". An empty `sequence` means the only one, or else "sequence". A configuration that
  /// has no sequence gets an empty one. Throws `KeyError` for an unknown name.
  Design design(std::string_view device = {}, std::string_view sequence = {},
                Location where = {}) const;

  /// Returns the internal form. This is for Ironsand's own use, since that type is not public.
  const ir::Module& ir() const { return *ir_; }

 private:
  std::shared_ptr<const ir::Module> ir_;
};

}  // namespace ironsand
