#pragma once

// Kernels on one tile of numbers. Like all of the library, they are declared for the current
// device and keep its arithmetic: bf16 results round in the core's mode, toward minus infinity at
// first, and integers wrap. A comment lists the arguments of the kernel's call.

#include <cstdint>

#include "ironsand/core/core_context.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// `()`: changes how the core rounds, until something changes it again.
Kernel set_rounding(Rounding mode = Rounding::conv_even, Location where = {});

/// `(in, out, count)`, of uint8, int16 or int32.
Kernel passthrough(std::int64_t size = 4096, DType dtype = DType::i32, Location where = {});
/// `(in, out, factor[1], count)`, of int16 or int32.
Kernel scale(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
             Location where = {});
/// `(a, b, out, size)`, of bf16.
Kernel add_sized(std::int64_t size = 1024, Location where = {});
Kernel mul_sized(std::int64_t size = 1024, Location where = {});

/// `(in, out, count)`, of int32. Only `out[0]` is written.
Kernel reduce_add(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
Kernel reduce_min(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
/// Also of bf16, whose `out` has two elements.
Kernel reduce_max(std::int64_t size = 1024, DType dtype = DType::i32, bool vectorized = true,
                  Location where = {});
/// `(a, b, out)`: the greater of two results of `reduce_max`.
Kernel compute_max(DType dtype = DType::i32, Location where = {});

// The rest take exactly 1024 bf16.

/// `(a, b, out)`.
Kernel add(std::int64_t size = 1024, DType dtype = DType::bf16, bool vectorized = true,
           Location where = {});
Kernel mul(std::int64_t size = 1024, DType dtype = DType::bf16, bool vectorized = true,
           Location where = {});
/// `(a, b, out, multiplies)`: the product, or the sum if `multiplies` is 0.
Kernel mul_add(std::int64_t size = 1024, Location where = {});
/// `(in, out)`.
Kernel relu(std::int64_t size = 1024, Location where = {});
Kernel silu(std::int64_t size = 1024, Location where = {});
Kernel gelu(std::int64_t size = 1024, Location where = {});
Kernel bf16_exp(std::int64_t size = 1024, Location where = {});
/// `(x, w1, w2, out)`: `x * w1 * silu(x * w2)`.
Kernel swiglu(std::int64_t size = 1024, Location where = {});
/// `(in, out, count)`.
Kernel softmax(std::int64_t size = 1024, Location where = {});

}  // namespace ironsand::kernels
