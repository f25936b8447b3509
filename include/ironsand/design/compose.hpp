#pragma once

/// @file
/// Lets one sequence load other configurations of the array and run their sequences, so that one
/// call can run several designs in turn.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/module.hpp"

namespace ironsand {

/// A contiguous part of one of the sequence's tensors, to be passed to another sequence.
struct Window {
  /// The whole tensor, which must be an argument of the calling sequence.
  Array tensor;
  /// Where the part starts, in elements from the start of the tensor.
  std::int64_t offset;
  /// The shape in which the other sequence sees the part. It must fit inside the tensor.
  Shape shape;
};

/// What one sequence passes to another: a whole tensor, a number, or a part of a tensor.
using RunArgument = std::variant<Array, Value, Window>;

/// How `configure` treats a configuration that is already on the array.
struct ConfigureOptions {
  /// Restarts the configuration even if it was the last to be loaded. Otherwise that load is
  /// skipped, as the device's firmware skips it.
  bool always = false;
};

/// A configuration that `configure` has loaded, whose sequences can now be run. Loading restarts
/// the cores, locks and channels, and keeps what is in the tiles' memory.
///
///     Program main;
///     main.sequence({type}, [](Array x) {
///       configure("add").run("sequence", {x});
///       configure("scale").run("sequence", {Window{x, 64, {64}}});
///     });
///     Executable run(compose({main.finish_module("main"), add, scale}).design("main"));
class Configured {
 public:
  /// Refers to the configuration of this name without loading it. Use `configure` to load one.
  explicit Configured(std::string device) : device_(std::move(device)) {}

  /// In a sequence, runs one of this configuration's sequences to its end. Returns this object, so
  /// that calls can be chained.
  const Configured& run(const std::string& sequence, const std::vector<RunArgument>& arguments,
                        Location where = {}) const;

 private:
  std::string device_;
};

/// In a sequence, loads the configuration of this name, which must be in the same module. The
/// result can run that configuration's sequences.
Configured configure(const std::string& device, const ConfigureOptions& options = {},
                     Location where = {});

/// Returns one module with the configurations of all `parts`. Throws unless their names differ, and
/// whatever a sequence loads or runs is among them.
Module compose(const std::vector<Module>& parts);

}  // namespace ironsand
