#pragma once

// This is the table of the products of tiles that each device has. An `mmul` of another shape does
// not build.

#include "lanes.hpp"

namespace aie::detail {

template <unsigned Rows, unsigned Inner, unsigned Columns, class A, class B>
constexpr bool has_mmul_shape() {
  // 4'08'04 is 4 x 8 x 4.
  constexpr unsigned shape =
      Inner < 100 && Columns < 100 ? Rows * 10000 + Inner * 100 + Columns : 0;
  const auto among = [](auto... shapes) { return ((shape == unsigned(shapes)) || ...); };
  const auto are = [](unsigned a_bits, unsigned b_bits) {
    return type_bits_v<part_of<A>> == a_bits && type_bits_v<part_of<B>> == b_bits;
  };

  if (std::is_same_v<B, bfp16ebs8>) {
    return is_npu2 && (std::is_same_v<A, B> ? among(8'08'08, 8'08'16)
                                            : std::is_same_v<A, bfloat16> && among(8'08'08));
  }
  if (is_floating_point_v<A> != is_floating_point_v<B>) return false;
  if (is_floating_point_v<A>) {
    if (is_complex_v<A> || is_complex_v<B>) return !is_npu2 && are(16, 16) && among(2'08'02);
    if (are(32, 32)) return among(4'08'04, 4'01'04, 4'01'08);
    return are(16, 16) && (among(4'08'04, 4'08'08, 8'08'04, 8'08'08, 8'01'08) ||
                           (!is_npu2 && among(4'16'04, 4'16'08)));
  }
  if (is_complex_v<A> && is_complex_v<B>) {
    if (are(16, 16)) return among(1'04'08, is_npu2 ? 2'02'16 : 2'04'08);
    if (are(32, 32)) return among(1'02'08);
    return are(32, 16) && (among(1'02'04, 1'02'08) ||
                           (is_npu2 ? among(1'02'16) : among(2'02'08, 1'04'08, 2'04'08)));
  }
  if (is_complex_v<A>) return are(16, 16) && among(2'04'08, is_npu2 ? 4'04'08 : 4'04'04);
  if (is_complex_v<B>) return false;

  if (is_npu2) {
    if (are(8, 4)) return among(4'16'16);
    if (are(8, 8)) return among(2'08'08, 4'08'08, 4'16'08, 8'08'08, 8'16'08);
    if (are(8, 16)) return among(4'04'08, 8'02'08);
    if (are(16, 8)) return among(2'16'08, 4'04'08, 4'08'08, 4'16'08, 8'04'08);
    if (are(16, 16)) return among(2'04'08, 2'08'08, 4'02'08, 4'04'08, 4'08'08, 8'01'08, 8'02'08);
    if (are(16, 32)) return among(4'04'08);
    if (are(32, 16)) return among(2'04'08, 4'01'08, 4'02'08, 4'04'08);
    return are(32, 32) && among(4'01'08, 4'02'08, 4'04'04, 4'04'08, 8'02'08);
  }
  if (are(8, 4)) return among(4'16'08, 4'32'08, 8'16'08);
  if (are(8, 8)) {
    return among(1'16'08, 2'08'08, 2'16'08, 4'08'04, 4'08'08, 4'16'04, 4'16'08, 4'16'16, 8'08'04,
                 8'08'08, 8'16'08);
  }
  if (are(8, 16)) return among(4'04'04, 4'04'08);
  if (are(16, 8)) {
    return among(2'08'08, 2'16'08, 4'04'04, 4'04'08, 4'08'04, 4'16'08, 8'04'04, 8'04'08);
  }
  if (are(16, 16)) {
    return among(2'04'08, 2'08'08, 2'08'16, 4'02'08, 4'04'04, 4'04'08, 4'08'08, 8'01'08, 8'02'08);
  }
  if (are(16, 32)) return among(2'04'08, 4'04'04);
  if (are(32, 16)) return among(2'04'08, 4'01'08, 4'02'04, 4'04'04, 4'04'08);
  return are(32, 32) && among(4'01'08, 4'02'04, 4'04'04, 8'02'04);
}

}  // namespace aie::detail
