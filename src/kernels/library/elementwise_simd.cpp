// Copies, element-wise arithmetic and reductions.

#include <cstring>
#include <limits>
#include <string>

#include "kernels/library/families.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/library/elementwise_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

void add_bf16(const bf16* a, const bf16* b, bf16* out, std::int64_t count, Rounding mode) {
  const Narrow narrow(mode);
  const auto sum = [&](Floats x, Floats y)
                       HWY_ATTR { return narrow(flush(hn::Add(flush(x), flush(y)))); };
  map_bf16(count, out, sum, a, b);
}

void multiply_bf16(const bf16* a, const bf16* b, bf16* out, std::int64_t count, Rounding mode) {
  const Narrow narrow(mode);
  const auto product = [&](Floats x, Floats y)
                           HWY_ATTR { return narrow(flush(hn::Mul(flush(x), flush(y)))); };
  map_bf16(count, out, product, a, b);
}

void rectify_bf16(const std::int16_t* in, std::int16_t* out, std::int64_t count) {
  for_each_vector<std::int16_t>(count, [&](auto tag, std::int64_t i) HWY_ATTR {
    hn::StoreU(hn::Max(hn::LoadU(tag, in + i), hn::Zero(tag)), tag, out + i);
  });
}

template <class T>
HWY_INLINE void scale_wrapping(const T* in, T* out, T factor, std::int64_t count) {
  for_each_vector<T>(count, [&](auto tag, std::int64_t i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::LoadU(tag, in + i), hn::Set(tag, factor)), tag, out + i);
  });
}

void scale_16(const std::uint16_t* in, std::uint16_t* out, std::uint16_t factor, std::int64_t n) {
  scale_wrapping(in, out, factor, n);
}

void scale_32(const std::uint32_t* in, std::uint32_t* out, std::uint32_t factor, std::int64_t n) {
  scale_wrapping(in, out, factor, n);
}

/// `combine` must not care for the order, and `start` must change nothing.
template <class Combine>
HWY_INLINE std::int32_t fold(const std::int32_t* in, std::int64_t count, std::int32_t start,
                             const Combine& combine) {
  Ints partial = splat_int(start);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) partial = combine(partial, hn::LoadU(IntTag(), in + i));
  std::int32_t each[lanes];
  hn::StoreU(partial, IntTag(), each);
  Ints total = splat_int(start);
  for (const std::int32_t value : each) total = combine(total, splat_int(value));
  for (; i < count; ++i) total = combine(total, splat_int(in[i]));
  return hn::GetLane(total);
}

std::int32_t sum_i32(const std::int32_t* in, std::int64_t count) {
  return fold(in, count, 0, [](Ints a, Ints b) HWY_ATTR { return hn::Add(a, b); });
}

std::int32_t least_i32(const std::int32_t* in, std::int64_t count) {
  return fold(in, count, INT32_MAX, [](Ints a, Ints b) HWY_ATTR { return hn::Min(a, b); });
}

std::int32_t greatest_i32(const std::int32_t* in, std::int64_t count) {
  return fold(in, count, INT32_MIN, [](Ints a, Ints b) HWY_ATTR { return hn::Max(a, b); });
}

