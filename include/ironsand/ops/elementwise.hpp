#pragma once

/// @file
/// Base classes for operators that work element by element or row by row. They supply the design,
/// so a derived class gives only `compute`, `reference` and `tolerance`.
///
/// The operands are cut into equal parts called lines. Each core works through its own run of
/// lines, which go straight from and to the shims.

#include <cstdint>
#include <string>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// The design that all these operators share, with one core for each column and channel. Every
/// operand is cut into `lines()` equal lines, unless it is shared.
class Elementwise : public OperatorDefinition {
 public:
  /// How many columns share the work. By default it is the most that divide the lines evenly.
  Tunable<> num_aie_columns{
      this, "num_aie_columns", {.help = "How many columns of the array share the work."}};
  /// How many cores of each column work, from 1 to 4.
  Tunable<> num_channels{this, "num_channels", 1, {.help = "How many cores of each column work."}};
  /// Whether a step that was folded into this one brings another input. A user cannot set it.
  Param<bool> uses_extra{
      this,
      "uses_extra",
      false,
      {.settable = false,
       .help = "Whether a step that was folded into this one brings another input."}};

  /// Chooses `num_aie_columns`, unless it was given.
  void resolve() override;
  /// Refuses a layout in which the cores cannot share the lines equally, the shims have too few
  /// channels, or the lines do not fit a core.
  void compatible() const override;
  /// Gives each core a fifo for each operand and a worker that calls `compute` on each line.
  Design design() const override;
  /// Is true for every input that is not shared, since a core has received a line before it sends
  /// the result for that line.
  bool works_in_place(const Slot& input, const Slot&) const override { return !is_shared(input); }
  /// Returns "Elementwise", its base class in Python.
  std::string family() const override { return "Elementwise"; }

  /// Override this to trace what a core does with one line of each operand. The lines are in the
  /// order of `slots()`.
  virtual void compute(const std::vector<Array>& lines) const = 0;

 protected:
  /// Returns how many equal parts each operand is cut into.
  virtual std::int64_t lines() const = 0;
  /// Returns how many lines this call needs, or nothing if every call needs all of them.
  virtual std::optional<Value> lines_in(const TracedCall& call) const = 0;
  /// Returns whether an input goes whole to every core, to be used with each line.
  virtual bool is_shared(const Slot&) const { return false; }
  /// Returns in how many parts a line passes through a core, for lines that are too long to fit. A
  /// shared input is cut in the same way.
  virtual std::int64_t pieces() const { return 1; }

  /// Returns how many workers the design has, over all its columns.
  std::int64_t cores() const { return num_aie_columns * num_channels; }
  /// Returns the greatest `num_aie_columns` that the shims' channels can serve.
  std::int64_t most_columns() const;
  /// Calls the built-in kernel `symbol`. Its arguments are the lines, then the last line's length
  /// as an int32, and then `scalars` as float32.
  static void call_builtin(const std::string& symbol, const std::vector<Array>& lines,
                           const std::vector<double>& scalars = {});

 private:
  Type line_type(const Slot& slot) const;
  std::int64_t core_bytes(int depth) const;
};

/// The lengths of line that an operator's kernel can work on, in elements.
struct LineRules {
  /// What a line's length must be divisible by.
  std::int64_t multiple = 2;
  /// The fewest elements that a line may have.
  std::int64_t shortest = 1;
  /// The most elements that a line may have.
  std::int64_t longest = 4096;
};

/// An operator over `size` elements in any shape, which cores take in lines of `tile_size`. If the
/// size is a multiple of 64, the tunables must divide it. Any other size is padded.
class FlatElementwise : public Elementwise {
 public:
  /// Takes the limits within which `tile_size` is chosen and checked.
  explicit FlatElementwise(LineRules rules) : rules_(rules) {}

  /// The number of elements in each operand, whatever its shape.
  Param<> size{this, "size", {.help = "The number of elements, in any shape."}};
  /// How many elements a core takes at a time.
  Tunable<> tile_size{this, "tile_size", {.help = "How many elements a core takes at a time."}};
  /// How many of the first elements a call uses. By default it uses all.
  PerCall valid{this, "valid", size};

  /// Chooses the longest `tile_size` that suits the size, up to 4096, and then the columns.
  void resolve() override;
  /// Also refuses a `tile_size` that breaks the rules, or that leaves an unpadded size unevenly
  /// shared.
  void compatible() const override;
  /// Pads an operand of `size` elements to whole lines on every core.
  Type staged_type(const Slot& slot) const override;

