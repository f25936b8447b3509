#include "ironsand/core/tiling.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace ironsand {
namespace {

bool all_at_least(const auto& values, std::int64_t least) {
  return std::ranges::all_of(values, [least](std::int64_t value) { return value >= least; });
}

/// The tiles of one group along one axis.
struct TileRun {
  std::int64_t first, count;
};

std::vector<TileRun> tile_runs(std::int64_t tiles, std::int64_t group, std::int64_t step) {
  if (step > tiles) group = step = 1;
  group = std::min(group, (tiles + step - 1) / step);
  std::vector<TileRun> runs;
  for (std::int64_t block = 0; block < tiles; block += group * step) {
    for (std::int64_t first = block; first < std::min(block + step, tiles); ++first) {
      runs.push_back({first, std::min(group, (tiles - first + step - 1) / step)});
      if (std::ssize(runs) > max_tile_groups) return runs;
    }
  }
  return runs;
}

void check_tiling(Extents matrix, Extents tile, const Tiling& tiling, Location where) {
  for (const auto& [extents, name] : {std::pair{matrix, "tensor"},
                                      {tile, "tile"},
                                      {tiling.group, "tile group"},
                                      {tiling.step, "step"}}) {
    if (!all_at_least(extents, 1)) {
      reject(where, "each dimension of a {} must be >= 1, but they are {}", name, extents);
    }
  }
  elements_of({matrix[0], matrix[1]});
  if (tiling.repeat < 1) reject(where, "pattern repeat must be >= 1, but is {}", tiling.repeat);
  for (const int axis : {0, 1}) {
    if (matrix[axis] % tile[axis] != 0) {
      reject(where, "tensor dimension {} ({}) is not divisible by the tile's ({})", axis,
             matrix[axis], tile[axis]);
    }
    const std::int64_t tiles = matrix[axis] / tile[axis], step = tiling.step[axis];
    if (!tiling.allow_partial && (tiles % step != 0 || tiles / step % tiling.group[axis] != 0)) {
      reject(where,
             "the {} of dimension {} do not divide evenly into groups of {} with step {}; "
             "allow_partial permits smaller groups",
             counted(tiles, "tile"), axis, tiling.group[axis], step);
    }
  }
}

AccessPattern group_pattern(Extents matrix, Extents tile, const Tiling& tiling,
                            std::array<TileRun, 2> runs, Location where) {
  const Extents element_stride = {matrix[1], 1};
  // The axis that moves slowest within a tile, and the one that moves fastest between tiles.
  const int slow = tiling.elements_by_column ? 1 : 0, fast = tiling.tiles_by_column ? 0 : 1;
  const std::int64_t offset = runs[0].first * tile[0] * matrix[1] + runs[1].first * tile[1];
  if (tiling.merge_tiles && slow == fast && tiling.step[fast] == 1) {
    tile[fast] *= std::exchange(runs[fast].count, 1);
  }
  Dims dims;
  for (const int axis : {1 - fast, fast}) {
    if (runs[axis].count == 1) continue;
    dims.push_back({runs[axis].count, tiling.step[axis] * tile[axis] * element_stride[axis]});
  }
  for (const int axis : {slow, 1 - slow}) dims.push_back({tile[axis], element_stride[axis]});
  if (dims.size() == 2 && dims[0].size == 1) dims[0].stride = 0;
  if (dims.size() == 4 && tiling.repeat != 1) {
    reject(where,
           "ran out of dimensions for the pattern repeat: a group of {} x {} tiles takes all four",
           runs[0].count, runs[1].count);
  }
  dims.insert(dims.begin(), 4 - dims.size(), {1, 0});
  dims[0].size *= tiling.repeat;
  return {offset, std::move(dims)};
}

/// The offsets of a pattern, one at a time, wrapped into a tensor.
class WrappingWalk {
 public:
  WrappingWalk(const AccessPattern& pattern, std::int64_t elements)
      : elements_(elements), position_(wrapped(pattern.offset)) {
    for (const Dim& dim : pattern.dims)
      levels_.push_back({dim.size, wrapped(dim.stride), position_});
  }

  std::int64_t next() {
    const std::int64_t visited = position_;
    auto level = levels_.rbegin();
    while (level != levels_.rend() && ++level->index == level->size) ++level;
    if (level == levels_.rend()) return visited;
    position_ = level->position + level->stride;
    if (position_ >= elements_) position_ -= elements_;
    level->position = position_;
    for (auto inner = levels_.rbegin(); inner != level; ++inner) {
      inner->index = 0;
      inner->position = position_;
    }
    return visited;
  }

