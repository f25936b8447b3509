// Activations on bf16, narrowed after each step as on the device. NPU1 takes tanh and exp from
// tables. NPU2 has instructions, whose bits are not published: its tanh gives the nearest bf16.

#include <array>
#include <cmath>

#include "kernels/library/families.hpp"
#include "kernels/library/later_release.hpp"
#include "kernels/simd/simd.hpp"
#include "kernels/tanh_pieces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/library/activation_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/library/tables.hpp"
#include "kernels/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

constexpr float log2_e = 1.4453125F;  // As a bf16.

/// One core's vector unit. Inputs are bf16 numbers that have been flushed.
class Activations {
 public:
  Activations(Rounding mode, bool is_npu2)
      : narrow_(mode),
        nearest_(Rounding::conv_even),
        tables_(npu1_tables()),
        powers_(is_npu2 ? npu2_powers_of_two() : nullptr),
        is_npu2_(is_npu2) {}

  HWY_INLINE Floats narrow(Floats value) const { return narrow_(flush(value)); }
  HWY_INLINE Floats times(Floats a, Floats b) const { return narrow(hn::Mul(a, b)); }

  /// NPU2's instruction, which reads only the upper half of a float.
  HWY_INLINE Floats exp2(Floats x) const {
    const Ints upper = hn::BitCast(IntTag(), hn::ShiftRight<16>(bits_of(x)));
    return hn::GatherIndex(FloatTag(), powers_, upper);
  }

  /// `1 + tanh(argument)`, where `argument` is still in an accumulator.
  HWY_INLINE Floats raised_tanh(Floats argument) const {
    const Floats tanh = is_npu2_ ? nearest_(tanh_of(argument)) : tanh_by_table(narrow(argument));
    return narrow_(hn::Add(flush(tanh), splat(1)));
  }

  /// `x * (1 + tanh(argument)) / 2`.
  HWY_INLINE Floats gated(Floats x, Floats argument) const {
    return times(x, hn::Mul(raised_tanh(argument), splat(0.5F)));
  }

  /// SiLU of a float. Its two upper bf16 parts each meet a sigmoid that is only a bf16.
  HWY_INLINE Floats wide_silu(Floats x) const {
    const Floats high = from_bits(hn::And(bits_of(x), splat_word(0xffff0000)));
    const Floats sigmoid = times(raised_tanh(hn::Mul(narrow(x), splat(0.5F))), splat(0.5F));
    return hn::Add(hn::Mul(high, sigmoid), hn::Mul(narrow(hn::Sub(x, high)), sigmoid));
  }

  /// GELU of a float, in steps of bf16 of which the last is not narrowed.
  HWY_INLINE Floats wide_gelu(Floats x) const {
    x = narrow(x);
    x = hn::IfThenElse(hn::Lt(x, splat(-8)), splat(-8), x);
    const Floats factor = narrow(fused(times(x, x), splat(gelu_cubic), splat(gelu_linear)));
    return hn::Mul(times(x, splat(0.5F)), raised_tanh(hn::Mul(x, factor)));
  }

  HWY_INLINE Floats silu(Floats x) const { return gated(x, hn::Mul(x, splat(0.5F))); }

  HWY_INLINE Floats gelu(Floats x) const {
    const Floats cubic = times(times(x, times(x, x)), splat(bf16(0.044715F)));
    return gated(x, hn::Mul(narrow(hn::Add(x, cubic)), splat(bf16(0.79788456F))));
  }

  /// `x` as 8.8 fixed point, which wraps, picks a factor from each of two tables.
  HWY_INLINE Floats exp_by_table(Floats x) const {
    const Ints fixed = floor_of(clamped(hn::Mul(x, splat(256)), -0x1p30F, 0x1p30F));
    const Ints whole = hn::And(hn::ShiftRight<8>(fixed), splat_int(255));
    return times(
        hn::GatherIndex(FloatTag(), tables_.exp_of_whole, whole),
        hn::GatherIndex(FloatTag(), tables_.exp_of_fraction, hn::And(fixed, splat_int(255))));
  }

