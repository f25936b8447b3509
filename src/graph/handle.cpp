#include "ironsand/graph/handle.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"

namespace ironsand {
namespace {

Dims row_major(const Shape& shape) {
  Dims dims(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    dims[axis] = {shape[axis], stride};
  }
  return dims;
}

/// The same walk with levels of these sizes, if there is one.
std::optional<Dims> regrouped(Dims dims, const Shape& shape) {
  Dims result(shape.size());
  Dim rest{1, 1};
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    for (; rest.size % shape[axis] != 0; dims.pop_back()) {
      const Dim outer = dims.back();
      if (rest.size == 1) {
        rest = outer;
      } else if (outer.size == 1 || outer.stride == rest.size * rest.stride) {
        rest.size *= outer.size;
      } else {
        return std::nullopt;
      }
    }
    result[axis] = {shape[axis], rest.stride};
    rest = {rest.size / shape[axis], rest.stride * shape[axis]};
  }
  return result;
}

void limit_per_call(const Expression& value, std::int64_t low, std::int64_t high,
                    std::string meaning, Location where) {
  Recorder::current("a per-call index", where)
      .add_limit({value, low, high, std::move(meaning), where});
}

Handle held_tensor(Role role, std::string name, Type type, Tensor values, Location where) {
  if (type.elements() == 0) reject(where, "a {} needs at least one element", name_of(role));
  return Handle(std::make_shared<Storage>(
      Storage{role, std::move(name), std::move(type), std::move(values)}));
}

}  // namespace

std::string_view name_of(Role role) {
  constexpr std::string_view names[] = {"input", "output", "intermediate", "weight", "state"};
  return names[static_cast<int>(role)];
}

Handle weight(Tensor values, std::string name, Location where) {
  if (!values) reject(where, "a weight needs values");
  Type type = values.type();
  return held_tensor(Role::weight, std::move(name), std::move(type), std::move(values), where);
}

Handle state(Type type, std::string name, Location where) {
  return held_tensor(Role::state, std::move(name), std::move(type), {}, where);
}

Handle::Handle(std::shared_ptr<Storage> storage)
    : storage_(std::move(storage)), dims_(row_major(storage_->type.shape)) {}

Shape Handle::shape() const {
  Shape shape;
  for (const Dim& dim : dims_) shape.push_back(dim.size);
  if (row_ids_) shape[0] = row_ids_->elements();
  return shape;
}

std::string Handle::text() const { return *this ? name() + ": " + type().text() : "nothing"; }

bool Handle::is_dense() const {
  return offset_.constant() && !row_ids_ &&
         std::ranges::equal(dims_, row_major(shape()),
                            [](Dim own, Dim dense) { return own.size == 1 || own == dense; });
}

void Handle::require_indexable(Location where) const {
  if (!*this) reject<TypeError>(where, "an optional input that was left out is used as a tensor");
  if (row_ids_) reject<TypeError>(where, "copy the gathered rows of {} first", name());
}

void Handle::take_position(int axis, const Expression& position, Location where) {
  const auto [size, stride] = dims_[axis];
  Expression place = position;
  if (const auto fixed = position.constant()) {
    if (*fixed < -size || *fixed >= size) {
      fail<IndexError>(Kind::out_of_bounds, where, "index {} is outside axis {} of {}", *fixed,
                       axis, text());
    }
    place = (*fixed + size) % size;
  } else {
    limit_per_call(place, 0, size - 1, fmt::format("the index into axis {} of {}", axis, text()),
                   where);
  }
  if (const auto bound = bounds_.extract(axis); bound && bound.mapped().combines_with(place)) {
    limit_per_call(bound.mapped() - place, 1, size,
                   fmt::format("the bound of {} less the index into it", text()), where);
  }
  if (!offset_.combines_with(place)) {
    reject(where, "{} already moves with {}; only one axis can be indexed per call", text(),
           offset_.name());
  }
  offset_ = offset_ + place * stride;
  dims_[axis].size = 1;
}