 private:
  struct Level {
    std::int64_t size, stride, position, index = 0;
  };
  std::int64_t wrapped(std::int64_t value) const {
    return (value % elements_ + elements_) % elements_;
  }

  std::int64_t elements_, position_;
  std::vector<Level> levels_;
};

void check_countable(std::int64_t count, std::string_view what, Location where) {
  if (count > INT32_MAX) reject(where, "cannot list more than {} {}", INT32_MAX, what);
}

}  // namespace

Shape checked_tensor_shape(Shape tensor, Location where) {
  if (tensor.empty() || !all_at_least(tensor, 1)) {
    reject(where, "a tensor needs dimensions that are all >= 1, but has {}", tensor);
  }
  if (tensor.size() == 1) tensor.insert(tensor.begin(), 1);
  return tensor;
}

AccessPattern checked_pattern(const Shape& tensor, std::int64_t offset,
                              const std::vector<std::int64_t>& sizes,
                              const std::vector<std::int64_t>& strides, Location where) {
  const std::int64_t elements = elements_of(checked_tensor_shape(tensor, where));
  if (offset < 0 || offset >= elements) {
    reject(where, "offset {} is outside a tensor of {}", offset, counted(elements, "element"));
  }
  if (sizes.empty() || sizes.size() != strides.size()) {
    reject(where,
           "a pattern needs one stride for each size, and at least one; it has sizes {} and "
           "strides {}",
           sizes, strides);
  }
  if (!all_at_least(sizes, 1)) reject(where, "all sizes must be >= 1, but they are {}", sizes);
  if (!all_at_least(strides, 0))
    reject(where, "all strides must be >= 0, but they are {}", strides);
  AccessPattern pattern{offset};
  bool is_leading = true;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    is_leading = is_leading && sizes[i] == 1 && i + 1 < sizes.size();
    pattern.dims.push_back({sizes[i], is_leading ? 0 : strides[i]});
  }
  return pattern;
}

std::vector<AccessPattern> tile_matrix(Extents matrix, const Tiling& tiling, Location where) {
  const Extents tile = tiling.tile.value_or(matrix);
  check_tiling(matrix, tile, tiling, where);
  const auto down = tile_runs(matrix[0] / tile[0], tiling.group[0], tiling.step[0]);
  const auto across = tile_runs(matrix[1] / tile[1], tiling.group[1], tiling.step[1]);
  const std::int64_t rows = std::ssize(down), columns = std::ssize(across);
  if (rows * columns > max_tile_groups) {
    reject(where, "this tiling makes more than {} patterns", max_tile_groups);
  }
  std::vector<AccessPattern> patterns;
  patterns.reserve(rows * columns);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const std::int64_t row = tiling.groups_by_column ? i % rows : i / columns;
    const std::int64_t column = tiling.groups_by_column ? i / rows : i % columns;
    patterns.push_back(group_pattern(matrix, tile, tiling, {down[row], across[column]}, where));
  }
  return patterns;
}

Visits visits_of(const Shape& tensor, const std::vector<AccessPattern>& patterns, Location where) {
  const std::int64_t elements = elements_of(checked_tensor_shape(tensor, where));
  check_countable(elements, "elements", where);
  std::int64_t total = 0;
  for (const AccessPattern& pattern : patterns) {
    total += pattern.elements();
    check_countable(total, "visits", where);
  }
  const Visits visits = {Tensor::full({DType::i32, tensor}, -1),
                         Tensor::zeros({DType::i32, tensor})};
  const auto order = visits.order.values<std::int32_t>(),
             count = visits.count.values<std::int32_t>();
  std::int32_t rank = 0;
  for (const AccessPattern& pattern : patterns) {
    WrappingWalk walk(pattern, elements);
    for (std::int64_t left = pattern.elements(); left > 0; --left) {
      const std::int64_t offset = walk.next();
      order[offset] = rank++;
      ++count[offset];
    }
  }
  return visits;
}

bool same_visits(const AccessPattern& a, std::int64_t a_elements, const AccessPattern& b,
                 std::int64_t b_elements, Location where) {
  checked_tensor_shape({a_elements, b_elements}, where);
  if (a.elements() != b.elements()) return false;
  check_countable(a.elements(), "visits", where);
  WrappingWalk one(a, a_elements), other(b, b_elements);
  for (std::int64_t left = a.elements(); left > 0; --left) {
    if (one.next() != other.next()) return false;
  }
  return true;
}

}  // namespace ironsand
