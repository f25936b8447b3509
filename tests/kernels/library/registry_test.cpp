#include "ironsand/kernels/transformer.hpp"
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

TEST(Registry, RefusesASecondRecordForOneSymbol) {
  builtin::Registry registry;
  registry.add("twice", {}, builtin::vector_stores(), builtin::UpstreamSource{});
  EXPECT_THROW(registry.add("twice", {}, builtin::scalar_loop(), builtin::UpstreamSource{}),
               std::logic_error);
  static_assert(!std::is_default_constructible_v<builtin::Cost>);
}

TEST(Registry, TakesACommonSymbolOnlyFromADeclarationThatNamesItsFile) {
  const std::vector parameters = {words, words, number};
  EXPECT_EQ(builtin::find_record(Kernel("rms_norm", parameters, {.object_file = "mine.o"})),
            nullptr);
  EXPECT_NE(builtin::find_record(
                Kernel("rms_norm", parameters, {.file = "aie_kernels/norm/rms_norm.cc"})),
            nullptr);
}

TEST(Registry, LaterKernelsRefuseCallsAndFlagsThatTheirSourcesWould) {
  const std::vector<bf16> row(64);
  EXPECT_THAT(error_of([&] { call(kernels::layer_norm(64), {row, row, 24}); }),
              Says("16 elements at a time", "[unsupported]"));
  EXPECT_THAT(error_of([&] { call(kernels::rms_norm(64), {row, row, 65}); }),
              Says("65 bfloat16", "[out-of-bounds]"));
  const std::string file = "aie_kernels/zero/zero.cc";
  EXPECT_THAT(link_error(Kernel("zero", {words}, {.file = file, .flags = {"-DZERO_TYPE=float"}})),
              Says("needs -DTILE_SIZE"));
  EXPECT_THAT(link_error(Kernel("zero", {words},
                                {.file = file, .flags = {"-DZERO_TYPE=float", "-DTILE_SIZE=33"}})),
              Says("132 uint8"));
}

TEST(Registry, FindsARecordUnderTheSymbolThatAnObjectExports) {
  EXPECT_EQ(&builtin::record_of(Kernel("my_copy_passThroughLine", {words})),
            builtin::find_record(Kernel("passThroughLine", {words})));
}

/// The warning about a call whose arrays are all large enough, or "".
std::string hazard_of(const std::string& symbol, DType dtype, int arrays,
                      const std::vector<std::int64_t>& numbers,
                      std::vector<std::string> flags = {}) {
  struct Listener final : MemoryObserver {
    void access(const void*, std::uint64_t, bool, const void*) override {}
    void misaligned(const void*, unsigned, const void*) override {}
    void hazard(const char* deed, const char*, const void*) override { heard = deed; }
    std::string heard;
  } listener;
  const std::vector<std::int32_t> memory(2048);
  std::vector parameters(arrays, Type{dtype, {2048}});
  parameters.resize(arrays + numbers.size(), number);
  std::vector<Argument> arguments(arrays, memory);
  arguments.insert(arguments.end(), numbers.begin(), numbers.end());
  CoreContext core{.observer = &listener};
  call(Kernel(symbol, parameters, {.flags = std::move(flags)}), arguments, core);
  return listener.heard;
}

TEST(Registry, WarnsOfACallThatIsShorterThanUpstreamsLoopPromises) {
  struct Case {
    const char* symbol;
    DType dtype;
    int arrays;
    /// The least count that keeps the promise, and the arguments that come before and after it.
    std::int64_t least;
    std::vector<std::int64_t> before = {}, after = {};
  };
  const Case cases[] = {
      {"passThroughLine", DType::u8, 2, 5 * 64 + 1},
      {"passThroughTile", DType::i32, 2, 41, {2}},
      {"vector_scalar_mul_vector", DType::i16, 3, 16 * 32},
      {"reduce_add_vector", DType::i32, 2, 7 * 16 + 1},
      {"reduce_max_vector_bfloat16", DType::bf16, 2, 7 * 32 + 1},
      {"bitwiseORLine", DType::i16, 3, 13 * 32 + 1},
      {"thresholdLine", DType::u8, 2, 13 * 64 + 1, {}, {1, 2, 0}},
      {"addWeightedLine", DType::u8, 3, 13 * 32 + 1, {}, {1, 1, 0}},
      {"conv2dk1_i8", DType::i8, 3, 16, {32}, {8, 0}},
      {"conv2dk1_skip_i8", DType::i8, 5, 32, {32}, {8, 0, 0}},
  };
  for (const Case& each : cases) {
    const auto with_count = [&](std::int64_t count) {
      std::vector<std::int64_t> numbers = each.before;
      numbers.push_back(count);
      numbers.insert(numbers.end(), each.after.begin(), each.after.end());
      return hazard_of(each.symbol, each.dtype, each.arrays, numbers);
    };
    EXPECT_EQ(with_count(each.least), "") << each.symbol;
    EXPECT_THAT(with_count(each.least - 1), Says("promises at least")) << each.symbol;
  }
  EXPECT_EQ(hazard_of("passThroughLine", DType::i32, 2, {32}),
            "makes 2 passes of a loop that promises at least 6");
  EXPECT_EQ(hazard_of("reduce_add_scalar", DType::i32, 2, {4}), "");
  EXPECT_EQ(hazard_of("conv2dk1_i8", DType::i8, 3, {32, 8, 8, 0}, {"-DSCALAR"}), "");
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
