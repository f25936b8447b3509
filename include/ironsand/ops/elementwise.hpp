#pragma once

// Operators whose cores each work through their own run of lines, straight from and to the shims.
// A subclass gives `compute`, `reference` and `tolerance`.

#include <cstdint>
#include <string>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// The design of the whole family: one core for each column and channel. Every operand is cut into
/// `lines()` equal lines, unless it is shared.
class Elementwise : public OperatorDefinition {
 public:
  Tunable<> num_aie_columns{
      this, "num_aie_columns", {.help = "How many columns of the array share the work."}};
  Tunable<> num_channels{this, "num_channels", 1, {.help = "How many cores of each column work."}};
  Param<bool> uses_extra{
      this,
      "uses_extra",
      false,
      {.settable = false,
       .help = "Whether a step that was folded into this one brings another input."}};

  void resolve() override;
  void compatible() const override;
  Design design() const override;
  /// A core has received a line before it sends the result for the same line.
  bool works_in_place(const Slot& input, const Slot&) const override { return !is_shared(input); }
  std::string family() const override { return "Elementwise"; }

  /// Traces what a core does with one line of each operand, in the order of `slots()`.
  virtual void compute(const std::vector<Array>& lines) const = 0;

 protected:
  virtual std::int64_t lines() const = 0;
  /// How many lines this call needs, or nothing if every call needs all.
  virtual std::optional<Value> lines_in(const TracedCall& call) const = 0;
  /// A shared input reaches every core whole, and meets each line.
  virtual bool is_shared(const Slot&) const { return false; }
  /// A line too long for a core passes through it in this many pieces, and so does a shared input.
  virtual std::int64_t pieces() const { return 1; }

  std::int64_t cores() const { return num_aie_columns * num_channels; }
  /// The most columns that the shims' channels can serve.
  std::int64_t most_columns() const;
  /// Calls the built-in kernel `symbol` on the lines, then the output line's length as an int32,
  /// then `scalars` as float32.
  static void call_builtin(const std::string& symbol, const std::vector<Array>& lines,
                           const std::vector<double>& scalars = {});

 private:
  Type line_type(const Slot& slot) const;
  std::int64_t core_bytes(int depth) const;
};

/// What a kernel asks of its lines.
struct LineRules {
  std::int64_t multiple = 2;
  std::int64_t shortest = 1;
  std::int64_t longest = 4096;
};

/// Over `size` elements of any shape, in lines of `tile_size`. Tunables must divide a size that is
/// a multiple of 64; any other size is padded.
class FlatElementwise : public Elementwise {
 public:
  explicit FlatElementwise(LineRules rules) : rules_(rules) {}

  Param<> size{this, "size", {.help = "The number of elements, in any shape."}};
  Tunable<> tile_size{this, "tile_size", {.help = "How many elements a core takes at a time."}};
  PerCall valid{this, "valid", size};

  void resolve() override;
  void compatible() const override;
  Type staged_type(const Slot& slot) const override;

 protected:
  std::int64_t lines() const override;
  std::optional<Value> lines_in(const TracedCall& call) const override;

 private:
  LineRules rules_;
};

class UnaryElementwise : public FlatElementwise {
 public:
  explicit UnaryElementwise(LineRules rules = {}, DType input = DType::bf16)
      : FlatElementwise(rules), x(this, "x", {size}, {.dtype = input}) {}
  std::string family() const override { return "UnaryElementwise"; }

  In x;
  Out y{this, "y", {size}, {.like = &x}};
};

class BinaryElementwise : public FlatElementwise {
 public:
  explicit BinaryElementwise(LineRules rules = {}) : FlatElementwise(rules) {}
  std::string family() const override { return "BinaryElementwise"; }

  In a{this, "a", {size}};
  In b{this, "b", {size}};
  Out y{this, "y", {size}, {.like = &a}};
};

/// Over `rows` lines of `tile_size`, which here is a param. A subclass declares the operands, as
/// `In x{this, "x", {rows, tile_size}}`. An input of one dimension is shared.
class RowElementwise : public Elementwise {
 public:
  explicit RowElementwise(LineRules rules = {.longest = 8192}) : rules_(rules) {}
  std::string family() const override { return "Rowwise"; }

  Param<> rows{this, "rows", {.help = "The number of rows."}};
  Param<> tile_size{this, "tile_size", {.help = "The length of a row."}};
  PerCall valid_rows{this, "valid_rows", rows};

  void validate() override;

 protected:
  std::int64_t lines() const override { return rows; }
  std::optional<Value> lines_in(const TracedCall& call) const override;
  bool is_shared(const Slot& slot) const override { return slot.extents().size() == 1; }

 private:
  LineRules rules_;
};

/// Combines each row of `x`, element by element, with `row`. Rows may have any length.
class RowBroadcast : public RowElementwise {
 public:
  RowBroadcast() : RowElementwise({.multiple = 1, .longest = max_elements}) {}
  std::string family() const override { return "RowBroadcast"; }
  Type staged_type(const Slot& slot) const override;

  In x{this, "x", {rows, tile_size}};
  In row{this, "row", {tile_size}};
  Out y{this, "y", {rows, tile_size}, {.like = &x}};

 protected:
  std::int64_t pieces() const override;
};

/// Float32 arithmetic with one rounding to nearest, on a device that flushes subnormals.
inline Tolerance one_rounding() { return Tolerance::bf16_ulps(1, 0x1p-126); }

}  // namespace ironsand
