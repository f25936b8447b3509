// Generates token ids with a Llama model on the virtual NPU.
//
//   generate FOLDER ID...   continues the ids, with the model in that folder
//   generate                checks a tiny random model against its host reference

#include <iostream>
#include <ironsand/lm/llama.hpp>
#include <string>

using namespace ironsand;
using namespace ironsand::lm;

namespace {

void print_token(std::int32_t token) { std::cout << token << ' ' << std::flush; }

bool tiny_model_agrees_with_itself() {
  const DecoderConfig config{.vocab_size = 256,
                             .hidden_size = 128,
                             .num_hidden_layers = 2,
                             .num_attention_heads = 4,
                             .num_key_value_heads = 2,
                             .intermediate_size = 256,
                             .max_seq_len = 64,
                             .prefill_chunk = 8,
                             .tie_word_embeddings = false};
  // With `check`, a step that differs from its reference throws.
  Llama model(Decoder(config, random_weights(config, 1)), {.check = true});
  Tokens tokens = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5};
  const Tokens drawn = model.generate(tokens, 6, Sampler::greedy(), print_token);

  // What it decoded token by token must be what it makes of the same tokens as one prompt.
  tokens.insert(tokens.end(), drawn.begin(), drawn.end());
  const Tensor stepwise = model.session().logits(tokens);
  model.session().forget();
  const Verdict verdict =
      compare(model.session().logits(tokens), stepwise, Tolerance::relative(0.02, 0.1));
  std::cout << '\n' << verdict.detail << '\n';
  return verdict && drawn.size() == 6;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1) return tiny_model_agrees_with_itself() ? 0 : 1;
  Tokens prompt;
  for (int i = 2; i < argc; ++i) prompt.push_back(std::stoi(argv[i]));
  Llama model = Llama::load(argv[1]);
  model.generate(prompt, 40, Sampler::greedy(), print_token);
  std::cout << '\n' << model.stats().tokens_per_s << " tokens per second on this host\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
