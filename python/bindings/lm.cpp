#include "ironsand/lm/predict.hpp"
#include "ironsand/lm/session.hpp"
#include "operators.hpp"

namespace ironsand::python {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void bind_checkpoint(nb::module_& module) {
  using lm::Checkpoint;
  nb::class_<Checkpoint>(module, "Checkpoint")
      .def("__init__", [](Checkpoint* self,
                          const nb::bytes& path) { new (self) Checkpoint(path.c_str(), caller()); })
      .def("names", &Checkpoint::names)
      .def("tensors", &Checkpoint::tensors)
      .def("fingerprint", &Checkpoint::fingerprint)
      .def("release", &Checkpoint::release);
}

void bind_decoder_config(nb::module_& module) {
  using lm::RopeScaling;
  nb::class_<RopeScaling>(module, "RopeScaling")
      .def(nb::init<double, double, double, std::int64_t>())
      .def_ro("factor", &RopeScaling::factor)
      .def_ro("low_freq_factor", &RopeScaling::low_freq_factor)
      .def_ro("high_freq_factor", &RopeScaling::high_freq_factor)
      .def_ro("original_max_position_embeddings", &RopeScaling::original_max_position_embeddings);

  using Config = lm::DecoderConfig;
  nb::class_<Config>(module, "DecoderConfig")
      .def(nb::init<>())
      .def_static("read",
                  [](const nb::bytes& path) { return Config::read(path.c_str(), caller()); })
      .def_rw("vocab_size", &Config::vocab_size)
      .def_rw("hidden_size", &Config::hidden_size)
      .def_rw("num_hidden_layers", &Config::num_hidden_layers)
      .def_rw("num_attention_heads", &Config::num_attention_heads)
      .def_rw("num_key_value_heads", &Config::num_key_value_heads)
      .def_rw("head_dim", &Config::head_dim)
      .def_rw("intermediate_size", &Config::intermediate_size)
      .def_rw("rope_theta", &Config::rope_theta)
      .def_rw("max_seq_len", &Config::max_seq_len)
      .def_rw("rope_scaling", &Config::rope_scaling)
      .def_rw("prefill_chunk", &Config::prefill_chunk)
      .def_rw("hidden_act", &Config::hidden_act)
      .def_rw("tie_word_embeddings", &Config::tie_word_embeddings)
      .def_rw("eps", &Config::eps)
      .def_rw("eos", &Config::eos)
      .def_rw("model_type", &Config::model_type)
      .def_rw("attention_bias", &Config::attention_bias)
      .def_rw("mlp_bias", &Config::mlp_bias)
      .def_rw("attention_multiplier", &Config::attention_multiplier)
      .def_rw("embedding_multiplier", &Config::embedding_multiplier)
      .def_rw("residual_multiplier", &Config::residual_multiplier)
      .def_rw("logits_scaling", &Config::logits_scaling)
      .def_rw("sliding_window", &Config::sliding_window)
      .def_rw("sliding_layers", &Config::sliding_layers)
      .def_rw("layers_without_rope", &Config::layers_without_rope)
      .def_rw("rotary_dim", &Config::rotary_dim)
      .def_rw("rope_factors", &Config::rope_factors)
      .def_rw("rope_context", &Config::rope_context)
      .def_rw("rope_amplitude", &Config::rope_amplitude)
      .def_rw("rope_local_base_freq", &Config::rope_local_base_freq)
      .def_rw("quantize", &Config::quantize)
      .def("validate", [](const Config& self) { self.validate(caller()); })
      .def("head_size", &Config::head_size)
      .def("chunk", &Config::chunk)
      .def("cache_bytes", &Config::cache_bytes);
}

void bind_generation(nb::module_& module) {
  using lm::Sampler;
  nb::class_<Sampler>(module, "Sampler")
      .def(
          "__init__",
          [](Sampler* self, double temperature, std::optional<std::int64_t> top_k,
             std::uint64_t seed) { new (self) Sampler(temperature, top_k, seed, caller()); },
          "temperature"_a = 0.7, "top_k"_a.none() = 50, "seed"_a = Sampler::default_seed)
      .def_prop_ro("temperature", &Sampler::temperature)
      .def_prop_ro("top_k", &Sampler::top_k)
      .def("__call__",
           [](Sampler& self, nb::handle logits) { return self(tensor_from(logits), caller()); });

  using lm::Session;
  nb::class_<Session>(module, "Session")
      .def(nb::init<lm::Decoder, CompiledGraph, CompiledGraph>())
      .def("logits",
           [](const Session& self, const lm::Tokens& tokens) {
             const Location where = caller();
             return run_quietly_released([&] { return self.logits(tokens, where); });
           })
      .def("forget", &Session::forget, Unlocked());

  using Stats = lm::GenerationStats;
  nb::class_<Stats>(module, "GenerationStats")
      .def(nb::init<>())
      .def_ro("ttft", &Stats::ttft)
      .def_ro("tokens_per_s", &Stats::tokens_per_s)
      .def_ro("tokens", &Stats::tokens)
      .def_prop_ro("predicted_ttft", &Stats::predicted_ttft)
      .def_prop_ro("predicted_tokens_per_s", &Stats::predicted_tokens_per_s);

  module.def("predict_speed", [](const lm::DecoderConfig& config, std::int64_t prompt_tokens,
                                 std::int64_t new_tokens) {
    const Location where = caller();
    std::vector<std::tuple<std::string, double, double>> rows;
    for (const auto& [chip, ttft, rate] : run_quietly_released(
             [&] { return lm::predict_speed(config, {prompt_tokens, new_tokens}, where); })) {
      const char* npu1_name = chip == Chip::phoenix ? "phoenix" : "hawk-point";
      rows.emplace_back(chip == Chip::krackan ? "krackan" : npu1_name, ttft, rate);
    }
    return rows;
  });

  using lm::Generation;
  nb::class_<Generation>(module, "Generation")
      .def(
          "__init__",
          [](Generation* self, const Session& session, const lm::Tokens& prompt,
             std::int64_t max_tokens, Sampler& sampler) {
            new (self) Generation(session, prompt, max_tokens, sampler, caller());
          },
          nb::keep_alive<1, 5>())
      .def("next",
           [](Generation& self) { return run_quietly_released([&] { return self.next(); }); })
      .def("stats", &Generation::stats, nb::rv_policy::copy);
}

}  // namespace

void bind_lm(nb::module_& module) {
  bind_checkpoint(module);
  bind_decoder_config(module);
  using lm::Decoder;
  nb::class_<Decoder>(module, "Decoder")
      .def("__init__",
           [](Decoder* self, const lm::DecoderConfig& config, const lm::NamedHandles& weights,
              const lm::Progress& progress) {
             new (self) Decoder(config, weights, caller(), progress);
           })
      .def("states", &Decoder::states, nb::rv_policy::copy)
      .def("record",
           [](const Decoder& self, const std::vector<Handle>& ids, const Expression& token,
              const Expression& position, const Expression& start, const Expression& rows) {
             Returned returned =
                 self.record(ids.empty() ? Handle() : ids[0], token, position, start, rows);
             return std::pair(returned.outputs[0], std::get<Handle>(returned.carry.at("token")));
           });
  bind_generation(module);
}

}  // namespace ironsand::python
