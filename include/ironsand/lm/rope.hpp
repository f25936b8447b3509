#pragma once

// The tables of angles by which RoPE turns queries and keys.

#include <cstdint>
#include <vector>

#include "ironsand/graph/handle.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

/// The angle by which each pair of `columns` turns from one position to the next.
std::vector<double> rope_rates(std::int64_t columns, double base);
/// The same, after the config's scaling.
std::vector<double> rope_rates(const DecoderConfig& config);

/// For each position, the cosine and the sine of each pair's angle, times `amplitude`. The dtype is
/// bf16 or f32.
Tensor rope_angles(std::int64_t positions, const std::vector<double>& rates, double amplitude,
                   DType dtype, Location where = {});

/// Records RoPE on as many of the first columns of each head as `angles` has. If that is not all of
/// them, it writes to `heads`.
Handle rotate(const Handle& heads, const Handle& angles, Location where = {});

}  // namespace ironsand::lm
