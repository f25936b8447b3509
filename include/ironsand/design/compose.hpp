#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/module.hpp"

namespace ironsand {

/// A dense part of one of the sequence's tensors, which starts `offset` elements into it.
struct Window {
  Array tensor;
  std::int64_t offset;
  Shape shape;
};

/// What one sequence passes to another.
using RunArgument = std::variant<Array, Value, Window>;

struct ConfigureOptions {
  /// Restarts the configuration even if it was the last to be loaded, which firmware would skip.
  bool always = false;
};

/// In a sequence: loads a configuration of the same module, and runs its sequences. Loading
/// restarts cores, locks and channels, and keeps the tiles' memory.
///
///     Program main;
///     main.sequence({type}, [](Array x) {
///       configure("add").run("sequence", {x});
///       configure("scale").run("sequence", {Window{x, 64, {64}}});
///     });
///     Executable run(compose({main.finish_module("main"), add, scale}).design("main"));
class Configured {
 public:
  explicit Configured(std::string device) : device_(std::move(device)) {}

  /// Returns when that sequence has ended.
  const Configured& run(const std::string& sequence, const std::vector<RunArgument>& arguments,
                        Location where = {}) const;

 private:
  std::string device_;
};

/// In a sequence: loads the configuration of this name, whose sequences the result can run.
Configured configure(const std::string& device, const ConfigureOptions& options = {},
                     Location where = {});

/// One module with the configurations of all `parts`. Their names must differ, and whatever a
/// sequence loads or runs must be among them.
Module compose(const std::vector<Module>& parts);

}  // namespace ironsand
