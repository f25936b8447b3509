// The norms and RoPE of upstream's later releases. They compute in float32, and narrow once.

#include <cmath>
#include <span>

#include "kernels/library/families.hpp"
#include "kernels/library/later_release.hpp"

namespace ironsand::builtin {
namespace {

constexpr float usual_epsilon = 1e-5F;

/// Takes each value of one row to its normal form.
class NormalForm {
 public:
  template <class T>
  NormalForm(const T* row, std::int64_t count, bool centres, float epsilon) {
    const auto mean_of = [&](const auto& term) {
      double total = 0;
      for (const float value : std::span(row, count)) total += term(flush_denormal(value));
      return static_cast<float>(total / static_cast<double>(count));
    };
    if (centres) mean_ = mean_of([](float value) { return value; });
    const float variance = mean_of([&](float value) { return (value - mean_) * (value - mean_); });
    scale_ = 1 / std::sqrt(variance + epsilon);
  }

  float operator()(float value) const { return (flush_denormal(value) - mean_) * scale_; }

 private:
  float mean_ = 0, scale_ = 0;
};

HostCode norm_of_bf16(bool centres, bool takes_epsilon) {
  std::vector roles = {Role::in, Role::out, Role::integer};
  if (takes_epsilon) roles.push_back(Role::real);
  const auto make = [=](const Declaration& declared) -> KernelFunction {
    return [=](CoreContext& core, const Scalar* arguments) {
      const std::int64_t count = count_in_steps(declared, arguments[2], centres ? 16 : 1);
      const bf16* x = declared.array<bf16>(arguments, 0, count);
      bf16* y = declared.array<bf16>(arguments, 1, count);
      const NormalForm normal(
          x, count, centres, takes_epsilon ? static_cast<float>(arguments[3].real) : usual_epsilon);
      // All of these sources choose their own mode, except that of NPU2's RMS norm.
      const Rounding mode = !centres && declared.is_npu2() ? core.rounding : Rounding::conv_even;
      for (std::int64_t i = 0; i < count; ++i) y[i] = stored_bf16(normal(x[i]), mode);
    };
  };
  return {roles, make};
}

KernelFunction norm_of_floats(const Declaration& declared) {
  return [declared](CoreContext&, const Scalar* arguments) {
    const std::int64_t count = count_in_steps(declared, arguments[2], 16);
    const float* x = declared.array<float>(arguments, 0, count);
    auto* y = declared.array<float>(arguments, 1, count);
    const NormalForm normal(x, count, true, usual_epsilon);
    for (std::int64_t i = 0; i < count; ++i) y[i] = flush_denormal(normal(x[i]));
  };
}

KernelFunction affine_norm(const Declaration& declared) {
  return [declared](CoreContext&, const Scalar* arguments) {
    const std::int64_t count = count_in_steps(declared, arguments[3], 16);
    const float* x = declared.array<float>(arguments, 0, count);
    const float *factors = declared.array<float>(arguments, 1, 2 * count), *terms = factors + count;
    bf16* y = declared.array<bf16>(arguments, 2, count);
    const NormalForm normal(x, count, true, usual_epsilon);
    for (std::int64_t i = 0; i < count; ++i)
      y[i] = stored_bf16(normal(x[i]) * factors[i] + terms[i], Rounding::conv_even);
  };
}

HostCode rotation(bool two_halves) {
  const auto make = [two_halves](const Declaration& declared) -> KernelFunction {
    return [=](CoreContext& core, const Scalar* arguments) {
      const std::int64_t count = count_in_steps(declared, arguments[3], two_halves ? 32 : 16);
      const bf16* x = declared.array<bf16>(arguments, 0, count);
      const bf16* angles = declared.array<bf16>(arguments, 1, count);
      bf16* y = declared.array<bf16>(arguments, 2, count);
      for (std::int64_t pair = 0; pair < count / 2; ++pair) {
        const std::int64_t first = two_halves ? pair : 2 * pair,
                           second = first + (two_halves ? count / 2 : 1);
        const float cosine = flush_denormal(angles[2 * pair]),
                    sine = flush_denormal(angles[2 * pair + 1]);
        const float real = flush_denormal(x[first]), imaginary = flush_denormal(x[second]);
        y[first] = stored_bf16(real * cosine - imaginary * sine, core.rounding);
        y[second] = stored_bf16(imaginary * cosine + real * sine, core.rounding);
      }
    };
  };
  return {{Role::in, Role::in, Role::out, Role::integer}, make};
}

}  // namespace

void add_transformer_kernels(Registry& registry) {
  using enum Role;
  for (const bool takes_epsilon : {false, true}) {
    const std::string suffix = takes_epsilon ? "_eps" : "";
    registry.add("rms_norm" + suffix, norm_of_bf16(false, takes_epsilon), vector_loop({6, 3}),
                 later_source("norm/rms_norm.cc"));
    registry.add("layer_norm" + suffix, norm_of_bf16(true, takes_epsilon), vector_loop({9, 4.5}),
                 later_source("norm/layer_norm.cc"));
  }
  // A product of floats takes several of bf16. The second kernel's largest array is two rows long.
  const UpstreamSource of_floats = later_source("transformer/layer_norm_f32.cc");
  registry.add("layer_norm_f32", {{in, out, integer}, norm_of_floats}, vector_loop({27, 14}),
               of_floats);
  registry.add("layer_norm_affine_cast", {{in, in, out, integer}, affine_norm},
               vector_loop({18, 9}), of_floats);
  registry.add("rope", rotation(false), vector_loop({8, 4}), later_source("datamovement/rope.cc"));
  registry.add("rope_two_halves", rotation(true), vector_loop({8, 4}),
               later_source("datamovement/rope.cc"));
}

}  // namespace ironsand::builtin
