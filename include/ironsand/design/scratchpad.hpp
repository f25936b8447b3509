#pragma once

#include <string>
#include <utility>

#include "ironsand/design/value.hpp"

namespace ironsand {

/// A number that the host sets between calls, with no new instructions. Workers read it, or
/// transfers add it to their offsets (`TransferOptions::offset_parameter`). A design has at
/// most 32.
class ScratchpadParameter {
 public:
  /// `dtype` is bfloat16, or an integer of at most 32 bits.
  ScratchpadParameter(std::string name, DType dtype) : name_(std::move(name)), dtype_(dtype) {}

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  /// In a worker: its value at the last `sync_scratchpad`. Such a worker starts only after the
  /// first.
  Value read(Location where = {}) const;
  /// In a worker or the sequence: gives it a word of the scratchpad, even if nothing uses it.
  void declare(Location where = {}) const;

 private:
  std::string name_;
  DType dtype_;
};

/// In the sequence: copies the parameters to the workers that read them. A sequence with no such
/// call makes one at its start.
void sync_scratchpad(Location where = {});

}  // namespace ironsand
