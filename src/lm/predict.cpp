#include "ironsand/lm/predict.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/lm/session.hpp"

namespace ironsand::lm {
namespace {

/// They all view one block of memory, which takes up no room while nothing writes to it.
NamedTensors zero_weights(const DecoderConfig& config, Location where) {
  const std::map<std::string, Shape> shapes = weight_shapes(config, where);
  std::int64_t largest = 0;
  for (const auto& [name, shape] : shapes) largest = std::max(largest, elements_of(shape));
  const Tensor zeros = Tensor::zeros(array_of<bf16>(largest));
  NamedTensors weights;
  for (const auto& [name, shape] : shapes) weights[name] = zeros.view(0, {DType::bf16, shape});
  return weights;
}

}  // namespace

std::vector<PredictedSpeed> predict_speed(const DecoderConfig& config, const Workload& workload,
                                          Location where) {
  const auto [prompt_tokens, new_tokens] = workload;
  if (prompt_tokens < 1 || new_tokens < 2 || prompt_tokens > config.max_seq_len - new_tokens) {
    reject(
        where,
        "a prediction needs a prompt and at least 2 new tokens, in a context of {}; not {} and {}",
        config.max_seq_len, prompt_tokens, new_tokens);
  }
  const Decoder decoder(config, zero_weights(config, where), where);
  std::vector<PredictedSpeed> speeds;
  for (const Chip chip : {Chip::phoenix, Chip::hawk_point, Chip::krackan}) {
    const CompileOptions options{.device = chip == Chip::krackan ? Device::npu2() : Device::npu1(),
                                 .chip = chip};
    Graph graph = decoder.graph(where);
    const CompiledGraph decode = graph.compile({}, options, where);
    const Session session(decoder, decode, graph.compile(decoder.prompt_types(), options, where));
    session.logits(Tokens(prompt_tokens, 0), where);
    GenerationStats stats{.prompt_calls = session.last_calls()};
    // A token's time grows in line with its position, so the middle one has the mean.
    const Values middle = {{"token", 0}, {"position", prompt_tokens + (new_tokens - 2) / 2}};
    stats.second_call = stats.latest_call = decode.call({}, middle, where).predicted_nanoseconds;
    speeds.push_back({chip, stats.predicted_ttft(), stats.predicted_tokens_per_s()});
  }
  return speeds;
}

}  // namespace ironsand::lm
