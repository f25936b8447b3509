#include <unistd.h>

#include <fstream>
#include <random>

#include "ironsand/lm/family.hpp"
#include "ironsand/lm/llama.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::lm {
namespace {

using testing::error_of;
using testing::Says;

const DecoderConfig tiny{.vocab_size = 64,
                         .hidden_size = 64,
                         .num_hidden_layers = 1,
                         .num_attention_heads = 2,
                         .num_key_value_heads = 1,
                         .intermediate_size = 64,
                         .max_seq_len = 12,
                         .prefill_chunk = 8,
                         .tie_word_embeddings = false};

TEST(Llama, StopsAtAnEndTokenAndAtTheEndOfTheContext) {
  DecoderConfig config = tiny;
  const NamedTensors weights = random_weights(config, 3);
  const Tokens prompt = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const Tokens all = Llama(Decoder(config, weights), {.check = true}).generate(prompt, 100);
  ASSERT_EQ(all.size(), 3U);
  config.eos = {all[0]};
  EXPECT_EQ(Llama(Decoder(config, weights)).generate(prompt, 100), Tokens{all[0]});
}

TEST(Llama, RunsAPromptAgainAfterItsMemoryIsReleased) {
  Llama model(Decoder(tiny, random_weights(tiny, 3)));
  const Tokens prompt = {1, 2, 3};
  const Tensor first = model.session().logits(prompt);
  model.graph().release();
  EXPECT_TRUE(model.session().logits(prompt) == first);
}

TEST(Llama, DecodesFromTheCacheThatItsFirstPromptLeft) {
  const Decoder decoder(tiny, random_weights(tiny, 3));
  Llama model(decoder);
  model.session().logits(Tokens{1, 2, 3});
  // A second run of the prompt would write over this mark.
  const Tensor values = model.graph().versions()[0].contents(decoder.states().at("values.0"));
  values.set(0, 64);
  model.session().logits(Tokens{1, 2, 3, 4});
  EXPECT_EQ(values.at(0), 64);
}

TEST(Family, AProgramCanAddItsOwn) {
  // With a gain of one after each layer, it is Llama.
  const auto make_layer = [](const DecoderConfig& config, std::int64_t layer,
                             const Weights& weights) -> Layer {
    return [inner = DecoderLayer(config, layer, weights),
            gain = weights.take("gain", {config.hidden_size})](const Call& call, const Handle& x) {
      return inner(call, x) * gain;
    };
  };
  static const Family& family = add_family({.model_type = "gained",
                                            .name = "Gained",
                                            .read = [](const Settings&, DecoderConfig&) {},
                                            .make_layer = make_layer});
  DecoderConfig config = tiny;
  config.model_type = family.model_type;
  NamedTensors weights = random_weights(tiny, 3);
  const Tokens prompt = {1, 2, 3};
  const Tensor expected = Llama(Decoder(tiny, weights)).session().logits(prompt);
  EXPECT_THAT(error_of([&] { Decoder(config, weights); }), Says("model.layers.0.gain is missing"));
  weights["model.layers.0.gain"] = Tensor::full(array_of<bf16>(64), 1);
  CausalLM model(Decoder(config, weights));
  EXPECT_EQ(model.graph().name, "Gained");
  EXPECT_TRUE(model.session().logits(prompt) == expected);
}

TEST(Decoder, ListsEveryWeightThatDoesNotFit) {
  NamedTensors weights = random_weights(tiny, 0);
  weights["model.norm.bias"] = weights["lm_head.weight"] = weights["model.norm.weight"];
  weights.erase("model.embed_tokens.weight");
  EXPECT_THAT(error_of([&] { Decoder(tiny, weights); }),
              Says("lm_test.cpp", "embed_tokens.weight is missing", "\"model.norm.bias\" is extra",
                   "lm_head.weight is bfloat16[64], not bfloat16[64, 64]"));
}

TEST(Checkpoint, ADamagedFileIsRefusedByNameOrStaysInsideItself) {
  const std::string header =
      R"({"a":{"dtype":"BF16","shape":[2,3],"data_offsets":[0,12]},)"
      R"("b":{"dtype":"F32","shape":[5],"data_offsets":[12,32]},"__metadata__":{"k":"\""}})";
  std::string sound = std::string(8, '\0') + header + std::string(32, '\1');
  sound[0] = static_cast<char>(header.size());
  const auto path = std::filesystem::temp_directory_path() /
                    ("ironsand-" + std::to_string(getpid()) + ".safetensors");
  const std::string_view symbols = "0123456789-[]{},:\"e.";
  std::mt19937 random(0);
  int accepted = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string damaged = sound;
    if (trial > 0) damaged[random() % (8 + header.size())] = symbols[random() % symbols.size()];
    if (trial % 10 == 9) damaged.resize(random() % damaged.size());
    std::ofstream(path, std::ios::binary) << damaged;
    try {
      std::int64_t bytes = 0;
      const Checkpoint checkpoint(path);
      for (const auto& [name, tensor] : checkpoint.tensors()) bytes += tensor.clone().bytes();
      EXPECT_EQ(bytes, 32);
      ++accepted;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), Says(path.string()));
    }
  }
  std::filesystem::remove(path);
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, 100);
}

}  // namespace
}  // namespace ironsand::lm
