#pragma once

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

enum class Role { input, output, intermediate, weight, state };

std::string_view name_of(Role role);

/// The memory behind handles: one tensor of a graph.
struct Storage {
  Role role;
  std::string name;
  Type type;
  /// A weight's values. For a state, its contents in `Graph::reference`, once that has run.
  Tensor host = {};
  /// Tells which recording an input, output or intermediate belongs to.
  std::uint64_t recording = 0;
};

/// `[start:stop:step]` in Python. `{.stop = n}` with a per-call `n` bounds the axis, and
/// `{s, s + 16}` with a per-call `s` is a window that moves.
struct Slice {
  std::optional<Expression> start = {};
  std::optional<Expression> stop = {};
  std::int64_t step = 1;
  Location where = {};
};

/// An index. It notes the line that it was written on, which `operator[]` cannot do by itself.
struct Position {
  template <std::convertible_to<Expression> T>
  Position(const T& index, Location line = {}) : value(index), where(line) {}

  Expression value;
  Location where;
};

/// What to take of one axis: a position, which drops the axis, or a slice.
using Subscript = std::variant<Expression, Slice>;

/// A slice of an axis whose start each call gives.
struct MovingWindow {
  Expression start;
  /// As the view has it.
  Dim dim;
  /// Of the whole axis.
  std::int64_t length;
  /// For messages.
  std::string axis;
  Location where;
};

/// A tensor of a graph, or a part of one. It holds no values: a body computes with handles, and
/// each operation records a step. A *dense* handle is one run of memory at a fixed place, which any
/// operator takes. Any other is a *view*. A step that reads one copies it first, and only `copy`
/// writes to one.
class Handle {
 public:
  /// Stands for an optional input that was left out.
  Handle() = default;
  /// All of `storage`.
  explicit Handle(std::shared_ptr<Storage> storage);

  explicit operator bool() const { return storage_ != nullptr; }
  const std::shared_ptr<Storage>& storage() const { return storage_; }
  const std::string& name() const { return storage_->name; }
  Role role() const { return storage_->role; }
  DType dtype() const { return storage_->type.dtype; }
  Shape shape() const;
  Type type() const { return {dtype(), shape()}; }
  std::int64_t elements() const { return elements_of(shape()); }
  /// "x: bfloat16[4, 64]".
  std::string text() const;

  /// Where it lies in its storage, in elements.
  const Expression& offset() const { return offset_; }
  const Dims& dims() const { return dims_; }
  /// For each bounded axis, how much of it a call uses. The rest holds anything.
  const std::map<int, Expression>& bounds() const { return bounds_; }
  /// Set if a per-call window was taken of it. How far that may move depends on its bound.
  const std::optional<MovingWindow>& window() const { return window_; }
  /// The ids of `rows`, or null.
  const Handle* row_ids() const { return row_ids_.get(); }
  bool is_dense() const;
  bool is_whole() const { return is_dense() && elements() == storage_->type.elements(); }

  /// `total[position]`, or `x[Slice{.stop = n}]`.
  Handle operator[](const Position& at) const { return index({at.value}, at.where); }
  Handle operator[](const Slice& slice) const { return index({slice}, slice.where); }
  /// One subscript for each leading axis.
  Handle index(const std::vector<Subscript>& subscripts, Location where = {}) const;
  /// The first `count` of the leading axis.
  Handle first(const Expression& count, Location where = {}) const {
    return index({Slice{.stop = count}}, where);
  }
  /// A view of the rows that a one-dimensional integer handle names.
  Handle rows(const Handle& ids, Location where = {}) const;
  /// One extent may be -1. If the strides of a view cannot express the shape, the view is copied.
  /// That is refused for a view of a state, since a write to the copy would be lost.
  Handle reshape(Shape shape, Location where = {}) const;
  /// A view that repeats the axes of length 1, and all of it along any new leading axes.
  Handle broadcast_to(const Shape& shape, Location where = {}) const;
  /// By default, it reverses the axes.
  Handle transpose(std::vector<int> axes = {}, Location where = {}) const;
  /// Any walk over a dense handle, with an axis for each of the pattern's levels.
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

/// A read-only tensor for graphs to hold. Steps read `values` where they lie; nothing is copied.
Handle weight(Tensor values, std::string name = "weight", Location where = {});

/// A tensor that keeps its contents from call to call. It starts as zeros. A graph's versions share
/// one copy of it, and the reference has another.
Handle state(Type type, std::string name = "state", Location where = {});

}  // namespace ironsand
