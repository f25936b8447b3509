#pragma once

// These are the calls that build here and that AMD's header, or the device's compiler, refuses.
// Each one draws a deprecation warning, which Ironsand reports at the kernel's own line.

#include <type_traits>

// A kernel's own unit test can ask for the warnings with -DIRONSAND_WARN_OF_REFUSALS.
#if defined(IRONSAND_LOADED_KERNEL) || defined(IRONSAND_WARN_OF_REFUSALS)
#define IRONSAND_REFUSED(text) [[deprecated("ironsand: " text)]]
#else
#define IRONSAND_REFUSED(text)
#endif

/// The condition must depend on a template's arguments, so that only a use of it draws the warning.
/// A helper that has one should return `auto`. Clang puts off the others, and then no longer knows
/// the kernel's line if the function that called them returned `auto`.
#define IRONSAND_REFUSE_IF(refusal, ...) \
  static_assert(::aie::detail::refused::refusal(std::bool_constant<(__VA_ARGS__)>()))

/// Refuses every use of the template that `Type` belongs to.
#define IRONSAND_REFUSE(refusal, Type) IRONSAND_REFUSE_IF(refusal, !std::is_void_v<Type>)

#define IRONSAND_REFUSAL(name, text)                                \
  constexpr bool name(std::false_type /*allowed*/) { return true; } \
  IRONSAND_REFUSED(text) constexpr bool name(std::true_type /*refused*/) { return true; }

namespace aie::detail::refused {

IRONSAND_REFUSAL(element_type,
                 "the device has no vectors of this type; use int8, int16 or int32, their unsigned "
                 "forms, bfloat16 or float")
IRONSAND_REFUSAL(small_vector, "a vector has at least 128 bits; use more lanes")
IRONSAND_REFUSAL(
    small_accumulator,
    "an accumulator has at least 8 lanes of acc32, or 4 of another tag; use more lanes")
IRONSAND_REFUSAL(complex_vector,
                 "Peano has no complex vectors; keep the real and imaginary parts in real ones")
IRONSAND_REFUSAL(scalar_type,
                 "a number beside a vector must have the type of its lanes; cast it, as in "
                 "int16(3) or bfloat16(0.5f)")
IRONSAND_REFUSAL(
    factor_types,
    "the device does not multiply these two types; floats need the same type on both "
    "sides, and integers may differ by one step in width, so cast or unpack one factor")
IRONSAND_REFUSAL(mixed_bounds, "the bounds of clamp must be two numbers or two vectors")
IRONSAND_REFUSAL(bits_of_floats,
                 "bit operations, pack and unpack take real integers; use cast_to first")
IRONSAND_REFUSAL(scalar_second,
                 "bit_and, bit_or and bit_xor take a number only as their first operand; swap the "
                 "two")
IRONSAND_REFUSAL(
    operator_not_in_scope,
    "the operators of aie::vector and aie::accum need `using namespace aie::operators`")
IRONSAND_REFUSAL(assigning_operator,
                 "of the operators that assign, vectors have only += and -=; write a = a & b")
IRONSAND_REFUSAL(lane_as_variable,
                 "v[i] can only be read or assigned with =, and has no address; write "
                 "v[i] = v[i] + 1")
IRONSAND_REFUSAL(volatile_pointer,
                 "vectors are not loaded or stored through a volatile pointer; cast it away")
IRONSAND_REFUSAL(iterator_difference, "vector iterators cannot be subtracted; keep a count instead")
IRONSAND_REFUSAL(mask_xor, "masks have no ^; write (a | b) & ~(a & b)")
IRONSAND_REFUSAL(mask_words,
                 "from_uint32 takes one word for every 32 lanes of the mask, and from_uint64 one "
                 "for every 64")
IRONSAND_REFUSAL(real_conjugate, "conj and op_conj take complex numbers; leave the call out")
IRONSAND_REFUSAL(function_of_accumulator,
                 "sqrt, inv and invsqrt do not take an accumulator; use to_vector first")
IRONSAND_REFUSAL(square_root,
                 "on NPU1 this calls sqrtf, which Peano's library lacks; use aie::invsqrt of a "
                 "vector")
IRONSAND_REFUSAL(nonlinear_result, "tanh and exp2 give bfloat16 only; widen the result afterwards")
IRONSAND_REFUSAL(fixed_type, "to_fixed of one number gives int8, int16 or int32 only")
IRONSAND_REFUSAL(accumulator_to_bfloat16,
                 "to_float of an accumulator gives float only; narrow the result afterwards")
IRONSAND_REFUSAL(many_reductions, "reduce_add_v takes at most four vectors")
IRONSAND_REFUSAL(sliding_steps,
                 "the steps of a sliding product must all be 1; rearrange the data first")
IRONSAND_REFUSAL(sliding_operands,
                 "a sliding product takes at most 512 bits of coefficients and 1024 bits of data")
IRONSAND_REFUSAL(sliding_types,
                 "the device has no sliding product of these types into this accumulator, or with "
                 "this number of points or channels")
IRONSAND_REFUSAL(mmul_accumulator,
                 "an mmul of 8-bit A needs acc32, and one with a 32-bit integer tile needs acc64; "
                 "use accauto")
IRONSAND_REFUSAL(untransposed_blocks,
                 "an mmul takes its second block_vector as aie::op_transpose(b)")
IRONSAND_REFUSAL(many_keys, "parallel_lookup fetches at most 32 entries and 512 bits at once")
IRONSAND_REFUSAL(fft_radix, "NPU2 has no FFT stages of radix 3 or 5")

}  // namespace aie::detail::refused

#undef IRONSAND_REFUSAL
#undef IRONSAND_REFUSED
