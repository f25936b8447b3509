#include <cmath>
#include <limits>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// A pipeline is two cores. The first holds a block of queries and weighs each block of keys, with
/// a running softmax; the second adds up the values. A block of queries is a run of one head's, or,
/// where there is one query, that query in several heads that share their keys.
struct Attention : OperatorDefinition {
  Param<> num_heads{this, "num_heads"};
  Param<> num_KV_heads{this, "num_KV_heads", {.optional = true}};
  Param<> seq_len{this, "seq_len", {.optional = true}};
  Param<> seq_pad{this, "seq_pad", {.optional = true}};
  Param<> kv_len{this, "kv_len", {.optional = true}};
  Param<> d{this, "d", 64, {.maximum = 512}};
  Param<bool> causal{this, "causal", true};
  Param<> window{this, "window", {.optional = true, .minimum = 0}};
  Param<double> scale{this, "scale", {.optional = true}};
  Param<bool> heads_interleaved{this, "heads_interleaved", false};
  Param<bool> kv_interleaved{this, "kv_interleaved", false};
  Tunable<> num_pipelines{this, "num_pipelines"};
  Tunable<> B_q{this, "B_q", {.maximum = 64}};
  Tunable<> pv_cores{this, "pv_cores", 1, {.maximum = 2}};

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

  /// Further than any two positions are apart, and still safe to add to one.
  static constexpr std::int64_t far = 1 << 28;

  std::int64_t group() const { return num_heads / num_KV_heads; }
  bool has_one_query() const { return seq_pad == 1; }
  std::int64_t block_rows() const { return has_one_query() ? largest_divisor(group(), B_q) : *B_q; }
  std::int64_t block_keys() const { return d <= 128 ? 64 : d <= 256 ? 32 : 16; }
  std::int64_t padded_queries() const { return has_one_query() ? 1 : round_up(seq_pad, B_q); }
  std::int64_t padded_keys() const { return round_up(kv_len, block_keys()); }
  /// A pipeline takes three of the shims' channels.
  std::int64_t most_pipelines() const { return 2 * device().columns() / 3; }
  bool fits(std::int64_t rows) const {
    const std::int64_t keys = 2 * block_keys() * d * 2;
    return fits_core({keys, rows * d * 2, rows * block_keys() * 8, rows * 16 + 96}) &&
           fits_core({keys, rows * d * 6});
  }

  void validate() override {
    if (!seq_len.has_value() && !seq_pad.has_value()) {
      reject<TypeError>(where(), "MHA needs a value for seq_len");
    }
    if (!seq_pad.has_value()) seq_pad.assign(seq_len == 1 ? 1 : round_up(seq_len, 64));
    seq_len.default_to(seq_pad);
    kv_len.default_to(seq_pad);
    num_KV_heads.default_to(num_heads);
    scale.default_to(1 / std::sqrt(static_cast<double>(*d)));
    require_multiple(d, 16);
    require_multiple(num_heads, num_KV_heads, "num_KV_heads");
    if (seq_len > seq_pad) refuse("seq_len is above seq_pad");
    if (kv_len < seq_pad) refuse("kv_len is below seq_pad");
    if (!std::isfinite(scale) || scale <= 0) refuse("scale must be positive");
  }

  void resolve() override {
    std::int64_t rows = 64;
    while (rows > 1 && (!fits(rows) || (!has_one_query() && rows / 2 >= seq_pad))) rows /= 2;
    B_q.default_to(rows);
    const std::int64_t most = std::max(device().columns() / 2, 1);
    num_pipelines.default_to(std::min(most, *units_for(*seq_pad).fixed()));
  }

  void compatible() const override {
    if (pv_cores != 1) fail(Kind::unsupported, where(), "MHA with pv_cores=2 is not built");
    if (64 % B_q != 0) refuse("B_q must divide 64");
    if (!fits(block_rows())) refuse("B_q queries and a block of keys do not fit a core's memory");
    if (num_pipelines > most_pipelines()) {
      refuse(fmt::format("a pipeline takes three streams, and the shims can feed {}",
                         counted(most_pipelines(), "pipeline")));
    }
  }

  std::vector<FieldValue> candidates(const Field& tunable) const override {
    if (&tunable == &pv_cores) return {};
    return OperatorDefinition::candidates(tunable);
  }

  Type staged_type(const Slot& slot) const override {
    Type type = slot.type();
    if (&slot == &Q || &slot == &O) {
      type.shape[heads_interleaved ? 0 : 1] = padded_queries();
    } else {
      type.shape[kv_interleaved ? 0 : 1] = padded_keys();
    }
    return type;
  }