void Handle::take_slice(int axis, const Slice& slice, Location where) {
  Dim& dim = dims_[axis];
  const Expression start = slice.start.value_or(0), stop = slice.stop.value_or(dim.size);
  if (slice.step < 1) reject(where, "a slice's step must be positive, not {}", slice.step);
  if (start == 0 && stop == dim.size && slice.step == 1) return;
  if (bounds_.contains(axis)) {
    reject<TypeError>(where, "axis {} of {} is already bounded by {}", axis, text(),
                      bounds_.at(axis).text());
  }
  if (start.constant() && !stop.constant()) {
    if (start != 0 || slice.step != 1) {
      reject(where, "a slice that ends at {} must start at 0, with step 1", stop.text());
    }
    if (stop.floors()) reject<TypeError>(where, "the bound {} may not floor or wrap", stop.text());
    limit_per_call(stop, 0, dim.size, fmt::format("the bound on axis {} of {}", axis, text()),
                   where);
    bounds_.emplace(axis, stop);
    return;
  }
  const auto clipped = [&](const Expression& end) -> Expression {
    const auto fixed = end.constant();
    return fixed ? std::clamp<std::int64_t>(*fixed + (*fixed < 0 ? dim.size : 0), 0, dim.size)
                 : end;
  };
  const auto width =
      stop.combines_with(start) ? (clipped(stop) - clipped(start)).constant() : std::nullopt;
  if (!width || *width > dim.size) {
    fail<IndexError>(Kind::out_of_bounds, where,
                     "the slice from {} to {} must have a fixed width that fits axis {} of {}",
                     start.text(), stop.text(), axis, text());
  }
  if (*width < 1) reject(where, "the slice from {} to {} is empty", start.text(), stop.text());
  if (!start.constant()) {
    const std::string along = fmt::format("axis {} of {}", axis, text());
    // A bound may yet shorten the window, so its end is left to the step that copies it.
    const bool is_open = !window_ && slice.step == 1 && *width > 1;
    if (is_open) window_ = {start, {*width, dim.stride}, dim.size, along, where};
    limit_per_call(start, 0, dim.size - (is_open ? 0 : *width),
                   fmt::format("the start of {} along {}", *width, along), where);
  }
  const Dim taken{(*width - 1) / slice.step + 1, dim.stride * std::min(slice.step, dim.size)};
  if (!offset_.combines_with(start)) {
    reject(where, "{} already moves with {}; only one axis can be indexed per call", text(),
           offset_.name());
  }
  offset_ = offset_ + clipped(start) * dim.stride;
  dim = taken;
}

Handle Handle::index(const std::vector<Subscript>& subscripts, Location where) const {
  require_indexable(where);
  if (subscripts.size() > dims_.size()) {
    reject<IndexError>(where, "{} indices are too many for {}", subscripts.size(), text());
  }
  Handle taken = *this;
  for (int axis = 0; axis < std::ssize(subscripts); ++axis) {
    if (const auto* slice = std::get_if<Slice>(&subscripts[axis])) {
      taken.take_slice(axis, *slice, where);
    } else {
      taken.take_position(axis, std::get<Expression>(subscripts[axis]), where);
    }
  }
  Handle result = taken;
  result.dims_.clear();
  result.bounds_.clear();
  for (int axis = 0; axis < std::ssize(dims_); ++axis) {
    if (axis < std::ssize(subscripts) && !std::holds_alternative<Slice>(subscripts[axis])) continue;
    if (taken.bounds_.contains(axis))
      result.bounds_[std::ssize(result.dims_)] = taken.bounds_[axis];
    result.dims_.push_back(taken.dims_[axis]);
  }
  return result;
}

Handle Handle::rows(const Handle& ids, Location where) const {
  require_indexable(where);
  if (!ids || !ids.is_dense() || !is_integer(ids.dtype()) || ids.shape().size() != 1) {
    reject<TypeError>(where, "ids must be dense integers of one dimension, not {}", ids.text());
  }
  if (!is_dense() || dims_.empty() || !bounds_.empty()) {
    reject<TypeError>(where, "rows are gathered from a dense, unbounded table, not {}", text());
  }
  Handle result = *this;
  result.row_ids_ = std::make_shared<const Handle>(ids);
  result.bounds_ = ids.bounds_;
  return result;
}

