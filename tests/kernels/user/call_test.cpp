#include <ucontext.h>

#include <thread>

#include "fixture.hpp"

namespace ironsand::testing {

TEST_P(EachCompiler, EveryKindOfArgumentArrives) {
  const Type real = scalar_of<float>();
  std::vector<Type> types = {array_of<double>(8), scalar_of<std::int16_t>(), scalar_of<bf16>(),
                             scalar_of<double>(), one_int};
  types.insert(types.end(), 8, real);
  types.insert(types.end(), 5, one_int);
  const LinkedKernel kernel = link(declare(R"(
      extern "C" void f(double* out, uint8_t narrower, bfloat16 half, double wide, bool truth,
                        float a, float, float, float, float, float, float, float h,
                        int i, int, int, int, int16_t m) {
        const double seen[] = {double(narrower), float(half), wide, double(truth), a, h, double(i),
                               double(m)};
        __builtin_memcpy(out, seen, sizeof seen);
      })",
                                           types));
  double seen[8] = {};
  call(kernel, seen, -2, 1.5, 0.1, 256, 2.5, 0., 0., 0., 0., 0., 0., -3.5, 9, 0, 0, 0, 65535);
  EXPECT_THAT(seen, ElementsAre(254, 1.5, 0.1, 1, 2.5, -3.5, 9, -1));
}

TEST_P(EachCompiler, ABfloat16SurvivesABranchWithoutOptimisation) {
  const std::string file = write("k.cc", R"(
      static bfloat16 half() { return 2.5f; }
      static float sum(bfloat16 a, int b) { return float(a) + b; }
      extern "C" void f(int* out) { *out = 2 * sum(half(), *out > 0 ? *out * 2 : *out + 1); }
      static_assert(char(-1) > 0, "the user's flags must come after Ironsand's defaults");)");
  int value = 1;
  call(link(Kernel("f", {ints}, {.file = file, .flags = {"-O0", "-funsigned-char"}})), &value);
  EXPECT_EQ(value, 9);
}

TEST_F(UserKernel, ADeclarationThatCannotBeACallIsASignatureError) {
  const std::string file = write("k.cc", "\nextern \"C\" void f(int*, float) {}");
  const auto error_with = [&](const std::vector<Type>& types) {
    return error_of([&] { link(Kernel("f", types, {.file = file})); });
  };
  EXPECT_THAT(
      error_with({ints}),
      Says("declared with 1 argument, but the function takes 2 [signature]", "k.cc:2: note"));
  EXPECT_THAT(error_with({ints, one_int, one_int}), Says("3 arguments", "[signature]"));
  EXPECT_THAT(error_with({one_int, one_int}), Says("argument 1", "takes a pointer [signature]"));
  EXPECT_THAT(error_with({ints, ints}), Says("argument 2", "takes float32 [signature]"));
  const auto warnings_with = [&](const std::vector<Type>& types) {
    return texts_of(link(Kernel("f", types, {.file = file})).warnings);
  };
  const Type real = scalar_of<float>();
  EXPECT_THAT(warnings_with({ints, one_int}),
              ElementsAre(Says("argument 2", "bits unconverted [signature]")));
  for (const Type& other : {array_of<float>(8), array_of<std::int16_t>(8)}) {
    EXPECT_THAT(warnings_with({other, real}),
                ElementsAre(Says("argument 1", "a pointer to int32")));
  }
  for (const Type& same : {ints, array_of<std::uint32_t>(8), array_of<std::uint8_t>(8)}) {
    EXPECT_THAT(warnings_with({same, real}), ElementsAre());
  }
}

TEST_F(UserKernel, AFunctionWithoutDebugInformationIsCalledByItsDeclaredTypes) {
  const LinkedKernel kernel = link(declare(R"(
      extern "C" void g(int* out, float x, int y) { *out = x * y; }
      extern "C" void f(int*, float, int) __attribute__((alias("g")));)",
                                           {ints, scalar_of<float>(), one_int}));
  call(kernel, data, 2.5, 4);
  EXPECT_EQ(data[0], 10);
}

