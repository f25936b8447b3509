// How far each pixel of a line has moved from one frame to the next.

#include <aie_api/aie.hpp>

extern "C" void difference(const uint8_t* before, const uint8_t* after, uint8_t* change,
                           int32_t pixels) {
  constexpr int lanes = 64;
  for (int at = 0; at < pixels; at += lanes) {
    const aie::vector<uint8_t, lanes> a = aie::load_v<lanes>(before + at);
    const aie::vector<uint8_t, lanes> b = aie::load_v<lanes>(after + at);
    aie::store_v(change + at, aie::sub(aie::max(a, b), aie::min(a, b)));
  }
}