  /// How much of a call is real. The queries are the last of the keys.
  struct Lengths {
    Amount drained, queries, keys;
  };
  Lengths lengths_for(const Amount& query_bound, const Amount& key_bound) const {
    const Amount queries = query_bound.at_most(*seq_len);
    return {query_bound, queries, valid_keys.varies() ? key_bound : queries + (kv_len - seq_pad)};
  }
  Amount units_for(const Amount& drained) const {
    return has_one_query() ? drained * (num_heads / block_rows())
                           : drained.pieces_of(*B_q) * *num_heads;
  }

  /// One block of queries, and the blocks of keys that it can see. There is always at least one.
  struct Unit {
    Amount head, first_query, rows;
    /// Its first query sees the keys from `low` up to `high`.
    Amount low, high;
    Amount first_block, blocks;
  };
  Unit unit_at(const Amount& index, const Lengths& lengths) const {
    const Amount head = has_one_query() ? index * block_rows() : index % *num_heads;
    const Amount first = has_one_query() ? Amount(0) : index / *num_heads * *B_q;
    const Amount queries = (lengths.queries - first).at_least(0).at_most(*B_q);
    const Amount position = lengths.keys - lengths.queries + first;
    const std::int64_t reach = std::min(window.value_or(far), far);
    const Amount low = position - reach, high = position + 1 + (causal ? 0 : reach);
    const Amount end =
        (high + queries - 1).at_most(lengths.keys).at_least(1).pieces_of(block_keys());
    const Amount start = (low.at_least(0) / block_keys()).at_most(end - 1);
    return {head, first, has_one_query() ? block_rows() : queries, low, high, start, end - start};
  }

  /// What a core knows of the call.
  struct Bounds {
    WorkerSetting queries, keys;
  };
  Bounds new_bounds() const {
    return {{valid_queries.varies(), seq_pad}, {valid_keys.varies(), kv_len}};
  }

  /// Traces `body` for each unit of a pipeline, once `input` shows that the call has begun.
  void for_each_unit(int lane, std::int64_t lanes, const Bounds& bounds, const FifoEnd& input,
                     const std::function<void(const Unit&, const Lengths&)>& body) const {
    input.acquire();
    const Lengths lengths = lengths_for(bounds.queries.read(), bounds.keys.read());
    for_each_index(Share(units_for(lengths.drained), lanes, lane).count, [&](const Amount& round) {
      body(unit_at(round * lanes + lane, lengths), lengths);
    });
  }

  /// Traces `body` with the first key and the number of keys of each block.
  void for_each_block(const Unit& unit, const Lengths& lengths,
                      const std::function<void(const Amount&, const Amount&)>& body) const {
    for_each_index(unit.blocks, [&](const Amount& i) {
      const Amount first = (unit.first_block + i) * block_keys();
      body(first, (lengths.keys - first).at_most(block_keys()));
    });
  }

  struct Pipeline {
    ObjectFifo q, k, v, o;
    Bounds weigher, adder;
  };

  Pipeline add_pipeline(Program& program, int lane, std::int64_t lanes) const {
    const std::int64_t rows = block_rows();
    const Type queries = array_of<bf16>(rows * d), keys = array_of<bf16>(block_keys() * d);
    Pipeline own{lane_fifo("Q", lane, queries, 1),
                 lane_fifo("K", lane, keys),
                 lane_fifo("V", lane, keys),
                 lane_fifo("O", lane, queries, 1),
                 new_bounds(),
                 new_bounds()};
    const ObjectFifo weights = lane_fifo("weights", lane, array_of<bf16>(rows * block_keys()));
    const ObjectFifo factors = lane_fifo("factors", lane, array_of<float>(rows));
    const auto on_row = [&](const char* job, int row) {
      const auto column = static_cast<int>(lane * device().columns() / lanes);
      return WorkerOptions{.name = fmt::format("{}_{}", job, lane),
                           .tile = Tile(column, Device::first_core_row + row)};
    };

    const auto weigh = [&, q = own.q.cons(), k = own.k.cons(), w = weights.prod(),
                        f = factors.prod()] {
      const Buffer state(array_of<float>(2 * rows)), scores(array_of<float>(rows * block_keys()));
      for_each_unit(lane, lanes, own.weigher, q, [&](const Unit& unit, const Lengths& lengths) {
        const Array held = q.acquire();
        builtin::call_kernel("clear", {state});
        for_each_block(unit, lengths, [&](const Amount& first, const Amount& count) {
          builtin::call_kernel("weigh_keys", {held, k.acquire(), w.acquire(), f.acquire(), state,
                                              scores, unit.rows, count, unit.low - first,
                                              unit.high - first, has_one_query() ? 0 : 1, *scale});
          for (const FifoEnd& end : {k, w, f}) end.release();
        });
        builtin::call_kernel("invert_totals", {state, f.acquire()});
        f.release();
        q.release();
      });
    };
    program.worker(weigh, on_row("weigh", 0));

    const auto add = [&, v = own.v.cons(), o = own.o.prod(), w = weights.cons(),
                      f = factors.cons()] {
      const Buffer sums(array_of<float>(rows * d));
      for_each_unit(lane, lanes, own.adder, v, [&](const Unit& unit, const Lengths& lengths) {
        builtin::call_kernel("clear", {sums});
        for_each_block(unit, lengths, [&](const Amount&, const Amount& count) {
          builtin::call_kernel("add_values",
                               {w.acquire(), f.acquire(), v.acquire(), sums, unit.rows, count});
          for (const FifoEnd& end : {v, w, f}) end.release();
        });
        builtin::call_kernel("store_attention", {sums, f.acquire(), o.acquire()});
        f.release();
        o.release();
      });
    };
    program.worker(add, on_row("add", 1));
    return own;
  }

