#pragma once

/// @file
/// Block floating point, in which the values of a block share one exponent. Only NPU2 has it.

#include "accum.hpp"

namespace aie {

/// `N` values in block floating point, where `T` is `bfp16ebs8` or `bfp16ebs16`. In memory, each
/// block of 8 or 16 values is the largest biased exponent `e` among them, and then a signed byte
/// `m` for each. A value is `m * 2^(e - 133)`.
template <class T, unsigned N>
class block_vector {
  static constexpr unsigned width = std::is_same_v<T, bfp16ebs16> ? 16 : 8;
  static_assert(detail::is_block_type_v<T> && N % width == 0,
                "blocks are of eight bfp16ebs8 or of sixteen bfp16ebs16");
  static_assert(detail::is_npu2 || N == 0, "NPU1 has no block floating point");

 public:
  /// The format of the blocks, which says how many values each has.
  using value_type = T;
  /// The compiler's own type for this register, which here is the same class.
  using native_type = block_vector;

  /// Returns the number of values, and not of blocks.
  static constexpr unsigned size() { return N; }
  /// Returns how many values share an exponent, 8 or 16.
  static constexpr unsigned block_size() { return width; }
  /// Returns how many exponents the vector has.
  static constexpr unsigned blocks() { return N / width; }
  /// Returns 8, the width of each value with its sign.
  static constexpr unsigned mantissa_bits() { return 8; }
  /// Returns 8, the width of a block's shared scale.
  static constexpr unsigned exponent_bits() { return 8; }
  /// Returns the size of the mantissas and exponents together.
  static constexpr unsigned bytes() { return N + blocks(); }
  /// Returns eight times `bytes()`.
  static constexpr unsigned bits() { return 8 * bytes(); }
  /// Returns the size that it takes when it is stored, which is `bytes()`.
  static constexpr unsigned memory_bytes() { return bytes(); }
  /// Returns the width that it takes when it is stored, which is `bits()`.
  static constexpr unsigned memory_bits() { return bits(); }

  /// Leaves the values unset.
  block_vector() = default;

  /// Encodes floats, rounding each to its block's units in the core's mode.
  IRONSAND_INLINE explicit block_vector(const accum<accfloat, N>& values) {
    *this = encode(values);
  }

  /// Decodes the values into an accumulator of floats.
  IRONSAND_INLINE accum<accfloat, N> to_accum() const { return decode(*this); }

  /// Returns `Part` consecutive values. `index` counts in parts of that size.
  template <unsigned Part>
  block_vector<T, Part> extract(unsigned index) const {
    detail::require(index < N / Part, "it extracted a part that is past the end of its vector");
    block_vector<T, Part> part;
    __builtin_memcpy(static_cast<void*>(&part), blocks_ + index * Part / width, sizeof part);
    return part;
  }

  /// Overwrites `Part` consecutive values. `index` counts in parts of that size.
  template <unsigned Part>
  block_vector& insert(unsigned index, const block_vector<T, Part>& part) {
    detail::require(index < N / Part, "it inserted a part past the end of its vector");
    __builtin_memcpy(blocks_ + index * Part / width, &part, sizeof part);
    return *this;
  }

  /// Returns a vector of `Whole` values that has this one as its part `index`. The other lanes are
  /// undefined on the device, and zero here.
  template <unsigned Whole>
  block_vector<T, Whole> grow(unsigned index = 0) const {
    return block_vector<T, Whole>{}.insert(index, *this);
  }

  /// Returns the vector itself, since the compiler's own type is the same class here.
  const block_vector& to_native() const { return *this; }

 private:
  struct block {
    uint8 exponent;
    int8 mantissas[width];
  };

