// Views become the patterns and per-call offsets of a Copy, or the ids of a Gather.

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"

namespace ironsand {
namespace {

/// The run of its storage that a view can touch. One that moves may touch all of it.
Handle reach_of_view(const Handle& view, Location where) {
  const Handle whole(view.storage());
  const auto offset = view.offset().constant();
  if (!offset) return whole.reshape({-1}, where);
  std::int64_t length = 1;
  for (const Dim& dim : view.dims()) length += (dim.size - 1) * dim.stride;
  return whole.at(AccessPattern::run(*offset, length), where);
}

/// The bound of a view with one, in elements of its innermost axis.
Expression bound_in_elements(const Handle& view) {
  const Shape shape = view.shape();
  const auto& [axis, bound] = *view.bounds().begin();
  return bound * elements_of({shape.begin() + axis + 1, shape.end()});
}

std::int64_t elements_above_bound(const Handle& view) {
  const Shape shape = view.shape();
  return elements_of({shape.begin(), shape.begin() + view.bounds().begin()->first});
}

Handle record_gather(const Handle& view, Keywords keywords, Location where) {
  Recorder& recorder = Recorder::current("a step", where);
  const Handle& ids = *view.row_ids();
  const std::int64_t rows = view.dims()[0].size;
  // A weight's array may be changed later, so each call checks it too.
  if (ids.role() == Role::input || ids.role() == Role::weight) {
    recorder.recording.id_limits.push_back({ids, rows, where});
  }
  if (ids.role() == Role::weight) {
    const std::int64_t start = *ids.offset().constant() * size_of(ids.dtype());
    require_ids_inside(ids.storage()->host.view(start, ids.type()), ids.elements(), rows,
                       ids.name(), where);
  }
  const Handle table = Handle(view.storage())
                           .at({*view.offset().constant(), view.dims()}, where)
                           .reshape({rows, -1}, where);
  keywords.emplace("id_dtype", ids.dtype());
  return record_operator("Gather", {table, ids}, keywords, true, where)[0].reshape(view.shape(),
                                                                                   where);
}

/// Only the part of a moving window that is within its bound must lie inside the axis.
void limit_window(const Handle& view, Location where) {
  if (!view.window()) return;
  const auto& [start, dim, length, axis, sliced_at] = *view.window();
  Recorder& recorder = Recorder::current("a step", where);
  for (const auto& [bounded, bound] : view.bounds()) {
    if (view.dims()[bounded] != dim || std::ranges::count(view.dims(), dim) > 1) continue;
    return recorder.add_limit(
        {start, 0, length, fmt::format("the end of a window along {}", axis), sliced_at, bound});
  }
  recorder.add_limit({start, 0, length - dim.size,
                      fmt::format("the start of {} along {}", dim.size, axis), sliced_at});
}

void record_view_copy(const Handle& source, const Handle& target, Keywords keywords,
                      Location where) {
  keywords.emplace("src", AccessPattern{0, source.dims()});
  keywords.emplace("dst", AccessPattern{0, target.dims()});
  std::int64_t offset_step = 0;
  for (const auto& [name, view] : {std::pair{"in_offset", source}, {"out_offset", target}}) {
    if (view.bounds().size() > 1) {
      fail(Kind::unsupported, where, "a copy with more than one bounded axis is not built");
    }
    limit_window(view, where);
    if (view.offset().constant()) continue;
    keywords.emplace(name, view.offset());
    offset_step = std::gcd(offset_step, view.offset().known_factor());
  }
  // Only alignment matters, and coarser steps would set equal designs apart.
  if (offset_step != 0) keywords.emplace("offset_step", std::gcd(offset_step, std::int64_t{4}));

  if (!source.bounds().empty() && !target.bounds().empty() &&
      (bound_in_elements(source) != bound_in_elements(target) ||
       elements_above_bound(source) != elements_above_bound(target))) {
    reject(where, "its source and its destination have different bounds");
  }
  const bool by_source = !source.bounds().empty();
  for (const auto& [axis, bound] : (by_source ? source : target).bounds()) {
    keywords.emplace(by_source ? "src_bound" : "dst_bound", axis);
    keywords.emplace("valid", bound);
  }
  record_operator("Copy", {reach_of_view(source, where), reach_of_view(target, where)}, keywords,
                  true, where);
}

bool is_strided(const Handle& view) {
  return !Handle(view.storage()).at({0, view.dims()}).is_dense();
}

}  // namespace

void require_ids_inside(const Tensor& ids, std::int64_t count, std::int64_t rows,
                        const std::string& name, Location where) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (const double id = ids.at(i); id < 0 || id >= static_cast<double>(rows)) {
      fail<IndexError>(Kind::out_of_bounds, where, "{}[{}] is {}, outside a table of {}", name, i,
                       id, counted(rows, "row"));
    }
  }
}

Handle record_copy(const std::vector<Handle>& operands, Keywords keywords, Location where) {
  Recorder& recorder = Recorder::current("a step", where);
  if (operands.empty() || operands.size() > 2) {
    reject<TypeError>(where, "it takes a source, and optionally a destination");
  }
  for (const Handle& operand : operands) recorder.require_own(operand, where);
  const Handle& source = operands[0];
  keywords.emplace("dtype", source.dtype());

  if (operands.size() == 1) {
    if (source.row_ids() != nullptr) return record_gather(source, keywords, where);
    const std::string name = fmt::format("Copy_{}.y", recorder.recording.steps.size());
    const Handle result = recorder.allocate(Role::intermediate, name, source.type());
    record_view_copy(source, result, keywords, where);
    return with_bounds_of(source, result, where);
  }

  const Handle& target = operands[1];
  if (target.row_ids() != nullptr) {
    fail(Kind::unsupported, where, "writing to gathered rows is not built");
  }
  // One pass needs patterns that share their levels, and a source that it does not overwrite.
  const bool needs_two_passes =
      source.row_ids() != nullptr || source.storage() == target.storage() ||
      (source.shape() != target.shape() && is_strided(source) && is_strided(target));
  record_view_copy(needs_two_passes ? record_copy({source}, {}, where) : source, target, keywords,
                   where);
  return target;
}

}  // namespace ironsand
