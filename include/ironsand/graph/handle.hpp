#pragma once

/// @file
/// Handles, which stand for the tensors of a graph while its body is recorded, and the ways to
/// index them.

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/tensor.hpp"
#include "ironsand/graph/expression.hpp"

namespace ironsand {

/// What a tensor is for in a graph, which decides who writes it and how long it lasts.
enum class Role {
  input,         ///< Each call passes it, and steps only read it.
  output,        ///< A step writes it, and the call returns it.
  intermediate,  ///< One step writes it for later steps of the same call.
  weight,        ///< The graph holds it, and steps only read it.
  state,         ///< The graph holds it, and it keeps its contents from call to call.
};

/// Returns the enumerator's own word, such as "weight", as messages print it.
std::string_view name_of(Role role);

/// One whole tensor of a graph, which handles refer to all or part of.
struct Storage {
  /// Whether it is an input, a weight, a state or the result of a step.
  Role role;
  /// What messages call it.
  std::string name;
  /// The dtype and shape of the whole tensor.
  Type type;
  /// For a weight, its values. For a state, its contents in `Graph::reference`, once that has run.
  Tensor host = {};
  /// Identifies the recording that an input, output or intermediate belongs to. It is 0 for a
  /// weight or a state.
  std::uint64_t recording = 0;
};

/// A range of one axis, as `[start:stop:step]` is in Python.
///
/// With a per-call `n`, `{.stop = n}` bounds the axis: later steps then work only on its first `n`
/// entries. With a per-call `s`, `{s, s + 16}` is a window of fixed width that moves from call to
/// call.
struct Slice {
  /// The first index, by default 0. A negative constant counts from the end.
  std::optional<Expression> start = {};
  /// The index before which it ends, by default the length of the axis.
  std::optional<Expression> stop = {};
  /// The distance between the indices that it takes, which must be positive.
  std::int64_t step = 1;
  /// The line that an error about the slice points at.
  Location where = {};
};

/// An index that also records the line on which it was written, which `operator[]` cannot do by
/// itself.
struct Position {
  /// Converts from an integer or an `Expression`, so that `x[2]` works as usual.
  template <std::convertible_to<Expression> T>
  Position(const T& index, Location line = {}) : value(index), where(line) {}

  /// Which entry of the axis is meant.
  Expression value;
  /// The line that an error about the index points at.
  Location where;
};

/// What to take of one axis: a single position, which drops the axis, or a slice.
using Subscript = std::variant<Expression, Slice>;

/// Describes a slice whose start each call gives, so that its end can be checked once it is known
/// how much of it is used.
struct MovingWindow {
  /// The index on the axis at which the slice begins.
  Expression start;
  /// The slice's width and its stride in elements.
  Dim dim;
  /// How many entries the whole axis has.
  std::int64_t length;
  /// Describes the axis in words, for messages.
  std::string axis;
  /// The line at which the slice was taken.
  Location where;
};

/// A tensor of a graph, or a part of one. It holds no values: a body computes with handles, and
/// each operation records a step.
///
/// A handle is called dense if it is one run of memory at a fixed place, and any operator takes
/// such a handle. Any other is called a view. A step that reads a view copies it first, and only
/// `copy` can write to one.
class Handle {
 public:
  /// Makes an empty handle, which stands for an optional input that was left out.
  Handle() = default;
  /// Refers to the whole of `storage`.
  explicit Handle(std::shared_ptr<Storage> storage);

  /// Returns false for an empty handle, and true for any other.
  explicit operator bool() const { return storage_ != nullptr; }
  /// Returns the whole tensor that it is all or part of.
  const std::shared_ptr<Storage>& storage() const { return storage_; }
  /// Returns what messages call the whole tensor.
  const std::string& name() const { return storage_->name; }
  /// Returns what the whole tensor is for, such as a weight or a state.
  Role role() const { return storage_->role; }
  /// Returns the type of one element.
  DType dtype() const { return storage_->type.dtype; }
  /// Returns the length of each axis of this part. A bounded axis has its full length.
  Shape shape() const;
  /// Returns the dtype and the shape together.
  Type type() const { return {dtype(), shape()}; }
  /// Returns the product of the lengths of its axes.
  std::int64_t elements() const { return elements_of(shape()); }
  /// Returns the name and the type as messages print them, such as "x: bfloat16[4, 64]".
  std::string text() const;

