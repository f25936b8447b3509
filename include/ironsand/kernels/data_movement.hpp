#pragma once

// Kernels that fill, convert, unpack and rearrange a tile, from upstream's later releases. A
// comment lists the arguments of the kernel's call.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// `(out)`: fills a tile of integers, floats or NPU2's blocks of floats with zeros.
Kernel zero(const Shape& shape = {1024}, DType dtype = DType::i32, bool vectorized = true,
            Location where = {});

/// `(x, y, a, out, n)`, of bf16: `a * x + y` in the core's mode. Vectors take 64 elements.
Kernel axpy(std::int64_t size = 1024, bool vectorized = true, Location where = {});
/// `(in, out, n)`: a multiple of 16 float32 to the nearest bf16.
Kernel convert_copy(std::int64_t size = 1024, Location where = {});
/// `(in, factors_and_terms[2 columns], out, rows, columns)`, from float32 to the nearest bf16.
Kernel affine_cast(std::int64_t rows = 96, std::int64_t columns = 32, Location where = {});
/// `(in, out[6 n], n)`: splits each float32 into three bf16 that add up to it. `out` has a plane of
/// the high, middle, high, low, middle and high parts.
Kernel limbs_f32(std::int64_t size = 320, Location where = {});

/// `(in, out)`: transposes each `block` x `block` square of a matrix where it lies.
Kernel transpose(std::int64_t columns = 32, std::int64_t rows = 32, std::int64_t block = 4,
                 DType dtype = DType::bf16, Location where = {});

/// `(in, out)`: unsigned 4-bit values, the low half of a byte first, times the bf16 scales that
/// follow them, one for each group.
Kernel expand(std::int64_t size = 1024, std::int64_t group = 32, Location where = {});

struct Q4nxSizes {
  std::int64_t outputs = 32, inputs = 256;
  /// The inputs that share a scale and a minimum.
  std::int64_t group = 32;
  /// The inputs that lie together in the result.
  std::int64_t run = 128;
};

/// `(in, out)`, of bytes: q4nx weights to blocks of floats, rounded down. Only NPU2 has it.
Kernel q4nx_dequant(Q4nxSizes sizes = {}, Location where = {});

/// An id that stands for the next row of a run in a table.
struct Placeholder {
  std::int32_t id, first_row;
};

/// `(ids, rows, block_number)`, of int32: the row of a table that each id takes, which is its own
/// position unless it is a placeholder. One core takes the blocks in order, from 0.
Kernel merge_rows(std::int64_t size, Placeholder audio, Placeholder image, Location where = {});

struct RowTable {
  std::int64_t rows = 1024, row_bytes = 4096;
  /// The table is at `(high << low_bits) + low + aperture`.
  std::int64_t low_bits = 29, aperture = 0x80000000;
};

/// `(ids, out[2 count], low, high)`: the two address words of a shim's descriptor for each id's
/// row. A negative id counts from the end, and one outside the table takes the nearest row.
Kernel row_addresses(std::int64_t count = 8, RowTable table = {}, Location where = {});

}  // namespace ironsand::kernels
