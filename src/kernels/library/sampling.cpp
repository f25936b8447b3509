// Top-k sampling in two steps, as upstream's later releases do it. Each slice of the logits is
// reduced to a summary, and one core draws a token from all the summaries.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "ironsand/kernels/transformer.hpp"
#include "kernels/library/families.hpp"
#include "kernels/library/later_release.hpp"
#include "kernels/operators/draw.hpp"

namespace ironsand::builtin {
namespace {

using kernels::SampleSizes;

/// A number of 16 bits whose order is that of the logits. The two zeros have one key.
std::int32_t key_of(bf16 logit) {
  return logit.bits > 0x8000 ? 0xffff - logit.bits : logit.bits | 0x8000;
}

float logit_of(std::int32_t key) {
  return bf16::from_bits(static_cast<std::uint16_t>(key < 0x8000 ? 0xffff - key : key - 0x8000));
}

/// A slice's summary, laid over its words. Its indices count from the start of the slice.
struct Summary {
  struct Header {
    /// The key of the k-th greatest logit.
    std::int32_t threshold;
    /// How many logits are above it.
    std::int32_t entries;
    std::int32_t greatest_key, greatest_index;
    /// How many logits equal it.
    std::int32_t ties;
  };

  Summary(std::int32_t* words, SampleSizes sizes)
      : header(*reinterpret_cast<Header*>(words)),
        entries(words + SampleSizes::header_words, 2 * sizes.k_max),
        tie_bits(reinterpret_cast<std::uint32_t*>(entries.data() + entries.size())) {}

  Header& header;
  /// The index and then the key of each logit above the threshold, in the order of the indices.
  std::span<std::int32_t> entries;
  std::uint32_t* tie_bits;
};

SampleSizes declared_sample_sizes(const Declaration& declared) {
  const SampleSizes sizes{declared.required_size("SAMPLE_SLICE"),
                          declared.required_size("SAMPLE_K_MAX")};
  if (sizes.k_max > sizes.slice)
    declared.refuse(Kind::kernel, "needs a slice of at least SAMPLE_K_MAX logits");
  declared.require<std::int32_t>(1, SampleSizes::draw_words);
  return sizes;
}

Draw draw_in(Scalar argument, SampleSizes sizes) {
  Draw draw;
  std::memcpy(&draw, argument.pointer, sizeof draw);
  draw.top_k = std::clamp(draw.top_k, 1, static_cast<std::int32_t>(sizes.k_max));
  return draw;
}

/// The first pass keeps the greatest keys so far, in descending order, where the entries will go.
void find_threshold(std::span<const bf16> chunk, std::int32_t first, int top_k,
                    const Summary& summary) {
  const auto greatest = summary.entries.first(top_k);
  if (first == 0) std::ranges::fill(greatest, -1);
  for (const bf16 logit : chunk) {
    const std::int32_t key = key_of(logit);
    if (key <= greatest.back()) continue;
    const auto place = std::ranges::upper_bound(greatest.first(top_k - 1), key, std::greater());
    std::shift_right(place, greatest.end(), 1);
    *place = key;
  }
  summary.header.threshold = greatest.back();
}

/// The second pass. It returns false if the logits are not those of the first.
bool list_candidates(std::span<const bf16> chunk, std::int32_t first, const Summary& summary) {
  Summary::Header& header = summary.header;
  for (std::int32_t index = first; const bf16 logit : chunk) {
    const std::int32_t key = key_of(logit);
    if (index == 0 || key > header.greatest_key) {
      header.greatest_key = key;
      header.greatest_index = index;
    }
    if (key == header.threshold) {
      summary.tie_bits[index / 32] |= 1U << index % 32;
      ++header.ties;
    } else if (key > header.threshold) {
      const std::size_t entry = header.entries++;
      if (entry >= summary.entries.size() / 2) return false;
      summary.entries[2 * entry] = index;
      summary.entries[2 * entry + 1] = key;
    }
    ++index;
  }
  return true;
}

KernelFunction select_from_slice(const Declaration& declared) {
  const SampleSizes sizes = declared_sample_sizes(declared);
  const std::int64_t length = declared.required_size("SAMPLE_CHUNK"), chunks = sizes.slice / length;
  if (sizes.slice % length != 0)
    declared.refuse(Kind::kernel, "needs SAMPLE_CHUNK to divide SAMPLE_SLICE");
  declared.require<bf16>(0, length);
  declared.require<std::int32_t>(2, SampleSizes::state_words);
  declared.require<std::int32_t>(3, sizes.summary_words());
  return [=](CoreContext&, const Scalar* arguments) {
    const std::span<const bf16> chunk(pointer_to<bf16>(arguments[0]), length);
    // Of the state, this form needs only a count of the chunks that it has passed over.
    std::int32_t& passed = *pointer_to<std::int32_t>(arguments[2]);
    if (passed < 0 || passed >= 2 * chunks)
      declared.refuse(Kind::out_of_bounds, "is called with a state that did not start as zeros");
    auto* words = pointer_to<std::int32_t>(arguments[3]);
    const Summary summary(words, sizes);
    const auto first = static_cast<std::int32_t>(passed % chunks * length);
    const bool is_first_pass = passed < chunks;
    if (is_first_pass) find_threshold(chunk, first, draw_in(arguments[1], sizes).top_k, summary);
    if (!is_first_pass || chunks == 1) {
      if (first == 0) std::fill(words + 1, words + sizes.summary_words(), 0);
      if (!list_candidates(chunk, first, summary))
        declared.refuse(Kind::out_of_bounds,
                        "is given other logits in its second pass than in its first");
    }
    passed = chunks == 1 ? 0 : static_cast<std::int32_t>((passed + 1) % (2 * chunks));
  };
}

/// A sum that is never rounded, as the device's is not, so that the least weight can decide a draw.
class ExactSum {
 public:
  /// Adds `weight * factor`, for a weight from 0 to 1 and a factor of at most 2^53.
  void add(double weight, std::uint64_t factor) {
    int exponent = 0;
    const auto mantissa = static_cast<std::uint64_t>(std::ldexp(std::frexp(weight, &exponent), 53));
    // The least double has an exponent of -1073 here.
    const int shift = exponent + 1073;
    __uint128_t carry = __uint128_t{mantissa} * factor << shift % 16;
    for (auto digit = digits_.rbegin() + shift / 16; carry != 0; ++digit, carry >>= 16) {
      carry += *digit;
      *digit = static_cast<std::uint16_t>(carry);
    }
  }

