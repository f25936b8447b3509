// What a build learns of a kernel on a device: what links, what it means, and what it costs.

#include "fixture.hpp"
#include "kernels/user/profile.hpp"

namespace ironsand::testing {

using ::testing::UnorderedElementsAre;

TEST_P(EachCompiler, CallsThatTheDeviceLacksAreFoundAtTheirLines) {
  const std::string file = write("k.cc", R"(#include <math.h>
      #include <stdio.h>
      #include <stdlib.h>
      #include <string.h>
      extern "C" void f(float* x) {
        x[0] = sinf(x[0]);
        void* volatile block = malloc(8);
        x[1] = fopen("a", "r") != nullptr;
      }
      static float scale(int size) { return 1 / sqrtf(size); }
      extern "C" void sound(float* x) {
        x[0] = fabsf(x[0]) * scale(64) + strlen((char*)x) + powf(x[1], 2);
        if (scale(4) > 1) x[1] = expf(x[1]);
      })");
  const Type floats = array_of<float>(8);
  // The second time, the findings come from the cache.
  for (int round = 0; round < 2; ++round) {
    const auto linked = link_all(
        {Kernel("f", {floats}, {.file = file}), Kernel("sound", {floats}, {.file = file})});
    EXPECT_THAT(texts_of(linked[0].warnings),
                ElementsAre(Says("k.cc:6:", "'sinf'", "[kernel]"),
                            Says("k.cc:7:", "'malloc'", "heap"), Says("k.cc:8:", "'fopen'")));
    EXPECT_THAT(texts_of(linked[1].warnings), ElementsAre());
  }
}

TEST_F(UserKernel, MathsThatTheHostHasAnInstructionForIsFoundToo) {
  const LinkedKernel kernel = link(declare(R"(#include <cmath>
      extern "C" void f(int* x) {
        x[0] = std::sqrt(float(x[0])) + floorf(x[1] / 2.f);
      })"));
  EXPECT_THAT(texts_of(kernel.warnings), ElementsAre(Says("k.cc:3:", "'floorf', 'sqrtf'")));
  data[0] = 16;
  EXPECT_EQ(result_of(kernel), 4);
}

TEST_P(EachCompiler, AHeadersWarningIsAFindingAtTheUsersLine) {
  const LinkedKernel kernel =
      link(declare(R"([[deprecated("ironsand: it is odd; use even")]] void odd() {}
      [[deprecated("merely old")]] void old() {}
      extern "C" void f(int*) { old();
        odd(); })"));
  EXPECT_THAT(texts_of(kernel.warnings),
              ElementsAre(Says("k.cc:4:", "for the device: it is odd [kernel]", "note: use even")));
}

TEST_F(UserKernel, OnlyCodeThatNeedsAWideLongDrawsAFinding) {
  const std::string file = write("k.cc", R"(struct Padded { int32_t a; int64_t b; };
      struct Plain { int64_t b; int32_t a, c; };
      extern "C" void f(long* x, Padded* padded, int* y) {
        y[0] = (long)y[1] * y[2] >> 15;
        unsigned long mask = y[3];
        y[4] = mask << 40 >> 41;
        y[5] = sizeof(long) + padded->a;
        y[6] = ((long*)y)[1];
      }
      extern "C" void sound(int64_t* x, Plain* plain, int* y) {
        y[0] = (int64_t)y[1] * y[2] >> 40;
        y[3] = (long long)y[1] * plain->c >> 15;
        for (long i = 0; i < y[4]; ++i) y[i * y[4] % 7] = i >> 1;
        for (size_t i = 0; i < 8; ++i) x[i / 2] = x[i] << 33;
        long least = __LONG_MAX__;
        y[2] = y[1] < least ? ((long long*)y)[1] : 0;
      })");
  const std::vector<Type> types(3, array_of<std::uint8_t>(256));
  const auto linked =
      link_all({Kernel("f", types, {.file = file}), Kernel("sound", types, {.file = file})});
  EXPECT_THAT(
      texts_of(linked[0].warnings),
      UnorderedElementsAre(Says("k.cc:3:", "'x'", "4 on the device"),
                           Says("k.cc:3:", "'padded'", "another layout"),
                           Says("k.cc:4:", "product"), Says("k.cc:6:", "shifts a long"),
                           Says("k.cc:7:", "size of a long"), Says("k.cc:8:", "casts a pointer")));
  EXPECT_THAT(texts_of(linked[1].warnings), ElementsAre());
}

constexpr const char* costed_source = R"(#include <aie_api/aie.hpp>
    extern "C" void scalar(int* x, int count) {
      for (int i = 0; i < count; ++i) x[i] = x[i] * count;
    }
    extern "C" void vector(int* x, int count) {
      for (int i = 0; i < count; i += 16) {
        const auto v = aie::load_v<16>(x + i);
        aie::store_v(x + i, aie::add(v, v));
      }
    }
    extern "C" void by_lane(int* x, int count) {
      for (int i = 0; i < count; i += 16) {
        auto v = aie::load_v<16>(x + i);
        for (int lane = 0; lane < 16; ++lane) v.set(2 * v.get(lane), lane);
        aie::store_v(x + i, v);
      }
    }
    extern "C" void by_library(int* x, int count) {
      std::transform(x, x + count, x, [](int each) { return 2 * each; });
    }
    extern "C" void floats(int* x, int count) {
      for (int i = 0; i < count; ++i) x[i] = x[i] * 1.5f;
    })";

TEST_F(UserKernel, ScalarWorkIsCountedSoThatVectorsAreAlwaysFaster) {
  const KernelSource source{.file = write("k.cc", costed_source)};
  std::vector<Kernel> kernels;
  for (const char* name : {"scalar", "vector", "by_lane", "by_library", "floats"}) {
    kernels.emplace_back(name, std::vector{ints, one_int}, source);
  }
  std::vector<std::uint64_t> cycles;
  for (const LinkedKernel& kernel : link_all(kernels)) {
    core = {};
    call(kernel, data, 64);
    cycles.push_back(core.cycles);
  }
  // A load, a product and a store were measured at 12 cycles a pass.
  EXPECT_EQ(cycles[0], 12 * 64U);
  // Four additions of two cycles, and a third more.
  EXPECT_EQ(cycles[1], 10U);
  EXPECT_GT(cycles[2], 10 * cycles[1]);
  EXPECT_GT(cycles[3], 10 * cycles[1]);
  EXPECT_GT(cycles[4], 5 * cycles[0]);
}

TEST_F(UserKernel, AProfileHasTheWorkOfEachLineByUnit) {
  const auto owner = std::make_shared<int>();
  request.owner = owner;
  const user_kernels::ProfileRequest wanted;
  const KernelSource source{.file = write("k.cc", costed_source)};
  for (const LinkedKernel& kernel : link_all({Kernel("vector", {ints, one_int}, source),
                                              Kernel("scalar", {ints, one_int}, source)})) {
    call(kernel, data, 64);
    call(kernel, data, 64);
  }
  const auto profiles = user_kernels::profiles_of(owner.get());
  ASSERT_EQ(profiles.size(), 2U);
  EXPECT_EQ(profiles[0].calls, 2);
  EXPECT_EQ(profiles[0].cycles, 2 * 12 * 64U);
  EXPECT_EQ(profiles[0].lines.at({source.file, 3}).scalar_alone, profiles[0].cycles);
  EXPECT_THAT(profiles[1].lines.at({source.file, 7}).by_unit, ElementsAre(0, 0, 0, 8, 0, 0));
  EXPECT_THAT(profiles[1].lines.at({source.file, 8}).by_unit, ElementsAre(0, 16, 0, 0, 8, 0));
}

}  // namespace ironsand::testing
