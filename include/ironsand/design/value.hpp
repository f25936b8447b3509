#pragma once

/// @file
/// The numbers and arrays that a worker or the sequence computes with. A body runs once, on the
/// host, and each operation on these types adds an instruction to the program that the device will
/// run. This is called tracing.

#include <concepts>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ironsand/core/location.hpp"
#include "ironsand/core/type.hpp"

namespace ironsand {

class Trace;

/// The base of `Value` and `Array`. It stands for something that exists only when the design runs,
/// and can be used only in the body that made it.
class Traced {
 protected:
  friend class Trace;
  /// Stands for nothing yet. Only tracing gives it a meaning.
  Traced() = default;

  std::uint32_t trace_ = 0;  ///< Identifies the body that made it.
  std::int32_t id_ = -1;     ///< Its number among the values of that body.
};

/// A number that the device computes. Integers wrap at their own width. Nothing is promoted, so
/// values of two dtypes need a `cast` before they are combined.
class Value : public Traced {
 public:
  /// Returns the number's type, which is known while the body is traced.
  DType dtype() const { return dtype_; }

 protected:
  friend class Trace;
  /// Stands for nothing yet. A program makes a value with `cast`.
  Value() = default;

  DType dtype_ = DType::i32;  ///< The type of the number, as it was traced.
};

/// Either a `Value`, or a plain number that takes the type of whatever it is combined with. It also
/// records the line on which it was written, which a C++ operator cannot do by itself.
struct Operand {
  /// Holds a number that the device computes.
  Operand(const Value& value, Location line = {}) : held(value), where(line) {}
  /// Holds an integer constant, as 64 bits until its type is known.
  template <std::integral T>
  Operand(T number, Location line = {}) : held(static_cast<std::int64_t>(number)), where(line) {}
  /// Holds a floating-point constant, as a double until its type is known.
  template <std::floating_point T>
  Operand(T number, Location line = {}) : held(static_cast<double>(number)), where(line) {}

  /// The traced value or the constant that was given.
  std::variant<Value, std::int64_t, double> held;
  /// The line that errors about this operand point at.
  Location where;
};

/// The operations on two numbers that `apply` can trace. A comparison gives a value of `DType::i1`.
enum class BinaryOp : std::uint8_t {
  add,            ///< The sum. Integers wrap.
  subtract,       ///< The left minus the right. Integers wrap.
  multiply,       ///< The product. Integers wrap.
  divide,         ///< The quotient. Integers truncate toward zero.
  floor_divide,   ///< The quotient of integers, rounded toward minus infinity.
  remainder,      ///< What is left over by `divide`. It takes the dividend's sign.
  bit_and,        ///< The bits that are set in both integers.
  bit_or,         ///< The bits that are set in either integer.
  bit_xor,        ///< The bits that are set in exactly one integer.
  shift_left,     ///< The left integer with its bits moved up by the right one.
  shift_right,    ///< The left integer with its bits moved down. A signed one keeps its sign.
  minimum,        ///< The lesser of the two numbers.
  maximum,        ///< The greater of the two numbers.
  equal,          ///< Whether the two are the same number.
  not_equal,      ///< Whether they differ. Like every comparison, it is false with a NaN.
  less,           ///< Whether the left is below the right.
  less_equal,     ///< Whether the left is at most the right.
  greater,        ///< Whether the left is above the right.
  greater_equal,  ///< Whether the left is at least the right.
};

/// The operations on one number that `apply` can trace. Those from `floor` on take only floats.
enum class UnaryOp : std::uint8_t {
  bitcast,   ///< The same bits as another type. Use the function `bitcast`, which takes that type.
  negate,    ///< The number with its sign reversed.
  absolute,  ///< The number without its sign.
  floor,     ///< The nearest whole number toward minus infinity.
  ceiling,   ///< The nearest whole number toward plus infinity.
  square_root,             ///< What `std::sqrt` computes.
  reciprocal_square_root,  ///< One divided by the square root.
  exponential,             ///< The constant e raised to the number.
  logarithm,               ///< The natural logarithm, to base e.
  tanh,                    ///< The hyperbolic tangent.
};

/// Traces an operation on two numbers, at least one of which must be a `Value`. A plain number
/// takes the other's dtype. Throws if two values have different dtypes, unless one is a loop's
/// variable.
Value apply(BinaryOp op, const Operand& left, const Operand& right);
/// Traces an operation on one number, whose result has the same dtype. Throws `TypeError` if the
/// operation needs a float and gets an integer.
Value apply(UnaryOp op, const Value& operand, Location where = {});
/// Returns the same bits as a value of `dtype`. Throws `TypeError` unless both types have the same
/// width.
Value bitcast(const Value& operand, DType dtype, Location where = {});

/// Turns a plain number into a value of `dtype`, or converts a value to `dtype` as C would.
Value cast(const Operand& operand, DType dtype);
/// Returns `if_true` where the condition holds and otherwise `if_false`, without a branch. At least
/// one of the two must be a `Value`.
Value select(const Value& condition, const Operand& if_true, const Operand& if_false);

/// Defines one of the functions below. It is undefined again after them.
#define IRONSAND_BINARY(name, op)                                \
  inline Value name(const Operand& left, const Operand& right) { \
    return apply(BinaryOp::op, left, right);                     \
  }
/// Traces the sum of two numbers. Integers wrap.
IRONSAND_BINARY(operator+, add)
/// Traces the difference of two numbers. Integers wrap.
IRONSAND_BINARY(operator-, subtract)
/// Traces the product of two numbers. Integers wrap.
IRONSAND_BINARY(operator*, multiply)
/// Traces a division. Integers truncate toward zero, as in C++.
IRONSAND_BINARY(operator/, divide)
/// Traces the remainder of a division, which takes the sign of `left`.
IRONSAND_BINARY(operator%, remainder)
/// Traces the bitwise and of two integers, or of two conditions.
IRONSAND_BINARY(operator&, bit_and)
/// Traces the bitwise or of two integers, or of two conditions.
IRONSAND_BINARY(operator|, bit_or)
/// Traces the bitwise exclusive or of two integers.
IRONSAND_BINARY(operator^, bit_xor)
/// Traces a shift of an integer toward its high bits.
IRONSAND_BINARY(operator<<, shift_left)
/// Traces a shift of an integer toward its low bits. A signed one keeps its sign.
IRONSAND_BINARY(operator>>, shift_right)
/// Traces a test for equality. Like each comparison, it gives a `Value` for `if_` or `select`, and
/// not a `bool`.
IRONSAND_BINARY(operator==, equal)
/// Traces a test for inequality. Unlike in C++, it is false if either side is a NaN.
IRONSAND_BINARY(operator!=, not_equal)
/// Traces a test of whether `left` is below `right`.
IRONSAND_BINARY(operator<, less)
/// Traces a test of whether `left` is at most `right`.
IRONSAND_BINARY(operator<=, less_equal)
/// Traces a test of whether `left` is above `right`.
IRONSAND_BINARY(operator>, greater)
/// Traces a test of whether `left` is at least `right`.
IRONSAND_BINARY(operator>=, greater_equal)
/// Traces a division of integers that rounds toward minus infinity, as in Python.
IRONSAND_BINARY(floor_divide, floor_divide)
/// Traces the choice of the lesser of two numbers.
IRONSAND_BINARY(minimum, minimum)
/// Traces the choice of the greater of two numbers.
IRONSAND_BINARY(maximum, maximum)
#undef IRONSAND_BINARY

class Element;

/// Memory that a body refers to: an object of a fifo, a buffer, a view of either, or a host tensor
/// in the sequence. The sequence can transfer a host tensor, but cannot read its elements.
class Array : public Traced {
 public:
  /// Returns the dtype and the shape, which are known while the body is traced.
  const Type& type() const { return type_; }

