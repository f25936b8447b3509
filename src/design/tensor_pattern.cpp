#include "ironsand/design/tensor_pattern.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "design/pattern_numbers.hpp"

namespace ironsand {
namespace {

bool is_unit(const TracedDim& dim) { return PatternNumbers::fixed(dim.size) == 1; }

std::optional<Dim> fixed_dim(const TracedDim& dim) {
  const auto size = PatternNumbers::fixed(dim.size), stride = PatternNumbers::fixed(dim.stride);
  return size && stride ? std::optional(Dim{*size, *stride}) : std::nullopt;
}

/// The one dimension that makes the same visits as these two, if it is known that there is one.
std::optional<TracedDim> merged_pair(const TracedDim& outer, const TracedDim& inner,
                                     const PatternNumbers& numbers) {
  if (is_unit(inner)) return outer;
  if (is_unit(outer)) return inner;
  const auto a = fixed_dim(outer), b = fixed_dim(inner);
  if (!a || !b || PatternNumbers::fixed(numbers.times(b->size, b->stride)) != a->stride) {
    return std::nullopt;
  }
  return TracedDim{numbers.times(a->size, b->size), b->stride};
}

/// A leading dimension of size 1 never steps. With stride 0 there, equal walks look alike.
void clear_leading_strides(std::vector<TracedDim>& dims) {
  for (std::size_t i = 0; i + 1 < dims.size() && is_unit(dims[i]); ++i) dims[i].stride = 0;
}

/// The first index of a slice of a dimension, and how many it has.
std::pair<Operand, Operand> range_of(const TensorPattern::Slice& slice, const Operand& size,
                                     Location where) {
  const PatternNumbers numbers(where);
  if (slice.step < 1) reject(where, "a slice's step must be positive, not {}", slice.step);
  if (!slice.start && !slice.stop && slice.step == 1) return {0, size};
  const auto bound = [&](const Operand& given) {
    const auto index = PatternNumbers::fixed(given), length = PatternNumbers::fixed(size);
    if (!index || !length) return numbers.integer(given);
    return Operand(std::clamp<std::int64_t>(*index < 0 ? *index + *length : *index, 0, *length));
  };
  const Operand start = slice.start ? bound(*slice.start) : Operand(0);
  const Operand stop = slice.stop ? bound(*slice.stop) : size;
  numbers.require_at_least(start, 0, "slice start must be >= 0 on a runtime dimension");
  if (slice.stop) numbers.require_at_least(size, stop, "slice stop exceeds the dimension");
  const Operand span = numbers.minus(stop, start);
  numbers.require_at_least(span, 1, "slice selects no elements");
  if (slice.step == 1) return {start, span};
  return {start, numbers.plus(numbers.quotient(numbers.minus(span, 1), slice.step), 1)};
}

Operand index_in(const Operand& given, const Operand& size, Location where) {
  const PatternNumbers numbers(where);
  const auto index = PatternNumbers::fixed(given), length = PatternNumbers::fixed(size);
  if (index && length) {
    if (*index < -*length || *index >= *length) {
      reject<IndexError>(where, "index {} is outside a dimension of size {}", *index, *length);
    }
    return *index < 0 ? *index + *length : *index;
  }
  const Operand wide = numbers.integer(given);
  numbers.require_at_least(wide, 0, "index must be >= 0 on a runtime dimension");
  numbers.require_at_least(numbers.minus(size, 1), wide, "index exceeds the dimension");
  return wide;
}

}  // namespace

TensorPattern::TensorPattern(const std::vector<Operand>& tensor, const Operand& offset,
                             const std::vector<TracedDim>& dims, Location where)
    : offset_(PatternNumbers(where).integer(offset)) {
  const PatternNumbers numbers(where);
  if (tensor.empty() || dims.empty()) {
    reject(where, "a tensor and its access pattern each need at least one dimension");
  }
  const auto at_least = [&](const Operand& given, int least, std::string_view what) {
    const Operand number = numbers.integer(given);
    numbers.require_at_least(
        number, least,
        fmt::format("{} must be >= {}, but is {}", what, least, PatternNumbers::text(number)));
    return number;
  };
  for (const Operand& extent : tensor) tensor_.push_back(at_least(extent, 1, "a tensor dimension"));
  for (const auto& [size, stride] : dims) {
    dims_.push_back({at_least(size, 1, "a size"), at_least(stride, 0, "a stride")});
  }
  clear_leading_strides(dims_);
  at_least(offset_, 0, "an offset");
  numbers.require_at_least(
      numbers.minus(numbers.product(tensor_), 1), offset_,
      fmt::format("offset {} is outside the tensor", PatternNumbers::text(offset_)));
}

TensorPattern TensorPattern::full(const std::vector<Operand>& tensor, Location where) {
  const TensorPattern first(tensor, 0, {{1, 1}}, where);
  std::vector<TracedDim> dims;
  for (auto extent = first.tensor_.rbegin(); extent != first.tensor_.rend(); ++extent) {
    const Operand stride =
        dims.empty() ? 1 : PatternNumbers(where).times(dims.back().size, dims.back().stride);
    dims.push_back({*extent, stride});
  }
  return first.with(0, {dims.rbegin(), dims.rend()}, where);
}

TensorPattern TensorPattern::with(const Operand& offset, std::vector<TracedDim> dims,
                                  Location where) const {
  if (!padding_.empty()) reject(where, "a padded pattern cannot be changed; pad it last");
  TensorPattern other = *this;
  other.offset_ = offset;
  other.dims_ = std::move(dims);
  clear_leading_strides(other.dims_);
  return other;
}

std::size_t TensorPattern::axis(int dim, Location where) const {
  if (dim < -rank() || dim >= rank()) {
    reject<IndexError>(where, "a pattern of rank {} has no dimension {}", rank(), dim);
  }
  return dim < 0 ? dim + rank() : dim;
}

bool TensorPattern::is_fixed() const {
  const auto is_known = [](const Operand& own) { return PatternNumbers::fixed(own).has_value(); };
  return is_known(offset_) && std::ranges::all_of(tensor_, is_known) &&
         std::ranges::all_of(dims_,
                             [](const TracedDim& dim) { return fixed_dim(dim).has_value(); });
}

Operand TensorPattern::elements() const {
  Operand count = 1;
  for (const TracedDim& dim : dims_) count = PatternNumbers(offset_.where).times(count, dim.size);
  return count;
}

TensorPattern TensorPattern::at(const std::vector<Index>& indices, Location where) const {
  const PatternNumbers numbers(where);
  const auto count_of = [&]<class Sort>(const Sort&) {
    return std::ranges::count_if(indices,
                                 [](auto& own) { return std::holds_alternative<Sort>(own); });
  };
  const auto ellipses = count_of(Ellipsis{});
  const auto left_out = rank() - (std::ssize(indices) - ellipses - count_of(NewAxis{}));
  if (ellipses > 1) reject<IndexError>(where, "an index can have only one ellipsis");
  if (left_out < 0) reject<IndexError>(where, "too many indices for a pattern of rank {}", rank());

  Operand offset = offset_;
  std::vector<TracedDim> dims;
  auto next = dims_.begin();
  for (const Index& index : indices) {
    if (std::holds_alternative<NewAxis>(index)) {
      dims.push_back({1, 0});
    } else if (std::holds_alternative<Ellipsis>(index)) {
      dims.insert(dims.end(), next, next + left_out);
      next += left_out;
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      const auto [size, stride] = *next++;
      const auto [start, count] = range_of(*slice, size, where);
      offset = numbers.plus(offset, numbers.times(start, stride));
      dims.push_back({count, numbers.times(stride, slice->step)});
    } else {
      const auto [size, stride] = *next++;
      const Operand chosen = index_in(std::get<Operand>(index), size, where);
      offset = numbers.plus(offset, numbers.times(chosen, stride));
    }
  }
  dims.insert(dims.end(), next, dims_.end());
  if (dims.empty()) dims.push_back({1, 1});
  return with(offset, std::move(dims), where);
}

TensorPattern TensorPattern::permute(const std::vector<int>& axes, Location where) const {
  std::vector<int> all(dims_.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(axes, all)) {
    reject(where, "the axes {} are not a permutation of {}", axes, all);
  }
  std::vector<TracedDim> dims;
  dims.reserve(axes.size());
  for (const int from : axes) dims.push_back(dims_[from]);
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::transposed(Location where) const {
  return with(offset_, {dims_.rbegin(), dims_.rend()}, where);
}

TensorPattern TensorPattern::split(int dim, const Operand& inner, Location where) const {
  const PatternNumbers numbers(where);
  const std::size_t at = axis(dim, where);
  const Operand part = numbers.integer(inner);
  const auto [size, stride] = dims_[at];
  std::vector<TracedDim> dims = dims_;
  dims[at].size = part;
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(at),
              {numbers.exact_quotient(size, part, at), numbers.times(stride, part)});
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::merge(int dim, Location where) const {
  const std::size_t at = axis(dim, where);
  if (at + 1 == dims_.size()) reject(where, "dimension {} is the last, so it cannot merge", at);
  if (!fixed_dim(dims_[at]) || !fixed_dim(dims_[at + 1])) {
    reject<TypeError>(where, "only dimensions with fixed sizes and strides can be merged");
  }
  const auto merged = merged_pair(dims_[at], dims_[at + 1], PatternNumbers(where));
  if (!merged) {
    reject(where, "dimensions {} and {} are not contiguous, so they cannot merge", at, at + 1);
  }
  std::vector<TracedDim> dims = dims_;
  dims[at + 1] = *merged;
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(at));
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::without_unit_dims(Location where) const {
  std::vector<TracedDim> dims = dims_;
  std::erase_if(dims, is_unit);
  if (dims.empty()) dims.push_back(dims_.back());
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::coalesce(Location where) const {
  const TensorPattern stepping = without_unit_dims(where);
  std::vector<TracedDim> dims;
  for (const TracedDim& dim : stepping.dims_) {
    const auto merged =
        dims.empty() ? std::nullopt : merged_pair(dims.back(), dim, PatternNumbers(where));
    if (merged) dims.pop_back();
    dims.push_back(merged.value_or(dim));
  }
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::repeat(const Operand& count, Location where) const {
  const PatternNumbers numbers(where);
  std::vector<TracedDim> dims = dims_;
  dims.insert(dims.begin(), {numbers.integer(count), 0});
  numbers.require_at_least(
      dims.front().size, 1,
      fmt::format("a repeat count must be >= 1, but is {}", PatternNumbers::text(count)));
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::tile(const std::vector<Operand>& tile, Location where) const {
  if (tile.size() != dims_.size()) {
    reject(where, "a pattern of rank {} needs a tile of as many dimensions, not {}", rank(),
           tile.size());
  }
  const PatternNumbers numbers(where);
  std::vector<TracedDim> grid, inside;
  for (std::size_t i = 0; i < dims_.size(); ++i) {
    const Operand extent = numbers.integer(tile[i]);
    const auto& [size, stride] = dims_[i];
    grid.push_back({numbers.exact_quotient(size, extent, i), numbers.times(stride, extent)});
    inside.push_back({extent, stride});
  }
  grid.insert(grid.end(), inside.begin(), inside.end());
  return with(offset_, std::move(grid), where);
}

TensorPattern TensorPattern::partition(const Operand& parts, int dim, Location where) const {
  const PatternNumbers numbers(where);
  const std::size_t at = axis(dim, where);
  const Operand count = numbers.integer(parts);
  std::vector<TracedDim> dims = dims_;
  dims[at].size = numbers.exact_quotient(dims_[at].size, count, at);
  dims.insert(dims.begin(), {count, numbers.times(dims[at].size, dims[at].stride)});
  return with(offset_, std::move(dims), where);
}

TensorPattern TensorPattern::inverse(Location where) const {
  const PatternNumbers numbers(where);
  const AccessPattern walk = without_unit_dims(where).fixed(where);
  // In the stream, a dimension's stride is the number of visits inside it.
  std::vector<std::pair<Dim, Operand>> with_stream_strides;
  Operand visits = 1;
  for (auto dim = walk.dims.rbegin(); dim != walk.dims.rend(); ++dim) {
    with_stream_strides.emplace_back(*dim, visits);
    visits = numbers.times(visits, dim->size);
  }
  std::ranges::stable_sort(with_stream_strides, {}, [](auto& own) { return own.first.stride; });
  std::vector<TracedDim> dims;
  std::int64_t covered = 1;
  bool is_dense = walk.offset == 0;
  for (const auto& [dim, stream_stride] : with_stream_strides) {
    is_dense &= dim.stride == covered || dim.size == 1;
    covered *= dim.size;
    dims.insert(dims.begin(), {dim.size, stream_stride});
  }
  if (!is_dense || PatternNumbers::fixed(numbers.product(tensor_)) != covered) {
    reject(where, "only a pattern that visits every element exactly once has an inverse");
  }
  return with(0, std::move(dims), where);
}

TensorPattern TensorPattern::pad(const std::vector<Pad>& padding, Location where) const {
  TensorPattern padded = with(offset_, dims_, where);
  if (padding.size() != dims_.size()) {
    reject(where, "a pattern of rank {} needs padding for as many dimensions, not {}", rank(),
           padding.size());
  }
  for (const auto& [before, after] : padding) {
    if (std::min(before, after) < 0 || std::max(before, after) > max_elements) {
      reject(where, "({}, {}) is no amount of padding", before, after);
    }
    if (before > 0 || after > 0) padded.padding_ = padding;
  }
  return padded;
}

TensorPattern TensorPattern::for_transfer(Location where) const {
  if (!padding_.empty()) {
    fail(Kind::descriptor, where, "only a memory tile can pad; give this pattern to a to_stream");
  }
  constexpr int transfer_rank = 4;
  TensorPattern fitted = *this;
  if (fitted.rank() > transfer_rank) fitted = without_unit_dims(where);
  if (fitted.rank() > transfer_rank) fitted = coalesce(where);
  if (fitted.rank() > transfer_rank) {
    reject(where,
           "a transfer has at most {} dimensions, and this pattern needs {}; make one for "
           "each step of its outermost",
           transfer_rank, fitted.rank());
  }
  std::vector<TracedDim>& dims = fitted.dims_;
  // Only the first of four dimensions can have stride 0.
  const bool repeats = dims.size() > 1 && PatternNumbers::fixed(dims[0].stride) == 0;
  dims.insert(dims.begin() + (repeats ? 1 : 0), transfer_rank - dims.size(), {1, 0});
  return fitted;
}

TensorPattern::operator TransferPattern() const {
  return {offset_, for_transfer(offset_.where).dims_};
}

AccessPattern TensorPattern::fixed(Location where) const {
  if (!is_fixed()) {
    reject<TypeError>(where, "this needs a pattern of fixed numbers, not values of the sequence");
  }
  AccessPattern walk{std::get<std::int64_t>(offset_.held)};
  for (const auto& [size, stride] : dims_) {
    walk.dims.push_back({std::get<std::int64_t>(size.held), std::get<std::int64_t>(stride.held)});
  }
  return walk;
}

}  // namespace ironsand
