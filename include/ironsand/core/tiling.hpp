#pragma once

/// @file
/// Functions that cut a matrix into access patterns, and that check and inspect patterns.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/location.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand {

/// Returns the shape as patterns use it, in which a single extent `n` becomes `{1, n}`. Throws
/// unless there is at least one extent and all are positive.
Shape checked_tensor_shape(Shape tensor, Location where = {});

/// Builds a pattern from sizes and strides, outermost first. Throws unless the sizes are positive,
/// the strides are not negative and the offset is inside the tensor. Leading dimensions of size 1,
/// except the innermost, get stride 0.
AccessPattern checked_pattern(const Shape& tensor, std::int64_t offset,
                              const std::vector<std::int64_t>& sizes,
                              const std::vector<std::int64_t>& strides, Location where = {});

/// A pair of numbers for a matrix: first the one for rows, then the one for columns.
using Extents = std::array<std::int64_t, 2>;

/// How to cut a matrix into tiles, and the tiles into groups. Each group becomes one pattern. A
/// tile here is a block of the matrix, and not a tile of the NPU.
struct Tiling {
  /// The size of a tile in elements, which must divide the matrix. By default it is the whole
  /// matrix.
  std::optional<Extents> tile = {};
  Extents group = {1, 1};  ///< How many tiles a group has, down and across.
  /// The distance in tiles from one member of a group to the next. With 1 they are neighbours.
  Extents step = {1, 1};
  /// Visits the elements of a tile column by column, and not row by row.
  bool elements_by_column = false;
  /// Visits the tiles of a group column by column, and not row by row.
  bool tiles_by_column = false;
  bool groups_by_column = false;  ///< Lists the groups column by column, and not row by row.
  std::int64_t repeat = 1;        ///< How many times each pattern visits its group.
  /// Lets the groups at the edges have fewer tiles. Otherwise an uneven division is an error.
  bool allow_partial = false;
  /// Lets tiles that continue one another in memory share one dimension of the pattern.
  bool merge_tiles = true;
};

/// The most patterns that `tile_matrix` makes. It throws for a tiling that needs more.
constexpr std::int64_t max_tile_groups = 1 << 24;

/// Returns a four-dimensional pattern for each group of tiles of a row-major matrix. For example,
/// `tile_matrix({64, 64}, {.tile = {{8, 8}}})` gives 64 patterns.
std::vector<AccessPattern> tile_matrix(Extents matrix, const Tiling& tiling, Location where = {});

/// When and how often some patterns visit each element of a tensor. Both fields are int32 tensors
/// of its shape.
struct Visits {
  /// The position of each element's last visit among all visits, from 0. It is -1 if there is none.
  Tensor order;
  /// How many times each element is visited.
  Tensor count;
};

/// Follows the patterns one after another over a tensor of this shape. A pattern wraps round the
/// end of the tensor here, which a transfer does not. Throws for more than 2^31 - 1 visits or
/// elements.
Visits visits_of(const Shape& tensor, const std::vector<AccessPattern>& patterns,
                 Location where = {});

/// Returns whether two patterns visit the same offsets in the same order. Each wraps round the end
/// of its own tensor, which has `a_elements` or `b_elements` elements. Throws for more than 2^31 -
/// 1 visits.
bool same_visits(const AccessPattern& a, std::int64_t a_elements, const AccessPattern& b,
                 std::int64_t b_elements, Location where = {});

}  // namespace ironsand