  /// Reads or writes one element of a one-dimensional array. An index outside it is an
  /// `[out-of-bounds]` error.
  Element operator[](const Operand& index) const;
  /// Reads or writes one element, given an index for each dimension, as in `a.at({row, column})`.
  Element at(const std::vector<Operand>& indices, Location where = {}) const;
  /// In a worker, returns the block of `shape` that starts at `offsets`. It shares the memory, and
  /// has as many dimensions.
  Array view(const std::vector<Operand>& offsets, Shape shape, Location where = {}) const;
  /// In a worker, returns the same memory in another shape with as many elements. The array must
  /// have no gaps.
  Array reshape(Shape shape, Location where = {}) const;
  /// In a worker, returns the memory from `byte_offset` on as an array of `type`. The array must
  /// have no gaps.
  Array reinterpret(const Type& type, const Operand& byte_offset = 0, Location where = {}) const;
  /// In a worker, copies every element of `source` into this array. Throws unless both have the
  /// same type.
  void assign(const Array& source, Location where = {}) const;

 private:
  friend class Trace;
  Array() = default;

  Type type_;
};

/// What indexing an `Array` gives. It is the value that was read at that line. If it is assigned to
/// in the same expression, as in `a[i] = x`, it is a place to store instead.
class Element : public Value {
 public:
  Element(const Element&) = default;
  // NOLINTBEGIN(bugprone-unhandled-self-assignment): these trace a store and assign nothing.
  /// Traces a store of `value` into this element.
  void operator=(const Operand& value) &&;
  /// Traces a copy from another element into this one, as in `a[i] = b[j]`.
  void operator=(const Element& value) && { std::move(*this) = Operand(value, where_); }
  // NOLINTEND(bugprone-unhandled-self-assignment)
  /// Traces a load, an addition of `value`, and a store of the sum.
  void operator+=(const Operand& value) && { update(BinaryOp::add, value); }
  /// Traces a load, a subtraction of `value`, and a store of the difference.
  void operator-=(const Operand& value) && { update(BinaryOp::subtract, value); }
  /// Traces a load, a multiplication by `value`, and a store of the product.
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
