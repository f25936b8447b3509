#pragma once

#include "activation.h"
#include "common.h"

namespace twin {

/// From runs of 8 columns, each row-major, to column-major.
inline void unpack_columns(Input packed, Output tile, int depth) {
  for (int column = 0; column < tile.size / depth; column += 8) {
    for (int k = 0; k < depth; k += 8) {
      const auto square = aie::transpose(aie::load_v<64>(&packed[column * depth + k * 8]), 8, 8);
      for (int i = 0; i < 8; ++i)
        aie::store_v(&tile[(column + i) * depth + k], square.extract<8>(i));
    }
  }
}

/// `epilogue` is none, gelu, silu, sigmoid, or gelu in steps of bfloat16.
inline void store_activated(Span<const float> sums, Output out, int epilogue, int floors) {
  const NearestEven rounding;
  const auto rounded = [&](Sums values) {
    if (floors != 0) aie::set_rounding(aie::rounding_mode::floor);
    const Halves result = narrow(values);
    aie::set_rounding(aie::rounding_mode::conv_even);
    return result;
  };
  const auto activated = [&](Floats values) {
    const Halves x = rounded(Sums(values));
    if (epilogue == 0) return x;
    const Halves argument = epilogue == 1   ? narrow(times(values, floats(1.702F)))
                            : epilogue == 4 ? narrow(aie::mul(x, halves(1.702F)))
                                            : x;
    const Halves factor = sigmoid_of(argument);
    if (epilogue == 3) return factor;
    return rounded(epilogue == 1 ? Sums(times(values, widen(factor))) : aie::mul(x, factor));
  };
  map(out.size, out.data, activated, sums.data);
}

}  // namespace twin
