#pragma once

// Loading another configuration keeps what the tiles' memory holds. A Machine stores only its own
// buffers, so this holds each tile's bytes by address, from one Machine to the next.

#include <cstddef>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "compile/image.hpp"

namespace ironsand {

class TileMemory {
 public:
  /// Takes the contents of every buffer. `memory` is laid out as the Image says.
  void save(const Image& image, const std::byte* memory);
  /// Fills the buffers from id `first` on, except those of fifos, whose old contents nobody can
  /// rely on. Returns the ones in which an earlier configuration had some buffer.
  std::vector<ir::BufferId> restore(const Image& image, std::byte* memory,
                                    ir::BufferId first) const;

 private:
  struct Tile {
    std::vector<std::byte> bytes;
    /// Where each buffer that was saved begins and ends.
    std::set<std::pair<std::int64_t, std::int64_t>> ranges;
  };

  /// By column and row.
  std::map<std::pair<int, int>, Tile> tiles_;
};

}  // namespace ironsand