bf16 greatest_of_bf16(const bf16* in, std::int64_t count) {
  return bf16(greatest_bf16(in, count, bf16::from_bits(0xff7f)));
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(add_bf16);
HWY_EXPORT(multiply_bf16);
HWY_EXPORT(rectify_bf16);
HWY_EXPORT(scale_16);
HWY_EXPORT(scale_32);
HWY_EXPORT(sum_i32);
HWY_EXPORT(least_i32);
HWY_EXPORT(greatest_i32);
HWY_EXPORT(greatest_of_bf16);

using enum Role;
using BinaryLoop = void (*)(const bf16*, const bf16*, bf16*, std::int64_t, Rounding);

constexpr Rate sum_rate = {6, 6}, product_rate = {3, 3};

HostCode pass_through(bool has_height) {
  const auto make = [has_height](const Declaration& declared) {
    return by_bit_width(declared, [&]<class T>(T) {
      return [declared, has_height](CoreContext&, const Scalar* arguments) {
        const std::int64_t count =
            declared.whole_vectors<T>(area_of(arguments + 2, has_height), 64 / sizeof(T), {0, 1});
        const T* from = declared.array<T>(arguments, 0, count);
        std::memmove(declared.array<T>(arguments, 1, count), from, count * sizeof(T));
      };
    });
  };
  if (has_height) return {{in, out, integer, integer}, make};
  return {{in, out, integer}, make};
}

template <class T>
KernelFunction scale(const Declaration& declared, bool vectorized) {
  declared.require<std::int32_t>(2, 1);
  return [declared, vectorized](CoreContext& core, const Scalar* arguments) {
    std::int64_t count = int_of(arguments[3]);
    if (vectorized) count -= count % static_cast<std::int64_t>(64 / sizeof(T));
    const T* from = declared.array<T>(arguments, 0, count);
    T* to = declared.array<T>(arguments, 1, count);
    const auto factor = static_cast<T>(*pointer_to<std::int32_t>(arguments[2]));
    using Bits = std::make_unsigned_t<T>;
    if (vectorized && core.saturation != Saturation::none) {
      for (std::int64_t i = 0; i < count; ++i) {
        to[i] = saturate_to<T>(std::int64_t{from[i]} * factor, core.saturation);
      }
    } else if constexpr (sizeof(T) == 2) {
      HWY_DYNAMIC_DISPATCH(scale_16)(pointer_to<Bits>(arguments[0]), pointer_to<Bits>(arguments[1]),
                                     factor, count);
    } else {
      HWY_DYNAMIC_DISPATCH(scale_32)(pointer_to<Bits>(arguments[0]), pointer_to<Bits>(arguments[1]),
                                     factor, count);
    }
  };
}

KernelFunction binary_bf16(const Declaration& declared, bool multiplies) {
  for (const int parameter : {0, 1, 2}) declared.require<bf16>(parameter, fixed_tile);
  return [multiplies](CoreContext& core, const Scalar* arguments) {
    const auto run =
        multiplies ? HWY_DYNAMIC_DISPATCH(multiply_bf16) : HWY_DYNAMIC_DISPATCH(add_bf16);
    run(pointer_to<bf16>(arguments[0]), pointer_to<bf16>(arguments[1]),
        pointer_to<bf16>(arguments[2]), fixed_tile, core.rounding);
  };
}

/// The count is `-D<flag>`, or else an argument.
HostCode sized_binary_bf16(std::string_view flag, BinaryLoop run) {
  return {{in, in, out, integer}, [=](const Declaration& declared) {
            return [=, fixed = declared.number(flag)](CoreContext& core, const Scalar* arguments) {
              const std::int64_t count = fixed.value_or(int_of(arguments[3]));
              const bf16* a = declared.array<bf16>(arguments, 0, count);
              const bf16* b = declared.array<bf16>(arguments, 1, count);
              run(a, b, declared.array<bf16>(arguments, 2, count), count, core.rounding);
            };
          }};
}

KernelFunction multiply_or_add(const Declaration& declared) {
  return [product = binary_bf16(declared, true), sum = binary_bf16(declared, false)](
             CoreContext& core, const Scalar* arguments) {
    (int_of(arguments[3]) != 0 ? product : sum)(core, arguments);
  };
}

KernelFunction relu(const Declaration& declared) {
  for (const int parameter : {0, 1}) declared.require<bf16>(parameter, fixed_tile);
  return [](CoreContext&, const Scalar* arguments) {
    HWY_DYNAMIC_DISPATCH(rectify_bf16)(pointer_to<std::int16_t>(arguments[0]),
                                       pointer_to<std::int16_t>(arguments[1]), fixed_tile);
  };
}

template <class T>
HostCode reduction(bool vectorized, T (*reduce)(const T*, std::int64_t)) {
  return {{in, out, integer}, [=](const Declaration& declared) {
            declared.require<T>(1, 1);
            return [=](CoreContext&, const Scalar* arguments) {
              const std::int64_t count = declared.whole_vectors<T>(
                  int_of(arguments[2]), vectorized ? 64 / sizeof(T) : 1, {0});
              *pointer_to<T>(arguments[1]) = reduce(declared.array<T>(arguments, 0, count), count);
            };
          }};
}

template <class T>
KernelFunction greater_of_two(const Declaration& declared) {
  for (const int parameter : {0, 1, 2}) declared.require<T>(parameter, 1);
  return [](CoreContext&, const Scalar* arguments) {
    const T a = *pointer_to<T>(arguments[0]), b = *pointer_to<T>(arguments[1]);
    *pointer_to<T>(arguments[2]) = a > b ? a : b;
  };
}

/// It leaves out a last vector that is not whole.
std::int64_t scaling_passes(const Declaration& declared, const Scalar* arguments) {
  return int_of(arguments[3]) / (512 / declared.bit_width());
}

/// The kernels that upstream has both in vector code and in scalar code.
void add_form(Registry& registry, bool vectorized) {
  const std::string form = vectorized ? "vector" : "scalar";
  const auto cost = [&](Rate rate) { return vectorized ? vector_loop(rate) : scalar_loop(); };
  const auto if_vectorized = [&](const LoopPromise& loop) {
    return vectorized ? std::optional(loop) : std::nullopt;
  };
  const auto scaling = [vectorized](const Declaration& declared) {
    return declared.bit_width() == 16 ? scale<std::int16_t>(declared, vectorized)
                                      : scale<std::int32_t>(declared, vectorized);
  };
  registry.add("vector_scalar_mul_" + form, {{in, out, in, integer}, scaling}, cost({2, 2}),
               source_by_bit_width("scale.cc", if_vectorized({16, scaling_passes})));
  registry.add("eltwise_add_bf16_" + form,
               {{in, in, out}, [](const Declaration& d) { return binary_bf16(d, false); }},
               cost(sum_rate), UpstreamSource{"add.cc"});
  registry.add("eltwise_mul_bf16_" + form,
               {{in, in, out}, [](const Declaration& d) { return binary_bf16(d, true); }},
               cost(product_rate), UpstreamSource{"mul.cc"});
  const auto add_reduction = [&](const std::string& name, const char* suffix, HostCode code) {
    registry.add(name + "_" + form + suffix, std::move(code), cost({2, 2}),
                 UpstreamSource{.file = name + ".cc",
                                .loop = if_vectorized(whole_vectors_promise(8, 2, false))});
  };
  add_reduction("reduce_add", "",
                reduction<std::int32_t>(vectorized, IRONSAND_DISPATCHER(sum_i32)));
  add_reduction("reduce_min", "",
                reduction<std::int32_t>(vectorized, IRONSAND_DISPATCHER(least_i32)));
  add_reduction("reduce_max", "",
                reduction<std::int32_t>(vectorized, IRONSAND_DISPATCHER(greatest_i32)));
  add_reduction("reduce_max", "_bfloat16",
                reduction<bf16>(vectorized, IRONSAND_DISPATCHER(greatest_of_bf16)));
}

void add_rounding_setter(Registry& registry, Rounding mode) {
  const std::string name = rounding_names[static_cast<int>(mode)];
  const auto make = [mode](const Declaration&) -> KernelFunction {
    return [mode](CoreContext& core, const Scalar*) { core.rounding = mode; };
  };
  registry.add("set_rounding_" + name, {{}, make}, vector_stores(),
               Twin{"elementwise", "set_rounding<aie::rounding_mode::" + name + ">"});
}

}  // namespace

