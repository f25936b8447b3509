#include <bit>
#include <cmath>
#include <cstddef>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/draw.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand::builtin {
namespace {

/// A chain of cores finds the greatest logits, each in its own part. The last core then reads all
/// of them twice, since any number may tie with the least candidate.
struct Sample : OperatorDefinition {
  Param<> vocab{this, "vocab", {.help = "The number of logits."}};
  Param<> k_max{this, "k_max", 64, {.help = "The greatest top-k that a draw may ask for."}};
  Param<> drawable{
      this,
      "drawable",
      {.optional = true, .help = "How many of the first logits can be drawn. By default, all."}};
  Param<> steps{this, "steps", 1, {.help = "The number of draws, and of tokens."}};
  Tunable<> cores{this, "cores", {.help = "How many cores share the logits."}};
  Tunable<> chunk{
      this, "chunk", {.maximum = longest_chunk, .help = "How many logits a core takes at a time."}};

  In logits{this, "logits", {vocab}};
  In draws{this, "draws", {steps, draw_words}, {.dtype = DType::i32}};
  InOut tokens{this, "tokens", {steps}, {.dtype = DType::i32}};
  Out token{this, "token", {1}, {.dtype = DType::i32}};
  PerCall row{this, "row"};
  PerCall at{this, "at"};

  static constexpr std::int64_t longest_chunk = 8192, draw_words = 4, most_kept = 1024;

  std::int64_t chunks() const { return ceil_div(drawable, chunk); }

  void validate() override {
    drawable.default_to(vocab);
    if (drawable > vocab) refuse("drawable is above vocab");
  }
  void resolve() override {
    const std::int64_t divisor = largest_divisor(vocab, longest_chunk, 2);
    const std::int64_t padded = std::min(round_up(vocab, 2), longest_chunk);
    chunk.default_to(vocab % divisor == 0 && divisor >= padded / 8 ? divisor : padded);
    cores.default_to(std::min<std::int64_t>(4, 2 * device().columns() - 2));
  }
  void compatible() const override {
    require_multiple(chunk, 2);
    if (k_max > most_kept) refuse(fmt::format("k_max is at most {}", most_kept));
    if (cores < 1 || cores + 2 > 2 * device().columns()) {
      refuse("it takes a stream for each of its cores and two more, and a shim has two");
    }
  }
  Type staged_type(const Slot& slot) const override {
    return &slot == &logits ? array_of<bf16>(std::max(*vocab, chunks() * chunk)) : slot.type();
  }

  Amount count_in(const Amount& index) const {
    return (Amount(*drawable) - index * *chunk).at_most(*chunk);
  }

  void add_scanner(Program& program, const Share& share, const FifoEnd& in, const FifoEnd& before,
                   const FifoEnd& after) const {
    program.worker([&] {
      const Buffer greatest(array_of<float>(k_max));
      call_kernel("start_greatest", {greatest});
      for_each_index(share.count, [&](const Amount& i) {
        call_kernel("scan_greatest", {in.acquire(), greatest, count_in(share.first + i)});
        in.release();
      });
      call_kernel("pass_greatest", {before.acquire(), greatest, after.acquire()});
      before.release();
      after.release();
    });
  }

  void add_picker(Program& program, const FifoEnd& in, const FifoEnd& before,
                  const FifoEnd& out) const {
    program.worker([&] {
      const Buffer pick(array_of<std::int32_t>(sizeof(Pick) / 4));
      const Array message = before.acquire();
      call_kernel("clear", {pick});
      for (const int pass : {0, 1}) {
        for_each_index(chunks(), [&](const Amount& i) {
          call_kernel("pick_token", {in.acquire(), message, pick, i * *chunk, count_in(i), pass});
          in.release();
        });
      }
      before.release();
      repeat(2, [&] {
        out.acquire()[0] = pick[offsetof(Pick, token) / 4];
        out.release();
      });
    });
  }

