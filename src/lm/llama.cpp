#include "ironsand/lm/llama.hpp"

namespace ironsand::lm {

Llama::Llama(const Decoder& decoder, const CompileOptions& options, Location where)
    : graph_(decoder.graph(where)),
      session_(decoder, graph_.compile({}, options, where),
               graph_.compile(decoder.prompt_types(), options, where), where) {}

Llama Llama::load(const std::filesystem::path& folder, std::optional<std::int64_t> max_seq_len,
                  Location where) {
  DecoderConfig config = DecoderConfig::read(folder / "config.json", where);
  config.max_seq_len = max_seq_len.value_or(config.max_seq_len);
  return Llama(Decoder(config, Checkpoint(folder, where).tensors(), where), {}, where);
}

Tokens Llama::generate(const Tokens& prompt, std::int64_t max_tokens, Sampler sampler,
                       const std::function<void(std::int32_t)>& on_token, Location where) {
  Generation generation(session_, prompt, max_tokens, sampler, where);
  Tokens tokens;
  stats_ = {};
  while (const auto token = generation.next()) {
    tokens.push_back(*token);
    stats_ = generation.stats();
    if (on_token) on_token(*token);
  }
  return tokens;
}

}  // namespace ironsand::lm
