#pragma once

/// @file
/// Access patterns that are built step by step, as NumPy builds views.
///
///     const TensorPattern tiles = TensorPattern::full({64, 64}).tile({8, 8});
///     in.prod().fill(a, {.pattern = tiles.at({row, column}).transposed()});

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/transfer.hpp"

namespace ironsand {

/// An access pattern over a tensor of a known shape, with any number of dimensions.
///
/// Every operation returns a new pattern. Its numbers may be values that the sequence computes, and
/// what cannot be checked at once is then checked in each call. A negative `dim` counts from the
/// innermost dimension.
class TensorPattern {
 public:
  /// A range of the indices of one dimension, as in Python. By default it is the whole dimension.
  struct Slice {
    /// The first index, by default 0. A negative one counts from the end.
    std::optional<Operand> start = {};
    /// The index before which it ends, by default the dimension's size.
    std::optional<Operand> stop = {};
    /// The distance between the indices that it takes, which must be positive.
    std::int64_t step = 1;
  };
  /// As an index, adds a dimension of size 1.
  struct NewAxis {};
  /// As an index, stands for all the dimensions that the other indices leave out.
  struct Ellipsis {};
  /// One entry of the list that `at` takes. A number picks one index and removes its dimension.
  using Index = std::variant<Operand, Slice, NewAxis, Ellipsis>;

  /// Makes a pattern over a tensor of the shape `tensor`. Throws unless the sizes are positive, the
  /// strides are not negative and the offset lies inside the tensor.
  TensorPattern(const std::vector<Operand>& tensor, const Operand& offset,
                const std::vector<TracedDim>& dims, Location where = {});
  /// Returns the pattern that visits a whole tensor of this shape in row-major order.
  static TensorPattern full(const std::vector<Operand>& tensor, Location where = {});

  /// Returns the shape of the tensor that the pattern lies over.
  const std::vector<Operand>& tensor() const { return tensor_; }
  /// Returns the flat index of the first element that is visited.
  const Operand& offset() const { return offset_; }
  /// Returns the size and stride of each dimension, outermost first.
  const std::vector<TracedDim>& dims() const { return dims_; }
  /// Returns what `pad` added to each dimension. It is empty if there is no padding.
  const std::vector<Pad>& padding() const { return padding_; }
  /// Returns the number of the pattern's dimensions, which may differ from the tensor's.
  int rank() const { return static_cast<int>(dims_.size()); }
  /// Returns true if all its numbers are constants, and none is computed by the sequence.
  bool is_fixed() const;
  /// Returns how many visits it makes, not counting padding.
  Operand elements() const;

  /// Selects a part of the pattern, as indexing does in NumPy. Dimensions after the last index are
  /// kept whole. Throws `IndexError` for an index out of range, or for too many.
  TensorPattern at(const std::vector<Index>& indices, Location where = {}) const;
  /// Reorders the dimensions, so that dimension `i` of the result is dimension `axes[i]` of this
  /// pattern.
  TensorPattern permute(const std::vector<int>& axes, Location where = {}) const;
  /// Reverses the order of the dimensions, so that a matrix is visited column by column.
  TensorPattern transposed(Location where = {}) const;
  /// Turns one dimension into two, of which the inner has the size `inner`. That must divide the
  /// dimension's size.
  TensorPattern split(int dim, const Operand& inner, Location where = {}) const;
  /// Turns `dim` and the next dimension into one. Throws unless both are constant, and each step of
  /// the outer starts where the inner ended.
  TensorPattern merge(int dim, Location where = {}) const;
  /// Returns a pattern that makes the same visits with as few dimensions as possible.
  TensorPattern coalesce(Location where = {}) const;
  /// Makes all the visits `count` times over, by adding an outermost dimension with stride 0.
  TensorPattern repeat(const Operand& count, Location where = {}) const;
  /// Cuts the pattern into blocks of the given extents, which must divide its sizes. The result has
  /// twice the rank: first the grid of blocks, then the elements of one block.
  TensorPattern tile(const std::vector<Operand>& tile, Location where = {}) const;
  /// Cuts `dim` into `parts` equal pieces, and adds an outermost dimension that steps from one
  /// piece to the next.
  TensorPattern partition(const Operand& parts, int dim = 0, Location where = {}) const;
  /// Returns the pattern that puts this one's stream back in row-major order. Throws unless this
  /// one is constant and visits every element exactly once.
  TensorPattern inverse(Location where = {}) const;
  /// Adds the padding that a memory tile inserts as it sends, with one entry for each dimension. A
  /// padded pattern cannot be changed further.
  TensorPattern pad(const std::vector<Pad>& padding, Location where = {}) const;

  /// Returns the same visits in the four dimensions that a fill or drain takes, with a repeat as
  /// the first. Throws if they need more, or if the pattern is padded.
  TensorPattern for_transfer(Location where = {}) const;
  /// Converts as `for_transfer` does, so that the pattern can be given to a fill or drain.
  operator TransferPattern() const;
  /// Returns the pattern as plain numbers without its padding, such as a fifo's `to_stream` needs.
  /// Throws `TypeError` unless `is_fixed()`.
  AccessPattern fixed(Location where = {}) const;

  /// Returns an int64 tensor with the flat index of each element of the stream. Padding has the
  /// index -1.
  Tensor stream_indices(Location where = {}) const;
  /// Computes on the host the stream that a DMA with this pattern makes of `source`.
  Tensor gather(const Tensor& source, double pad_value = 0, Location where = {}) const;
  /// On the host, writes `stream` into `target` as a DMA with this pattern would.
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
