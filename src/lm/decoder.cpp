#include "ironsand/lm/decoder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/graph/functional.hpp"
#include "ironsand/lm/sampler.hpp"

namespace ironsand::lm {
namespace {

const std::string embedding_name = "model.embed_tokens.weight";
const std::string head_name = "lm_head.weight";

std::string in_layer(std::int64_t layer, std::string_view part) {
  return fmt::format("model.layers.{}.{}.weight", layer, part);
}

std::map<std::string, Shape> weight_shapes(const DecoderConfig& config) {
  const std::int64_t hidden = config.hidden_size, inner = config.intermediate_size;
  const std::int64_t queries = config.num_attention_heads * config.head_size();
  const std::int64_t keys = config.num_key_value_heads * config.head_size();
  std::map<std::string, Shape> shapes = {{embedding_name, {config.vocab_size, hidden}},
                                         {"model.norm.weight", {hidden}}};
  if (!config.tie_word_embeddings) shapes[head_name] = {config.vocab_size, hidden};
  const std::pair<const char*, Shape> parts[] = {
      {"input_layernorm", {hidden}},           {"self_attn.q_proj", {queries, hidden}},
      {"self_attn.k_proj", {keys, hidden}},    {"self_attn.v_proj", {keys, hidden}},
      {"self_attn.o_proj", {hidden, queries}}, {"post_attention_layernorm", {hidden}},
      {"mlp.gate_proj", {inner, hidden}},      {"mlp.up_proj", {inner, hidden}},
      {"mlp.down_proj", {hidden, inner}}};
  for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
    for (const auto& [part, shape] : parts) shapes[in_layer(layer, part)] = shape;
  }
  return shapes;
}

void require_weights(const DecoderConfig& config, const NamedHandles& weights, Location where) {
  const auto shapes = weight_shapes(config);
  std::vector<std::string> problems;
  for (const auto& [name, shape] : shapes) {
    const auto found = weights.find(name);
    if (found == weights.end() || !found->second) {
      problems.push_back(name + " is missing");
    } else if (const Handle& given = found->second;
               given.shape() != shape || !is_float(given.dtype())) {
      problems.push_back(fmt::format("{} is {}, not {}", name, given.type().text(),
                                     Type{DType::bf16, shape}.text()));
    } else if (given.role() != Role::weight || !given.is_dense()) {
      problems.push_back(name + " is not a dense weight");
    }
  }
  for (const auto& [name, handle] : weights) {
    const bool is_spare = name == head_name || name.ends_with("rotary_emb.inv_freq");
    if (!shapes.contains(name) && !is_spare) problems.push_back(fmt::format("{:?} is extra", name));
  }
  if (problems.empty()) return;
  constexpr std::int64_t listed = 12;
  if (const std::int64_t more = std::ssize(problems) - listed; more > 0) {
    problems.resize(listed);
    problems.push_back(fmt::format("and {} more", more));
  }
  reject(where, "the weights do not fit the model: {}", fmt::join(problems, "; "));
}

NamedHandles as_weights(const NamedTensors& tensors, Location where) {
  NamedHandles weights;
  for (const auto& [name, tensor] : tensors) weights[name] = weight(tensor, name, where);
  return weights;
}

/// For each position, the cosine and the sine of each pair's angle.
Tensor rope_angles(const DecoderConfig& config) {
  const std::int64_t size = config.head_size();
  std::vector<double> rates;
  for (std::int64_t i = 0; i < size; i += 2) {
    double rate = std::pow(config.rope_theta, -static_cast<double>(i) / static_cast<double>(size));
    if (const auto& scaling = config.rope_scaling) {
      const double turns = rate * static_cast<double>(scaling->original_max_position_embeddings) /
                           (2 * std::numbers::pi);
      const double kept = std::clamp((turns - scaling->low_freq_factor) /
                                         (scaling->high_freq_factor - scaling->low_freq_factor),
                                     0.0, 1.0);
      rate *= kept + (1 - kept) / scaling->factor;
    }
    rates.push_back(rate);
  }
  Tensor angles = Tensor::zeros(array_of<bf16>(config.max_seq_len, size));
  bf16* next = angles.values<bf16>().data();
  for (std::int64_t position = 0; position < config.max_seq_len; ++position) {
    for (const double rate : rates) {
      const double angle = rate * static_cast<double>(position);
      *next++ = bf16(static_cast<float>(std::cos(angle)));
      *next++ = bf16(static_cast<float>(std::sin(angle)));
    }
  }
  return angles;
}

}  // namespace

NamedTensors random_weights(const DecoderConfig& config, std::uint64_t seed, Location where) {
  config.validate(where);
  NamedTensors weights;
  for (const auto& [name, shape] : weight_shapes(config)) {
    const double middle = shape.size() == 1 ? 1 : 0;
    const double spread = shape.size() == 1 ? 0.2 : std::sqrt(3 / static_cast<double>(shape[1]));
    const std::uint64_t own_seed = seed << 20 | weights.size();
    weights[name] =
        Tensor::random({DType::bf16, shape}, own_seed, middle - spread, middle + spread);
  }
  return weights;
}

