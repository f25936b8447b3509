#include "graph/views.hpp"

#include "core/fail.hpp"
#include "graph/recorder.hpp"

namespace ironsand {

Handle made_dense(const Handle& handle, Location where) {
  Recorder::current("a step", where).require_own(handle, where);
  if (handle.is_dense()) return handle;
  const Dims& dims = handle.dims();
  const int last = static_cast<int>(dims.size()) - 1;
  const bool repeats_along_rows = last >= 0 && dims[last].stride == 0 && dims[last].size > 1;
  // Only a bound on the rows carries over to the operator.
  const bool has_inner_bound =
      !handle.bounds().empty() && (last == 0 || handle.bounds().rbegin()->first > 0);
  if (!repeats_along_rows || has_inner_bound || handle.dtype() != DType::bf16) {
    return copy(handle, where);
  }
  std::vector<Subscript> first_column(last, Slice{});
  first_column.emplace_back(Expression(0));
  return step("Broadcast", {handle.index(first_column, where)}, {{"cols", dims[last].size}}, where)
      .reshape(handle.shape(), where);
}

Handle with_bounds_of(const Handle& model, const Handle& dense, Location where) {
  std::vector<Subscript> bounds(model.shape().size(), Slice{});
  for (const auto& [axis, bound] : model.bounds()) bounds[axis] = Slice{.stop = bound};
  return dense.index(bounds, where);
}

std::optional<Shape> common_shape(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  auto own = a.rbegin();
  for (auto other = b.rbegin(); other != b.rend(); ++other, ++own) {
    if (*own != *other && *own != 1 && *other != 1) return std::nullopt;
    *own = std::max(*own, *other);
  }
  return a;
}

int axis_of(const Handle& handle, int axis, Location where) {
  const auto rank = static_cast<int>(handle.dims().size());
  if (axis < -rank || axis >= rank) {
    reject<IndexError>(where, "{} has no axis {}", handle.text(), axis);
  }
  return axis < 0 ? axis + rank : axis;
}

}  // namespace ironsand
