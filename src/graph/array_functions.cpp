#include "ironsand/graph/array_functions.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"

namespace ironsand {
namespace {

/// The operators reduce rows, so the axes to reduce are first moved to the end and merged.
Handle reduced(const char* name, const Handle& x, const Over& over, Location where) {
  Recorder::current("a reduction", where).require_own(x, where);
  const Shape shape = x.shape();
  std::vector<bool> goes(shape.size(), over.axes.empty());
  for (const int given : over.axes) {
    const int axis = axis_of(x, given, where);
    if (goes[axis]) reject(where, "axis {} of {} is given twice", axis, x.text());
    goes[axis] = true;
  }
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](int axis) { return !goes[axis]; });

  Shape kept, with_ones;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!goes[axis]) kept.push_back(shape[axis]);
    with_ones.push_back(goes[axis] ? 1 : shape[axis]);
  }
  Shape as_rows = kept;
  as_rows.push_back(-1);
  const Handle moved = std::ranges::is_sorted(order) ? x : x.transpose(order, where);
  const Handle rows = made_dense(moved, where).reshape(as_rows, where);
  Handle column = step(name, {rows}, {}, where).reshape(kept, where);
  if (!over.keepdims) return column;
  // A reshape keeps a bound only on the leading axis, and the one here may come later.
  std::vector<Subscript> bounds(shape.size(), Slice{});
  for (const auto& [axis, bound] : column.bounds()) bounds[order[axis]] = Slice{.stop = bound};
  return Handle(column.storage()).reshape(with_ones, where).index(bounds, where);
}

}  // namespace

Handle sum(const Handle& x, const Over& over, Location where) {
  return reduced("Sum", x, over, where);
}

Handle mean(const Handle& x, const Over& over, Location where) {
  return reduced("Mean", x, over, where);
}

Handle max(const Handle& x, const Over& over, Location where) {
  return reduced("Max", x, over, where);
}

Handle astype(const Handle& x, DType dtype, Location where) {
  Recorder::current("astype", where).require_own(x, where);
  // A copy even then, so that a later write to a state does not show in the result.
  if (x.dtype() == dtype) return copy(x, where);
  return step("Cast", {x}, {{"input_dtype", x.dtype()}, {"output_dtype", dtype}}, where);
}

Handle concatenate(const std::vector<Handle>& parts, int axis, Location where) {
  const Recorder& recorder = Recorder::current("concatenate", where);
  if (parts.empty()) reject(where, "there is nothing to concatenate");
  for (const Handle& part : parts) recorder.require_own(part, where);
  const Handle& first = parts[0];
  axis = axis_of(first, axis, where);

  Type type = first.type();
  type.shape[axis] = 0;
  for (const Handle& part : parts) {
    Type own = part.type();
    if (own.shape.size() == type.shape.size())
      type.shape[axis] = own.shape[axis] += type.shape[axis];
    if (own != type || part.bounds() != first.bounds()) {
      reject<TypeError>(where, "{} and {} may differ only in the length of axis {}", first.text(),
                        part.text(), axis);
    }
    if (part.bounds().contains(axis)) {
      fail(Kind::unsupported, where, "concatenating along the bounded axis of {} is not built",
           part.text());
    }
  }

  const Handle result = recorder.allocate(
      Role::intermediate, fmt::format("concatenate_{}", recorder.recording.steps.size()), type);
  std::vector<Subscript> place(axis + 1, Slice{});
  std::int64_t start = 0;
  for (const Handle& part : parts) {
    const std::int64_t stop = start + part.shape()[axis];
    place[axis] = Slice{std::exchange(start, stop), stop};
    copy(part, result.index(place, where), where);
  }
  return with_bounds_of(first, result, where);
}

}  // namespace ironsand
