#pragma once

/// @file
/// Scratchpad parameters, the numbers that the host can change between calls without building new
/// instructions.

#include <string>
#include <utility>

#include "ironsand/design/value.hpp"

namespace ironsand {

/// A number that the host sets between calls with `Executable::set_parameter`. Workers can read it,
/// and transfers can add it to their offsets through `TransferOptions::offset_parameter`. A design
/// has at most 32.
class ScratchpadParameter {
 public:
  /// Names a parameter. `dtype` must be bfloat16, or an integer of at most 32 bits.
  ScratchpadParameter(std::string name, DType dtype) : name_(std::move(name)), dtype_(dtype) {}

  /// Returns the name by which the host sets it and transfers refer to it.
  const std::string& name() const { return name_; }
  /// Returns the type of the value that `read` gives.
  DType dtype() const { return dtype_; }
  /// In a worker, returns the value that it had at the last `sync_scratchpad`. A worker that reads
  /// a parameter starts only after the first such call.
  Value read(Location where = {}) const;
  /// In a worker or the sequence, gives the parameter a word of the scratchpad even if nothing uses
  /// it.
  void declare(Location where = {}) const;

 private:
  std::string name_;
  DType dtype_;
};

/// In the sequence, copies the parameters to the workers that read them. A sequence with no such
/// call makes one at its start.
void sync_scratchpad(Location where = {});

}  // namespace ironsand
