#pragma once

#include "common.h"
#include "precise.h"

namespace twin {

/// The head of a message along the chain of cores. The greatest logits so far follow it.
struct Draw {
  float temperature;
  int32_t top_k;
  uint32_t low, high;
};
constexpr int draw_words = sizeof(Draw) / sizeof(float);

/// How far the last core is through its two passes over the logits.
struct Pick {
  double sums[2];
  int32_t token, is_final;
};

/// Puts `value` in its place among the `count` greatest so far, which are in descending order.
inline void keep_greatest(float* greatest, int count, float value) {
  int place = count;
  for (; place > 0 && value > greatest[place - 1]; --place) {
    if (place < count) greatest[place] = greatest[place - 1];
  }
  if (place < count) greatest[place] = value;
}

inline void start_greatest(Span<float> greatest) {
  for (int i = 0; i < greatest.size; ++i) greatest[i] = -infinity;
}

inline void scan_greatest(Input logits, Span<float> greatest, int count) {
  for (int i = 0; i < count; ++i) keep_greatest(greatest.data, greatest.size, to_float(logits[i]));
}

inline void pass_greatest(Span<const float> before, Span<const float> own, Span<float> after) {
  __builtin_memcpy(after.data, before.data, sizeof(Draw));
  for (int i = 0; i < own.size; ++i) after[draw_words + i] = own[i];
  for (int i = draw_words; i < before.size; ++i)
    keep_greatest(&after[draw_words], own.size, before[i]);
}

/// The first pass adds up the candidates' weights, and the second finds the token among them.
inline void pick_token(Input logits, Span<const float> message, Span<Pick> state, int first,
                       int count, int pass) {
  Draw draw;
  __builtin_memcpy(&draw, message.data, sizeof draw);
  Pick& pick = state[0];
  const bool is_greedy = !(draw.temperature > 0);
  if (is_greedy && pass == 0) return;
  const int last = is_greedy || draw.top_k < 1 ? 0 : draw.top_k - 1;
  const float top = message[draw_words];
  const float least = message[draw_words + lesser(last, message.size - draw_words - 1)];
  const double temperature = draw.temperature;
  const double goal = is_greedy ? 0 : (draw.high * 0x1p-21 + draw.low * 0x1p-53) * pick.sums[0];
  for (int i = 0; i < count && pick.is_final == 0; ++i) {
    const float value = to_float(logits[i]);
    if (!(value >= least)) continue;
    pick.sums[pass] += value == top ? 1 : precise::exp(value / temperature - top / temperature);
    pick.token = first + i;
    pick.is_final = pass == 1 && pick.sums[1] > goal;
  }
}

}  // namespace twin
