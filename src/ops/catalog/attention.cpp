#include "ops/attention.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// A pipeline takes blocks of queries in turn. It weighs each block of keys for them, with a
/// running softmax, and adds up the values. One core weighs and one or two add; or, with
/// `cores_per_block` of 1, each core of a column does both for a block of its own. A block of
/// queries is a run of one head's, or, where there is one query, that query in several heads that
/// share their keys.
struct Attention : AttentionDefinition {
  Tunable<> num_pipelines{this, "num_pipelines", {.help = "How many columns share the queries."}};
  Tunable<> B_q{
      this, "B_q", {.maximum = 64, .help = "How many queries make a block. It divides 64."}};
  Tunable<> pv_cores{this,
                     "pv_cores",
                     1,
                     {.maximum = 2,
                      .help = "How many cores of a pipeline add up the values, each for half of a "
                              "head if there are two."}};
  Tunable<> cores_per_block{this,
                            "cores_per_block",
                            3,
                            {.maximum = 3,
                             .help = "The most cores that work on one block of queries. With 1, "
                                     "each core of a column takes a block of its own."}};

  std::int64_t block_rows() const { return has_one_query() ? largest_divisor(group(), B_q) : *B_q; }
  std::int64_t block_keys() const { return d <= 128 ? 64 : d <= 256 ? 32 : 16; }
  bool is_one_core() const { return cores_per_block == 1; }
  /// How many blocks of queries a pipeline takes at a time.
  std::int64_t blocks_at_once() const {
    if (!is_one_core() || has_one_query()) return 1;
    return largest_divisor(ceil_div(seq_pad, B_q), Device::cores_per_column);
  }
  std::int64_t unit_rows() const { return blocks_at_once() * block_rows(); }
  std::int64_t padded_queries() const { return has_one_query() ? 1 : round_up(seq_pad, B_q); }
  std::int64_t padded_keys() const { return round_up(kv_len, block_keys()); }
  std::int64_t pipelines() const { return std::min(*num_pipelines, *units_for(*seq_pad).fixed()); }
  /// A core has two input channels and so has a shim. Where Q gets none, it travels ahead of K.
  bool has_stream_for_q() const {
    return !is_one_core() && (2 + pv_cores) * pipelines() <= 2 * device().columns();
  }
  std::int64_t objects_of_q() const { return ceil_div(unit_rows(), block_keys()); }
  int key_depth() const { return is_one_core() && d > 64 ? 1 : 2; }
  bool fits(std::int64_t rows) const {
    const std::int64_t keys = key_depth() * block_keys() * d * 2, scores = rows * block_keys();
    if (is_one_core()) return fits_core({2 * keys, rows * d * 8, scores * 6, rows * 12 + 96});
    return fits_core(
               {keys, rows * d * 2, scores * 4 * (1 + pv_cores), rows * 16 * pv_cores + 96}) &&
           fits_core({keys / pv_cores, rows * d * 6 / pv_cores});
  }

  void resolve() override {
    std::int64_t rows = 64;
    while (rows > 1 && (!fits(rows) || (!has_one_query() && rows / 2 >= seq_pad))) rows /= 2;
    B_q.default_to(rows);
    const std::int64_t most = std::max(device().columns() / 2, 1);
    num_pipelines.default_to(std::min(most, *units_for(*seq_pad).fixed()));
  }

  void compatible() const override {
    if (pv_cores == 2 && cores_per_block < 3) refuse("pv_cores=2 needs cores_per_block=3");
    require_multiple(d, 16 * pv_cores, "16 for each of pv_cores");
    if (64 % B_q != 0) refuse("B_q must divide 64");
    if (!fits(block_rows())) refuse("B_q queries and a block of keys do not fit a core's memory");
    if (pv_cores == 2 && 3 * pipelines() > 2 * device().columns()) {
      refuse("with pv_cores=2 a pipeline takes three streams, and a shim has two");
    }
    if (num_pipelines > device().columns()) {
      refuse(fmt::format("a pipeline takes a column, so the device has room for {}",
                         counted(device().columns(), "pipeline")));
    }
  }

