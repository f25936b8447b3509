// The kernels of GEMM.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/simd/gemm.hpp"

namespace ironsand::builtin {
namespace {

constexpr std::int64_t product_run = 4;

template <class In, class Sum>
Cycles multiply_tile(Read<In> a, Read<In> b, Updated<Sum> c, std::int64_t m, std::int64_t depth,
                     std::int64_t b_col_maj, std::int64_t c_col_maj) {
  if (m < 1) return {};
  const std::int64_t k = std::ssize(a) / m, n = std::ssize(c) / m;
  if (k * n > std::ssize(b) || (m | k | n) % product_run != 0 || depth < 0 || depth > k) return {};
  const std::int64_t cycles = m * depth * n / (products_per_cycle * (sizeof(In) == 1 ? 4 : 1));
  multiply_add(matrix_in(a, m, k), matrix_in(b, k, n, b_col_maj != 0),
               matrix_in<Sum>(c, m, n, c_col_maj != 0), {.depth = depth});
  return cycles;
}

template <class Sum, class Out>
Cycles store_sums(Read<Sum> sums, Written<Out> out) {
  if (sums.size() != out.size()) return {};
  std::ranges::transform(sums, out.begin(), [](Sum sum) {
    // Processors disagree on the NaN that they make.
    return std::isnan(sum) ? std::numeric_limits<Out>::quiet_NaN() : static_cast<Out>(sum);
  });
  return std::ssize(out) / elements_per_cycle;
}

Cycles clear_bytes(Written<std::byte> bytes) {
  std::memset(bytes.data(), 0, bytes.size());
  return std::ssize(bytes) / (4 * elements_per_cycle);
}

/// `multiply_tile` counts a step for a fixed number of products, and the matrix unit has its own.
Price tile_product_price(const PricedCall& call) {
  const DType input = call.declared.type(0).dtype;
  const double counted = products_per_cycle * (size_of(input) == 1 ? 4 : 1);
  return {sum_cycles(call), counted / peak_products(call, input)};
}

}  // namespace

void add_product_kernels(Registry& registry) {
  using std::int8_t, std::int16_t, std::int32_t;
  const Cost product(tile_product_price), copy = counted_steps({1, 1});
  registry.add("op_clear", host_code(clear_bytes), copy, Twin{"product", "clear"});
  registry.add("op_multiply_bfloat16", host_code(multiply_tile<bf16, float>), product,
               Twin{"product", "multiply_tile<bfloat16, float>"});
  registry.add("op_multiply_int8", host_code(multiply_tile<int8_t, int32_t>), product,
               Twin{"product", "multiply_tile<int8_t, int32_t>"});
  registry.add("op_multiply_int16", host_code(multiply_tile<int16_t, int32_t>), product,
               Twin{"product", "multiply_tile<int16_t, int32_t>"});
  registry.add("op_store_float32", host_code(store_sums<float, float>), copy,
               Twin{"product", "store_sums<float, float>"});
  registry.add("op_store_int8", host_code(store_sums<int32_t, int8_t>), copy,
               Twin{"product", "store_sums<int32_t, int8_t>"});
  registry.add("op_store_int16", host_code(store_sums<int32_t, int16_t>), copy,
               Twin{"product", "store_sums<int32_t, int16_t>"});
  registry.add("op_store_int32", host_code(store_sums<int32_t, int32_t>), copy,
               Twin{"product", "store_sums<int32_t, int32_t>"});
}

}  // namespace ironsand::builtin