 private:
  static HWY_INLINE Ints floor_of(Floats x) {
    const Ints cut = hn::ConvertTo(IntTag(), x);
    const auto is_above = hn::RebindMask(IntTag(), hn::Gt(hn::ConvertTo(FloatTag(), cut), x));
    return hn::Add(cut, hn::VecFromMask(IntTag(), is_above));
  }

  HWY_INLINE Floats tanh_by_table(Floats x) const {
    x = clamped(x, -4, 3.875F);
    const Ints segment = hn::Add(floor_of(hn::Mul(x, splat(4))), splat_int(16));
    return narrow(fused(hn::GatherIndex(FloatTag(), tables_.tanh_slope, segment), x,
                        hn::GatherIndex(FloatTag(), tables_.tanh_offset, segment)));
  }

  Narrow narrow_, nearest_;
  const Npu1Tables& tables_;
  const float* powers_;
  bool is_npu2_;
};

// The tiles are whole vectors on every target.

void silu_tile(const Scalar* arguments, Rounding mode, bool is_npu2) {
  const Activations unit(mode, is_npu2);
  for (std::int64_t i = 0; i < fixed_tile; i += lanes) {
    const Floats x = flush(widen(pointer_to<bf16>(arguments[0]) + i));
    store_bf16(unit.silu(x), pointer_to<bf16>(arguments[1]) + i);
  }
}

void gelu_tile(const Scalar* arguments, Rounding mode, bool is_npu2) {
  const Activations unit(mode, is_npu2);
  for (std::int64_t i = 0; i < fixed_tile; i += lanes) {
    const Floats x = flush(widen(pointer_to<bf16>(arguments[0]) + i));
    store_bf16(unit.gelu(x), pointer_to<bf16>(arguments[1]) + i);
  }
}

void swiglu_tile(const Scalar* arguments, Rounding mode, bool is_npu2) {
  const Activations unit(mode, is_npu2);
  for (std::int64_t i = 0; i < fixed_tile; i += lanes) {
    const Floats x = flush(widen(pointer_to<bf16>(arguments[0]) + i));
    const Floats value = unit.times(x, flush(widen(pointer_to<bf16>(arguments[1]) + i)));
    const Floats gate = unit.times(x, flush(widen(pointer_to<bf16>(arguments[2]) + i)));
    store_bf16(unit.times(value, unit.silu(gate)), pointer_to<bf16>(arguments[3]) + i);
  }
}

void exp_tile(const Scalar* arguments, Rounding mode, bool is_npu2) {
  const Activations unit(mode, is_npu2);
  for (std::int64_t i = 0; i < fixed_tile; i += lanes) {
    const Floats x = widen(pointer_to<bf16>(arguments[0]) + i);
    store_bf16(is_npu2 ? unit.exp2(hn::Mul(x, splat(log2_e))) : unit.exp_by_table(x),
               pointer_to<bf16>(arguments[1]) + i);
  }
}

/// `count` is a multiple of 16. An activation that the device's kernel does not know is a copy.
void epilogue_row(const float* in, float* out, std::int64_t count, std::int64_t activation,
                  Rounding mode, bool is_npu2) {
  const Activations unit(mode, is_npu2);
  for (std::int64_t i = 0; i < count; i += lanes) {
    Floats x = hn::LoadU(FloatTag(), in + i);
    if (activation == 1 || activation == 2) {
      // An accumulator gives +0 for either zero.
      x = canonical(
          hn::Add(flush(activation == 1 ? unit.wide_silu(x) : unit.wide_gelu(x)), splat(0)));
    } else if (activation == 3) {
      x = hn::IfThenZeroElse(hn::Le(x, splat(0)), x);
    }
    hn::StoreU(x, FloatTag(), out + i);
  }
}