  std::vector<FieldValue> candidates(const Field& tunable) const override {
    if (&tunable == &pv_cores) return {};
    if (&tunable == &cores_per_block) return {std::int64_t{1}, std::int64_t{3}};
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

  /// How much of a call is real, and the position of its first query.
  struct Lengths {
    Amount drained, queries, keys, start;
  };
  /// `given` has each of `values()`. The queries are the last of the keys within the bounds.
  Lengths lengths_for(const std::vector<Amount>& given) const {
    Amount queries = given[0].at_most(*seq_len);
    Amount keys = valid_keys.varies() ? given[1] : queries + (kv_len - seq_pad);
    const Amount start = keys - queries;
    if (s_q.varies()) queries = queries.at_most((given[2].at_least(0) - start).at_least(0));
    if (s_kv.varies()) keys = keys.at_most(given[3].at_least(0));
    return {given[0], queries, keys, start};
  }
  Amount units_for(const Amount& drained) const {
    return has_one_query() ? drained * (num_heads / block_rows())
                           : drained.pieces_of(unit_rows()) * *num_heads;
  }

  /// A run of queries, and the blocks of keys that it can see. There is always at least one.
  struct Unit {
    Amount head, first_query, rows;
    /// Its first query sees the keys from `low` up to `high`.
    Amount low, high;
    Amount first_block, blocks;
  };
  /// All that a pipeline takes in its turn `index`, or only its block of queries `part`.
  Unit unit_at(const Amount& index, const Lengths& lengths, std::optional<int> part = {}) const {
    const Amount head = has_one_query() ? index * block_rows() : index % *num_heads;
    const Amount first =
        has_one_query() ? Amount(0) : index / *num_heads * unit_rows() + part.value_or(0) * *B_q;
    const Amount queries = (lengths.queries - first).at_least(0).at_most(part ? *B_q : unit_rows());
    const Amount position = lengths.start + first;
    const std::int64_t reach = std::min(window.value_or(far), far);
    const Amount low = position - reach, high = position + 1 + (causal ? 0 : reach);
    // A block past the last query reaches no further than that one.
    const Amount reached = (high + queries - 1).at_most(high - first + lengths.queries - 1);
    const Amount end = reached.at_most(lengths.keys).at_least(1).pieces_of(block_keys());
    const Amount start = (low.at_least(0) / block_keys()).at_most(end - 1);
    return {head, first, has_one_query() ? block_rows() : queries, low, high, start, end - start};
  }

  /// What a core knows of the call: each of `values()`.
  using Bounds = std::vector<WorkerSetting>;
  Bounds new_bounds() const {
    Bounds bounds;
    bounds.reserve(values().size());
    for (const PerCall* value : values())
      bounds.emplace_back(value->varies(), value->default_value());
    return bounds;
  }

  /// Traces `body` for each turn of a pipeline, once `input` shows that the call has begun.
  void for_each_turn(int lane, const Bounds& bounds, const FifoEnd& input,
                     const std::function<void(const Amount&, const Lengths&)>& body) const {
    input.acquire();
    std::vector<Amount> given;
    std::ranges::transform(bounds, std::back_inserter(given), &WorkerSetting::read);
    const Lengths lengths = lengths_for(given);
    for_each_index(Share(units_for(lengths.drained), pipelines(), lane).count,
                   [&](const Amount& round) { body(round * pipelines() + lane, lengths); });
  }

  /// Traces `body` with the first key and the number of keys of each block.
  void for_each_block(const Unit& unit, const Lengths& lengths,
                      const std::function<void(const Amount&, const Amount&)>& body) const {
    for_each_index(unit.blocks, [&](const Amount& i) {
      const Amount first = (unit.first_block + i) * block_keys();
      body(first, (lengths.keys - first).at_most(block_keys()));
    });
  }

  /// In a worker: copies its block `part` of the queries that travel ahead of the keys.
  Array queries_from(const FifoEnd& k, int part) const {
    Array held = Buffer(array_of<bf16>(block_rows() * d)).array();
    const std::int64_t object = block_keys() * d, start = part * block_rows() * d;
    for (std::int64_t first = 0; first < objects_of_q() * object; first += object) {
      const Array rows = k.acquire();
      const std::int64_t low = std::max(first, start);
      if (low < std::min(first + object, start + block_rows() * d)) {
        builtin::call_kernel("copy", {rows, held, 2 * (low - first), 2 * (low - start)});
      }
      k.release();
    }
    return held;
  }

  /// What a core keeps of the softmax while it goes through the keys.
  struct Weighing {
    Buffer state, scores;
  };
  Weighing start_weighing() const {
    Weighing own{Buffer(array_of<float>(2 * block_rows())),
                 Buffer(array_of<float>(block_rows() * block_keys()))};
    builtin::call_kernel("clear", {own.state});
    return own;
  }
  void weigh(const Weighing& own, const Unit& unit, const Array& q, const Array& k,
             const Array& weights, const Array& factors, const Amount& first,
             const Amount& count) const {
    builtin::call_kernel("weigh_keys",
                         {q, k, weights, factors, own.state, own.scores, unit.rows, count,
                          unit.low - first, unit.high - first, has_one_query() ? 0 : 1, *scale});
  }

  /// The fifos that reach the host. V and O have one for each of `pv_cores`.
  struct Pipeline {
    ObjectFifo k;
    std::optional<ObjectFifo> q = {};
    std::vector<ObjectFifo> v = {}, o = {};
    std::vector<Bounds> bounds = {};
  };

  WorkerOptions worker_at(const std::string& job, int lane, int row) const {
    const auto column = static_cast<int>(lane * device().columns() / pipelines());
    return {.name = fmt::format("{}_{}", job, lane),
            .tile = Tile(column, Device::first_core_row + row)};
  }

  /// From the core that weighs to one that adds.
  struct Handover {
    ObjectFifo weights, factors;
  };

  void weigh_for(const std::vector<Handover>& adders, const Pipeline& own, int lane,
                 const Bounds& bounds) const {
    const FifoEnd k = own.k.cons(), q = own.q ? own.q->cons() : k;
    const FifoEnd w = adders[0].weights.prod(), f = adders[0].factors.prod();
    const auto hand_over = [&](ObjectFifo Handover::* fifo) {
      const FifoEnd first = (adders[0].*fifo).prod();
      if (adders.size() > 1) {
        const FifoEnd second = (adders[1].*fifo).prod();
        builtin::call_kernel("copy", {first.acquire(), second.acquire(), 0, 0});
        second.release();
      }
      first.release();
    };
    for_each_turn(lane, bounds, q, [&](const Amount& turn, const Lengths& lengths) {
      const Unit unit = unit_at(turn, lengths);
      const Array held = own.q ? q.acquire() : queries_from(k, 0);
      const Weighing weighing = start_weighing();
      for_each_block(unit, lengths, [&](const Amount& first, const Amount& count) {
        const Array keys = k.acquire(), weights = w.acquire(), factors = f.acquire();
        weigh(weighing, unit, held, keys, weights, factors, first, count);
        k.release();
        hand_over(&Handover::weights);
        hand_over(&Handover::factors);
      });
      builtin::call_kernel("invert_totals", {weighing.state, f.acquire()});
      hand_over(&Handover::factors);
      if (own.q) q.release();
    });
  }

  void add_up(const Handover& from, const FifoEnd& v, const FifoEnd& o, int lane,
              const Bounds& bounds) const {
    const FifoEnd w = from.weights.cons(), f = from.factors.cons();
    const Buffer sums(array_of<float>(block_rows() * d / pv_cores));
    for_each_turn(lane, bounds, v, [&](const Amount& turn, const Lengths& lengths) {
      const Unit unit = unit_at(turn, lengths);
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
  }

  /// The work of a core that both weighs and adds, for its block `part` of each turn's queries.
  void attend(const Pipeline& own, const FifoEnd& o, int lane, int part,
              const Bounds& bounds) const {
    const FifoEnd k = own.k.cons(), v = own.v[0].cons();
    const std::int64_t rows = block_rows();
    const Array weights = Buffer(array_of<bf16>(rows * block_keys())).array();
    const Array factors = Buffer(array_of<float>(rows)).array();
    const Buffer sums(array_of<float>(rows * d));
    const auto pass_over = [&](const Amount& blocks) {
      if (blocks_at_once() == 1) return;
      for_each_index(blocks, [&](const Amount&) {
        for (const FifoEnd& end : {k, v}) {
          end.acquire();
          end.release();
        }
      });
    };
    for_each_turn(lane, bounds, k, [&](const Amount& turn, const Lengths& lengths) {
      const Unit all = unit_at(turn, lengths), unit = unit_at(turn, lengths, part);
      const Array held = queries_from(k, part);
      const Weighing weighing = start_weighing();
      builtin::call_kernel("clear", {sums});
      pass_over(unit.first_block - all.first_block);
      for_each_block(unit, lengths, [&](const Amount& first, const Amount& count) {
        weigh(weighing, unit, held, k.acquire(), weights, factors, first, count);
        k.release();
        builtin::call_kernel("add_values", {weights, factors, v.acquire(), sums, unit.rows, count});
        v.release();
      });
      pass_over(all.first_block + all.blocks - unit.first_block - unit.blocks);
      builtin::call_kernel("invert_totals", {weighing.state, factors});
      builtin::call_kernel("store_attention", {sums, factors, o.acquire()});
      o.release();
    });
  }

  Pipeline add_pipeline(Program& program, int lane) const {
    const std::int64_t rows = block_rows();
    const auto named = [](const std::string& name, int half) {
      return half == 0 ? name : "right_" + name;
    };
    const Type keys = array_of<bf16>(block_keys() * d);
    Pipeline own{lane_fifo("K", lane, keys, key_depth())};
    if (has_stream_for_q()) own.q = lane_fifo("Q", lane, array_of<bf16>(rows * d), 1);
    for (int half = 0; half < pv_cores; ++half) {
      own.v.push_back(lane_fifo(named("V", half), lane, array_of<bf16>(keys.elements() / pv_cores),
                                key_depth()));
      own.o.push_back(
          lane_fifo(named("O", half), lane, array_of<bf16>(unit_rows() * d / pv_cores), 1));
    }
    const auto bounds = [&] { return own.bounds.emplace_back(new_bounds()); };
    if (is_one_core()) {
      const auto ways = static_cast<int>(blocks_at_once());
      const auto outputs = ways > 1 ? own.o[0].prod().join(ways) : own.o;
      for (int part = 0; part < ways; ++part) {
        program.worker(
            [&, known = bounds()] { attend(own, outputs[part].prod(), lane, part, known); },
            worker_at(fmt::format("attend{}", part), lane, part));
      }
      return own;
    }

    const auto ways = static_cast<int>(*pv_cores);
    std::vector<Handover> adders;
    adders.reserve(ways);
    for (int half = 0; half < ways; ++half) {
      adders.push_back(
          {lane_fifo(named("weights", half), lane, array_of<bf16>(rows * block_keys())),
           lane_fifo(named("factors", half), lane, array_of<float>(rows))});
    }
    // The core that weighs lies next to each that adds, so that they share memory.
    program.worker([&, known = bounds()] { weigh_for(adders, own, lane, known); },
                   worker_at("weigh", lane, ways - 1));
    for (int half = 0; half < ways; ++half) {
      program.worker(
          [&, known = bounds()] {
            add_up(adders[half], own.v[half].cons(), own.o[half].prod(), lane, known);
          },
          worker_at(named("add", half), lane, half == 0 ? ways : 0));
    }
    return own;
  }

  Design design() const override {
    Program program(device());
    std::vector<Pipeline> all;
    all.reserve(pipelines());
    for (int i = 0; i < pipelines(); ++i) all.push_back(add_pipeline(program, i));
    const Strides q = strides_of(heads_interleaved, num_heads, padded_queries());
    const Strides kv = strides_of(kv_interleaved, num_KV_heads, padded_keys());
    return finish(program, [&](const TracedCall& call) {
      std::vector<Amount> given;
      given.reserve(values().size());
      for (const PerCall* value : values()) given.emplace_back(call, *value);
      for (const Pipeline& pipeline : all) {
        for (const Bounds& bounds : pipeline.bounds) {
          for (std::size_t i = 0; i < given.size(); ++i) bounds[i].write(given[i]);
        }
      }
      const Lengths lengths = lengths_for(given);
      const auto queue = [&](int lane, const Amount& index, const TaskGroup& tasks) {
        const Unit unit = unit_at(index, lengths);
        // One of `parts` equal runs of each row's columns.
        const auto queries = [&](std::int64_t part, std::int64_t parts) {
          return TransferPattern(
              unit.head * q.head + unit.first_query * q.position + part * d / parts,
              {{unit_rows(), has_one_query() ? q.head : q.position}, {d / parts, 1}});
        };
        const auto keys = [&](std::int64_t part, std::int64_t parts) {
          return TransferPattern(unit.head / group() * kv.head +
                                     unit.first_block * (block_keys() * kv.position) +
                                     part * d / parts,
                                 {{unit.blocks * block_keys(), kv.position}, {d / parts, 1}});
        };
        const Pipeline& own = all[lane];
        own.q.value_or(own.k).prod().fill(call[Q], {.pattern = queries(0, 1), .group = tasks});
        // Any rows will do to complete the last object that carries queries.
        const std::int64_t rest = objects_of_q() * block_keys() - unit_rows();
        if (!own.q && rest > 0)
          own.k.prod().fill(call[K], {.pattern = run_at(0, rest * d), .group = tasks});
        own.k.prod().fill(call[K], {.pattern = keys(0, 1), .group = tasks});
        for (int half = 0; half < pv_cores; ++half) {
          own.v[half].prod().fill(call[V], {.pattern = keys(half, pv_cores), .group = tasks});
          own.o[half].cons().drain(call[O], {queries(half, pv_cores), true, tasks});
        }
      };
      deal_units(units_for(lengths.drained), pipelines(), queue);
    });
  }
};

const AtLoad attention_operator([] {
  add_operator<Attention>("MHA", "softmax(scale * Q @ K.T) @ V, for each head");
});

}  // namespace
}  // namespace ironsand
