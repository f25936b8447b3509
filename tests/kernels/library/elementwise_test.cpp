#include "ironsand/kernels/elementwise.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/library/harness.hpp"

namespace ironsand::testing {
namespace {

TEST(Passthrough, CopiesWholeBlocksButStaysInsideItsArrays) {
  const auto in = random_bits<std::int16_t>(40, 1);
  std::vector<std::int16_t> out(40), expected = in;
  const Kernel copy = kernels::passthrough(40, DType::i16);
  call(copy, {in, out, 3});
  std::fill(expected.begin() + 32, expected.end(), 0);
  EXPECT_EQ(out, expected);
  call(copy, {in, out, 33});
  EXPECT_EQ(out, in);
  EXPECT_THAT(error_of([&] { call(copy, {in, out, 41}); }), Says("41 int16", "[out-of-bounds]"));
  EXPECT_THAT(error_of([&] { call(copy, {in, out, -1}); }), Says("[out-of-bounds]"));
}

template <class T>
void check_scale() {
  const auto in = random_bits<T>(70, 2);
  const std::vector factor = {0x10003};
  on_every_target([&] {
    std::vector<T> scalar(70), vector(70), clamped(70);
    call(kernels::scale(70, dtype_of<T>(), false), {in, scalar, factor, 70});
    call(kernels::scale(70, dtype_of<T>()), {in, vector, factor, 70});
    CoreContext core{.saturation = Saturation::saturate};
    call(kernels::scale(70, dtype_of<T>()), {in, clamped, factor, 70}, core);
    for (int i = 0; i < 70; ++i) {
      const std::int64_t exact = std::int64_t{in[i]} * T(factor[0]);
      const std::int64_t most = std::numeric_limits<T>::max();
      ASSERT_EQ(scalar[i], T(exact));
      ASSERT_EQ(vector[i], i < 64 ? T(exact) : 0);
      ASSERT_EQ(clamped[i], i < 64 ? std::clamp(exact, -most - 1, most) : 0);
    }
  });
}

TEST(Scale, WrapsUnlessTheCoreSaturates) {
  check_scale<std::int16_t>();
  check_scale<std::int32_t>();
}

TEST(Reductions, AgreeWithTheStandardLibrary) {
  const auto in = random_bits<int>(101, 3);
  const auto reals = random_between<bf16>(101, -9, -1, 4);
  on_every_target([&] {
    for (const bool vectorized : {true, false}) {
      std::vector<int> out(1);
      call(kernels::reduce_add(101, DType::i32, vectorized), {in, out, 101});
      EXPECT_EQ(out[0], static_cast<int>(std::accumulate(in.begin(), in.end(), 0LL)));
      call(kernels::reduce_min(101, DType::i32, vectorized), {in, out, 101});
      EXPECT_EQ(out[0], std::ranges::min(in));
      call(kernels::reduce_max(101, DType::i32, vectorized), {in, out, 101});
      EXPECT_EQ(out[0], std::ranges::max(in));
      std::vector pair = {bf16(7), bf16(7)};
      call(kernels::reduce_max(101, DType::bf16, vectorized), {reals, pair, 101});
      EXPECT_EQ(bits_of(pair), bits_of({std::ranges::max(reals), bf16(7)}));
    }
  });
  std::vector<int> out(1);
  call(kernels::compute_max(), {std::vector{-4}, std::vector{-3}, out});
  EXPECT_EQ(out[0], -3);
}

TEST(Arithmetic, RoundsAsTheCoreWasLastTold) {
  const auto a = random_between<bf16>(1024, -3, 3, 1), b = random_between<bf16>(1024, -3, 3, 2);
  std::vector<bf16> sums(37), products(37), either(1024);
  on_every_target([&] {
    CoreContext core;
    call(kernels::set_rounding(Rounding::ceil), {}, core);
    call(kernels::add_sized(37), {a, b, sums, 37}, core);
    call(kernels::mul_sized(37), {a, b, products, 37}, core);
    for (const int multiplies : {0, 1}) {
      call(kernels::mul_add(), {a, b, either, multiplies}, core);
      for (int i = 0; i < 37; ++i) {
        const float expected = round_bf16(multiplies ? a[i] * b[i] : a[i] + b[i], Rounding::ceil);
        ASSERT_EQ(either[i], expected);
        ASSERT_EQ((multiplies ? products : sums)[i], expected);
      }
    }
  });
}

double floor_bf16(double x) { return round_bf16(x); }

/// The same bits on every target, and near `exact`.
void check_activation(const Kernel& kernel, Architecture architecture, std::vector<Argument> inputs,
                      const std::function<double(int)>& exact, double relative, double absolute) {
  std::vector<bf16> out(1024), first;
  inputs.insert(inputs.end(), {out, 1024});
  on_every_target([&] {
    call(kernel, inputs, architecture);
    if (first.empty()) first = out;
    EXPECT_EQ(bits_of(out), bits_of(first));
  });
  for (int i = 0; i < 1024; ++i) {
    ASSERT_NEAR(out[i], exact(i), absolute + relative * std::abs(exact(i))) << kernel.symbol() << i;
  }
}

TEST(Activations, AreNearTheirFormulas) {
  const auto x = random_between<bf16>(1024, -6, 6, 5), v = random_between<bf16>(1024, -1, 1, 6),
             w = random_between<bf16>(1024, 0, 1, 7);
  const auto silu = [](double z) { return z / (1 + std::exp(-z)); };
  const auto gelu = [&](int i) { return x[i] * (1 + std::erf(x[i] / std::sqrt(2.0))) / 2; };
  double total = 0;
  for (const bf16 value : x) total += std::exp(double{value});
  for (const Architecture npu : {Architecture::aie2, Architecture::aie2p}) {
    const double coarser = npu == Architecture::aie2p ? 0.1 : 0;
    check_activation(
        kernels::relu(), npu, {x}, [&](int i) { return std::max<float>(x[i], 0); }, 0, 0);
    check_activation(kernels::silu(), npu, {x}, [&](int i) { return silu(x[i]); }, 0.02, 0.02);
    check_activation(kernels::gelu(), npu, {x}, gelu, 0.02, 0.02);
    check_activation(
        kernels::swiglu(), npu, {x, v, w}, [&](int i) { return x[i] * v[i] * silu(x[i] * w[i]); },
        0.05, 0.05);
    check_activation(
        kernels::bf16_exp(), npu, {x}, [&](int i) { return std::exp(x[i]); }, 0.02 + coarser, 0);
    check_activation(
        kernels::softmax(), npu, {x}, [&](int i) { return std::exp(x[i]) / total; }, 0.04 + coarser,
        0);
  }
}

TEST(Activations, NarrowAfterEachStep) {
  const auto x = random_between<bf16>(1024, -4, 4, 8);
  const auto silu = [&](int i) {
    const double tanh = round_bf16(std::tanh(x[i] / 2.0), Rounding::conv_even);
    return floor_bf16(x[i] * floor_bf16(floor_bf16(tanh + 1) / 2));
  };
  check_activation(kernels::silu(), Architecture::aie2p, {x}, silu, 0, 0);
  const auto tabled = [&](int i) {
    const double whole = std::floor(x[i]), part = std::floor((x[i] - whole) * 256) / 256;
    return floor_bf16(round_bf16(std::exp(whole), Rounding::conv_even) *
                      round_bf16(std::exp(part), Rounding::conv_even));
  };
  check_activation(kernels::bf16_exp(), Architecture::aie2, {x}, tabled, 0, 0);
}

TEST(Activations, ExpOnNpu2RunsStraightBetweenPowersOfTwo) {
  auto x = random_between<bf16>(1024, -87, 88, 10);
  x[0] = bf16(88.5F);
  const auto straight = [&](int i) {
    const double power = round_bf16(x[i] * 1.4453125, Rounding::symmetric_floor);
    return floor_bf16(std::ldexp(1 + power - std::floor(power), std::floor(power)));
  };
  check_activation(kernels::bf16_exp(), Architecture::aie2p, {x}, straight, 0, 0);
}

TEST(Activations, GiveTheSameBitsEverywhereForAnyInput) {
  auto x = random_bits<bf16>(1024, 9);
  std::ranges::copy(std::vector{bf16(INFINITY), bf16(-INFINITY), bf16(NAN), bf16(-0.0F)},
                    x.begin());
  for (const Architecture npu : {Architecture::aie2, Architecture::aie2p}) {
    for (const Kernel& kernel :
         {kernels::silu(), kernels::gelu(), kernels::bf16_exp(), kernels::softmax()}) {
      std::vector<bf16> out(1024), first;
      on_every_target([&] {
        call(kernel, {x, out, 1024}, npu);
        if (first.empty()) first = out;
        EXPECT_EQ(bits_of(out), bits_of(first)) << kernel.symbol();
      });
    }
  }
}

TEST(Factories, NameUpstreamsSourcesAndRefuseAtTheCallersLine) {
  const KernelSource source = kernels::scale(64, DType::i16).source();
  EXPECT_EQ(source.file, "aie_kernels/aie2/scale.cc");
  EXPECT_EQ(source.flags, std::vector<std::string>{"-DBIT_WIDTH=16"});
  EXPECT_NE(source.object_file, kernels::scale(64).source().object_file);
  EXPECT_EQ(kernels::scale(64), kernels::scale(64));
  EXPECT_THAT(error_of([] { kernels::relu(512); }), Says("elementwise_test.cpp", "must be 1024"));
  EXPECT_THAT(error_of([] { kernels::scale(64, DType::f32); }), Says("scale()", "int16 or int32"));
  EXPECT_THAT(error_of([] { kernels::passthrough(0); }), Says("from 1 to"));
}

}  // namespace
}  // namespace ironsand::testing