  /// Returns where its first element lies in its storage, counted in elements.
  const Expression& offset() const { return offset_; }
  /// Returns the length and the stride in elements of each axis.
  const Dims& dims() const { return dims_; }
  /// Returns, for each bounded axis, how much of it a call uses. The rest may hold anything.
  const std::map<int, Expression>& bounds() const { return bounds_; }
  /// Returns the slice with a per-call start that was taken of it, if any. How far that may move
  /// depends on its bound.
  const std::optional<MovingWindow>& window() const { return window_; }
  /// Returns the ids that were given to `rows`, or null if it did not come from there.
  const Handle* row_ids() const { return row_ids_.get(); }
  /// Returns true if it is one row-major run of memory, at the same place in every call.
  bool is_dense() const;
  /// Returns true if it is dense and covers all of its storage.
  bool is_whole() const { return is_dense() && elements() == storage_->type.elements(); }

  /// Takes one entry of the leading axis, as in `total[position]`, and drops that axis.
  Handle operator[](const Position& at) const { return index({at.value}, at.where); }
  /// Takes a range of the leading axis, as in `x[Slice{.stop = n}]`.
  Handle operator[](const Slice& slice) const { return index({slice}, slice.where); }
  /// Applies a subscript to each of the leading axes, and keeps the others whole. Only one axis may
  /// move with a per-call value. Constant positions are checked now, and the others before each
  /// call.
  Handle index(const std::vector<Subscript>& subscripts, Location where = {}) const;
  /// Takes the first `count` entries of the leading axis. A per-call count bounds the axis.
  Handle first(const Expression& count, Location where = {}) const {
    return index({Slice{.stop = count}}, where);
  }
  /// Returns a view of the rows whose numbers are in `ids`, which must be dense integers of one
  /// dimension. This handle must be dense and have no bounds.
  Handle rows(const Handle& ids, Location where = {}) const;
  /// Returns the same elements in another shape, in which one extent may be -1. If the strides of a
  /// view cannot express the shape, a copy is recorded. That is refused for a view of a state,
  /// since a write to the copy would be lost.
  Handle reshape(Shape shape, Location where = {}) const;
  /// Returns a view of `shape` that repeats each axis of length 1, and repeats the whole along any
  /// new leading axes.
  Handle broadcast_to(const Shape& shape, Location where = {}) const;
  /// Returns a view whose axis `i` is this handle's axis `axes[i]`. By default it reverses the
  /// axes.
  Handle transpose(std::vector<int> axes = {}, Location where = {}) const;
  /// Returns a view of a dense handle that has an axis for each dimension of `pattern`. Throws
  /// `IndexError` if the pattern leaves the handle.
  Handle at(const AccessPattern& pattern, Location where = {}) const;

 private:
  void require_indexable(Location where) const;
  void take_position(int axis, const Expression& position, Location where);
  void take_slice(int axis, const Slice& slice, Location where);

  std::shared_ptr<Storage> storage_;
  Expression offset_;
  Dims dims_;
  std::map<int, Expression> bounds_;
  std::shared_ptr<const Handle> row_ids_;
  std::optional<MovingWindow> window_;
};

/// Makes a read-only tensor for graphs to hold. Steps read `values` directly, without a copy.
Handle weight(Tensor values, std::string name = "weight", Location where = {});

/// Makes a tensor that keeps its contents from call to call, and that starts as zeros. A graph's
/// versions share one copy of it, and the reference has another.
Handle state(Type type, std::string name = "state", Location where = {});

}  // namespace ironsand
