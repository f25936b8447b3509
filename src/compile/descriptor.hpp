#pragma once

// Buffer descriptors as the machine runs them. Encoding one checks it against its tile's registers,
// turns elements into bytes, and merges dimensions that continue one another.

#include <array>
#include <cstdint>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

/// Runs of consecutive bytes, repeated over up to four levels. No level merely continues the one
/// inside it, so a contiguous pattern is a single run.
struct Walk {
  static constexpr int max_levels = 4;

  std::int64_t run = 0;
  int levels = 0;
  /// Innermost first.
  std::array<std::int64_t, max_levels> sizes = {}, strides = {};
};

struct PaddedLevel {
  std::int64_t size;
  Pad pad;

  std::int64_t padded_size() const { return pad.before + size + pad.after; }
};

struct EncodedDescriptor {
  std::int64_t offset;
  std::int64_t length;
  Walk walk;
  Iteration iteration;
  /// One past the last byte that it touches, counted from the start of its memory.
  std::int64_t reach;
  std::int64_t element_bytes;
  /// Outermost first, in elements. Empty without padding.
  std::vector<PaddedLevel> padded_levels = {};

  /// Its memory: a buffer, or else the tensor that is this parameter of the call.
  ir::BufferId buffer = ir::none;
  int host = ir::none;
  std::optional<ir::LockUse> acquire = {}, release = {};
  std::optional<Packet> packet = {};
  /// A position in its chain.
  int next = ir::none;
  Location where = Location::unknown();
};

struct EncodedChain {
  std::vector<EncodedDescriptor> descriptors;
  std::int64_t runs = 1;
  std::uint32_t pad_word = 0;

  /// What all its runs move together.
  std::int64_t bytes() const;
};

/// Whether a chain can be encoded before a call.
bool is_fixed(const ir::Chain& chain);

/// Throws `[descriptor]` for what the channel's registers cannot hold. `registers` has the values
/// that the sequence has computed, and may be null for a fixed chain.
EncodedChain encode_task(const ir::Design& design, const ir::ConfigureTask& task,
                         const Scalar* registers);
EncodedChain encode_dma(const ir::Design& design, const ir::Dma& dma);

}  // namespace ironsand