  /// Where an operand's rows lie, in elements.
  struct Strides {
    std::int64_t head, position;
  };
  Strides strides_of(bool interleaved, std::int64_t heads, std::int64_t positions) const {
    return interleaved ? Strides{d, heads * d} : Strides{positions * d, d};
  }

  Design design() const override {
    Program program(device());
    const std::int64_t lanes = std::min(*num_pipelines, *units_for(*seq_pad).fixed());
    std::vector<Pipeline> pipelines;
    pipelines.reserve(lanes);
    for (int i = 0; i < lanes; ++i) pipelines.push_back(add_pipeline(program, i, lanes));
    const Strides q = strides_of(heads_interleaved, num_heads, padded_queries());
    const Strides kv = strides_of(kv_interleaved, num_KV_heads, padded_keys());
    return finish(program, [&](const TracedCall& call) {
      const Amount query_bound(call, valid_queries), key_bound(call, valid_keys);
      for (const Pipeline& pipeline : pipelines) {
        for (const Bounds* bounds : {&pipeline.weigher, &pipeline.adder}) {
          bounds->queries.write(query_bound);
          bounds->keys.write(key_bound);
        }
      }
      const Lengths lengths = lengths_for(query_bound, key_bound);
      const auto queue = [&](int lane, const Amount& index, const TaskGroup& tasks) {
        const Unit unit = unit_at(index, lengths);
        const TransferPattern queries(
            unit.head * q.head + unit.first_query * q.position,
            {{block_rows(), has_one_query() ? q.head : q.position}, {*d, 1}});
        const TransferPattern keys(
            unit.head / group() * kv.head + unit.first_block * (block_keys() * kv.position),
            {{unit.blocks * block_keys(), kv.position}, {*d, 1}});
        const Pipeline& own = pipelines[lane];
        own.q.prod().fill(call[Q], {.pattern = queries, .group = tasks});
        own.k.prod().fill(call[K], {.pattern = keys, .group = tasks});
        own.v.prod().fill(call[V], {.pattern = keys, .group = tasks});
        own.o.cons().drain(call[O], {.pattern = queries, .wait = true, .group = tasks});
      };
      deal_units(units_for(query_bound), lanes, queue);
    });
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
    const std::int64_t queries = std::min(call[valid_queries], *seq_len);
    const std::int64_t keys = valid_keys.varies() || call[valid_keys] < kv_len
                                  ? call[valid_keys]
                                  : kv_len - seq_pad + queries;
    const std::int64_t reach = window.value_or(far);
    const Strides q = strides_of(heads_interleaved, num_heads, seq_pad);
    const Strides kv = strides_of(kv_interleaved, num_KV_heads, kv_len);
    const auto at = [&](const Slot& slot, std::int64_t offset) {
      return call[slot].values<bf16>().data() + offset;
    };
    std::ranges::fill(call[O].values<bf16>(), bf16{});
    for (std::int64_t head = 0; head < num_heads; ++head) {
      for (std::int64_t query = 0; query < queries; ++query) {
        const std::int64_t position = keys - queries + query;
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

const AtLoad attention_operator([] {
  add_operator<Attention>("MHA", "softmax(scale * Q @ K.T) @ V, for each head");
});

}  // namespace
}  // namespace ironsand