Decoder::Decoder(DecoderConfig config, const NamedTensors& weights, Location where)
    : Decoder(std::move(config), as_weights(weights, where), where) {}

Decoder::Decoder(DecoderConfig config, NamedHandles weights, Location where)
    : config_(std::move(config)), weights_(std::move(weights)) {
  config_.validate(where);
  require_weights(config_, weights_, where);
  for (const auto& [name, shape] : weight_shapes(config_)) {
    Handle& held = weights_.at(name);
    if (held.dtype() == DType::bf16) continue;
    const std::int64_t start = held.offset().evaluate(0) * size_of(held.dtype());
    held = weight(held.storage()->host.view(start, held.type()).cast(DType::bf16), name, where);
  }
  angles_ = weight(rope_angles(config_), "rope_angles", where);

  const auto add_state = [&](const std::string& name, const Type& type) {
    states_[name] = state(type, name, where);
  };
  // Attention reads keys in whole blocks.
  const Type cache = array_of<bf16>(round_up(config_.max_seq_len, 64), config_.num_key_value_heads,
                                    config_.head_size());
  for (std::int64_t layer = 0; layer < config_.num_hidden_layers; ++layer) {
    add_state(fmt::format("keys.{}", layer), cache);
    add_state(fmt::format("values.{}", layer), cache);
  }
  add_state("draws", array_of<std::int32_t>(config_.max_seq_len, 4));
  add_state("tokens", array_of<std::int32_t>(config_.max_seq_len));
}

Returned Decoder::record(const Handle& ids, const Expression& token, const Expression& position,
                         const Expression& start, const Expression& rows) const {
  const std::int64_t count = ids ? ids.elements() : 1;
  // The rows of a table, by position, that this call runs.
  const auto current = [&](const Handle& table) {
    return ids ? table[Slice{start, start + count}].first(rows)
               : table[Slice{position, position + 1}];
  };
  const Handle& embedding = weights_.at(embedding_name);
  Handle x = copy(ids ? embedding.rows(ids.first(rows)) : embedding[Slice{token, token + 1}]);
  const Handle angles = copy(current(angles_));

  for (std::int64_t layer = 0; layer < config_.num_hidden_layers; ++layer) {
    const auto own = [&](std::string_view part) { return weights_.at(in_layer(layer, part)); };
    const auto heads = [&](const Handle& from, std::string_view part) {
      return linear(from, own(part)).reshape({count, -1, config_.head_size()});
    };
    const Handle keys = states_.at(fmt::format("keys.{}", layer));
    const Handle values = states_.at(fmt::format("values.{}", layer));

    Handle normed = rms_norm(x, own("input_layernorm"), config_.eps);
    const Handle queries = rope(heads(normed, "self_attn.q_proj"), angles);
    copy(rope(heads(normed, "self_attn.k_proj"), angles), current(keys));
    copy(heads(normed, "self_attn.v_proj"), current(values));
    const Handle attended =
        step("MHA", {queries, keys.first(position + 1), values.first(position + 1)},
             {{"heads_interleaved", true}, {"kv_interleaved", true}});
    x = x + linear(attended.reshape({count, -1}), own("self_attn.o_proj"));

    normed = rms_norm(x, own("post_attention_layernorm"), config_.eps);
    const Handle gate = silu(linear(normed, own("mlp.gate_proj")));
    x = x + linear(gate * linear(normed, own("mlp.up_proj")), own("mlp.down_proj"));
  }

  const Handle last = ids ? copy(Handle(x.storage())[rows - 1]) : x.reshape({-1});
  const Handle logits = linear(rms_norm(last, weights_.at("model.norm.weight"), config_.eps),
                               config_.tie_word_embeddings ? embedding : weights_.at(head_name));
  const std::vector<Handle> drawn =
      step_all("Sample", {logits, states_.at("draws"), states_.at("tokens")},
               {{"k_max", Sampler::device_top_k}, {"row", position * 4}, {"at", position}});
  return {{logits}, {{"token", drawn[1]}, {"position", position + 1}}};
}

Graph Decoder::graph(Location where) const {
  Graph graph(
      {optional_input("ids"), carried("token"), carried("position"), scratchpad("start", 0),
       scratchpad("rows", 1)},
      [decoder = *this](const Handle& ids, const Expression& token, const Expression& position,
                        const Expression& start, const Expression& rows) {
        return decoder.record(ids, token, position, start, rows);
      },
      where);
  graph.name = "Llama";
  return graph;
}

InputTypes Decoder::prompt_types() const {
  return {{"ids", array_of<std::int32_t>(config_.chunk())}};
}

}  // namespace ironsand::lm
