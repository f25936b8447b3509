#include "ironsand/graph/functional.hpp"

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"

namespace ironsand {

Handle rms_norm(const Handle& x, const Handle& weight, std::optional<double> epsilon,
                Location where) {
  constexpr double bf16_epsilon = 0x1p-7;
  return step("RMSNorm", {x}, {{"weight", weight}, {"epsilon", epsilon.value_or(bf16_epsilon)}},
              where);
}

Handle layer_norm(const Handle& x, const Handle& weight, const Handle& bias, double epsilon,
                  Location where) {
  const Handle normed = step("LayerNorm", {x}, {{"weight", weight}, {"epsilon", epsilon}}, where);
  return bias ? Term(normed, where) + bias : normed;
}

Handle causal_conv1d(const Handle& x, const Handle& taps, const ConvState& carried,
                     Location where) {
  const Recorder& recorder = Recorder::current("causal_conv1d", where);
  for (const Handle& operand : {x, taps, carried.read, carried.write}) {
    recorder.require_own(operand, where);
  }
  const Shape shape = x.shape(), filter = taps.shape();
  if (shape.size() != 2 || filter.size() != 2 || filter[0] < 2 || filter[1] != shape[1] ||
      x.bounds().contains(1)) {
    reject(where, "{} cannot be convolved with {}, which must be (at least 2, its columns)",
           x.text(), taps.text());
  }
  const std::int64_t count = shape[0], kept = filter[0] - 1;
  for (const Handle& rows : {carried.read, carried.write}) {
    if (rows.shape() == Shape{kept, shape[1]}) continue;
    reject(where, "{} taps carry rows of ({}, {}), not {}", filter[0], kept, shape[1], rows.text());
  }

  const Handle joined = recorder.allocate(
      Role::intermediate, fmt::format("causal_conv1d_{}", recorder.recording.steps.size()),
      {x.dtype(), {kept + count, shape[1]}});
  const auto shifted = [&](std::int64_t first) {
    return with_bounds_of(x, joined.index({Slice{first, first + count}}, where), where);
  };
  const auto product = [&](std::int64_t tap) {
    return Term(shifted(tap), where) * taps.index({Expression(tap)}, where);
  };
  copy(carried.read, joined.first(kept, where), where);
  copy(x, shifted(kept), where);
  const Expression used = x.bounds().empty() ? Expression(count) : x.bounds().at(0);
  copy(joined.index({Slice{used, used + kept}}, where), carried.write, where);
  Handle total = product(0);
  for (std::int64_t tap = 1; tap <= kept; ++tap) total = Term(total, where) + product(tap);
  return total;
}

}  // namespace ironsand
