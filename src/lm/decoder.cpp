#include "ironsand/lm/decoder.hpp"

#include <cmath>

#include "ironsand/graph/functional.hpp"
#include "ironsand/lm/family.hpp"
#include "ironsand/lm/rope.hpp"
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
    if (family.make_layer_inputs) layer_inputs = family.make_layer_inputs(config, model);
    norm = RMSNorm(config, model["norm"], config.hidden_size);
    embedding_scale = config.embedding_multiplier;
    if (family.scales_embedding) {
      embedding_scale *= std::sqrt(static_cast<double>(config.hidden_size));
    }
  }

  Handle embedding;
  Linear head;
  double embedding_scale;
  Layer layer_inputs;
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

}  // namespace

std::map<std::string, Shape> weight_shapes(const DecoderConfig& config, Location where) {
  config.validate(where);
  // Making the blocks from no weights at all tells which ones they ask for.
  detail::WeightLedger ledger({}, family_of(config.model_type).renames, where);
  const detail::DecoderBlocks blocks(config, ledger);
  return ledger.wanted;
}

NamedTensors random_weights(const DecoderConfig& config, std::uint64_t seed, Location where) {
  const std::map<std::string, Shape> shapes = weight_shapes(config, where);
  const double norm_middle = 1 - family_of(config.model_type).norm_offset;
  NamedTensors weights;
  for (const auto& [name, shape] : shapes) {
    const double middle = shape.size() == 1 && !name.ends_with(".bias") ? norm_middle : 0;
    const double spread =
        shape.size() == 1 ? 0.2 : std::sqrt(3 / static_cast<double>(shape.back()));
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
  detail::WeightLedger ledger(std::move(weights), family_of(config_.model_type).renames, where);
  if (config_.quantize) ledger.quantize_products(progress);
  blocks_ = std::make_shared<const detail::DecoderBlocks>(config_, ledger);
  ledger.settle();
  states_ = std::move(ledger.states);
  states_.merge(sampling_states(config_, where));
  is_recurrent_ = ledger.has_recurrent_state;

  const auto table = [&](const char* name, const std::vector<double>& rates, double amplitude) {
    return weight(rope_angles(config_.table_rows(), rates, amplitude, DType::bf16), name, where);
  };
  angles_ = table("rope_angles", rope_rates(config_), config_.rope_amplitude);
  if (config_.rope_local_base_freq && !config_.sliding_layers.empty()) {
    const std::int64_t columns = config_.rotary_dim.value_or(config_.head_size());
    sliding_angles_ =
        table("sliding_rope_angles", rope_rates(columns, *config_.rope_local_base_freq), 1);
  }
}

Handle Decoder::embed(const TokenIds& ids) const {
  const Handle rows = lookup(blocks_->embedding, ids);
  return blocks_->embedding_scale == 1 ? rows : rows * blocks_->embedding_scale;
}

void Decoder::prepare(Call& call, const Handle& embeddings) const {
  call.angles = copy(call.current(angles_));
  call.sliding_angles = sliding_angles_ ? copy(call.current(sliding_angles_)) : call.angles;
  if (blocks_->layer_inputs) call.layer_inputs = blocks_->layer_inputs(call, embeddings);
}

const std::vector<Layer>& Decoder::layers() const { return blocks_->layers; }

Handle Decoder::head(const Handle& x) const {
  const std::optional<double> cap = config_.final_logit_softcapping;
  Handle normed = blocks_->norm(x.reshape({-1}));
  // The head is linear, and its input is much shorter than the logits.
  const double divisor = config_.logits_scaling * cap.value_or(1);
  if (divisor != 1) normed = normed / divisor;
  Handle logits = blocks_->head(normed);
  return cap ? step("Tanh", {logits}) * *cap : logits;
}

Returned Decoder::record(const Handle& ids, const Expression& token, const Expression& position,
                         const Expression& start, const Expression& rows) const {
  Call call = Call::of(ids, token, position, start, rows);
  Handle x = embed(call.ids);
  prepare(call, x);
  for (const Layer& layer : layers()) x = layer(call, x);
  return draw(call, head(call.last_row(x)), states_);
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
