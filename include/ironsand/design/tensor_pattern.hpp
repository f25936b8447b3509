#pragma once

// Access patterns built step by step, as NumPy builds views:
//
//   const TensorPattern tiles = TensorPattern::full({64, 64}).tile({8, 8});
//   in.prod().fill(a, {.pattern = tiles.at({row, column}).transposed()});

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/transfer.hpp"

namespace ironsand {

/// A walk over a tensor of a known shape, with any number of dimensions. Every operation gives a
/// new pattern. Its numbers may be values of the sequence; what cannot be checked at once is then
/// checked in each call. A negative `dim` counts from the innermost.
class TensorPattern {
 public:
  /// The indices from `start` up to `stop`, as in Python. By default, the whole dimension.
  struct Slice {
    std::optional<Operand> start = {}, stop = {};
    std::int64_t step = 1;
  };
  /// Adds a dimension of size 1.
  struct NewAxis {};
  /// Stands for all the dimensions that the other indices leave out.
  struct Ellipsis {};
  /// A number picks one index and removes its dimension.
  using Index = std::variant<Operand, Slice, NewAxis, Ellipsis>;

  TensorPattern(const std::vector<Operand>& tensor, const Operand& offset,
                const std::vector<TracedDim>& dims, Location where = {});
  /// The row-major walk over a whole tensor.
  static TensorPattern full(const std::vector<Operand>& tensor, Location where = {});

  const std::vector<Operand>& tensor() const { return tensor_; }
  const Operand& offset() const { return offset_; }
  /// Outermost first.
  const std::vector<TracedDim>& dims() const { return dims_; }
  /// Empty, or one for each dimension.
  const std::vector<Pad>& padding() const { return padding_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  /// Whether none of its numbers is a value of the sequence.
  bool is_fixed() const;
  /// How many visits it makes, not counting padding.
  Operand elements() const;

  TensorPattern at(const std::vector<Index>& indices, Location where = {}) const;
  /// Dimension `i` of the result is dimension `axes[i]` of this one.
  TensorPattern permute(const std::vector<int>& axes, Location where = {}) const;
  /// With the dimensions in reverse.
  TensorPattern transposed(Location where = {}) const;
  /// Writes one dimension as two, of which the inner has the size `inner`.
  TensorPattern split(int dim, const Operand& inner, Location where = {}) const;
  /// Writes `dim` and the next as one. The outer must continue the inner.
  TensorPattern merge(int dim, Location where = {}) const;
  /// The same walk in the fewest dimensions.
  TensorPattern coalesce(Location where = {}) const;
  /// The whole walk `count` times.
  TensorPattern repeat(const Operand& count, Location where = {}) const;
  /// Twice the rank: the grid of tiles, then the elements of a tile.
  TensorPattern tile(const std::vector<Operand>& tile, Location where = {}) const;
  /// A new outermost dimension, over equal parts of `dim`.
  TensorPattern partition(const Operand& parts, int dim = 0, Location where = {}) const;
  /// The walk that puts this one's stream back in row-major order.
  TensorPattern inverse(Location where = {}) const;
  /// With the padding that a memory tile adds as it sends. Nothing can follow this.
  TensorPattern pad(const std::vector<Pad>& padding, Location where = {}) const;

  /// The same walk as a fill or drain takes it: in four dimensions, with a repeat as the first.
  TensorPattern for_transfer(Location where = {}) const;
  operator TransferPattern() const;
  /// For a fifo's `to_stream`, and anything else that needs plain numbers. It has no padding.
  AccessPattern fixed(Location where = {}) const;

  /// The flat index of each element of the stream, as int64. Padding is -1.
  Tensor stream_indices(Location where = {}) const;
  /// On the host: the stream that a DMA with this pattern makes of `source`.
  Tensor gather(const Tensor& source, double pad_value = 0, Location where = {}) const;
  /// On the host: writes `stream` into `target` as a DMA with this pattern would.
  void scatter(const Tensor& stream, const Tensor& target, Location where = {}) const;

 private:
  /// Another walk over the same tensor, whose numbers are known to be in range.
  TensorPattern with(const Operand& offset, std::vector<TracedDim> dims, Location where) const;
  std::size_t axis(int dim, Location where) const;
  TensorPattern without_unit_dims(Location where) const;

  std::vector<Operand> tensor_;
  Operand offset_;
  std::vector<TracedDim> dims_;
  std::vector<Pad> padding_;
};

}  // namespace ironsand
