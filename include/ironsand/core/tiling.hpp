#pragma once

// Making and inspecting access patterns.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/location.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand {

/// Throws unless there are extents and all are positive. One extent `n` becomes `{1, n}`.
Shape checked_tensor_shape(Shape tensor, Location where = {});

/// Throws unless the sizes are positive, the strides are not negative and the offset is inside the
/// tensor. Leading dimensions of size 1, except the innermost, get stride 0.
AccessPattern checked_pattern(const Shape& tensor, std::int64_t offset,
                              const std::vector<std::int64_t>& sizes,
                              const std::vector<std::int64_t>& strides, Location where = {});

/// Rows, then columns.
using Extents = std::array<std::int64_t, 2>;

/// How to cut a matrix into tiles, and the tiles into groups. Each group is one pattern.
struct Tiling {
  std::optional<Extents> tile = {};  ///< By default, the whole matrix.
  Extents group = {1, 1};            ///< Tiles in a group.
  Extents step = {1, 1};             ///< Tiles from one member of a group to the next.
  bool elements_by_column = false;   ///< The order within a tile,
  bool tiles_by_column = false;      ///< within a group,
  bool groups_by_column = false;     ///< and of the groups.
  std::int64_t repeat = 1;           ///< How often a pattern visits its group.
  bool allow_partial = false;        ///< Groups at the edges may have fewer tiles.
  bool merge_tiles = true;           ///< Tiles that continue one another share a dimension.
};

constexpr std::int64_t max_tile_groups = 1 << 24;

/// A four-dimensional pattern for each group: `tile_matrix({64, 64}, {.tile = {{8, 8}}})`.
std::vector<AccessPattern> tile_matrix(Extents matrix, const Tiling& tiling, Location where = {});

/// What patterns do to each element of a tensor, as int32 arrays of its shape.
struct Visits {
  Tensor order;  ///< The rank of the last visit, or -1.
  Tensor count;
};

// These two wrap round the end of the tensor, which a transfer does not, and take at most 2^31 - 1
// visits and elements.

/// The patterns run one after another.
Visits visits_of(const Shape& tensor, const std::vector<AccessPattern>& patterns,
                 Location where = {});

/// Whether two patterns, each over a tensor of that many elements, visit the same offsets in turn.
bool same_visits(const AccessPattern& a, std::int64_t a_elements, const AccessPattern& b,
                 std::int64_t b_elements, Location where = {});

}  // namespace ironsand