TEST_P(EachCompiler, EachCoreHasItsOwnStaticsAndANewDesignStartsAfresh) {
  request.kernels = {declare(R"(template <int> inline int& counter() { static int n; return n; }
                                extern "C" void f(int* out) { *out = ++counter<0>(); })")};
  request.calls = {{0}, {0}};
  for (int design = 0; design < 2; ++design) {
    const auto cores = link_kernels(request);
    EXPECT_EQ(result_of(cores[0][0]), 1);
    EXPECT_EQ(result_of(cores[0][0]), 2);
    EXPECT_EQ(result_of(cores[1][0]), 1);
    EXPECT_EQ(result_of(link_kernels(request)[0][0]), 1);
  }
}

TEST_P(EachCompiler, DeviceSyntaxBuildsAndModesBelongToTheCore) {
  const auto source = write("k.cc", R"(
      #include <aie_api/aie.hpp>
      #include <aie_kernel_utils.h>
      #include "../aie_kernel_utils.h"
      #include <adf/intrinsics.h>
      #include <aie2p/aie2p_streams.h>
      #include <aie2pintrin.h>
      #include <aiev2intrin.h>
      using namespace aie;
      static int canonicalize = __AIE_ARCH__;
      __aie_inline __attribute__((inline)) int pick(int __aie_dm_resource_a* restrict a) {
        return chess_copy(*a);
      }
      extern "C" void up(int*) { set_rounding(rounding_mode::ceil); }
      extern "C" void f(int __aie_dm_resource_b __aie_dm_resource_c __aie_dm_resource_d* __restrict out) {
        event0();
        int32 chess_storage(% chess_alignof(v16int32)) scratch[16];
        bfloat16 unaligned[16];
        #pragma clang loop min_iteration_count(2)
        #pragma clang loop max_iteration_count(16)
        for (int i = 0; i < 16; ++i) scratch[i] = 5;
        AIE_PREPARE_FOR_PIPELINING AIE_LOOP_RANGE(1, ) AIE_LOOP_MIN_ITERATION_COUNT(1)
        for (int i = 0; i < 1; ++i) chess_prepare_for_pipelining chess_loop_range(1, )
            chess_flatten_loop chess_unroll_loop(2) {
          store_v(out, downshift(load_v<16>(scratch), 1));
          store_v(unaligned, broadcast<bfloat16, 16>(*out));
          chess_separator_scheduler();
          __builtin_aie2p_sched_barrier();
          __builtin_aiev2_sched_barrier();
        }
        out[1] = pick(&canonicalize);
        out[2] = unaligned[15];
        event1();
      })");
  const KernelSource device_flags{.file = source,
                                  .flags = {"--target=aie2p-none-unknown-elf", "-mllvm", "-aie-x"}};
  const auto linked =
      link_all({Kernel("f", {ints}, device_flags), Kernel("up", {ints}, device_flags)});
  EXPECT_EQ(result_of(linked[0]), 2);
  EXPECT_EQ(data[1], 21);
  EXPECT_EQ(data[2], 2);
  call(linked[1], data);
  EXPECT_EQ(core.rounding, Rounding::ceil);
  EXPECT_EQ(result_of(linked[0]), 3);
  core = {};
  EXPECT_EQ(result_of(linked[0]), 2);
  EXPECT_FALSE(linked[0].may_block);
  EXPECT_LE(linked[0].built->function.local_arrays.bytes, 96);
}

TEST_F(UserKernel, PrintfWorks) {
  const LinkedKernel kernel = link(declare(R"(#include <stdio.h>
                                              extern "C" void f(int* x) { printf("x=%d\n", *x); })"));
  ::testing::internal::CaptureStdout();
  call(kernel, data);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "x=0\n");
}

/// A stream whose reader is suspended on its own stack, as in the machine.
class SuspendingPorts : public CorePorts {
 public:
  void put_cascade(const void*) override {}
  void get_cascade(void*) override {}
  void put_stream(std::uint32_t) override { throw Error({Kind::routing, {}, "no route"}); }
  std::uint32_t get_stream() override {
    swapcontext(&kernel, &scheduler);
    return 7;
  }
  void acquire_lock(unsigned, int) override {}
  void release_lock(unsigned, int) override {}

  ucontext_t kernel{};
  ucontext_t scheduler{};
};

TEST_F(UserKernel, ABlockedKernelResumesOnAnotherThreadAndIsStillGuarded) {
  request.patience_seconds = 0.05;
  const LinkedKernel kernel = link(declare(R"(#include <aie_api/ports.hpp>
      extern "C" void f(int* out) {
        if (*out == 1) put_ms(1);
        *out = get_ss_int();
        __builtin_trap();
      })"));
  EXPECT_TRUE(kernel.may_block);
  SuspendingPorts ports;
  core.ports = &ports;
  data[0] = 1;
  EXPECT_THAT(error_of([&] { call(kernel, data); }), Says("no route [routing]"));
  EXPECT_EQ(core.ports, &ports);

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They need telling of stacks.
  data[0] = 0;
  std::string error;
  static std::function<void()> body;
  body = [&] { error = error_of([&] { call(kernel, data); }); };
  std::vector<std::byte> stack(1 << 20);
  getcontext(&ports.kernel);
  ports.kernel.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  ports.kernel.uc_link = &ports.scheduler;
  makecontext(&ports.kernel, [] { body(); }, 0);
  swapcontext(&ports.scheduler, &ports.kernel);
  std::this_thread::sleep_for(std::chrono::milliseconds(150));  // Waiting is not spinning.
  std::thread([&] { swapcontext(&ports.scheduler, &ports.kernel); }).join();
  EXPECT_EQ(data[0], 7);
  EXPECT_THAT(error, Says("k.cc:5: error", "[crash]"));
#endif
}

}  // namespace ironsand::testing
