#pragma once

/// @file
/// Includes the whole of Ironsand's version of the AI Engine's kernel API, which lets a kernel
/// build and run on the host.
///
/// A lane is one element of a vector. Where a comment says that the device refuses a call, that
/// call still runs here, with a warning. The manual's page on the kernel API lists where results
/// differ from the device's.

// Kernels count on these being here.
#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#ifdef IRONSAND_LOADED_KERNEL
// Without the names that glibc adds, which the device leaves to the kernel.
#define canonicalize ironsand_glibc_canonicalize
#define fadd ironsand_glibc_fadd
#define fsub ironsand_glibc_fsub
#define fmul ironsand_glibc_fmul
#define fdiv ironsand_glibc_fdiv
#define fsqrt ironsand_glibc_fsqrt
#include <math.h>
#undef canonicalize
#undef fadd
#undef fsub
#undef fmul
#undef fdiv
#undef fsqrt
#else
#include <math.h>
#endif

#include "accum.hpp"
#include "arithmetic.hpp"
#include "block_vector.hpp"
#include "compare.hpp"
#include "concepts.hpp"
#include "convert.hpp"
#include "elementary.hpp"
#include "expr.hpp"
#include "fft.hpp"
#include "intrinsics.hpp"
#include "iterator.hpp"
#include "lut.hpp"
#include "mask.hpp"
#include "memory.hpp"
#include "mmul.hpp"
#include "multiply.hpp"
#include "native_types.hpp"
#include "operators.hpp"
#include "ports.hpp"
#include "reduce.hpp"
#include "shuffle.hpp"
#include "sliding_mul.hpp"
#include "span.hpp"
#include "tensor_stream.hpp"
#include "tile.hpp"
#include "utils.hpp"
#include "vector.hpp"
