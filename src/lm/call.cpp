#include "ironsand/lm/call.hpp"

#include "ironsand/lm/sampler.hpp"

namespace ironsand::lm {

Handle lookup(const Handle& table, const TokenIds& ids, Location where) {
  if (const auto* several = std::get_if<Handle>(&ids)) {
    return copy(table.rows(*several, where), where);
  }
  const auto& token = std::get<Expression>(ids);
  return copy(table.index({Slice{token, token + 1}}, where), where);
}

Call Call::of(const Handle& ids, const Expression& token, const Expression& position,
              const Expression& start, const Expression& rows) {
  if (!ids) return {.start = position, .position = position, .rows = 1, .ids = token};
  return {.is_prompt = true,
          .count = ids.elements(),
          .start = start,
          .position = position,
          .rows = rows,
          .ids = ids.first(rows)};
}

Handle Call::current(const Handle& table) const {
  const Handle window = table[Slice{start, start + count}];
  return is_prompt ? window.first(rows) : window;
}

Handle Call::last_row(const Handle& x) const {
  return (is_prompt ? copy(x[rows - 1]) : x).reshape({1, -1});
}

NamedHandles sampling_states(const DecoderConfig& config, Location where) {
  return {{"draws", state(array_of<std::int32_t>(config.max_seq_len, 4), "draws", where)},
          {"tokens", state(array_of<std::int32_t>(config.max_seq_len), "tokens", where)}};
}

Returned draw(const Call& call, const Handle& logits, const NamedHandles& states) {
  const Handle flat = logits.reshape({-1});
  const std::vector<Handle> drawn = step_all(
      "Sample", {flat, states.at("draws"), states.at("tokens")},
      {{"k_max", Sampler::device_top_k}, {"row", call.position * 4}, {"at", call.position}});
  return {{flat}, {{"token", drawn[1]}, {"position", call.position + 1}}};
}

}  // namespace ironsand::lm
