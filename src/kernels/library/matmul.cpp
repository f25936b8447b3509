// Matrix products: in blocks, in scalar code, over the cascade, and with a vector.

#include <cmath>
#include <cstring>
#include <vector>

#include "core/fail.hpp"
#include "kernels/library/families.hpp"
#include "kernels/library/matmul.hpp"
#include "kernels/simd/gemm.hpp"

namespace ironsand::builtin {
namespace {

struct ProductSizes {
  std::int64_t m, k, n;
};

/// From `-DDIM_M` and the others; a size with no flag follows from the declared arrays.
template <class In, class Out>
ProductSizes product_sizes(const Declaration& declared) {
  const double mk = declared.capacity<In>(0), kn = declared.capacity<In>(1),
               mn = declared.capacity<Out>(2);
  const auto size = [&](std::string_view flag, double square) {
    const double root = std::sqrt(square);
    return declared.number(flag).value_or(
        root >= 1 && root < 1 << 24 && root == std::floor(root) ? root : 64);
  };
  const ProductSizes sizes = {size("DIM_M", mk * mn / kn), size("DIM_K", mk * kn / mn),
                              size("DIM_N", kn * mn / mk)};
  declared.require<In>(0, sizes.m * sizes.k);
  declared.require<In>(1, sizes.k * sizes.n);
  declared.require<Out>(2, sizes.m * sizes.n);
  return sizes;
}

void require_multiple(const Declaration& declared, std::string_view name, std::int64_t size,
                      std::int64_t factor) {
  if (size % factor == 0) return;
  declared.refuse(Kind::kernel,
                  fmt::format("needs {} to be a multiple of {}, but it is {}", name, factor, size));
}

/// The device's kernel works on several blocks at once, and does not build for other sizes.
MacDims checked_blocks(const Declaration& declared, DType input, ProductSizes sizes) {
  const bool is_npu2 = declared.is_npu2();
  const MacDims blocks = mac_dims_of(is_npu2 ? Architecture::aie2p : Architecture::aie2, input,
                                     declared.defines(bfp16_emulation_flag));
  require_multiple(declared, "m", sizes.m, blocks.r * (is_npu2 || input == DType::i16 ? 2 : 4));
  require_multiple(declared, "k", sizes.k, blocks.s);
  require_multiple(declared, "n", sizes.n, blocks.t * (is_npu2 || input != DType::bf16 ? 2 : 4));
  return blocks;
}

MatrixView holding(MatrixView layout, Scalar argument) {
  layout.data = argument.pointer;
  return layout;
}

template <class In, class Out>
KernelFunction blocked_product(const Declaration& declared) {
  constexpr DType input = dtype_of<In>();
  const auto [m, k, n] = product_sizes<In, Out>(declared);
  const auto [r, s, t] = checked_blocks(declared, input, {m, k, n});
  const auto layout = [](DType dtype, std::int64_t rows, std::int64_t columns, int block_rows,
                         int block_columns, bool by_column) {
    return by_column
               ? MatrixView::blocked(nullptr, dtype, columns, rows, block_columns, block_rows)
                     .transposed()
               : MatrixView::blocked(nullptr, dtype, rows, columns, block_rows, block_columns);
  };
  // NPU1's kernels that widen int8 overlook the flag.
  const bool heeds_c_flag = declared.is_npu2() || input != DType::i8 || sizeof(Out) == 1;
  const MatrixView a = layout(input, m, k, r, s, false);
  const MatrixView b = layout(input, k, n, s, t, declared.defines("B_COL_MAJ"));
  const MatrixView c =
      layout(dtype_of<Out>(), m, n, r, t, heeds_c_flag && declared.defines("C_COL_MAJ"));
  const bool emulates =
      input == DType::bf16 && declared.is_npu2() && declared.defines(bfp16_emulation_flag);
  return [=](CoreContext& core, const Scalar* arguments) {
    multiply_add(holding(a, arguments[0]), holding(b, arguments[1]), holding(c, arguments[2]),
                 {emulates ? Rounding::conv_even : core.rounding, core.saturation, emulates});
  };
}

/// `sum + term` as scalar code keeps it: integers wrap, and bf16 rounds at every step.
template <class Out, class Term>
Out scalar_sum(Out sum, Term term, Rounding mode) {
  if constexpr (std::is_integral_v<Out>) {
    return static_cast<Out>(std::int64_t{sum} + term);
  } else {
    const float wide = static_cast<float>(sum) + static_cast<float>(term);
    if constexpr (std::is_same_v<Out, bf16>) return narrow_one(wide, mode);
    return Out(std::isnan(wide) ? NAN : wide);
  }
}

/// `a b` in scalar code, row-major.
template <class In, class Out>
void scalar_sums(const MatrixView& a, const MatrixView& b, std::vector<Out>& sums, Rounding mode) {
  const std::int64_t m = a.rows.count, k = a.columns.count, n = b.columns.count;
  sums.assign(m * n, Out(0));
  if (std::is_integral_v<In> && m % 4 == 0 && k % 4 == 0 && n % 4 == 0) {
    return multiply_add(a, b, MatrixView::plain(sums.data(), dtype_of<Out>(), m, n));
  }
  for (std::int64_t row = 0; row < m; ++row) {
    for (std::int64_t i = 0; i < k; ++i) {
      const In factor = a.at<In>(row, i);
      const In* others = &b.at<In>(i, 0);
      for (std::int64_t column = 0; column < n; ++column) {
        Out& sum = sums[row * n + column];
        sum = scalar_sum(sum, factor * others[column * b.columns.stride], mode);
      }
    }
  }
}

MatrixView plain_layout(DType dtype, std::int64_t rows, std::int64_t columns,
                        bool by_column = false) {
  return by_column ? MatrixView::plain(nullptr, dtype, columns, rows).transposed()
                   : MatrixView::plain(nullptr, dtype, rows, columns);
}

template <class In, class Out>
KernelFunction scalar_product(const Declaration& declared) {
  const ProductSizes sizes = product_sizes<In, Out>(declared);
  // Its source file holds the blocked kernel too.
  if (!declared.defines("SCALAR_ONLY")) checked_blocks(declared, dtype_of<In>(), sizes);
  const MatrixView a = plain_layout(dtype_of<In>(), sizes.m, sizes.k);
  const MatrixView b =
      plain_layout(dtype_of<In>(), sizes.k, sizes.n, declared.defines("B_COL_MAJ"));
  const MatrixView c =
      plain_layout(dtype_of<Out>(), sizes.m, sizes.n, declared.defines("C_COL_MAJ"));
  return [a, b, c, sums = std::vector<Out>()](CoreContext& core, const Scalar* arguments) mutable {
    scalar_sums<In>(holding(a, arguments[0]), holding(b, arguments[1]), sums, core.rounding);
    const Out* sum = sums.data();
    for (std::int64_t row = 0; row < c.rows.count; ++row) {
      Out* line = pointer_to<Out>(arguments[2]) + row * c.rows.stride;
      for (std::int64_t i = 0; i < c.columns.count; ++i, line += c.columns.stride) {
        *line = scalar_sum(*line, *sum++, core.rounding);
      }
    }
  };
}

template <class Out>
std::int32_t cascade_integer(Out sum) {
  if constexpr (std::is_integral_v<Out>) {
    return sum;
  } else {
    return std::isnan(float{sum})
               ? 0
               : static_cast<std::int32_t>(std::clamp<double>(sum, INT32_MIN, INT32_MAX));
  }
}

/// Each sum crosses the cascade in a word of its own, as an int32 even when it is a float.
template <class In, class Out>
HostCode cascade_product(bool gets, bool puts) {
  const auto make = [gets, puts](const Declaration& declared) -> KernelFunction {
    const ProductSizes sizes = product_sizes<In, Out>(declared);
    const MatrixView a = plain_layout(dtype_of<In>(), sizes.m, sizes.k);
    const MatrixView b = plain_layout(dtype_of<In>(), sizes.k, sizes.n);
    // A blocked call may never return, so its stack owns nothing.
    return [=, sums = std::vector<Out>()](CoreContext& core, const Scalar* arguments) mutable {
      scalar_sums<In>(holding(a, arguments[0]), holding(b, arguments[1]), sums, core.rounding);
      Out* c = pointer_to<Out>(arguments[2]);
      std::int32_t word[cascade_word_bytes / 4] = {};
      for (Out sum : sums) {
        if (gets) {
          core.ports->get_cascade(word);
          sum = scalar_sum(sum, word[0], core.rounding);
        }
        if (puts) {
          word[0] = cascade_integer(sum);
          core.ports->put_cascade(word);
        } else {
          *c = scalar_sum(*c, sum, core.rounding);
          ++c;
        }
      }
    };
  };
  return {{Role::in, Role::in, puts ? Role::unused_array : Role::inout}, make, true};
}

Cost product_cost(bool is_scalar) {
  return Cost([is_scalar](const PricedCall& call) -> Price {
    const Declaration& declared = call.declared;
    const auto elements = [&](int i) { return static_cast<double>(declared.type(i).elements()); };
    const auto m = declared.number("DIM_M"), k = declared.number("DIM_K"),
               n = declared.number("DIM_N");
    const double products = m && k && n ? static_cast<double>(*m) * static_cast<double>(*k * *n)
                                        : std::sqrt(elements(0) * elements(1) * elements(2));
    const DType input = declared.type(0).dtype;
    if (is_scalar || declared.defines("SCALAR"))
      return {products * (is_float(input) ? scalar_float_cycles : scalar_product_cycles)};
    return {products / peak_products(call, input) + sum_cycles(call)};
  });
}

/// `types` is the end of the symbol, such as "i16_i32".
UpstreamSource product_source(std::string file, const std::string& types) {
  return {std::move(file), [types](const Declaration& declared) {
            const auto elements = [&](int parameter) {
              return declared.type(parameter).elements();
            };
            const auto side = [&](int first, int second, int other) {
              const std::int64_t square = elements(first) * elements(second) / elements(other);
              const std::int64_t root = std::llround(std::sqrt(square));
              return root * root == square ? root : 64;
            };
            // The last flag leaves out the file's other types, which may not build at these sizes.
            return std::map<std::string, std::int64_t>{{"DIM_M", side(0, 2, 1)},
                                                       {"DIM_K", side(0, 1, 2)},
                                                       {"DIM_N", side(1, 2, 0)},
                                                       {types + "_ONLY", 1}};
          }};
}

template <class In, class Out>
void add_products(Registry& registry) {
  const std::string types =
      fmt::format("{}_{}", short_name(dtype_of<In>()), short_name(dtype_of<Out>()));
  const std::vector roles = {Role::in, Role::in, Role::inout};
  registry.add("matmul_" + types, {roles, blocked_product<In, Out>}, product_cost(false),
               product_source("mm.cc", types));
  registry.add("matmul_scalar_" + types, {roles, scalar_product<In, Out>}, product_cost(true),
               product_source("mm.cc", types));
  if constexpr (sizeof(In) == 2) {
    const auto add_cascade = [&](std::string_view part, bool gets, bool puts) {
      registry.add(fmt::format("matmul_scalar_cascade_{}_{}", part, types),
                   cascade_product<In, Out>(gets, puts), product_cost(true),
                   product_source("cascade_mm.cc", types));
    };
    add_cascade("put_only", false, true);
    add_cascade("put_get", true, true);
    add_cascade("get_only", true, false);
  }
}

Cost zero_cost(bool is_scalar) {
  return Cost([is_scalar](const PricedCall& call) {
    // Scalar code stores one element in a cycle.
    if (is_scalar || call.declared.defines("SCALAR"))
      return Price{largest_array_elements(call.declared)};
    return vector_stores()(call);
  });
}

template <class T>
void add_zeros(Registry& registry) {
  const auto make = [](const Declaration& declared) -> KernelFunction {
    const auto m = declared.number("DIM_M"), n = declared.number("DIM_N");
    const std::int64_t count = m && n ? *m * *n : declared.capacity<T>(0);
    declared.require<T>(0, count);
    return [count](CoreContext&, const Scalar* arguments) {
      std::memset(arguments[0].pointer, 0, count * sizeof(T));
    };
  };
  for (const std::string_view form : {"", "scalar_", "vectorized_"}) {
    registry.add(fmt::format("zero_{}{}", form, short_name(dtype_of<T>())), {{Role::out}, make},
                 zero_cost(form == "scalar_"), ProductsSource{});
  }
}

KernelFunction vector_product(const Declaration& declared, bool vectorized) {
  const std::int64_t m = declared.number("DIM_M").value_or(declared.capacity<std::int32_t>(2));
  const std::int64_t k = declared.number("DIM_K").value_or(declared.capacity<std::int16_t>(1));
  require_multiple(declared, "m", m, 16);
  require_multiple(declared, "k", k, 8);
  declared.require<std::int16_t>(0, elements_of({m, k}));
  declared.require<std::int16_t>(1, k);
  declared.require<std::int32_t>(2, m);
  return [=](CoreContext&, const Scalar* arguments) {
    const auto *a = pointer_to<std::int16_t>(arguments[0]),
               *b = pointer_to<std::int16_t>(arguments[1]);
    auto* c = pointer_to<std::int32_t>(arguments[2]);
    if (vectorized) return multiply_add_vector(a, b, c, m, k);
    for (std::int64_t row = 0; row < m; ++row) {
      std::int64_t sum = c[row];
      for (std::int64_t i = 0; i < k; ++i) sum += a[row * k + i] * b[i];
      c[row] = static_cast<std::int32_t>(sum);
    }
  };
}

void add_vector_product(Registry& registry, bool vectorized) {
  const auto make = [=](const Declaration& declared) {
    return vector_product(declared, vectorized);
  };
  const Cost cost([=](const PricedCall& call) {
    const bool is_scalar = !vectorized || call.declared.defines("SCALAR");
    return Price{largest_array_elements(call.declared) *
                 (is_scalar ? scalar_product_cycles : call.kernel_factor / 8)};
  });
  const auto sizes = [](const Declaration& declared) {
    return std::map<std::string, std::int64_t>{{"DIM_M", declared.type(2).elements()},
                                               {"DIM_K", declared.type(1).elements()}};
  };
  registry.add(vectorized ? "matvec_vectorized_i16_i32" : "matvec_scalar_i16_i32",
               {{Role::in, Role::in, Role::inout}, make}, cost, UpstreamSource{"mv.cc", sizes});
}

}  // namespace

void add_matmul_kernels(Registry& registry) {
  add_products<std::int8_t, std::int8_t>(registry);
  add_products<std::int8_t, std::int16_t>(registry);
  add_products<std::int8_t, std::int32_t>(registry);
  add_products<std::int16_t, std::int16_t>(registry);
  add_products<std::int16_t, std::int32_t>(registry);
  add_products<bf16, bf16>(registry);
  add_products<bf16, float>(registry);
  add_zeros<std::int8_t>(registry);
  add_zeros<std::int16_t>(registry);
  add_zeros<std::int32_t>(registry);
  add_zeros<bf16>(registry);
  add_zeros<float>(registry);
  add_vector_product(registry, true);
  add_vector_product(registry, false);
}

}  // namespace ironsand::builtin
