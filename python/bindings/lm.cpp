#include "ironsand/lm/predict.hpp"
#include "ironsand/lm/recurrent.hpp"
#include "ironsand/lm/rope.hpp"
#include "ironsand/lm/session.hpp"
#include "ironsand/lm/settings.hpp"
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
      .def_static("parse",
                  [](std::string_view text, const nb::bytes& source) {
                    return Config::of(lm::Settings::parse(text, source.c_str(), caller()),
                                      caller());
                  })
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
      .def_rw("recurrent_layers", &Config::recurrent_layers)
      .def_rw("conv_kernel", &Config::conv_kernel)
      .def_rw("conv_bias", &Config::conv_bias)
      .def_rw("mixer_bias", &Config::mixer_bias)
      .def_rw("mamba_n_heads", &Config::mamba_n_heads)
      .def_rw("mamba_d_head", &Config::mamba_d_head)
      .def_rw("mamba_d_state", &Config::mamba_d_state)
      .def_rw("mamba_n_groups", &Config::mamba_n_groups)
      .def_rw("global_head_dim", &Config::global_head_dim)
      .def_rw("turning_pairs", &Config::turning_pairs)
      .def_rw("num_kv_shared_layers", &Config::num_kv_shared_layers)
      .def_rw("use_double_wide_mlp", &Config::use_double_wide_mlp)
      .def_rw("ple_dim", &Config::ple_dim)
      .def_rw("final_logit_softcapping", &Config::final_logit_softcapping)
      .def("validate", [](const Config& self) { self.validate(caller()); })
      .def("head_size", &Config::head_size)
      .def("chunk", &Config::chunk)
      .def("cache_bytes", &Config::cache_bytes)
      .def("table_rows", &Config::table_rows)
      .def("fit_context", &Config::fit_context)
      .def("rope_rates", [](const Config& self) { return lm::rope_rates(self); });
  module.def("read_end_tokens", [](const nb::bytes& path) {
    return lm::read_end_tokens(path.c_str(), lm::Settings(path.c_str(), caller()), caller());
  });
}

