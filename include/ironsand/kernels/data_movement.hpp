#pragma once

/// @file
/// Built-in kernels that fill, convert, unpack and rearrange an array. They come from later
/// releases of mlir-aie, which a bundle that uses them needs. Each comment gives the arguments of
/// the kernel's call, where `n` is the number of elements.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// Declares a kernel, called as `(out)`, that clears an array of integers, floats or NPU2's block
/// floating point.
Kernel zero(const Shape& shape = {1024}, DType dtype = DType::i32, bool vectorized = true,
            Location where = {});

/// Declares a kernel, called as `(x, y, a, out, n)`, that computes `a * x + y` on bf16 in the
/// core's rounding mode. The vectorized form needs a multiple of 64 elements.
Kernel axpy(std::int64_t size = 1024, bool vectorized = true, Location where = {});
/// Declares a kernel, called as `(in, out, n)`, that rounds float32 to the nearest bf16. The size
/// must be a multiple of 16.
Kernel convert_copy(std::int64_t size = 1024, Location where = {});
/// Declares a kernel that scales and shifts each column of a float32 matrix, and rounds to the
/// nearest bf16. It is called as `(in, factors_and_terms, out, rows, columns)`. The second array
/// holds a factor for each column, and then a term for each. `columns` must be a multiple of 16.
Kernel affine_cast(std::int64_t rows = 96, std::int64_t columns = 32, Location where = {});
/// Declares a kernel, called as `(in, out, n)`, that splits each float32 into three bf16 that add
/// up to it. `out` has six planes of `n` elements: the high, middle, high, low, middle and high
/// parts. The size must be a multiple of 32.
Kernel limbs_f32(std::int64_t size = 320, Location where = {});

/// Declares a kernel, called as `(in, out)`, that transposes each `block` x `block` square of a
/// matrix and leaves the squares where they lie. `block` is 4 or 8, and an element has 1, 2 or 4
/// bytes.
Kernel transpose(std::int64_t columns = 32, std::int64_t rows = 32, std::int64_t block = 4,
                 DType dtype = DType::bf16, Location where = {});

/// Declares a kernel, called as `(in, out)`, that turns unsigned 4-bit values into bf16. `in` holds
/// the values, with the low half of each byte first, and then one bf16 scale for each `group` of
/// them. `group` must be a multiple of 32.
Kernel expand(std::int64_t size = 1024, std::int64_t group = 32, Location where = {});

/// The dimensions of the weights that one call of `q4nx_dequant` converts.
struct Q4nxSizes {
  /// The rows of the weight matrix, a multiple of 16.
  std::int64_t outputs = 32;
  /// The columns of the weight matrix, a multiple of both `group` and `run`.
  std::int64_t inputs = 256;
  /// How many inputs share a scale and a minimum. It is a multiple of 8.
  std::int64_t group = 32;
  /// How many inputs lie together in the result. It is a multiple of 8.
  std::int64_t run = 128;
};

/// Declares a kernel, called as `(in, out)` on arrays of bytes, that converts q4nx weights to block
/// floating point, rounding down. It throws `[unsupported]` on NPU1.
Kernel q4nx_dequant(Q4nxSizes sizes = {}, Location where = {});

/// A token id that stands for an embedding from elsewhere, such as a piece of an image. Each time
/// it occurs, it takes the next row of a run of rows in a table.
struct Placeholder {
  /// The token that marks such a position.
  std::int32_t id;
  /// The row of the table that its first occurrence takes.
  std::int32_t first_row;
};

/// Declares a kernel, called as `(ids, rows, block_number)` on int32, that finds the row of a table
/// for each token. That row is the token's own position, unless the token is a placeholder. One
/// core must take the blocks in order, from 0.
Kernel merge_rows(std::int64_t size, Placeholder audio, Placeholder image, Location where = {});

/// The size of a table in host memory, and how its address is put together.
struct RowTable {
  /// How many entries the table has.
  std::int64_t rows = 1024;
  /// The size of each entry, a multiple of 4.
  std::int64_t row_bytes = 4096;
  /// The table's address is `(high << low_bits) + low + aperture`. This is from 0 to 30.
  std::int64_t low_bits = 29;
  /// What is added to a host address to give the address at which the device sees it.
  std::int64_t aperture = 0x80000000;
};

/// Declares a kernel, called as `(ids, out, low, high)`, that writes the two address words of a
/// shim's descriptor for the row of each of `count` ids. A negative id counts from the end, and one
/// outside the table takes the nearest row.
Kernel row_addresses(std::int64_t count = 8, RowTable table = {}, Location where = {});

}  // namespace ironsand::kernels
