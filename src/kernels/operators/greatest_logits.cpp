// The kernels of Sample.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "kernels/operators/draw.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"

namespace ironsand::builtin {
namespace {

constexpr float no_logit = -std::numeric_limits<float>::infinity();

/// Puts `value` in its place among the greatest so far, which are in descending order.
void keep_greatest(std::span<float> greatest, float value) {
  const auto place = std::ranges::upper_bound(greatest, value, std::greater());
  std::shift_right(place, greatest.end(), 1);
  if (place != greatest.end()) *place = value;
}

Cycles start_greatest(Written<float> greatest) {
  std::ranges::fill(greatest, no_logit);
  return std::ssize(greatest);
}

Cycles scan_greatest(Read<bf16> logits, Updated<float> greatest, std::int64_t count) {
  if (greatest.empty() || count < 0 || count > std::ssize(logits)) return {};
  float least = greatest.back();
  for (const float value : logits.first(count)) {
    if (!(value > least)) continue;
    keep_greatest(greatest, value);
    least = greatest.back();
  }
  return count / elements_per_cycle;
}

/// A message is the draw and then, except at the head of the chain, the greatest logits so far.
Cycles pass_greatest(Read<float> before, Read<float> own, Written<float> after) {
  constexpr std::size_t head = sizeof(Draw) / sizeof(float);
  if (before.size() < head || after.size() != head + own.size()) return {};
  std::memcpy(after.data(), before.data(), sizeof(Draw));
  std::ranges::copy(own, after.begin() + head);
  for (const float value : before.subspan(head)) keep_greatest(after.subspan(head), value);
  return std::ssize(after);
}

/// The first pass adds up the candidates' weights, and the second finds the token among them.
Cycles pick_token(Read<bf16> logits, Read<float> message, Updated<Pick> state, std::int64_t first,
                  std::int64_t count, std::int64_t pass) {
  constexpr std::int64_t head = sizeof(Draw) / sizeof(float);
  if (std::ssize(message) <= head || state.empty() || count < 0 || count > std::ssize(logits)) {
    return {};
  }
  Draw draw;
  std::memcpy(&draw, message.data(), sizeof draw);
  Pick& pick = state[0];
  const bool is_greedy = !(draw.temperature > 0);
  if (pick.is_final != 0 || (is_greedy && pass == 0)) return 0;
  const auto greatest = message.subspan(head);
  const float top = greatest[0];
  const float least =
      greatest[std::clamp<std::int64_t>(is_greedy ? 1 : draw.top_k, 1, std::ssize(greatest)) - 1];
  const double uniform = std::ldexp(draw.high, -21) + std::ldexp(draw.low, -53);
  const double goal = is_greedy ? 0 : uniform * pick.total;
  double& sum = pass == 0 ? pick.total : pick.running;
  for (std::int64_t i = 0; i < count && pick.is_final == 0; ++i) {
    const float value = logits[i];
    if (!(value >= least)) continue;
    const double temperature = draw.temperature;
    sum += value == top ? 1 : std::exp(value / temperature - top / temperature);
    pick.token = static_cast<std::int32_t>(first + i);
    pick.is_final = static_cast<int>(pass == 1 && sum > goal);
  }
  return count / elements_per_cycle;
}

}  // namespace

void add_greatest_logit_kernels(Registry& registry) {
  registry.add("op_start_greatest", host_code(start_greatest), counted_steps({1, 1}),
               Twin{"sample", "start_greatest"});
  registry.add("op_scan_greatest", host_code(scan_greatest), counted_steps({1, 1}),
               Twin{"sample", "scan_greatest"});
  registry.add("op_pass_greatest", host_code(pass_greatest), counted_steps({1, 1}),
               Twin{"sample", "pass_greatest"});
  registry.add("op_pick_token", host_code(pick_token), counted_steps({1, 1}),
               Twin{"sample", "pick_token"});
}

}  // namespace ironsand::builtin
