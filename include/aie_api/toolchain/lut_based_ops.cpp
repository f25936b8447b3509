// Kernels include this for its tables, which are in the header here.
#include "lut_based_ops.h"
