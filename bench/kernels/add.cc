#include <aie_api/aie.hpp>

extern "C" void add_1024(const bfloat16* a, const bfloat16* b, bfloat16* out) {
  for (int i = 0; i < 1024; i += 32) {
    aie::store_v(out + i, aie::add(aie::load_v<32>(a + i), aie::load_v<32>(b + i)));
  }
}
