#include "ironsand/lm/session.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>

#include "core/fail.hpp"
#include "os/fork.hpp"

namespace ironsand::lm {
namespace {

/// `room` is how many positions must be left after the tokens.
void require_prompt(const DecoderConfig& config, std::span<const std::int32_t> tokens,
                    std::int64_t room, Location where) {
  if (tokens.empty()) reject(where, "the prompt is empty");
  if (std::ssize(tokens) + room > config.max_seq_len) {
    reject(where, "the prompt has {}, and the context holds {}{}",
           counted(std::ssize(tokens), "token"), config.max_seq_len,
           room > 0 ? " with the answer" : "");
  }
  for (const std::int32_t& id : tokens) {
    if (id >= 0 && id < config.vocab_size) continue;
    fail<IndexError>(Kind::out_of_bounds, where, "token {} is {}, outside a vocabulary of {}",
                     &id - tokens.data(), id, config.vocab_size);
  }
}

void require_device_sampler(const Sampler& sampler, Location where) {
  if (sampler.temperature() > 0 && sampler.top_k().value_or(max_elements) > Sampler::device_top_k) {
    reject(where, "drawing on the device needs a top_k of at most {}", Sampler::device_top_k);
  }
}

}  // namespace

struct Session::State {
  SessionModel model;
  CompiledGraph decode, prompt;
  Tokens cached = {};
  std::vector<Prediction> last_calls = {};
  os::ForkSafeMutex mutex = {};

  Results run(std::span<const std::int32_t> tokens, Sampler& sampler, Location where) {
    const DecoderConfig& config = model.config;
    require_prompt(config, tokens, 0, where);
    if (!decode.is_loaded()) cached.clear();  // The graph was released.
    // In this order: loading the larger version moves the memory that they share.
    prompt.load();
    decode.load();
    const std::int64_t last = std::ssize(tokens) - 1;
    const Tensor draws = decode.contents(model.draws, where);
    std::ranges::copy(sampler.next_draw(), &draws.values<std::int32_t>()[4 * last]);

    // The last token always runs, for its logits.
    keep(std::ranges::mismatch(cached, tokens.first(last)).in1 - cached.begin());
    last_calls.clear();
    while (true) {
      Results results = run_next(tokens, where);
      last_calls.push_back(results.predicted_nanoseconds);
      if (cached.size() == tokens.size()) return results;
    }
  }

  /// The nearest position, at or before this one, that a call can go back to.
  std::int64_t restart_for(std::int64_t position) const {
    return model.is_recurrent ? position - position % model.config.chunk() : position;
  }

  /// Drops the cached tokens after the first `count`, and any more that must run again with them.
  void keep(std::int64_t count) {
    if (count < std::ssize(cached)) cached.resize(restart_for(count));
  }

  /// Runs one token or one chunk past those that are cached.
  Results run_next(std::span<const std::int32_t> tokens, Location where) {
    const std::int64_t chunk = model.config.chunk();
    std::int64_t start = std::ssize(cached), stop = std::ssize(tokens);
    const bool is_one_token = start + 1 == stop;
    if (!is_one_token) {
      // A chunk's whole window must lie in the tables, so near their end some tokens run again.
      start = std::min(start, model.config.table_rows() - chunk);
      stop = std::min(stop, restart_for(start) + chunk);
    }
    // If the call fails, it may have changed a recurrent state already.
    cached.resize(restart_for(start));
    Values values = {{"token", tokens[stop - 1]}, {"position", stop - 1}};
    std::vector<Tensor> inputs;
    if (!is_one_token) {
      inputs.push_back(Tensor::zeros(array_of<std::int32_t>(chunk)));
      std::ranges::copy(tokens.subspan(start, stop - start),
                        inputs[0].values<std::int32_t>().begin());
      values["start"] = start;
      values["rows"] = stop - start;
      if (model.rope_offset) values["rope_start"] = start + model.rope_offset(std::ssize(tokens));
    }
    Results results = (is_one_token ? decode : prompt).call(inputs, values, where);
    cached.insert(cached.end(), tokens.begin() + std::ssize(cached), tokens.begin() + stop);
    return results;
  }
};

Session::Session(const Decoder& decoder, CompiledGraph decode, CompiledGraph prompt, Location where)
    : Session(SessionModel{decoder.config(), decoder.states().at("draws"), decoder.is_recurrent()},
              std::move(decode), std::move(prompt), where) {}

Session::Session(SessionModel model, CompiledGraph decode, CompiledGraph prompt, Location where) {
  model.config.validate(where);
  if (!decode.shares_memory_with(prompt)) {
    reject(where, "a session needs two versions of one graph");
  }
  state_.reset(new State{std::move(model), std::move(decode), std::move(prompt)});
}

const DecoderConfig& Session::config() const { return state_->model.config; }

Tensor Session::logits(std::span<const std::int32_t> tokens, Location where) const {
  const std::lock_guard guard(state_->mutex);
  Sampler greedy = Sampler::greedy();
  return state_->run(tokens, greedy, where)[0].clone();
}

std::int32_t Session::draw(std::span<const std::int32_t> tokens, Sampler& sampler,
                           Location where) const {
  require_device_sampler(sampler, where);
  const std::lock_guard guard(state_->mutex);
  return static_cast<std::int32_t>(state_->run(tokens, sampler, where).carry.at("token"));
}

void Session::forget(std::int64_t position) const {
  const std::lock_guard guard(state_->mutex);
  state_->keep(std::max<std::int64_t>(position, 0));
}

std::vector<Prediction> Session::last_calls() const {
  const std::lock_guard guard(state_->mutex);
  return state_->last_calls;
}

double GenerationStats::predicted_ttft() const {
  return std::accumulate(prompt_calls.begin(), prompt_calls.end(), 0.0) / 1e9;
}

double GenerationStats::predicted_tokens_per_s() const {
  // A token's time grows in line with its position, so the two ends give the mean.
  const double mean = (second_call + latest_call) / 2;
  return mean > 0 ? 1e9 / mean : 0;
}

Generation::Generation(Session session, Tokens prompt, std::int64_t max_tokens, Sampler& sampler,
                       Location where)
    : session_(std::move(session)),
      tokens_(std::move(prompt)),
      left_(std::min(max_tokens, session_.config().max_seq_len - std::ssize(tokens_))),
      sampler_(&sampler),
      where_(where) {
  if (max_tokens < 0) reject(where, "max_tokens must not be negative, not {}", max_tokens);
  require_prompt(session_.config(), tokens_, 1, where);
  require_device_sampler(sampler, where);
}

std::optional<std::int32_t> Generation::next() {
  if (left_ == 0) return std::nullopt;
  const auto began = std::chrono::steady_clock::now();
  const std::int32_t token = session_.draw(tokens_, *sampler_, where_);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  if (stats_.tokens == 0) {
    stats_.ttft = taken.count();
    stats_.prompt_calls = session_.last_calls();
  } else {
    stats_.latest_call = std::move(session_.last_calls().back());
    if (stats_.tokens == 1) stats_.second_call = stats_.latest_call;
    later_seconds_ += taken.count();
    stats_.tokens_per_s = static_cast<double>(stats_.tokens) / later_seconds_;
  }
  ++stats_.tokens;
  tokens_.push_back(token);
  left_ = std::ranges::count(session_.config().eos, token) > 0 ? 0 : left_ - 1;
  return token;
}

}  // namespace ironsand::lm