Handle Handle::reshape(Shape shape, Location where) const {
  const bool may_copy = *this && role() != Role::state && is_recording();
  if (row_ids_ && may_copy) return made_dense(*this, where).reshape(std::move(shape), where);
  require_indexable(where);
  const std::string wanted = fmt::format("({})", fmt::join(shape, ", "));
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    if (std::ranges::min(shape) > 0) *open = elements() / elements_of(shape);
  }
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 1; }) ||
      elements_of(shape) != elements()) {
    reject(where, "cannot reshape {} to {}", text(), wanted);
  }
  const std::optional<Dims> dims = regrouped(dims_, shape);
  if (!dims && may_copy) return made_dense(*this, where).reshape(std::move(shape), where);
  if (!dims) reject<TypeError>(where, "copy the view {} before reshaping it to {}", text(), wanted);
  Handle result = *this;
  result.dims_ = *dims;
  if (bounds_.empty() || shape == this->shape()) return result;
  const Expression used = bounds_.begin()->second * (elements() / dims_[0].size);
  if (bounds_.rbegin()->first != 0 || shape.empty() ||
      used.known_factor() % (elements() / shape[0]) != 0) {
    reject(where, "the bound on {} does not carry over to the leading axis of {}", text(), wanted);
  }
  result.bounds_[0] = used / (elements() / shape[0]);
  return result;
}

Handle Handle::broadcast_to(const Shape& shape, Location where) const {
  if (*this && shape == this->shape()) return *this;
  if (row_ids_) return made_dense(*this, where).broadcast_to(shape, where);
  require_indexable(where);
  const bool is_sound = std::ranges::all_of(shape, [](std::int64_t size) { return size > 0; });
  if (!is_sound || common_shape(this->shape(), shape) != shape) {
    reject(where, "{} does not broadcast to ({})", text(), fmt::join(shape, ", "));
  }
  const auto added = static_cast<int>(shape.size() - dims_.size());
  Handle result = *this;
  result.dims_.clear();
  result.bounds_.clear();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_own = axis >= added && dims_[axis - added].size == shape[axis];
    result.dims_.push_back(is_own ? dims_[axis - added] : Dim{shape[axis], 0});
    if (is_own && bounds_.contains(axis - added)) result.bounds_[axis] = bounds_.at(axis - added);
  }
  return result;
}

Handle Handle::transpose(std::vector<int> axes, Location where) const {
  require_indexable(where);
  const int rank = static_cast<int>(dims_.size());
  std::vector<int> all(rank);
  std::iota(all.rbegin(), all.rend(), 0);
  if (axes.empty()) axes = all;
  for (int& axis : axes) axis += axis < 0 ? rank : 0;
  if (!std::ranges::is_permutation(axes, all)) {
    reject(where, "({}) is not an order of the axes of {}", fmt::join(axes, ", "), text());
  }
  Handle result = *this;
  result.bounds_.clear();
  for (int axis = 0; axis < rank; ++axis) {
    result.dims_[axis] = dims_[axes[axis]];
    if (bounds_.contains(axes[axis])) result.bounds_[axis] = bounds_.at(axes[axis]);
  }
  return result;
}

Handle Handle::at(const AccessPattern& pattern, Location where) const {
  require_indexable(where);
  if (!is_dense()) reject<TypeError>(where, "a pattern walks a dense handle, not {}", text());
  std::int64_t room = pattern.offset < 0 ? 0 : elements() - pattern.offset;
  for (const auto [size, stride] : pattern.dims) {
    const bool fits = size >= 1 && stride >= 0 && (size == 1 || stride <= room / (size - 1));
    room = fits ? room - (size - 1) * stride : 0;
  }
  if (room < 1) {
    fail<IndexError>(Kind::out_of_bounds, where, "the pattern {} leaves {}", text_of(pattern),
                     text());
  }
  Handle result = *this;
  result.offset_ = offset_ + pattern.offset;
  result.dims_ = pattern.dims;
  result.bounds_.clear();
  return result;
}

}  // namespace ironsand
