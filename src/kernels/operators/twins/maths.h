#pragma once

#include "common.h"
#include "precise.h"

namespace twin {

template <float (*function)(float)>
void of_each(Input x, Output y, int count) {
  for (int i = 0; i < count; ++i) y[i] = to_half(function(to_float(x[i])));
}

template <float (*function)(float, float)>
void of_each_pair(Input a, Input b, Output y, int count) {
  for (int i = 0; i < count; ++i) y[i] = to_half(function(to_float(a[i]), to_float(b[i])));
}

}  // namespace twin