/// `count` is a multiple of the device's vector, `width`. NPU1 does not subtract the maximum.
void softmax_row(const bf16* in, bf16* out, std::int64_t count, int width, Rounding mode,
                 bool is_npu2) {
  const Activations unit(mode, is_npu2);
  // Rounding keeps the order, so the greatest input gives the greatest rounded product.
  const float greatest = greatest_bf16(in, is_npu2 ? count : 0, -INFINITY);
  const Floats shift = splat(std::max<float>(narrow_one(greatest * log2_e, mode), -32768));
  float partial[32] = {};
  for (std::int64_t i = 0; i < count; i += lanes) {
    const Floats x = widen(in + i);
    const Floats power =
        is_npu2 ? unit.exp2(hn::Sub(hn::Mul(x, splat(log2_e)), shift)) : unit.exp_by_table(x);
    float* sums = partial + (i & (width - 1));
    hn::StoreU(hn::Add(hn::LoadU(FloatTag(), sums), power), FloatTag(), sums);
    store_bf16(power, out + i);
  }
  const Floats inverse = flush(splat(narrow_one(1 / sum_by_halves(partial, width), mode)));
  for (std::int64_t i = 0; i < count; i += lanes)
    store_bf16(unit.times(widen(out + i), inverse), out + i);
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(silu_tile);
HWY_EXPORT(gelu_tile);
HWY_EXPORT(swiglu_tile);
HWY_EXPORT(exp_tile);
HWY_EXPORT(softmax_row);
HWY_EXPORT(epilogue_row);

HostCode activation(int inputs, void (*run)(const Scalar*, Rounding, bool)) {
  std::vector roles(inputs, Role::in);
  roles.push_back(Role::out);
  return {roles, [=](const Declaration& declared) {
            for (int i = 0; i <= inputs; ++i) declared.require<bf16>(i, fixed_tile);
            return [run, is_npu2 = declared.is_npu2()](CoreContext& core, const Scalar* arguments) {
              run(arguments, core.rounding, is_npu2);
            };
          }};
}

KernelFunction softmax(const Declaration& declared) {
  return [declared](CoreContext& core, const Scalar* arguments) {
    const int width = declared.is_npu2() ? 32 : 16;
    const std::int64_t count = int_of(arguments[2]) / width * width;
    const bf16* in = declared.array<bf16>(arguments, 0, count);
    bf16* out = declared.array<bf16>(arguments, 1, count);
    HWY_DYNAMIC_DISPATCH(softmax_row)(in, out, count, width, core.rounding, declared.is_npu2());
  };
}

KernelFunction epilogue(const Declaration& declared) {
  return [declared](CoreContext& core, const Scalar* arguments) {
    const std::int64_t count = count_in_steps(declared, arguments[2], 16);
    const float* in = declared.array<float>(arguments, 0, count);
    auto* out = declared.array<float>(arguments, 1, count);
    HWY_DYNAMIC_DISPATCH(epilogue_row)(in, out, count, int_of(arguments[3]), core.rounding,
                                       declared.is_npu2());
  };
}

constexpr Rate silu_rate = {50, 17}, gelu_rate = {65, 32};

/// An activation that changes from call to call is priced as the slowest.
Price epilogue_price(const PricedCall& call) {
  const std::int64_t activation = call.numbers[3].value_or(2);
  return vector_loop(activation == 1 ? silu_rate : activation == 2 ? gelu_rate : Rate{1, 1})(call);
}

}  // namespace

void add_activation_kernels(Registry& registry) {
  const auto source = [](const char* file) {
    return UpstreamSource{.file = file, .uses_tables = true};
  };
  registry.add("silu_bf16", activation(1, IRONSAND_DISPATCHER(silu_tile)), vector_loop(silu_rate),
               source("silu.cc"));
  registry.add("gelu_bf16", activation(1, IRONSAND_DISPATCHER(gelu_tile)), vector_loop(gelu_rate),
               source("gelu.cc"));
  registry.add("swiglu_bf16", activation(3, IRONSAND_DISPATCHER(swiglu_tile)),
               vector_loop({59, 26}), source("swiglu.cc"));
  registry.add("exp_bf16_1024", activation(1, IRONSAND_DISPATCHER(exp_tile)), vector_loop({35, 5}),
               source("bf16_exp.cc"));
  registry.add("softmax_bf16", {{Role::in, Role::out, Role::integer}, softmax},
               vector_loop({39, 10}), source("softmax.cc"));
  registry.add("mm_activation_epilogue_row",
               {{Role::in, Role::out, Role::integer, Role::integer}, epilogue},
               Cost(epilogue_price),
               UpstreamSource{.file = "transformer/mm_activation_epilogue.cc",
                              .uses_tables = true,
                              .has_common_symbol = true});
}

}  // namespace ironsand::builtin
#endif
