#pragma once

// What a traced body computes with. A body runs once, on the host, and each operation on these
// types adds an instruction to the program that the core, or the sequence, will run.

#include <concepts>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ironsand/core/location.hpp"
#include "ironsand/core/type.hpp"

namespace ironsand {

class Trace;

/// A name for something that exists only when the design runs.
class Traced {
 protected:
  friend class Trace;
  Traced() = default;

  std::uint32_t trace_ = 0;
  std::int32_t id_ = -1;
};

/// A number. Integers wrap at their own width, and nothing is promoted.
class Value : public Traced {
 public:
  DType dtype() const { return dtype_; }

 protected:
  friend class Trace;
  Value() = default;

  DType dtype_ = DType::i32;
};

/// A value, or a plain number that takes the type of whatever it meets. It notes the line that it
/// was written on, which an operator cannot do by itself.
struct Operand {
  Operand(const Value& value, Location line = {}) : held(value), where(line) {}
  template <std::integral T>
  Operand(T number, Location line = {}) : held(static_cast<std::int64_t>(number)), where(line) {}
  template <std::floating_point T>
  Operand(T number, Location line = {}) : held(static_cast<double>(number)), where(line) {}

  std::variant<Value, std::int64_t, double> held;
  Location where;
};

enum class BinaryOp : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,  ///< Integers truncate toward zero.
  floor_divide,
  remainder,  ///< Takes the dividend's sign.
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  minimum,
  maximum,
  equal,
  not_equal,  ///< False with a NaN, like every comparison.
  less,
  less_equal,
  greater,
  greater_equal,
};

/// All after `absolute` take a float.
enum class UnaryOp : std::uint8_t {
  bitcast,
  negate,
  absolute,
  floor,
  ceiling,
  square_root,
  reciprocal_square_root,
  exponential,
  logarithm,
  tanh,
};

Value apply(BinaryOp op, const Operand& left, const Operand& right);
Value apply(UnaryOp op, const Value& operand, Location where = {});
/// The same bits as a value of `dtype`, which has the same width.
Value bitcast(const Value& operand, DType dtype, Location where = {});

/// A number as a value of `dtype`, or a value converted as C would convert it.
Value cast(const Operand& operand, DType dtype);
Value select(const Value& condition, const Operand& if_true, const Operand& if_false);

#define IRONSAND_BINARY(name, op)                                \
  inline Value name(const Operand& left, const Operand& right) { \
    return apply(BinaryOp::op, left, right);                     \
  }
IRONSAND_BINARY(operator+, add)
IRONSAND_BINARY(operator-, subtract)
IRONSAND_BINARY(operator*, multiply)
IRONSAND_BINARY(operator/, divide)
IRONSAND_BINARY(operator%, remainder)
IRONSAND_BINARY(operator&, bit_and)
IRONSAND_BINARY(operator|, bit_or)
IRONSAND_BINARY(operator^, bit_xor)
IRONSAND_BINARY(operator<<, shift_left)
IRONSAND_BINARY(operator>>, shift_right)
IRONSAND_BINARY(operator==, equal)
IRONSAND_BINARY(operator!=, not_equal)
IRONSAND_BINARY(operator<, less)
IRONSAND_BINARY(operator<=, less_equal)
IRONSAND_BINARY(operator>, greater)
IRONSAND_BINARY(operator>=, greater_equal)
IRONSAND_BINARY(floor_divide, floor_divide)
IRONSAND_BINARY(minimum, minimum)
IRONSAND_BINARY(maximum, maximum)
#undef IRONSAND_BINARY

class Element;

/// Memory: an object of a fifo, a buffer, a view of either, or a host tensor in the sequence.
class Array : public Traced {
 public:
  const Type& type() const { return type_; }

  Element operator[](const Operand& index) const;
  /// `a.at({row, column})`, with one index for each dimension.
  Element at(const std::vector<Operand>& indices, Location where = {}) const;
  /// The block of `shape` that starts at `offsets`. It keeps the rank.
  Array view(const std::vector<Operand>& offsets, Shape shape, Location where = {}) const;
  /// The same elements in another shape. The array must have no gaps.
  Array reshape(Shape shape, Location where = {}) const;
  /// The bytes from `byte_offset` on, as an array of `type`. The array must have no gaps.
  Array reinterpret(const Type& type, const Operand& byte_offset = 0, Location where = {}) const;
  /// Copies every element of `source`, which has the same type.
  void assign(const Array& source, Location where = {}) const;

 private:
  friend class Trace;
  Array() = default;

  Type type_;
};

/// What indexing gives: the value read at that line, or a place to store when assigned at once.
class Element : public Value {
 public:
  Element(const Element&) = default;
  // NOLINTBEGIN(bugprone-unhandled-self-assignment): these trace a store and assign nothing.
  void operator=(const Operand& value) &&;
  void operator=(const Element& value) && { std::move(*this) = Operand(value, where_); }
  // NOLINTEND(bugprone-unhandled-self-assignment)
  void operator+=(const Operand& value) && { update(BinaryOp::add, value); }
  void operator-=(const Operand& value) && { update(BinaryOp::subtract, value); }
  void operator*=(const Operand& value) && { update(BinaryOp::multiply, value); }

 private:
  friend class Array;
  Element(const Value& loaded, Array array, std::vector<Operand> indices, Location where);
  void update(BinaryOp op, const Operand& value) const;

  Array array_;
  std::vector<Operand> indices_;
  Location where_;
};

}  // namespace ironsand
