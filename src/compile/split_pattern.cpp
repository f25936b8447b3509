#include "compile/split_pattern.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/allocate.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

/// The fewest elements that make whole 32-bit words.
std::int64_t word_elements(std::int64_t element_bytes) {
  return 4 / std::gcd<std::int64_t>(element_bytes, 4);
}

std::int64_t longest_stride(TileKind tile, std::int64_t element_bytes) {
  return limits_of(tile).stride_words * 4 / element_bytes;
}

/// The divisors of `number` other than 1 and itself, largest first.
std::vector<std::int64_t> proper_divisors(std::int64_t number) {
  std::vector<std::int64_t> divisors;
  for (std::int64_t small = 2; small * small <= number; ++small) {
    if (number % small != 0) continue;
    divisors.push_back(small);
    if (small * small != number) divisors.push_back(number / small);
  }
  std::ranges::sort(divisors, std::greater{});
  return divisors;
}

/// The device's compiler searches depth first, and takes the first form that fits. While the fourth
/// dimension is unused it writes one dimension as two, innermost first, which pushes the outer ones
/// along. Failing that, it cuts the outermost dimension in use into ranges.
class SplitSearch {
 public:
  std::optional<SplitPattern> split(const TaskPattern& pattern) {
    if (pattern.misfit(false) == TaskPattern::Misfit::none) {
      const Dim& outer = pattern.dims[3];
      return {{1, outer.size, outer.stride == 0 ? 1 : outer.size}};
    }
    if (--attempts_left_ < 0) return std::nullopt;
    for (int at = 0; at < 3 && pattern.dims[3].size == 1; ++at) {
      if (const auto found = factor(pattern, at)) return found;
    }
    return cut_outermost(pattern);
  }

 private:
  std::optional<SplitPattern> factor(const TaskPattern& pattern, int at) {
    const auto [size, stride] = pattern.dims[at];
    for (const std::int64_t inner : proper_divisors(size)) {
      if (at == 0 && inner % word_elements(pattern.element_bytes) != 0) continue;
      TaskPattern factored = pattern;
      std::shift_right(factored.dims.begin() + at, factored.dims.end(), 1);
      factored.dims[at] = {inner, stride};
      factored.dims[at + 1] = {size / inner, inner * stride};
      if (const auto found = split(factored)) return found;
    }
    return std::nullopt;
  }

  std::optional<SplitPattern> cut_outermost(TaskPattern pattern) {
    int at = 3;
    while (at > 0 && pattern.dims[at].size == 1) --at;
    const std::int64_t size = pattern.dims[at].size;
    std::int64_t range = at == 3 ? max_iteration_steps : max_wrap(pattern.tile);
    if (at == 0) range = pattern.max_innermost();
    if (size <= range) return std::nullopt;

    pattern.dims[at].size = range;
    std::optional<SplitPattern> whole = split(pattern);
    if (!whole) return std::nullopt;
    whole->descriptors *= size / range;
    if (size % range == 0) return whole;
    pattern.dims[at].size = size % range;
    const std::optional<SplitPattern> rest = split(pattern);
    if (!rest) return std::nullopt;
    return {{whole->descriptors + rest->descriptors,
             std::max(whole->most_repeats, rest->most_repeats),
             std::max(whole->most_steps, rest->most_steps)}};
  }

  /// Only a pattern that has no solution, and sizes with hundreds of divisors, comes near this.
  int attempts_left_ = 1 << 18;
};

/// What becomes of a task's one descriptor, if the device's compiler splits it at all.
std::optional<SplitPattern> split_of(const ir::Design& design, const ir::ConfigureTask& task) {
  if (task.chain.descriptors.size() != 1) return std::nullopt;
  const auto pattern = TaskPattern::of(design, task, task.chain.descriptors.front());
  if (!pattern || pattern->is_contiguous()) return std::nullopt;
  return split_as_device(*pattern);
}

/// The same walk, innermost first, with no dimension of size 1 and none that continues another.
/// The first is the run of consecutive elements, unless that is a single element.
Dims merged_levels(const Dims& dims) {
  Dims merged;
  for (const Dim& dim : dims | std::views::reverse) {
    if (dim.size == 1) continue;
    if (!merged.empty() && dim.stride == merged.back().size * merged.back().stride) {
      merged.back().size *= dim.size;
    } else {
      merged.push_back(dim);
    }
  }
  if (merged.empty()) merged.push_back({1, 1});
  return merged;
}

std::int64_t transfer_count(const Dims& levels) {
  std::int64_t count = ceil_div(levels[3].size, max_iteration_steps);
  for (const Dim& dim : levels | std::views::drop(4)) count *= dim.size;
  return count;
}

}  // namespace

std::optional<TaskPattern> TaskPattern::of(const ir::Design& design, const ir::ConfigureTask& task,
                                           const ir::Descriptor& descriptor,
                                           const Scalar* registers) {
  // These keep every product of the search inside 64 bits.
  constexpr std::int64_t plausible_size = std::int64_t{1} << 31;
  constexpr std::int64_t plausible_stride = std::int64_t{1} << 26;
  if (descriptor.dims.size() != 4 || !descriptor.padding.empty()) return std::nullopt;
  const Type& type = descriptor.buffer != ir::none ? design.buffers[descriptor.buffer].type
                                                   : design.sequence.values[descriptor.host].type;
  TaskPattern pattern{design.tiles[task.target.channel->tile].kind, size_of(type.dtype), {}};
  const auto value_of = [&](const ir::Extent& extent) -> std::int64_t {
    if (extent.is_fixed()) return extent.constant;
    return registers != nullptr ? registers[extent.value].integer : -1;
  };
  std::int64_t elements = 1;
  for (std::size_t i = 0; i < 4; ++i) {
    const std::int64_t size = value_of(descriptor.dims[3 - i].size);
    const std::int64_t stride = value_of(descriptor.dims[3 - i].stride);
    if (size < 1 || size > plausible_size / (i < 3 ? elements : 1) || stride < 0 ||
        (size > 1 && stride > plausible_stride)) {
      return std::nullopt;
    }
    if (i < 3) elements *= size;
    pattern.dims[i] = {size, stride};
  }
  return pattern;
}

