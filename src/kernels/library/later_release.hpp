#pragma once

// Upstream's later releases add many small kernels that work on one row or tile. This header has
// what their host code and their records share.

#include <cstdint>
#include <string>
#include <utility>

#include "aie_api/detail/approximations.hpp"
#include "core/fail.hpp"
#include "kernels/registry.hpp"
#include "kernels/simd/rounding.hpp"

namespace ironsand::builtin {

using aie::detail::flush_denormal;

/// These kernels have short symbols such as "rope", which programs also give to their own.
inline UpstreamSource later_source(std::string file) {
  return {.file = std::move(file), .has_common_symbol = true};
}

/// How a result leaves an accumulator for memory.
inline bf16 stored_bf16(float value, Rounding mode) {
  return narrow_one(flush_denormal(value), mode);
}

/// A count among a call's arguments. The device's loop has no code for a vector that is not whole.
inline std::int64_t count_in_steps(const Declaration& declared, Scalar argument,
                                   std::int64_t step) {
  const std::int64_t count = int_of(argument);
  if (count % step != 0) {
    declared.refuse(
        Kind::unsupported,
        fmt::format("computes {} elements at a time on the device, but is called for {}", step,
                    count));
  }
  return count;
}

}  // namespace ironsand::builtin
