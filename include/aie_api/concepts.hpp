#pragma once

/// @file
/// Concepts and traits with which kernels constrain their own templates. They say what the device
/// accepts, which is less than what builds here.

#include "mask.hpp"
#include "mmul.hpp"

namespace aie {
namespace detail {

template <class T>
constexpr bool is_mask_v = false;
template <unsigned N>
constexpr bool is_mask_v<mask<N>> = true;
template <class T>
constexpr bool is_block_vector_v = false;
template <class T, unsigned N>
constexpr bool is_block_vector_v<block_vector<T, N>> = true;

}  // namespace detail

/// `T` without const or a reference. A reference to a lane gives the lane's type.
template <class T>
using operand_base_type_t = detail::plain_t<std::remove_cvref_t<T>>;

/// Is true if `T` is an `mmul` of any shape and types.
template <class T>
constexpr bool is_mmul_v = false;
/// The case of `is_mmul_v` that is true.
template <unsigned M, unsigned K, unsigned N, class... Types>
constexpr bool is_mmul_v<mmul<M, K, N, Types...>> = true;

/// A type that the device has vectors of, such as `int16` or `bfloat16`.
template <class T>
concept ElemBaseType = detail::is_valid_element_type_v<T>;
/// An `ElemBaseType` that may also be const.
template <class T>
concept DecoratedElemBaseType = ElemBaseType<std::remove_const_t<T>>;
/// One of the formats `bfp16ebs8` and `bfp16ebs16`.
template <class T>
concept BlockType = detail::is_block_type_v<T>;
/// A type that either a `vector` or a `block_vector` can hold.
template <class T>
concept ElemBaseOrBlockType = ElemBaseType<T> || BlockType<T>;
/// A tag for an accumulator's lanes, such as `acc32`, or else `accauto`.
template <class T>
concept AccumElemBaseType = detail::is_tag<T> || std::is_same_v<T, accauto>;

/// A number of a type that the device has vectors of, or a reference to a lane.
template <class T>
concept Elem = ElemBaseType<detail::plain_t<T>>;
/// An `Elem` that has a real and an imaginary part.
template <class T>
concept ComplexElem = Elem<T> && detail::is_complex_v<detail::plain_t<T>>;
/// An `Elem` that has no imaginary part.
template <class T>
concept RealElem = Elem<T> && !detail::is_complex_v<detail::plain_t<T>>;
/// A `vector` whose lanes have a real and an imaginary part.
template <class T>
concept ComplexVector = Vector<T> && T::is_complex();
/// A `vector` whose lanes have no imaginary part.
template <class T>
concept RealVector = Vector<T> && T::is_real();
/// A `block_vector` of any format and length.
template <class T>
concept BlockVector = detail::is_block_vector_v<T>;
/// A `mask` of any number of lanes.
template <class T>
concept Mask = detail::is_mask_v<T>;
/// An `mmul` of any shape and types.
template <class T>
concept Mmul = is_mmul_v<T>;
/// Anything that can be computed with: an element, a vector or an accumulator.
template <class T>
concept ArithmeticType = Elem<T> || Vector<T> || Accum<T>;

/// An element, or what an `op_*` modifier makes of one.
template <class T>
concept ElemOrOp = Elem<T>;
/// A vector, or what an `op_*` modifier makes of one.
template <class T>
concept VectorOrOp = Vector<T> || (detail::SignedOperand<T> && Vector<decltype(T::value)>);
/// An accumulator, or what an `op_*` modifier makes of one.
template <class T>
concept AccumOrOp = Accum<T> || requires { requires Accum<decltype(T::value)>; };

/// Is true if both are vectors with equal element types and lengths.
template <class A, class B>
constexpr bool is_same_vector_v = Vector<A> && std::is_same_v<A, B>;
/// Is true if both are accumulators with equal tags and lengths.
template <class A, class B>
constexpr bool is_same_accum_v = Accum<A> && std::is_same_v<A, B>;
/// Is true if elements of these types can meet in a sum or a comparison, which needs the same type.
template <class A, class B>
constexpr bool is_valid_elem_op_v = std::is_same_v<operand_base_type_t<A>, operand_base_type_t<B>>;
/// Is true if the device multiplies elements of these types. Floats must be of one type, and one
/// integer may be at most twice as wide as the other.
template <class A, class B>
constexpr bool is_valid_mul_op_v =
    detail::is_valid_product<operand_base_type_t<A>, operand_base_type_t<B>>();

}  // namespace aie
