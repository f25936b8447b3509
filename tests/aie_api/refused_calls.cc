// This is compiled and never run. A line that ends in a comment must draw a warning that holds
// those words, on the devices named before a colon or else on both, and no other line may draw one.

#include <lut_based_ops.h>

#include <aie_api/aie.hpp>

template <class T, unsigned N = 64 / sizeof(T)>
aie::vector<T, N> some();

void scalars(aie::mask<32> mask) {
  aie::add(some<int16>(), int16(3));
  aie::add(some<int32>(), 3);
  aie::add(some<int16>(), 3);                   // type of its lanes
  aie::max(0, some<float>());                   // type of its lanes
  aie::lt(some<uint32>(), 3);                   // type of its lanes
  aie::select(some<bfloat16>(), 0.5F, mask);    // type of its lanes
  aie::clamp(some<int32>(), 0, some<int32>());  // bounds of clamp
  aie::add(aie::zeros<accfloat, 16>(), 1.0F);
  aie::add(aie::zeros<acc32, 8>(), int8(1));
  aie::add(aie::zeros<accfloat, 16>(), 1.0);  // type of its lanes
  aie::to_fixed<int8>(1.0F);
  aie::to_float<bfloat16>(3);
  aie::to_fixed<uint16>(1.0F);  // int8, int16 or int32
}

void products() {
  aie::mul(some<int16>(), 3);
  aie::mul(some<int16, 8>(), int8(3));
  aie::mul(some<uint8>(), some<int16, 64>());
  aie::mul(some<int8>(), 3);                                                  // does not multiply
  aie::mul(some<float>(), 2.0);                                               // does not multiply
  aie::mul(some<bfloat16>(), 0.5F);                                           // does not multiply
  aie::mac(aie::zeros<accfloat, 32>(), some<float, 32>(), some<bfloat16>());  // does not multiply
  aie::mmul<4, 8, 8, int8>().mac(some<int8, 32>(), some<int8>());
  aie::mmul<4, 8, 8, int8, int8, acc64>();  // needs acc32
  aie::sliding_mul<8, 8>(some<int8>(), 0, some<int8>(), 0);
  aie::sliding_mul<16, 3>(some<int16>(), 0, some<int16>(), 0);
  aie::sliding_mul<16, 3, 1, 1, 1, acc64>(some<int16>(), 0, some<int16>(), 0);   // no sliding
  aie::sliding_mul<16, 4, 1, 2>(some<int16>(), 0, some<int16>(), 0);             // must all be 1
  aie::sliding_mul<16, 4, 1, 16, 1, acc64>(some<int16>(), 0, some<int16>(), 0);  // npu2: all be 1
  aie::sliding_mul<16, 4>(some<int16, 64>(), 0, some<int16>(), 0);               // at most 512 bits
  aie::sliding_mul_ch<4, 8, 4>(some<int16>(), 0, some<int16>(), 0);              // npu1: no sliding
}

void bits() {
  aie::bit_and(int16(15), some<int16>());
  band(v32bfloat16(), v32bfloat16());
  aie::bit_and(some<int16>(), int16(15));      // first operand
  aie::bit_xor(some<float>(), some<float>());  // real integers
  aie::bit_not(some<bfloat16>());              // real integers
  aie::conj(some<int16>());                    // take complex
}

void sizes(int8* bytes, const int64_t* longs, volatile int32* changing) {
  aie::load_v<16>(bytes);
  extract_v4bfloat16(v32bfloat16(), 1);
  aie::reduce_add(some<bfloat16>());
  aie::reduce_add_v(some<int8>(), some<int8>());
  aie::load_v<8>(bytes);                                        // at least 128 bits
  some<int16>().extract<4>(0);                                  // at least 128 bits
  aie::filter_even(some<float, 4>());                           // at least 128 bits
  aie::zeros<acc32, 4>();                                       // at least 8 lanes
  aie::load_v<8>(longs);                                        // no vectors of this type
  aie::zeros<char, 64>();                                       // no vectors of this type
  aie::load_v<16>(changing);                                    // volatile
  aie::zeros<cint16, 16>();                                     // no complex vectors
  aie::begin_vector<64>(bytes) - aie::begin_vector<64>(bytes);  // cannot be subtracted
}

void operators(aie::vector<int16, 32> v, aie::mask<32> mask) {
  v[0] = v[1] + 1;
  aie::add(v, v[2]);
  v[0] += 1;  // has no address
  v = v + v;  // using namespace
  v = -v;     // using namespace
  using namespace aie::operators;
  v += ~v - v;
  mask = (v < v) | ~mask;
  v &= v;              // only += and -=
  mask = mask ^ mask;  // masks have no ^
  aie::mask<64>::from_uint32(1, 2);
  aie::mask<64>::from_uint32(1);  // one word for every
}

void functions(float x) {
  aie::inv(x);
  aie::invsqrt(bfloat16(x));
  aie::invsqrt(some<float>());
  getTanhBf16(getExpBf16(v16bfloat16()));
  aie::invsqrt(x);                                   // npu1: sqrtf
  aie::sqrt(some<float>());                          // npu1: sqrtf
  aie::inv(aie::zeros<accfloat, 16>());              // do not take an accumulator
  aie::to_float<bfloat16>(aie::zeros<acc32, 16>());  // gives float only
#if __AIE_ARCH__ == 21
  aie::exp2<float>(some<float>());  // npu2: bfloat16 only
  aie::mmul<8, 8, 8, bfp16ebs8> tiles;
  mul_8x8_8x8T(v64bfp16ebs8(), v64bfp16ebs8());
  tiles.mul(v64bfp16ebs8(), aie::op_transpose(v64bfp16ebs8()));
  tiles.mul(v64bfp16ebs8(), v64bfp16ebs8());  // npu2: op_transpose
#endif
}
