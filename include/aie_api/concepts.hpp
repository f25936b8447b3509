#pragma once

// These are the concepts and traits that kernels use to constrain their own templates. They say
// what the device takes, which is less than what builds here.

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

template <class T>
using operand_base_type_t = detail::plain_t<std::remove_cvref_t<T>>;

template <class T>
constexpr bool is_mmul_v = false;
template <unsigned M, unsigned K, unsigned N, class... Types>
constexpr bool is_mmul_v<mmul<M, K, N, Types...>> = true;

template <class T>
concept ElemBaseType = detail::is_valid_element_type_v<T>;
template <class T>
concept DecoratedElemBaseType = ElemBaseType<std::remove_const_t<T>>;
template <class T>
concept BlockType = detail::is_block_type_v<T>;
template <class T>
concept ElemBaseOrBlockType = ElemBaseType<T> || BlockType<T>;
template <class T>
concept AccumElemBaseType = detail::is_tag<T> || std::is_same_v<T, accauto>;

/// An element, or a reference to a lane.
template <class T>
concept Elem = ElemBaseType<detail::plain_t<T>>;
template <class T>
concept ComplexElem = Elem<T> && detail::is_complex_v<detail::plain_t<T>>;
template <class T>
concept RealElem = Elem<T> && !detail::is_complex_v<detail::plain_t<T>>;
template <class T>
concept ComplexVector = Vector<T> && T::is_complex();
template <class T>
concept RealVector = Vector<T> && T::is_real();
template <class T>
concept BlockVector = detail::is_block_vector_v<T>;
template <class T>
concept Mask = detail::is_mask_v<T>;
template <class T>
concept Mmul = is_mmul_v<T>;
template <class T>
concept ArithmeticType = Elem<T> || Vector<T> || Accum<T>;

// These also take what the `op_*` modifiers give.
template <class T>
concept ElemOrOp = Elem<T>;
template <class T>
concept VectorOrOp = Vector<T> || (detail::SignedOperand<T> && Vector<decltype(T::value)>);
template <class T>
concept AccumOrOp = Accum<T> || requires { requires Accum<decltype(T::value)>; };

template <class A, class B>
constexpr bool is_same_vector_v = Vector<A> && std::is_same_v<A, B>;
template <class A, class B>
constexpr bool is_same_accum_v = Accum<A> && std::is_same_v<A, B>;
template <class A, class B>
constexpr bool is_valid_elem_op_v = std::is_same_v<operand_base_type_t<A>, operand_base_type_t<B>>;
template <class A, class B>
constexpr bool is_valid_mul_op_v =
    detail::is_valid_product<operand_base_type_t<A>, operand_base_type_t<B>>();

}  // namespace aie
