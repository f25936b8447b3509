#include "machine/core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ironsand::machine {
namespace {

template <class T>
bool compare_numbers(BinaryOp op, T left, T right) {
  switch (op) {
    case BinaryOp::equal:
      return left == right;
    case BinaryOp::not_equal:
      return left < right || left > right;
    case BinaryOp::less:
      return left < right;
    case BinaryOp::less_equal:
      return left <= right;
    case BinaryOp::greater:
      return left > right;
    default:
      return left >= right;
  }
}

/// A double holds these results closely enough that rounding again to a narrower float is exact.
double evaluate_real(BinaryOp op, double left, double right) {
  switch (op) {
    case BinaryOp::add:
      return left + right;
    case BinaryOp::subtract:
      return left - right;
    case BinaryOp::multiply:
      return left * right;
    case BinaryOp::divide:
      return left / right;
    case BinaryOp::remainder:
      return std::fmod(left, right);
    case BinaryOp::minimum:
      return std::isnan(right) ? right : std::min(left, right);
    default:
      return std::isnan(right) ? right : std::max(left, right);
  }
}

template <class T>
std::uint64_t evaluate_integer(BinaryOp op, T left, T right, std::uint64_t bits) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  // The one quotient that overflows.
  const bool negates = std::is_signed_v<T> && b == ~std::uint64_t{0};
  switch (op) {
    case BinaryOp::add:
      return a + b;
    case BinaryOp::subtract:
      return a - b;
    case BinaryOp::multiply:
      return a * b;
    case BinaryOp::divide:
      return negates ? -a : left / right;
    case BinaryOp::floor_divide:
      if (negates) return -a;
      return left / right -
             (std::is_signed_v<T> && left % right != 0 && (a ^ b) >> 63 != 0 ? 1 : 0);
    case BinaryOp::remainder:
      return negates ? 0 : left % right;
    case BinaryOp::bit_and:
      return a & b;
    case BinaryOp::bit_or:
      return a | b;
    case BinaryOp::bit_xor:
      return a ^ b;
    case BinaryOp::shift_left:
      return b < bits ? a << b : 0;
    case BinaryOp::shift_right:
      return b < bits ? left >> b : (left >> 63) >> 1;
    case BinaryOp::minimum:
      return std::min(left, right);
    default:
      return std::max(left, right);
  }
}

}  // namespace

std::optional<Scalar> evaluate(BinaryOp op, DType dtype, Scalar left, Scalar right) {
  if (is_float(dtype)) {
    if (ir::is_comparison(op)) return Scalar{.integer = compare_numbers(op, left.real, right.real)};
    return Scalar{.real = round_to(dtype, evaluate_real(op, left.real, right.real))};
  }
  const auto a = static_cast<std::uint64_t>(left.integer);
  const auto b = static_cast<std::uint64_t>(right.integer);
  if (ir::is_comparison(op)) {
    const bool as_unsigned = is_unsigned(dtype) || dtype == DType::index;
    return Scalar{.integer = as_unsigned ? compare_numbers(op, a, b)
                                         : compare_numbers(op, left.integer, right.integer)};
  }
  if (b == 0 && ir::divides(op)) return std::nullopt;
  const std::uint64_t bits = 8 * size_of(dtype);
  const std::uint64_t result = is_unsigned(dtype)
                                   ? evaluate_integer(op, a, b, bits)
                                   : evaluate_integer(op, left.integer, right.integer, bits);
  return Scalar{.integer = wrap_to(dtype, static_cast<std::int64_t>(result))};
}

Scalar evaluate(ir::UnaryOp op, DType from, DType to, Scalar value) {
  const auto real = [&](double result) { return Scalar{.real = round_to(to, result)}; };
  const auto negated = [&] {
    return Scalar{.integer = wrap_to(
                      to, static_cast<std::int64_t>(-static_cast<std::uint64_t>(value.integer)))};
  };
  switch (op) {
    case ir::UnaryOp::bitcast: {
      std::array<std::byte, 8> bytes{};
      store_scalar(from, bytes.data(), value);
      return load_scalar(to, bytes.data());
    }
    case ir::UnaryOp::negate:
      return is_float(from) ? real(-value.real) : negated();
    case ir::UnaryOp::absolute:
      if (is_float(from)) return real(std::abs(value.real));
      return value.integer < 0 && !is_unsigned(from) ? negated() : value;
    case ir::UnaryOp::floor:
      return real(std::floor(value.real));
    case ir::UnaryOp::ceiling:
      return real(std::ceil(value.real));
    case ir::UnaryOp::square_root:
      return real(std::sqrt(value.real));
    case ir::UnaryOp::reciprocal_square_root:
      return real(1 / std::sqrt(value.real));
    case ir::UnaryOp::exponential:
      return real(std::exp(value.real));
    case ir::UnaryOp::logarithm:
      return real(std::log(value.real));
    case ir::UnaryOp::tanh:
      return real(std::tanh(value.real));
  }
  return value;
}

}  // namespace ironsand::machine
