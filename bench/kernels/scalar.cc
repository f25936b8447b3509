// A scalar product of two 32 by 32 matrices, with a branch in its inner loop.
#include <stdint.h>

extern "C" void scalar_product(const int32_t* a, const int32_t* b, int32_t* c) {
  for (int row = 0; row < 32; ++row) {
    for (int column = 0; column < 32; ++column) {
      int32_t sum = 0;
      for (int k = 0; k < 32; ++k) {
        if (a[row * 32 + k] > 0) sum += a[row * 32 + k] * b[k * 32 + column];
      }
      c[row * 32 + column] = sum;
    }
  }
}