  bool operator<(const ExactSum& other) const { return digits_ < other.digits_; }

 private:
  /// The most significant comes first. They have room for 2^64 terms.
  std::array<std::uint16_t, 80> digits_ = {};
};

struct Candidate {
  std::int32_t token, key;
};

/// `candidates` are in the order of their tokens, and include the `top_k` greatest and their ties.
std::int32_t draw_token(std::vector<Candidate> candidates, const Draw& draw) {
  const Candidate best = *std::ranges::max_element(candidates, {}, &Candidate::key);
  if (!(draw.temperature > 0)) return best.token;
  std::vector<Candidate> ranked = candidates;
  const auto last = ranked.begin() + std::min<std::int64_t>(draw.top_k, std::ssize(ranked)) - 1;
  std::ranges::nth_element(ranked, last, std::greater(), &Candidate::key);
  std::erase_if(candidates, [&](Candidate each) { return each.key < last->key; });
  const auto weight_of = [&](Candidate each) {
    const float distance =
        logit_of(each.key) / draw.temperature - logit_of(best.key) / draw.temperature;
    return each.key == best.key ? 1 : distance <= 0 ? std::exp(double{distance}) : 0;
  };
  constexpr std::uint64_t one = std::uint64_t{1} << 53;
  const std::uint64_t uniform = (std::uint64_t{draw.high} << 32 | draw.low) % one;
  ExactSum goal, running;
  for (const Candidate each : candidates) goal.add(weight_of(each), uniform);
  return std::ranges::find_if(candidates,
                              [&](Candidate each) {
                                running.add(weight_of(each), one);
                                return goal < running;
                              })
      ->token;
}

KernelFunction combine_summaries(const Declaration& declared) {
  const SampleSizes sizes = declared_sample_sizes(declared);
  const std::int64_t slices = declared.required_size("SAMPLE_COLUMNS");
  declared.require<std::int32_t>(0, slices * sizes.summary_words());
  for (const int parameter : {2, 3}) declared.require<std::int32_t>(parameter, 1);
  return [=](CoreContext&, const Scalar* arguments) {
    std::vector<Candidate> candidates;
    for (std::int64_t slice = 0; slice < slices; ++slice) {
      const Summary summary(pointer_to<std::int32_t>(arguments[0]) + slice * sizes.summary_words(),
                            sizes);
      const auto add = [&](std::int64_t index, std::int32_t key) {
        candidates.push_back({static_cast<std::int32_t>(slice * sizes.slice + index), key});
      };
      const std::int64_t entries = std::clamp<std::int64_t>(summary.header.entries, 0, sizes.k_max);
      for (std::int64_t i = 0; i < entries; ++i)
        add(summary.entries[2 * i], summary.entries[2 * i + 1]);
      for (std::int64_t word = 0; 32 * word < sizes.slice; ++word) {
        for (std::uint32_t bits = summary.tie_bits[word]; bits != 0; bits &= bits - 1)
          add(32 * word + std::countr_zero(bits), summary.header.threshold);
      }
    }
    if (candidates.empty())
      declared.refuse(Kind::out_of_bounds, "is given summaries that hold no logit");
    std::ranges::sort(candidates, {}, &Candidate::token);
    *pointer_to<std::int32_t>(arguments[2]) = *pointer_to<std::int32_t>(arguments[3]) =
        draw_token(std::move(candidates), draw_in(arguments[1], sizes));
  };
}

}  // namespace

void add_sampling_kernels(Registry& registry) {
  using enum Role;
  registry.add("sample_select", {{in, in, inout, out}, select_from_slice}, vector_loop({8, 4}),
               later_source("sample/sample_select.cc"));
  registry.add("sample_combine", {{in, in, out, out}, combine_summaries}, scalar_loop(),
               later_source("sample/sample_combine.cc"));
}

}  // namespace ironsand::builtin
