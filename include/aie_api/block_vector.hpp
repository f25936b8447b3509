#pragma once

// Block floating point, which NPU2 alone has.

#include "accum.hpp"

namespace aie {

/// As it lies in memory: for every eight values, the largest biased exponent `e` and then eight
/// mantissas `m`, each worth `m * 2^(e - 133)`.
template <class T, unsigned N>
class block_vector {
  static_assert(std::is_same_v<T, bfp16ebs8> && N % 8 == 0, "blocks are of eight bfp16ebs8");
  static_assert(detail::is_npu2 || N == 0, "NPU1 has no block floating point");

 public:
  using value_type = T;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned memory_bytes() { return N / 8 * 9; }

  block_vector() = default;

  /// Rounds in the core's mode.
  IRONSAND_INLINE explicit block_vector(const accum<accfloat, N>& values) {
    *this = encode(values);
  }

  IRONSAND_INLINE accum<accfloat, N> to_accum() const { return decode(*this); }

  template <unsigned Part>
  block_vector<T, Part> extract(unsigned index) const {
    detail::require(index < N / Part, "it extracted a part that is past the end of its vector");
    block_vector<T, Part> part;
    __builtin_memcpy(static_cast<void*>(&part), blocks_ + index * Part / 8, sizeof part);
    return part;
  }

 private:
  struct block {
    uint8 exponent;
    int8 mantissas[8];
  };
  using eight_floats = detail::simd<float, 8>;

  IRONSAND_OUT_OF_LINE static block_vector encode(accum<accfloat, N> values) {
    using namespace detail;
    block_vector encoded;
    for (unsigned i = 0; i < N / 8; ++i) {
      const auto bits = view<int32>(flush(lanes(values.template extract<8>(i))));
      const auto exponents = bits >> 23 & 255;
      int32 largest = 0;
      for (unsigned j = 0; j < 8; ++j) largest = exponents[j] > largest ? exponents[j] : largest;
      // Each magnitude in units of 2^-17 of a mantissa's, with a last bit for whatever falls off.
      const auto whole = exponents == 0 ? splat<8>(0) : (bits & 0x7fffff) | 0x800000;
      const auto gap = lesser(largest - exponents, splat<8>(30));
      const auto magnitude = whole >> gap | ((whole >> gap << gap != whole) & 1);
      const auto rounded = shift_and_round(bits < 0 ? -magnitude : magnitude, 17);
      const auto mantissas = convert<int8>(lesser(rounded, splat<8>(127)));
      encoded.blocks_[i].exponent = static_cast<uint8>(largest);
      __builtin_memcpy(encoded.blocks_[i].mantissas, &mantissas, 8);
    }
    return encoded;
  }

  IRONSAND_OUT_OF_LINE static accum<accfloat, N> decode(block_vector encoded) {
    using namespace detail;
    accum<accfloat, N> values;
    for (unsigned i = 0; i < N / 8; ++i) {
      const block& from = encoded.blocks_[i];
      const auto mantissas = convert<float>(convert<int32>(bits_as<simd<int8, 8>>(from.mantissas)));
      const auto scale = bits_as<float>(uint32{from.exponent} << 23);
      values.insert(i, bits_as<accum<accfloat, 8>>(mantissas * (1.0F / 64) * scale));
    }
    return values;
  }

  block blocks_[N / 8];
};

template <class T, unsigned N, auto... Bank>
class block_vector_input_buffer_stream {
 public:
  block_vector_input_buffer_stream(const T* start) : at_(start) {}

  /// Moves on by so many vectors.
  void seek(int vectors) { at_ += vectors * static_cast<int>(sizeof(block_vector<T, N>)); }

  IRONSAND_ALWAYS_INLINE block_vector<T, N> pop() { return pop_seek(0); }
  IRONSAND_ALWAYS_INLINE block_vector<T, N> pop_seek(int skipped) {
    block_vector<T, N> value;
    detail::count_load(N);
    __builtin_memcpy(static_cast<void*>(&value), at_, sizeof value);
    seek(1 + skipped);
    return value;
  }
  IRONSAND_ALWAYS_INLINE block_vector_input_buffer_stream& operator>>(block_vector<T, N>& value) {
    value = pop();
    return *this;
  }

 private:
  const T* at_;
};

template <class T, unsigned N, auto... Bank>
class block_vector_output_buffer_stream {
 public:
  block_vector_output_buffer_stream(T* start) : at_(start) {}

  /// Moves on by so many vectors.
  void seek(int vectors) { at_ += vectors * static_cast<int>(sizeof(block_vector<T, N>)); }

  IRONSAND_ALWAYS_INLINE void push(const block_vector<T, N>& value) {
    detail::count_store(N);
    __builtin_memcpy(at_, &value, sizeof value);
    seek(1);
  }
  IRONSAND_ALWAYS_INLINE block_vector_output_buffer_stream& operator<<(
      const block_vector<T, N>& value) {
    push(value);
    return *this;
  }

 private:
  T* at_;
};

}  // namespace aie