 protected:
  /// Counts the tiles that cover `size`, with any padding.
  std::int64_t lines() const override;
  /// Counts the tiles that cover `valid`, if that may vary.
  std::optional<Value> lines_in(const TracedCall& call) const override;

 private:
  LineRules rules_;
};

/// A base for operators that compute each element of `y` from the same element of `x`.
class UnaryElementwise : public FlatElementwise {
 public:
  /// Takes the limits on `tile_size` and the dtype of `x`.
  explicit UnaryElementwise(LineRules rules = {}, DType input = DType::bf16)
      : FlatElementwise(rules), x(this, "x", {size}, {.dtype = input}) {}
  /// Returns "UnaryElementwise", its base class in Python.
  std::string family() const override { return "UnaryElementwise"; }

  /// The input, of `size` elements.
  In x;
  /// The bf16 result, which in a graph has the shape of `x`.
  Out y{this, "y", {size}, {.like = &x}};
};

/// A base for operators that compute each element of `y` from the same element of `a` and of `b`.
class BinaryElementwise : public FlatElementwise {
 public:
  /// Takes the limits within which `tile_size` is chosen and checked.
  explicit BinaryElementwise(LineRules rules = {}) : FlatElementwise(rules) {}
  /// Returns "BinaryElementwise", its base class in Python.
  std::string family() const override { return "BinaryElementwise"; }

  /// The first input, of `size` bf16 elements.
  In a{this, "a", {size}};
  /// The second input, of `size` bf16 elements.
  In b{this, "b", {size}};
  /// The bf16 result, which in a graph has the shape of `a`.
  Out y{this, "y", {size}, {.like = &a}};
};

/// A base for operators that need a whole row at a time, such as a norm. A derived class declares
/// the operands, as in `In x{this, "x", {rows, tile_size}}`. An input with one dimension is shared
/// by all the rows.
class RowElementwise : public Elementwise {
 public:
  /// Takes the limits on the length of a row.
  explicit RowElementwise(LineRules rules = {.longest = 8192}) : rules_(rules) {}
  /// Returns "Rowwise", its base class in Python.
  std::string family() const override { return "Rowwise"; }

  /// How many lines each operand has, unless it is shared.
  Param<> rows{this, "rows", {.help = "The number of rows."}};
  /// The length of a row. Here it is a param, since it changes the result.
  Param<> tile_size{this, "tile_size", {.help = "The length of a row."}};
  /// How many of the first rows a call uses. By default it uses all.
  PerCall valid_rows{this, "valid_rows", rows};

  /// Refuses a length of row that breaks the rules.
  void validate() override;

 protected:
  /// Returns `rows`, since each row is one line.
  std::int64_t lines() const override { return rows; }
  /// Returns the call's `valid_rows`, if that may vary.
  std::optional<Value> lines_in(const TracedCall& call) const override;
  /// Is true for an operand with one dimension.
  bool is_shared(const Slot& slot) const override { return slot.extents().size() == 1; }

 private:
  LineRules rules_;
};

/// A base for operators that combine each row of `x`, element by element, with the one vector
/// `row`. Rows may have any length.
class RowBroadcast : public RowElementwise {
 public:
  /// Sets no limit on a row's length, since a long one is cut into pieces.
  RowBroadcast() : RowElementwise({.multiple = 1, .longest = max_elements}) {}
  /// Returns "RowBroadcast", its base class in Python.
  std::string family() const override { return "RowBroadcast"; }
  /// Pads each row so that it divides into pieces of an even length.
  Type staged_type(const Slot& slot) const override;

  /// The bf16 matrix, of `rows` by `tile_size`.
  In x{this, "x", {rows, tile_size}};
  /// The bf16 vector that every row of `x` is combined with.
  In row{this, "row", {tile_size}};
  /// The bf16 result, which in a graph has the shape of `x`.
  Out y{this, "y", {rows, tile_size}, {.like = &x}};

 protected:
  /// Cuts a row into parts of at most 4096 elements, and avoids padding where it can.
  std::int64_t pieces() const override;
};

/// Returns the tolerance for a result that is computed in float32 and rounded once to bf16. It
/// admits one step, and the error of a device that flushes subnormal numbers to zero.
inline Tolerance one_rounding() { return Tolerance::bf16_ulps(1, 0x1p-126); }

}  // namespace ironsand
