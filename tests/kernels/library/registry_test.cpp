#include "kernels/library/harness.hpp"
#include "kernels/simd/rounding.hpp"

namespace ironsand::testing {
namespace {

const Type words = array_of<int>(32), number = scalar_of<int>();

std::string link_error(const Kernel& kernel) {
  return error_of([&] { find_builtin_kernel(kernel, Architecture::aie2p); });
}

TEST(Registry, KnowsOnlyItsOwnSymbols) {
  EXPECT_FALSE(find_builtin_kernel(Kernel("mine", {words}), Architecture::aie2p));
  const auto copy =
      find_builtin_kernel(Kernel("passThroughLine", {words, words, number}), Architecture::aie2);
  EXPECT_EQ(copy.value().access, (std::vector{Access::read, Access::write, Access::none}));
}

TEST(Registry, RefusesDeclarationsThatDoNotFit) {
  EXPECT_THAT(link_error(Kernel("passThroughLine", {words, words})),
              Says("registry_test.cpp", "takes 3 arguments", "[signature]"));
  EXPECT_THAT(link_error(Kernel("passThroughLine", {words, number, number})),
              Says("an array as argument 2"));
  EXPECT_THAT(link_error(Kernel("passThroughLine", {words, words, words})),
              Says("an integer as argument 3"));
  EXPECT_THAT(link_error(Kernel("bf16_relu", {words, words})), Says("1024 bfloat16", "int32[32]"));
  EXPECT_THAT(
      link_error(Kernel("passThroughLine", {words, words, number}, {.flags = {"-DBIT_WIDTH=x"}})),
      Says("whole number", "-DBIT_WIDTH=x"));
}

TEST(Registry, ReadsDefinitionsAsACompilerDoes) {
  const builtin::Declaration declared(
      Kernel("f", {}, {.flags = {"-DN=1", "-O2", "-D", "N=7", "-DNAME", "M=3"}}),
      Architecture::aie2);
  EXPECT_EQ(declared.number("N"), 7);
  EXPECT_EQ(declared.number("NAME"), 1);
  EXPECT_FALSE(declared.defines("M"));
}

TEST(Rounding, FollowsTheDefinitionOfEachMode) {
  for (const Rounding mode : all_roundings) {
    for (int value = -40; value <= 40; ++value) {
      ASSERT_EQ(builtin::shift_rounding(value, 3, mode), round_whole(value / 8.0, mode));
    }
    for (const std::uint32_t high : random_bits<std::uint16_t>(300, 1)) {
      for (const std::uint32_t low : {0, 1, 0x7fff, 0x8000, 0x8001, 0xffff}) {
        const auto value = std::bit_cast<float>(high << 16 | low);
        ASSERT_EQ(builtin::narrow_one(value, mode).bits, round_bf16(value, mode).bits) << value;
      }
    }
  }
}

TEST(Rounding, AddAndMultiplyNarrowInTheCoresMode) {
  const Type tile = array_of<bf16>(1024);
  const auto a = random_bits<bf16>(1024, 2);
  auto b = random_bits<bf16>(1024, 3);
  // Neighbouring sizes give sums that tie.
  for (int i = 0; i < 512; ++i) b[i].bits = (a[i].bits & 0x7f00) | (b[i].bits & 0x80ff);
  for (const Rounding mode : all_roundings) {
    std::vector<bf16> sums(1024), products(1024), out(1024);
    for (int i = 0; i < 1024; ++i) {
      sums[i] = round_bf16(flushed(flushed(a[i]) + flushed(b[i])), mode);
      products[i] = round_bf16(flushed(flushed(a[i]) * flushed(b[i])), mode);
    }
    on_every_target([&] {
      CoreContext core{.rounding = mode};
      call(Kernel("eltwise_add_bf16_vector", {tile, tile, tile}), {a, b, out}, core);
      EXPECT_EQ(bits_of(out), bits_of(sums));
      call(Kernel("eltwise_mul_bf16_vector", {tile, tile, tile}), {a, b, out}, core);
      EXPECT_EQ(bits_of(out), bits_of(products));
    });
  }
}

}  // namespace
}  // namespace ironsand::testing
