#pragma once

/// @file
/// Rotary position embeddings (RoPE), which encode a position by turning each pair of columns of
/// the queries and keys through an angle.

#include <cstdint>
#include <vector>

#include "ironsand/graph/handle.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

/// Returns, for each pair of `columns`, the angle in radians by which it turns from one position to
/// the next. For pair `i` that is `base` to the power of `-2 * i / columns`.
std::vector<double> rope_rates(std::int64_t columns, double base);
/// Returns the rates for a model, with the config's scaling applied.
std::vector<double> rope_rates(const DecoderConfig& config);

/// Returns a table with a row for each position. A row holds the cosine and the sine of each pair's
/// angle, times `amplitude`. Throws unless the dtype is bf16 or f32.
Tensor rope_angles(std::int64_t positions, const std::vector<double>& rates, double amplitude,
                   DType dtype, Location where = {});

/// Records RoPE on the first columns of each head, as many as `angles` has. If that is not all of
/// them, it changes `heads` in place.
Handle rotate(const Handle& heads, const Handle& angles, Location where = {});

}  // namespace ironsand::lm
