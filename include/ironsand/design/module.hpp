#pragma once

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

/// Named configurations of a device, each with named sequences, as one MLIR module holds them.
class Module {
 public:
  explicit Module(std::shared_ptr<const ir::Module> ir) : ir_(std::move(ir)) {}

  std::vector<std::string> devices() const;
  std::vector<std::string> sequences(std::string_view device = {}, Location where = {}) const;

  /// One configuration with one of its sequences. With no name, the device is the only one or else
  /// "main", and the sequence is the only one or else "sequence". A device that has no sequence
  /// gets an empty one.
  Design design(std::string_view device = {}, std::string_view sequence = {},
                Location where = {}) const;

  /// For Ironsand's own layers; the type is not public.
  const ir::Module& ir() const { return *ir_; }

 private:
  std::shared_ptr<const ir::Module> ir_;
};

}  // namespace ironsand