void add_elementwise_kernels(Registry& registry) {
  registry.add("passThroughLine", pass_through(false), vector_stores(),
               source_by_bit_width("passThrough.cc", whole_vectors_promise(6, 2, false)));
  registry.add("passThroughTile", pass_through(true), vector_stores(),
               source_by_bit_width("passThrough.cc", whole_vectors_promise(6, 2, true)));
  registry.add("bf16_relu", {{in, out}, relu}, vector_loop({1, 1}), UpstreamSource{"relu.cc"});
  registry.add("compute_max", {{in, in, out}, greater_of_two<std::int32_t>}, vector_stores(),
               UpstreamSource{"reduce_max.cc"});
  registry.add("compute_max_bfloat16", {{in, in, out}, greater_of_two<bf16>}, vector_stores(),
               UpstreamSource{"reduce_max.cc"});
  registry.add("eltwise_add_bf16_vector_size",
               sized_binary_bf16("ADD_ELEMS", IRONSAND_DISPATCHER(add_bf16)), vector_loop(sum_rate),
               Twin{"elementwise", "add_sized"});
  registry.add("eltwise_mul_bf16_vector_size",
               sized_binary_bf16("MUL_ELEMS", IRONSAND_DISPATCHER(multiply_bf16)),
               vector_loop(product_rate), Twin{"elementwise", "multiply_sized"});
  registry.add("eltwise_mul_add_bf16_vector", {{in, in, out, integer}, multiply_or_add},
               vector_loop(product_rate), UpstreamSource{"scale_shift.cc"});
  for (std::size_t mode = 0; mode < std::size(rounding_names); ++mode)
    add_rounding_setter(registry, static_cast<Rounding>(mode));
  add_form(registry, true);
  add_form(registry, false);
}

}  // namespace ironsand::builtin
#endif