  IRONSAND_OUT_OF_LINE static block_vector encode(accum<accfloat, N> values) {
    using namespace detail;
    block_vector encoded;
    for (unsigned i = 0; i < N / width; ++i) {
      const auto bits = view<int32>(flush(lanes(values.template extract<width>(i))));
      const auto exponents = bits >> 23 & 255;
      int32 largest = 0;
      for (unsigned j = 0; j < width; ++j)
        largest = exponents[j] > largest ? exponents[j] : largest;
      // Each magnitude in units of 2^-17 of a mantissa's, with a last bit for whatever falls off.
      const auto whole = exponents == 0 ? splat<width>(0) : (bits & 0x7fffff) | 0x800000;
      const auto gap = lesser(largest - exponents, splat<width>(30));
      const auto magnitude = whole >> gap | ((whole >> gap << gap != whole) & 1);
      const auto rounded = shift_and_round(bits < 0 ? -magnitude : magnitude, 17);
      const auto mantissas = convert<int8>(lesser(rounded, splat<width>(127)));
      encoded.blocks_[i].exponent = static_cast<uint8>(largest);
      __builtin_memcpy(encoded.blocks_[i].mantissas, &mantissas, width);
    }
    return encoded;
  }

  IRONSAND_OUT_OF_LINE static accum<accfloat, N> decode(block_vector encoded) {
    using namespace detail;
    accum<accfloat, N> values;
    for (unsigned i = 0; i < N / width; ++i) {
      const block& from = encoded.blocks_[i];
      const auto mantissas =
          convert<float>(convert<int32>(bits_as<simd<int8, width>>(from.mantissas)));
      const auto scale = bits_as<float>(uint32{from.exponent} << 23);
      values.insert(i, bits_as<accum<accfloat, width>>(mantissas * (1.0F / 64) * scale));
    }
    return values;
  }

  block blocks_[N / width];
};

/// Reads block vectors of `N` values from memory, one after another.
template <class T, unsigned N, auto... Bank>
class block_vector_input_buffer_stream {
 public:
  /// Starts reading at `start`, which needs no alignment here.
  block_vector_input_buffer_stream(const T* start) : at_(reinterpret_cast<const uint8*>(start)) {}

  /// Moves on by this many vectors without reading them.
  void seek(int vectors) { at_ += vectors * static_cast<int>(sizeof(block_vector<T, N>)); }

  /// Returns the next vector, and moves past it.
  IRONSAND_ALWAYS_INLINE block_vector<T, N> pop() { return pop_seek(0); }
  /// Returns the next vector, and moves past it and `skipped` more.
  IRONSAND_ALWAYS_INLINE block_vector<T, N> pop_seek(int skipped) {
    block_vector<T, N> value;
    detail::count_load(N);
    __builtin_memcpy(static_cast<void*>(&value), at_, sizeof value);
    seek(1 + skipped);
    return value;
  }
  /// Reads the next vector into `value`, as `pop` does.
  IRONSAND_ALWAYS_INLINE block_vector_input_buffer_stream& operator>>(block_vector<T, N>& value) {
    value = pop();
    return *this;
  }

 private:
  const uint8* at_;
};

/// Writes block vectors of `N` values to memory, one after another.
template <class T, unsigned N, auto... Bank>
class block_vector_output_buffer_stream {
 public:
  /// Starts writing at `start`, which needs no alignment here.
  block_vector_output_buffer_stream(T* start) : at_(reinterpret_cast<uint8*>(start)) {}

  /// Moves on by this many vectors without writing them.
  void seek(int vectors) { at_ += vectors * static_cast<int>(sizeof(block_vector<T, N>)); }

  /// Stores a vector, and moves past it.
  IRONSAND_ALWAYS_INLINE void push(const block_vector<T, N>& value) {
    detail::count_store(N);
    __builtin_memcpy(at_, &value, sizeof value);
    seek(1);
  }
  /// Stores `value` as the next vector, as `push` does.
  IRONSAND_ALWAYS_INLINE block_vector_output_buffer_stream& operator<<(
      const block_vector<T, N>& value) {
    push(value);
    return *this;
  }

 private:
  uint8* at_;
};

/// An input stream that promises the device's compiler that no other pointer reaches its memory.
/// Here it is the plain one.
template <class T, unsigned N, auto... Bank>
using block_vector_restrict_input_buffer_stream = block_vector_input_buffer_stream<T, N, Bank...>;
/// An output stream that promises the device's compiler that no other pointer reaches its memory.
/// Here it is the plain one.
template <class T, unsigned N, auto... Bank>
using block_vector_restrict_output_buffer_stream = block_vector_output_buffer_stream<T, N, Bank...>;

}  // namespace aie
