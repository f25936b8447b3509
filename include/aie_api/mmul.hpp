#pragma once

/// @file
/// The product of two small matrices, called tiles, into an accumulator. The products of each sum
/// are added in order, so the result is the same on every host.

#include "block_vector.hpp"
#include "detail/bfloat16_tiles.hpp"
#include "detail/mmul_shapes.hpp"
#include "detail/tile_products.hpp"
#include "expr.hpp"
#include "shuffle.hpp"

namespace aie {
namespace detail {

template <unsigned Rows, unsigned Inner, unsigned Columns, Accum Acc, Vector A, Vector B>
void multiply_complex_tiles(Acc& sum, const A& a, const B& b) {
  for (unsigned k = 0; k < Inner; ++k) {
    sum =
        mac(sum, rearrange<Rows * Columns>(a, [=](unsigned i) { return i / Columns * Inner + k; }),
            rearrange<Rows * Columns>(b, [=](unsigned i) { return k * Columns + i % Columns; }));
  }
}

/// The values that a tile has in block floating point, with blocks along its rows.
template <class Tile>
IRONSAND_INLINE auto block_values(const Tile& tile) {
  if constexpr (Vector<Tile>) {
    return block_values(block_vector<bfp16ebs8, Tile::size()>(accum<accfloat, Tile::size()>(tile)));
  } else {
    return tile.to_accum().template to_vector<float>();
  }
}

/// The second tile is given transposed, so that the blocks of both lie along the sum.
template <unsigned Rows, unsigned Columns, class A, class B>
void multiply_blocks(accum<accfloat, Rows * Columns>& sum, A a, B b_transposed) {
  multiply_tiles<8, Columns, true>(sum, block_values(a),
                                   transposed(block_values(b_transposed), Columns, 8));
}

#if defined(AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16) && AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16
constexpr bool emulates_bfloat16 = is_npu2;
#else
constexpr bool emulates_bfloat16 = false;
#endif

/// What the matrix unit multiplies in a cycle. NPU2 has no mode for plain bfloat16.
template <class A, class B>
constexpr unsigned matrix_products() {
  if constexpr (std::is_same_v<B, bfp16ebs8>) {
    return 512;
  } else if constexpr (std::is_same_v<A, bfloat16>) {
    return !is_npu2 ? 128 : emulates_bfloat16 ? 256 : 32;
  } else {
    return (is_npu2 ? 32768 : 16384) / (type_bits_v<A> * type_bits_v<B>);
  }
}

}  // namespace detail

/// A running sum of matrix products, each of a row-major `Rows x Inner` tile of `TypeA` with an
/// `Inner x Columns` tile of `TypeB`. A shape that the device lacks for these types does not build.
template <unsigned Rows, unsigned Inner, unsigned Columns, class TypeA, class TypeB = TypeA,
          class Tag = accauto>
class mmul {
#if __AIE_ARCH__ >= 21
  static_assert(detail::has_mmul_shape<Rows, Inner, Columns, TypeA, TypeB>(),
                "NPU2 has no mmul of this shape for these types");
#else
  static_assert(detail::has_mmul_shape<Rows, Inner, Columns, TypeA, TypeB>(),
                "NPU1 has no mmul of this shape for these types");
#endif
  static constexpr bool is_wide =
      sizeof(detail::lane_of<detail::tag_or_default<Tag, TypeA, TypeB>>) == 8;
  IRONSAND_REFUSE_IF(mmul_accumulator, is_wide ? detail::type_bits_v<TypeA> == 8
                                               : detail::is_one_of_v<TypeA, int32, uint32> ||
                                                     detail::is_one_of_v<TypeB, int32, uint32>);
  template <class T, unsigned Size>
  using tile =
      std::conditional_t<std::is_same_v<T, bfp16ebs8>, block_vector<T, Size>, vector<T, Size>>;

 public:
  /// The rows of the first tile and of the result.
  static constexpr unsigned M = Rows;
  /// The columns of the first tile, and the rows of the second.
  static constexpr unsigned K = Inner;
  /// The columns of the second tile and of the result.
  static constexpr unsigned N = Columns;
  /// How many lanes the first tile's vector has.
  static constexpr unsigned size_A = Rows * Inner;
  /// How many lanes the second tile's vector has.
  static constexpr unsigned size_B = Inner * Columns;
  /// How many lanes the result has.
  static constexpr unsigned size_C = Rows * Columns;
  /// The register that holds the sum, in row-major order.
  using accum_type = accum<detail::tag_or_default<Tag, TypeA, TypeB>, size_C>;
  /// The tag of that register, such as `acc32`.
  using value_type = typename accum_type::value_type;

  /// Returns how many lanes the result has.
  static constexpr unsigned size() { return size_C; }

  /// Starts the sum at zero.
  mmul() = default;
  /// Starts the sum at the values of an accumulator.
  template <class Other>
    requires detail::has_same_lanes<value_type, Other>
  IRONSAND_INLINE mmul(const accum<Other, size_C>& start) : sum_(start) {
    flush_start();
  }
  /// Starts the sum at the values of a vector. Integers are shifted left by `shift` bits.
  template <class T>
  IRONSAND_INLINE mmul(const vector<T, size_C>& start, int shift = 0) : sum_(start, shift) {
    flush_start();
  }

