#pragma once

// A single number of any element type, as the tracer folds it and the machine computes with it.
// Conversions between types are defined here once, so that both give the same bits.

#include <cstddef>
#include <cstdint>

#include "ironsand/core/type.hpp"

namespace ironsand {

/// One number or address, untagged. Integers are held extended to 64 bits by their own signedness
/// and floats as the double of the same value, so that most operations need no type.
union Scalar {
  std::int64_t integer;
  double real;
  std::byte* pointer;
};

/// `value` wrapped into an integer dtype.
std::int64_t wrap_to(DType dtype, std::int64_t value);
/// `value` rounded to a float dtype, to nearest with ties to even.
double round_to(DType dtype, double value);
/// As a C cast, except that a float outside the 64-bit integers saturates and NaN gives 0.
Scalar convert(Scalar value, DType from, DType to);

Scalar load_scalar(DType dtype, const std::byte* address);
void store_scalar(DType dtype, std::byte* address, Scalar value);

}  // namespace ironsand
