#include "ironsand/lm/decoder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/graph/functional.hpp"
#include "ironsand/lm/family.hpp"
#include "ironsand/lm/sampler.hpp"
#include "lm/weight_ledger.hpp"

namespace ironsand::lm {

struct detail::DecoderBlocks {
  DecoderBlocks(const DecoderConfig& config, WeightLedger& ledger) {
    const Weights all(ledger), model = all["model"];
    const Shape table = {config.vocab_size, config.hidden_size};
    // Tied tables may be stored once under either name. If both are stored, each serves as itself.
    const bool is_tied = config.tie_word_embeddings;
    const bool has_head = ledger.has("lm_head.weight");
    Handle projection;
    if (!is_tied || has_head) projection = all.take("lm_head.weight", table);
    const bool shares_head = is_tied && has_head && !ledger.has("model.embed_tokens.weight");
    embedding = shares_head ? projection : model.take("embed_tokens.weight", table);
    if (is_tied && !has_head) projection = embedding;
    head.weight = all.for_products(projection);
    head.outputs = config.vocab_size;

    const Family& family = family_of(config.model_type);
    for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
      layers.push_back(family.make_layer(config, layer, model["layers"][std::to_string(layer)]));
    }
    norm = RMSNorm(config, model["norm"], config.hidden_size);
    embedding_scale = config.embedding_multiplier;
    if (family.scales_embedding) {
      embedding_scale *= std::sqrt(static_cast<double>(config.hidden_size));
    }
  }

  Handle embedding;
  Linear head;
  double embedding_scale;
  std::vector<Layer> layers;
  RMSNorm norm;
};

namespace {

NamedHandles as_weights(const NamedTensors& tensors, Location where) {
  NamedHandles weights;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.elements() > 0) weights[name] = weight(tensor, name, where);
  }
  return weights;
}

/// The angle by which each pair of columns turns from one position to the next, before any scaling.
std::vector<double> plain_rates(const DecoderConfig& config, double base) {
  const std::int64_t size = config.rotary_size();
  std::vector<double> rates;
  for (std::int64_t i = 0; i < size; i += 2) {
    rates.push_back(std::pow(base, -static_cast<double>(i) / static_cast<double>(size)));
  }
  return rates;
}

std::vector<double> scaled_rates(const DecoderConfig& config) {
  std::vector<double> rates = plain_rates(config, config.rope_theta);
  for (std::size_t i = 0; i < config.rope_factors.size(); ++i) rates[i] /= config.rope_factors[i];
  if (const auto& scaling = config.rope_scaling) {
    for (double& rate : rates) {
      const double turns = rate * static_cast<double>(scaling->original_max_position_embeddings) /
                           (2 * std::numbers::pi);
      const double kept = std::clamp((turns - scaling->low_freq_factor) /
                                         (scaling->high_freq_factor - scaling->low_freq_factor),
                                     0.0, 1.0);
      rate *= kept + (1 - kept) / scaling->factor;
    }
  }
  return rates;
}

/// For each position, the cosine and the sine of each pair's angle.
Tensor rope_angles(std::int64_t positions, const std::vector<double>& rates, double amplitude) {
  Tensor angles = Tensor::zeros(array_of<bf16>(positions, 2 * std::ssize(rates)));
  bf16* next = angles.values<bf16>().data();
  for (std::int64_t position = 0; position < positions; ++position) {
    for (const double rate : rates) {
      const double angle = rate * static_cast<double>(position);
      *next++ = bf16(static_cast<float>(amplitude * std::cos(angle)));
      *next++ = bf16(static_cast<float>(amplitude * std::sin(angle)));
    }
  }
  return angles;
}

}  // namespace

std::map<std::string, Shape> weight_shapes(const DecoderConfig& config, Location where) {
  config.validate(where);
  // Making the blocks from no weights at all tells which ones they ask for.
  detail::WeightLedger ledger({}, where);
  const detail::DecoderBlocks blocks(config, ledger);
  return ledger.wanted;
}

NamedTensors random_weights(const DecoderConfig& config, std::uint64_t seed, Location where) {
  const std::map<std::string, Shape> shapes = weight_shapes(config, where);
  const double norm_middle = 1 - family_of(config.model_type).norm_offset;
  NamedTensors weights;
  for (const auto& [name, shape] : shapes) {
    const double middle = shape.size() == 1 && !name.ends_with(".bias") ? norm_middle : 0;
    const double spread = shape.size() == 1 ? 0.2 : std::sqrt(3 / static_cast<double>(shape[1]));
    const std::uint64_t own_seed = seed << 20 | weights.size();
    weights[name] =
        Tensor::random({DType::bf16, shape}, own_seed, middle - spread, middle + spread);
  }
  return weights;
}

Decoder::Decoder(DecoderConfig config, const NamedTensors& weights, Location where,
                 const Progress& progress)
    : Decoder(std::move(config), as_weights(weights, where), where, progress) {}

Decoder::Decoder(DecoderConfig config, NamedHandles weights, Location where,
                 const Progress& progress)
    : config_(std::move(config)) {
  config_.validate(where);
  detail::WeightLedger ledger(std::move(weights), where);
  if (config_.quantize) ledger.quantize_products(progress);
  blocks_ = std::make_shared<const detail::DecoderBlocks>(config_, ledger);
  ledger.settle();
  const std::int64_t positions = config_.max_seq_len;
  angles_ = weight(rope_angles(positions, scaled_rates(config_), config_.rope_amplitude),
                   "rope_angles", where);
  if (config_.rope_local_base_freq && !config_.sliding_layers.empty()) {
    const std::vector<double> rates = plain_rates(config_, *config_.rope_local_base_freq);
    sliding_angles_ = weight(rope_angles(positions, rates, 1), "sliding_rope_angles", where);
  }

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
  Call call{.is_prompt = static_cast<bool>(ids),
            .count = ids ? ids.elements() : 1,
            .start = ids ? start : position,
            .position = position,
            .rows = ids ? rows : Expression(1),
            .states = &states_};
  const Handle& embedding = blocks_->embedding;
  Handle x = copy(ids ? embedding.rows(ids.first(rows)) : embedding[Slice{token, token + 1}]);
  if (blocks_->embedding_scale != 1) x = x * blocks_->embedding_scale;
  call.angles = copy(call.current(angles_));
  call.sliding_angles = sliding_angles_ ? copy(call.current(sliding_angles_)) : call.angles;

  for (const Layer& layer : blocks_->layers) x = layer(call, x);

  Handle last = blocks_->norm(ids ? copy(Handle(x.storage())[rows - 1]) : x.reshape({-1}));
  // The head is linear, and its input is much shorter than the logits.
  if (config_.logits_scaling != 1) last = last / config_.logits_scaling;
  const Handle logits = blocks_->head(last);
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
  graph.name = family_of(config_.model_type, where).name;
  return graph;
}

InputTypes Decoder::prompt_types() const {
  return {{"ids", array_of<std::int32_t>(config_.chunk())}};
}

}  // namespace ironsand::lm
