#pragma once

// This header says what MHA computes: its params, its operands and its reference. How that lies on
// the array is in catalog/attention.cpp.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/ops/definition.hpp"

namespace ironsand {

struct AttentionDefinition : OperatorDefinition {
  Param<> num_heads{this, "num_heads", {.help = "The number of heads of Q and O."}};
  Param<> num_KV_heads{
      this,
      "num_KV_heads",
      {.optional = true,
       .help = "The number of heads of K and V, which divides num_heads. By default, as many."}};
  Param<> seq_len{
      this,
      "seq_len",
      {.optional = true, .help = "The number of real queries. Rows of O past them are zero."}};
  Param<> seq_pad{this,
                  "seq_pad",
                  {.optional = true,
                   .help = "The rows of Q and O. By default, seq_len rounded up to 64, or 1."}};
  Param<> kv_len{
      this,
      "kv_len",
      {.optional = true,
       .help = "The rows of K and V, of which the queries are the last. By default, seq_pad."}};
  Param<> d{this, "d", 64, {.maximum = 512, .help = "The size of a head: a multiple of 16."}};
  Param<bool> causal{
      this, "causal", true, {.help = "Whether a query sees no key after its own position."}};
  Param<> window{this,
                 "window",
                 {.optional = true,
                  .minimum = 0,
                  .help = "How many positions away a query can see. By default, any number."}};
  Param<double> scale{
      this,
      "scale",
      {.optional = true, .help = "What the scores are multiplied by. By default, 1 / sqrt(d)."}};
  Param<bool> heads_interleaved{
      this, "heads_interleaved", false, {.help = "Whether Q and O are (position, head, d)."}};
  Param<bool> kv_interleaved{
      this, "kv_interleaved", false, {.help = "Whether K and V are (position, head, d)."}};
  Param<bool> packed{
      this,
      "packed",
      {.optional = true,
       .settable = false,
       .help = "Whether there is one query, so that a block of queries is several heads."}};

  static std::vector<Extent> axes(Field& interleaved, Field& heads, Field& positions,
                                  Field& width) {
    return {{interleaved, positions, heads}, {interleaved, heads, positions}, width};
  }
  In Q{this, "Q", axes(heads_interleaved, num_heads, seq_pad, d)};
  In K{this, "K", axes(kv_interleaved, num_KV_heads, kv_len, d)};
  In V{this, "V", axes(kv_interleaved, num_KV_heads, kv_len, d)};
  Out O{this, "O", axes(heads_interleaved, num_heads, seq_pad, d), {.like = &Q}};
  PerCall valid_queries{this, "valid_queries", seq_pad};
  PerCall valid_keys{this, "valid_keys", kv_len};
  /// If a call gives them, the positions at which the real queries and the real keys end.
  PerCall s_q{this, "s_q"};
  PerCall s_kv{this, "s_kv"};

  /// Further than any two positions are apart, and still safe to add to one.
  static constexpr std::int64_t far = 1 << 28;

  std::int64_t group() const { return num_heads / num_KV_heads; }
  bool has_one_query() const { return seq_pad == 1; }

  void validate() override {
    if (!seq_len.has_value() && !seq_pad.has_value()) {
      reject<TypeError>(where(), "MHA needs a value for seq_len");
    }
    if (!seq_pad.has_value()) seq_pad.assign(seq_len == 1 ? 1 : round_up(seq_len, 64));
    seq_len.default_to(seq_pad);
    packed.assign(has_one_query());
    kv_len.default_to(seq_pad);
    num_KV_heads.default_to(num_heads);
    scale.default_to(1 / std::sqrt(static_cast<double>(*d)));
    require_multiple(d, 16);
    require_multiple(num_heads, num_KV_heads, "num_KV_heads");
    if (s_q.varies() && has_one_query()) refuse("s_q is for more than one query");
    if (seq_len > seq_pad) refuse("seq_len is above seq_pad");
    if (kv_len < seq_pad) refuse("kv_len is below seq_pad");
    if (!std::isfinite(scale) || scale <= 0) refuse("scale must be positive");
  }

  /// Where an operand's rows lie, in elements.
  struct Strides {
    std::int64_t head, position;
  };
  Strides strides_of(bool interleaved, std::int64_t heads, std::int64_t positions) const {
    return interleaved ? Strides{d, heads * d} : Strides{positions * d, d};
  }

  /// One query against `count` keys and values, `stride` apart.
  void attend_on_host(const bf16* query, const bf16* keys, const bf16* values, std::int64_t count,
                      std::int64_t stride, bf16* out) const {
    check_interrupt();
    const std::int64_t width = d;
    std::vector<double> scores(count), sums(width);
    double greatest = -std::numeric_limits<double>::infinity(), total = 0;
    for (std::int64_t key = 0; key < count; ++key) {
      double dot = 0;
      for (std::int64_t i = 0; i < width; ++i) dot += double{query[i]} * keys[key * stride + i];
      greatest = std::max(greatest, scores[key] = dot * scale);
    }
    for (std::int64_t key = 0; key < count; ++key) {
      const double weight = std::exp(scores[key] - greatest);
      total += weight;
      for (std::int64_t i = 0; i < width; ++i) sums[i] += weight * values[key * stride + i];
    }
    for (std::int64_t i = 0; i < width; ++i) out[i] = bf16(static_cast<float>(sums[i] / total));
  }

  void reference(const HostCall& call) const override {
    std::int64_t queries = std::min(call[valid_queries], *seq_len);
    std::int64_t keys = valid_keys.varies() || call[valid_keys] < kv_len
                            ? call[valid_keys]
                            : kv_len - seq_pad + queries;
    const std::int64_t reach = window.value_or(far), start = keys - queries;
    if (s_q.varies() || call[s_q] != 0) queries = std::min(queries, call[s_q] - start);
    if (s_kv.varies() || call[s_kv] != 0) keys = std::min(keys, call[s_kv]);
    const Strides q = strides_of(heads_interleaved, num_heads, seq_pad);
    const Strides kv = strides_of(kv_interleaved, num_KV_heads, kv_len);
    const auto at = [&](const Slot& slot, std::int64_t offset) {
      return call[slot].values<bf16>().data() + offset;
    };
    std::ranges::fill(call[O].values<bf16>(), bf16{});
    for (std::int64_t head = 0; head < num_heads; ++head) {
      for (std::int64_t query = 0; query < queries; ++query) {
        const std::int64_t position = start + query;
        const std::int64_t first = std::max<std::int64_t>(position - reach, 0);
        const std::int64_t last = std::min(position + (causal ? 0 : reach), keys - 1);
        if (last < first) continue;
        const std::int64_t row = head * q.head + query * q.position;
        const std::int64_t key = head / group() * kv.head + first * kv.position;
        attend_on_host(at(Q, row), at(K, key), at(V, key), last - first + 1, kv.position,
                       at(O, row));
      }
    }
  }

  std::optional<Tolerance> tolerance() const override {
    return Tolerance{.rtol = 0.04, .atol = 0.15, .max_mismatch_frac = 0.005};
  }
  std::int64_t operations() const override { return 4 * num_heads * seq_len * kv_len * d; }
};

}  // namespace ironsand
