// The kernel of four_workers.cpp. It builds for a device as it stands.

#include <aie_api/aie.hpp>

extern "C" void add_bf16(const bfloat16* left, const bfloat16* right, bfloat16* sum,
                         int32_t count) {
  constexpr int lanes = 32;
  for (int at = 0; at < count; at += lanes) {
    const aie::vector<bfloat16, lanes> x = aie::load_v<lanes>(left + at);
    const aie::vector<bfloat16, lanes> y = aie::load_v<lanes>(right + at);
    aie::store_v(sum + at, aie::add(x, y));
  }
}