void bind_generation(nb::module_& module) {
  using lm::Sampler;
  nb::class_<Sampler>(
      module, "Sampler",
      "Draws tokens from the `top_k` greatest logits. Call it on a row of logits to draw one token "
      "on the host. The same `seed` gives the same draws on every machine.")
      .def(
          "__init__",
          [](Sampler* self, double temperature, std::optional<std::int64_t> top_k,
             std::uint64_t seed) { new (self) Sampler(temperature, top_k, seed, caller()); },
          "temperature"_a = 0.7, "top_k"_a.none() = 50, "seed"_a = Sampler::default_seed)
      .def_prop_ro(
          "temperature", &Sampler::temperature,
          "What the logits are divided by before a draw. At 0, the first greatest logit is taken.")
      .def_prop_ro("top_k", &Sampler::top_k,
                   "How many of the greatest logits are candidates, or None for all. A model draws "
                   "on the device from at most 64.")
      .def("__call__",
           [](Sampler& self, nb::handle logits) { return self(tensor_from(logits), caller()); });

  using lm::Session;
  nb::class_<Session>(
      module, "Session",
      "Runs a model's prompt and decode graphs, and remembers which tokens the cache holds. A call "
      "runs only the tokens after those that it shares with the last call.")
      .def(
          "__init__",
          [](Session* self, const lm::DecoderConfig& config, const Handle& draws, bool is_recurrent,
             const std::function<std::int64_t(std::int64_t)>& rope_offset,
             const CompiledGraph& decode, const CompiledGraph& prompt) {
            new (self)
                Session({config, draws, is_recurrent, rope_offset}, decode, prompt, caller());
          },
          "config"_a, "draws"_a, "is_recurrent"_a, "rope_offset"_a.none(), "decode"_a, "prompt"_a)
      .def(
          "logits",
          [](const Session& self, const lm::Tokens& tokens) {
            const Location where = caller();
            return run_quietly_released([&] { return self.logits(tokens, where); });
          },
          "Takes a list of token ids, and returns the logits of the token that follows them.")
      .def("forget", &Session::forget, Unlocked(),
           "Drops what the cache holds from a position on. Call it after you have called the "
           "model's graph yourself.");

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

void bind_decoder_call(nb::module_& module) {
  using lm::Call;
  nb::class_<Call>(module, "DecoderCall")
      .def_static("of", &Call::of)
      .def_ro("is_prompt", &Call::is_prompt)
      .def_ro("start", &Call::start)
      .def_prop_ro("ids", [](const Call& self) { return self.ids; })
      .def("current", &Call::current)
      .def("last_row", &Call::last_row)
      .def("draw", [](const Call& self, const Handle& logits, const lm::NamedHandles& states) {
        const Returned returned = lm::draw(self, logits, states);
        return std::pair(returned.outputs[0], std::get<Handle>(returned.carry.at("token")));
      });
  module.def("lookup", [](const Handle& table, const lm::TokenIds& ids) {
    return lm::lookup(table, ids, caller());
  });
  module.def("sampling_states",
             [](const lm::DecoderConfig& config) { return lm::sampling_states(config, caller()); });
}

/// The steps of the blocks. Python's own blocks hold the weights, and pass them to these.
void bind_block_steps(nb::module_& module) {
  module.def("renamed", &lm::renamed);
  module.def("require_activation",
             [](std::string_view name) { lm::require_activation(name, caller()); });
  module.def("activate", [](std::string_view name, const Handle& x) {
    return lm::activate(name, x, caller());
  });
  module.def("residual_add", [](const Handle& x, const Handle& output, double multiplier) {
    return lm::residual_add(x, output, multiplier, caller());
  });
  module.def("split_linear", [](const Handle& weight, const Handle& bias, std::int64_t outputs,
                                const std::vector<std::int64_t>& rows) {
    lm::Linear whole;
    std::tie(whole.weight, whole.bias, whole.outputs) = std::tie(weight, bias, outputs);
    std::vector<std::pair<Handle, Handle>> parts;
    parts.reserve(rows.size());
    for (const lm::Linear& part : whole.split(rows)) parts.emplace_back(part.weight, part.bias);
    return parts;
  });

  module.def("rope_rates",
             [](std::int64_t columns, double base) { return lm::rope_rates(columns, base); });
  module.def("rope_angles",
             [](std::int64_t positions, const std::vector<double>& rates, double amplitude) {
               return lm::rope_angles(positions, rates, amplitude, DType::f32, caller());
             });
  module.def("rotate", [](const Handle& heads, const Handle& angles) {
    return lm::rotate(heads, angles, caller());
  });

  using lm::AttentionMask;
  nb::class_<AttentionMask>(module, "AttentionMask")
      .def(nb::init<bool, std::optional<std::int64_t>, std::optional<double>>(), "causal"_a,
           "window"_a.none(), "scale"_a.none());
  module.def("attend",
             [](const Handle& q, const Handle& k, const Handle& v, const AttentionMask& mask) {
               return lm::attend(q, k, v, mask, caller());
             });
  using lm::KVCache;
  nb::class_<KVCache>(module, "KVCache")
      .def(nb::init<Handle, Handle>())
      .def_static("shape_of",
                  [](const lm::DecoderConfig& config) {
                    return KVCache::type_of(config, config.head_size()).shape;
                  })
      .def("attend", [](const KVCache& self, const lm::Call& call, const Handle& q, const Handle& k,
                        const Handle& v, const AttentionMask& mask) {
        return self.attend(call, q, k, v, mask, caller());
      });

  using lm::Checkpoints;
  nb::class_<Checkpoints>(module, "Checkpoints")
      .def(nb::init<Handle, std::int64_t>())
      .def_static(
          "shape_of",
          [](const Shape& one, std::int64_t max_seq_len, std::int64_t chunk) {
            return Checkpoints::type_of({DType::bf16, one}, max_seq_len, chunk, caller()).shape;
          })
      .def("before", &Checkpoints::before)
      .def("after", &Checkpoints::after);
  module.def("causal_conv1d",
             [](const Handle& x, const Handle& taps, const Handle& read, const Handle& write) {
               return causal_conv1d(x, taps, {read, write}, caller());
             });
}

}  // namespace

void bind_lm(nb::module_& module) {
  bind_checkpoint(module);
  bind_decoder_config(module);
  bind_decoder_call(module);
  bind_block_steps(module);
  using lm::Decoder;
  nb::class_<Decoder>(module, "Decoder")
      .def("__init__",
           [](Decoder* self, const lm::DecoderConfig& config, const lm::NamedHandles& weights,
              const lm::Progress& progress) {
             new (self) Decoder(config, weights, caller(), progress);
           })
      .def("states", &Decoder::states, nb::rv_policy::copy)
      .def("is_recurrent", &Decoder::is_recurrent)
      .def("embed", &Decoder::embed)
      .def("prepare", &Decoder::prepare)
      .def("layer", [](const Decoder& self, std::size_t index, const lm::Call& call,
                       const Handle& x) { return self.layers().at(index)(call, x); })
      .def("head", &Decoder::head);
  bind_generation(module);
}

}  // namespace ironsand::python
