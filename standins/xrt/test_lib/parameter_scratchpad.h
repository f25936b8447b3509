#pragma once

/// @file
/// Lets a C++ host set a design's scratchpad parameters by name.

#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

#include "xrt/xrt_kernel.h"

namespace test_utils {

/// Sets a design's scratchpad parameters by name, using the table that `aiecc` writes as
/// `params.txt`. All are 0 at first. Each function that takes a name throws if the table lacks it.
class ParameterScratchpad {
 public:
  /// Uses the scratchpad of a run, and reads the table from the file at `table`. Call `sync` after
  /// the writes, and before the run starts.
  ParameterScratchpad(xrt::run& run, const std::string& table)
      : buffer_(run.get_ctrl_scratchpad_bo()), words_(buffer_.map<std::uint32_t*>()) {
    load(table);
  }
  /// Uses the host's own memory, which must have a word for each parameter.
  ParameterScratchpad(std::uint32_t* words, const std::string& table) : words_(words) {
    load(table);
  }

  /// Sets a parameter to the bits of `value`, which may have at most 32.
  template <class Number>
  void write(const std::string& name, Number value) {
    static_assert(sizeof value <= sizeof *words_, "a scratchpad parameter has at most 32 bits");
    writeBytes(name, &value, sizeof value);
  }
  /// Sets a parameter from at most 4 bytes at `value`, and fills the rest with zeros.
  void writeBytes(const std::string& name, const void* value, std::size_t bytes) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, value, std::min(bytes, sizeof bits));
    writeBits(name, bits);
  }
  /// Sets a parameter to `bits`. The firmware clears the lowest two bits of a word, so a value for
  /// a core is stored shifted up by two.
  void writeBits(const std::string& name, std::uint32_t bits) {
    const Slot& slot = slot_of(name);
    words_[slot.index] = slot.is_for_core ? bits << 2 : bits;
  }
  /// Returns a parameter's word as it is stored, which for a core is shifted up by two bits.
  std::uint32_t read(const std::string& name) const { return words_[slot_of(name).index]; }

  /// Makes the writes visible to the NPU. It is only for a scratchpad that was made from a run.
  void sync() { buffer_.sync(XCL_BO_SYNC_BO_TO_DEVICE); }

 private:
  struct Slot {
    std::size_t index;
    bool is_for_core;
  };

  void load(const std::string& table) {
    std::ifstream file(table);
    std::size_t count = 0;
    if (!(file >> count)) throw std::runtime_error("cannot read a count of parameters in " + table);
    if (buffer_ && count > buffer_.size() / sizeof *words_)
      throw std::runtime_error(table + " has more parameters than this kernel's scratchpad");
    while (slots_.size() < count) {
      const std::string place = table + ": parameter " + std::to_string(slots_.size() + 1);
      std::string name, type, kind;
      std::size_t index = 0;
      if (!(file >> name >> index >> type >> kind) || index >= count ||
          (kind != "core" && kind != "addr")) {
        throw std::runtime_error(place +
                                 " is not 'NAME INDEX TYPE core' or 'NAME INDEX TYPE addr'");
      }
      if (!slots_.emplace(name, Slot{index, kind == "core"}).second)
        throw std::runtime_error(place + " has the name of an earlier one");
    }
    std::fill_n(words_, count, 0);
  }

  const Slot& slot_of(const std::string& name) const {
    const auto found = slots_.find(name);
    if (found != slots_.end()) return found->second;
    throw std::runtime_error("the design has no scratchpad parameter '" + name + "'");
  }

  xrt::bo buffer_;
  std::uint32_t* words_;
  std::map<std::string, Slot> slots_;
};

}  // namespace test_utils
