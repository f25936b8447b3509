#pragma once

/// @file
/// Built-in kernels that work on each element of an array, or reduce an array to one number.
///
/// Like the rest of the library, they are declared for the current device and keep its arithmetic.
/// Results in bf16 round in the core's mode, which is toward minus infinity at first, and integers
/// wrap. Each function throws for a size or dtype that its kernel does not have.

#include <cstdint>

#include "ironsand/core/core_context.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// Declares a kernel with no arguments that sets how the core rounds, until something changes that
/// again.
Kernel set_rounding(Rounding mode = Rounding::conv_even, Location where = {});

/// Declares a kernel, called as `(in, out, count)`, that copies uint8, int16 or int32 in whole
/// blocks of 64 bytes.
Kernel passthrough(std::int64_t size = 4096, DType dtype = DType::i32, Location where = {});
/// Declares a kernel, called as `(in, out, factor, count)`, that multiplies int16 or int32 by a
/// number. `factor` is an array of one int32.
Kernel scale(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
             Location where = {});
/// Declares a kernel, called as `(a, b, out, size)`, that adds two bf16 arrays of any size.
Kernel add_sized(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(a, b, out, size)`, that multiplies two bf16 arrays of any size.
Kernel mul_sized(std::int64_t size = 1024, Location where = {});

/// Declares a kernel, called as `(in, out, count)`, that writes the sum of an int32 array to
/// `out[0]`.
Kernel reduce_add(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
/// Declares a kernel, called as `(in, out, count)`, that writes the least element of an int32 array
/// to `out[0]`.
Kernel reduce_min(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
/// Declares a kernel, called as `(in, out, count)`, that writes the greatest element of an int32 or
/// bf16 array to `out[0]`. For bf16, `out` has two elements, since a transfer moves at least 4
/// bytes.
Kernel reduce_max(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
/// Declares a kernel, called as `(a, b, out)`, that gives the greater of two results of
/// `reduce_max`.
Kernel compute_max(DType dtype = DType::i32, Location where = {});

/// Declares a kernel, called as `(a, b, out)`, that adds two arrays of exactly 1024 bf16.
Kernel add(std::int64_t size = 1024, DType dtype = DType::bf16, bool vectorized = true,
           Location where = {});
/// Declares a kernel, called as `(a, b, out)`, that multiplies two arrays of exactly 1024 bf16.
Kernel mul(std::int64_t size = 1024, DType dtype = DType::bf16, bool vectorized = true,
           Location where = {});
/// Declares a kernel on exactly 1024 bf16, called as `(a, b, out, multiplies)`. It gives the
/// products, or the sums if `multiplies` is 0.
Kernel mul_add(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(in, out)`, that computes `max(x, 0)` on exactly 1024 bf16.
Kernel relu(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(in, out)`, that computes `x * sigmoid(x)` on exactly 1024 bf16.
Kernel silu(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(in, out)`, that computes the tanh approximation of GELU on
/// exactly 1024 bf16.
Kernel gelu(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(in, out)`, that approximates `exp(x)` on exactly 1024 bf16.
Kernel bf16_exp(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(x, w1, w2, out)`, that computes `x * w1 * silu(x * w2)` on
/// exactly 1024 bf16.
Kernel swiglu(std::int64_t size = 1024, Location where = {});
/// Declares a kernel, called as `(in, out, count)`, that computes `exp(x) / sum(exp(x))` over
/// exactly 1024 bf16. On NPU1 it does not subtract the maximum first.
Kernel softmax(std::int64_t size = 1024, Location where = {});

}  // namespace ironsand::kernels
