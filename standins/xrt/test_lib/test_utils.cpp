// Projects link `-ltest_utils` or compile this file, and some do so with upstream's header, which
// only declares its functions. So this emits the inline ones.

#define TEST_UTILS_API [[gnu::used]] inline
#include "test_utils.h"