  /// Replaces the sum with the product of two tiles.
  IRONSAND_INLINE void mul(const tile<TypeA, size_A>& a, const tile<TypeB, size_B>& b) {
    sum_ = accum_type{};
    mac(a, b);
  }

  /// Adds the product of two tiles to the sum.
  IRONSAND_INLINE void mac(const tile<TypeA, size_A>& a, const tile<TypeB, size_B>& b) {
    IRONSAND_REFUSE_IF(untransposed_blocks, std::is_same_v<TypeB, bfp16ebs8>);
    add_product(a, b);
  }

  /// Adds a product in block floating point. The second tile comes from `op_transpose`, so that its
  /// blocks lie along the sum.
  IRONSAND_INLINE void mac(const tile<TypeA, size_A>& a,
                           const detail::transposed_operand<tile<TypeB, size_B>>& b) {
    add_product(a, b.value);
  }

  /// Adds the product of tiles that are marked with `op_sign`.
  template <class A, class B>
    requires(detail::SignedOperand<A> || detail::SignedOperand<B>)
  IRONSAND_INLINE void mac(const A& a, const B& b) {
    sum_ = detail::by_signs(a, b, [&]<class X, class Y>(const X& x, const Y& y) {
      mmul<M, K, N, typename X::value_type, typename Y::value_type, value_type> tiles(sum_);
      tiles.mac(x, y);
      return tiles.to_accum();
    });
  }

  /// Replaces the sum with the product of tiles that are marked with `op_sign` or `op_transpose`.
  template <class A, class B>
    requires(detail::SignedOperand<A> || detail::SignedOperand<B> ||
             std::is_same_v<B, detail::transposed_operand<tile<TypeB, size_B>>>)
  IRONSAND_INLINE void mul(const A& a, const B& b) {
    sum_ = accum_type{};
    mac(a, b);
  }

  /// Returns the sum so far, at its full width.
  IRONSAND_INLINE accum_type to_accum() const { return sum_; }
  /// Converts to the sum so far, as `to_accum` does.
  IRONSAND_INLINE operator accum_type() const { return sum_; }

  /// Narrows the sum to a vector of `T`, as `accum::to_vector` does.
  template <class T>
  IRONSAND_INLINE auto to_vector(int shift = 0) const {
    return sum_.template to_vector<T>(shift);
  }

 private:
  /// Products of bfloat16 keep a sum free of denormals, so it is enough to clear them here.
  IRONSAND_INLINE void flush_start() {
    if constexpr (std::is_same_v<TypeA, bfloat16> && !accum_type::is_complex())
      sum_ = detail::from_lanes<accum_type>(detail::flush(detail::lanes(sum_)));
  }

  IRONSAND_INLINE void add_product(const tile<TypeA, size_A>& a, const tile<TypeB, size_B>& b) {
    detail::count_products(
        detail::pieces(size_A * Columns, detail::matrix_products<TypeA, TypeB>()));
    constexpr bool is_bfloat16 = std::is_same_v<TypeA, bfloat16>;
    if constexpr (std::is_same_v<TypeB, bfp16ebs8>) {
      detail::multiply_blocks<Rows, Columns>(sum_, a, b);
    } else if constexpr (is_bfloat16 && detail::emulates_bfloat16 && Inner == 8 && Columns == 8) {
      detail::multiply_blocks<Rows, Columns>(sum_, a, detail::transposed(b, Inner, Columns));
    } else if constexpr (accum_type::is_complex()) {
      detail::multiply_complex_tiles<Rows, Inner, Columns>(sum_, a, b);
    } else if constexpr (is_bfloat16) {
      detail::multiply_bfloat16_tiles<Inner, Columns>(sum_, a, b);
    } else {
      detail::multiply_tiles<Inner, Columns, false>(sum_, a, b);
    }
  }

  accum_type sum_{};
};

/// Returns an `mmul` that holds the product of an `M x K` and a `K x N` tile.
template <unsigned M, unsigned K, unsigned N, class Tag = accauto, class A, class B>
IRONSAND_INLINE auto mmul_fn(const A& a, const B& b) {
  mmul<M, K, N, typename A::value_type, typename B::value_type, Tag> tiles;
  tiles.mul(a, b);
  return tiles;
}

/// Returns an `mmul` that holds `sum` plus the product of two tiles.
template <unsigned M, unsigned K, unsigned N, Accum Acc, class A, class B>
IRONSAND_INLINE auto mmac_fn(const Acc& sum, const A& a, const B& b) {
  mmul<M, K, N, typename A::value_type, typename B::value_type, typename Acc::value_type> tiles(
      sum);
  tiles.mac(a, b);
  return tiles;
}

/// Adds the product of two tiles to `tiles`, and returns a copy of it.
template <unsigned M, unsigned K, unsigned N, class... Types, class A, class B>
IRONSAND_INLINE auto mmac_fn(mmul<M, K, N, Types...>& tiles, const A& a, const B& b) {
  tiles.mac(a, b);
  return tiles;
}

}  // namespace aie