  Design design() const override {
    const std::int64_t used = std::min(*cores, chunks());
    Program program(device());
    std::vector<ObjectFifo> parts,
        chain{lane_fifo("draw", 0, array_of<std::int32_t>(draw_words), 1)};
    for (int i = 0; i <= used; ++i) parts.push_back(lane_fifo("logits", i, array_of<bf16>(chunk)));
    for (int i = 0; i < used; ++i) {
      chain.push_back(lane_fifo("greatest", i, array_of<float>(draw_words + k_max), 1));
      add_scanner(program, Share(chunks(), used, i), parts[i].cons(), chain[i].cons(),
                  chain[i + 1].prod());
    }
    const ObjectFifo drawn = lane_fifo("token", 0, array_of<std::int32_t>(1));
    add_picker(program, parts.back().cons(), chain.back().cons(), drawn.prod());
    return finish(program, [&](const TracedCall& call) {
      chain[0].prod().fill(call[draws], {run_at(Amount(call, row), draw_words)});
      for (int i = 0; i < used; ++i) {
        const Share share(chunks(), used, i);
        parts[i].prod().fill(call[logits], {run_at(share.first * *chunk, share.count * *chunk)});
      }
      parts.back().prod().fill(call[logits], {run_at(0, chunks() * chunk, 2)});
      const FifoEnd out = drawn.cons();
      out.drain(call[tokens], {.pattern = run_at(Amount(call, at), 1), .wait = true});
      out.drain(call[token], {.wait = true});
    });
  }

  void require_places(const HostCall& call) const {
    if (call[row] < 0 || call[row] > (steps - 1) * draw_words || call[at] < 0 ||
        call[at] >= steps) {
      fail<IndexError>(Kind::out_of_bounds, where(), "{}: row={} or at={} is outside its {}",
                       text(), call[row], call[at], counted(steps, "step"));
    }
  }
  void dispatch(const HostCall& call, const Launch& launch) const override {
    require_places(call);
    launch(call.arguments());
  }

  std::int64_t draw_on_host(std::span<const bf16> all, std::span<const std::int32_t> draw) const {
    std::vector<std::pair<std::int64_t, double>> candidates;
    std::vector<double> ranked;
    for (std::int64_t i = 0; i < drawable; ++i) {
      if (std::isnan(all[i])) continue;
      candidates.emplace_back(i, all[i]);
      ranked.push_back(all[i]);
    }
    if (candidates.empty()) return 0;
    const auto best =
        *std::ranges::max_element(candidates, {}, [](auto each) { return each.second; });
    const double temperature = std::bit_cast<float>(draw[0]);
    if (std::isnan(temperature) || temperature <= 0) return best.first;

    const auto kth = ranked.begin() - 1 +
                     std::clamp<std::int64_t>(draw[1], 1, std::min(*k_max, std::ssize(ranked)));
    std::ranges::nth_element(ranked, kth, std::greater());
    std::erase_if(candidates, [&](auto each) { return each.second < *kth; });
    double total = 0;
    for (auto& [index, value] : candidates) {
      total += value == best.second ? 1 : std::exp(value / temperature - best.second / temperature);
      value = total;
    }
    const std::uint64_t bits = std::uint64_t{static_cast<std::uint32_t>(draw[3])} << 32 |
                               static_cast<std::uint32_t>(draw[2]);
    for (const auto& [index, running] : candidates) {
      if (running > static_cast<double>(bits) * 0x1p-53 * total) return index;
    }
    return candidates.back().first;
  }

  void reference(const HostCall& call) const override {
    require_places(call);
    const auto draw = call[draws].values<const std::int32_t>().subspan(call[row], draw_words);
    const auto drawn = static_cast<double>(draw_on_host(call[logits].values<const bf16>(), draw));
    call[tokens].set(call[at], drawn);
    call[token].set(0, drawn);
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return drawable; }
};

const AtLoad sample_operator([] {
  add_operator<Sample>("Sample", "A token drawn from the greatest logits");
});

}  // namespace
}  // namespace ironsand::builtin