bool TaskPattern::is_contiguous() const {
  return dims[0].stride == 1 && (dims[1].size == 1 || dims[1].stride == dims[0].size) &&
         (dims[2].size == 1 || dims[2].stride == dims[0].size * dims[1].size);
}

std::int64_t TaskPattern::max_innermost() const {
  const std::int64_t unit = word_elements(element_bytes);
  return max_wrap(tile) * 4 / element_bytes / unit * unit;
}

TaskPattern::Misfit TaskPattern::misfit(bool as_single_run) const {
  const std::int64_t unit = word_elements(element_bytes);
  if (dims[0].size % unit != 0) return Misfit::partial_words;
  for (int i = 0; i < 4; ++i) {
    const auto [size, stride] = dims[i];
    if (stride % unit != 0 && (i > 0 || stride != 1)) return Misfit::partial_words;
    if (size > 1 && ((stride == 0 && i < 3) || stride > longest_stride(tile, element_bytes))) {
      return Misfit::stride;
    }
  }
  if (!as_single_run && dims[0].size > max_innermost()) return Misfit::innermost_size;
  if (!as_single_run && dims[1].size > max_wrap(tile)) return Misfit::second_size;
  // The device's compiler compares the register's value, which is one less than the size.
  if (dims[3].size - 1 > max_iteration_steps) return Misfit::outermost_size;
  return Misfit::none;
}

std::optional<SplitPattern> split_as_device(const TaskPattern& pattern) {
  const std::optional<SplitPattern> split = SplitSearch().split(pattern);
  if (split && split->descriptors > limits_of(pattern.tile).descriptors) return std::nullopt;
  return split;
}

std::int64_t max_outermost_steps(const ir::Design& design, const ir::ConfigureTask& task) {
  const auto split = task.is_memcpy ? split_of(design, task) : std::nullopt;
  return max_iteration_steps * (split ? split->descriptors : 1);
}

FittingTransfers::FittingTransfers(const AccessPattern& walk, std::int64_t element_bytes,
                                   TileKind tile)
    : offset_(walk.offset) {
  const Dims merged = merged_levels(walk.dims);
  const TaskPattern limits{tile, element_bytes, {}};
  const auto arrange = [&](bool as_single_run) {
    Dims left(merged.rbegin(), merged.rend());  // The next to be placed is at the back.
    Dims levels;
    for (int slot = 0; slot < 4; ++slot) {
      const bool is_skipped = left.empty() || (as_single_run && (slot == 1 || slot == 2)) ||
                              left.back().stride > longest_stride(tile, element_bytes) ||
                              (left.back().stride == 0 && slot < 3);
      if (is_skipped) {
        levels.push_back({1, slot == 0 ? 1 : 0});
        continue;
      }
      const Dim dim = left.back();
      left.pop_back();
      std::int64_t size = dim.size;
      if (slot < 2 && !as_single_run) {
        const std::int64_t unit = slot == 0 ? word_elements(element_bytes) : 1;
        size = std::min(size, slot == 0 ? limits.max_innermost() : max_wrap(tile));
        while (size > 1 && (dim.size % size != 0 || size % unit != 0)) --size;
        // What is left over must still have a stride that a descriptor can hold.
        while (size > 1 && size < dim.size &&
               (dim.size % size != 0 || size * dim.stride > longest_stride(tile, element_bytes))) {
          --size;
        }
      }
      levels.push_back({size, size == 1 && slot > 0 ? 0 : dim.stride});
      if (size < dim.size) left.push_back({dim.size / size, size * dim.stride});
    }
    levels.insert(levels.end(), left.rbegin(), left.rend());
    return levels;
  };
  dims_ = arrange(false);
  if (merged.front().stride != 1) return;
  Dims in_runs = arrange(true);
  // Of two equal forms, one that leaves the fourth dimension alone is started only once.
  const auto cost = [](const Dims& levels) {
    return std::pair(transfer_count(levels), levels[3].size > 1);
  };
  if (cost(in_runs) <= cost(dims_)) dims_ = std::move(in_runs);
}

std::int64_t FittingTransfers::size() const { return transfer_count(dims_); }

AccessPattern FittingTransfers::operator[](std::int64_t index) const {
  const std::int64_t ranges = ceil_div(dims_[3].size, max_iteration_steps);
  const std::int64_t first = index % ranges * max_iteration_steps;
  const Dim outer = {std::min(dims_[3].size - first, max_iteration_steps), dims_[3].stride};
  AccessPattern transfer{offset_ + first * outer.stride, {outer, dims_[2], dims_[1], dims_[0]}};
  index /= ranges;
  for (const Dim& dim : dims_ | std::views::drop(4)) {
    transfer.offset += index % dim.size * dim.stride;
    index /= dim.size;
  }
  return transfer;
}

}  // namespace ironsand
