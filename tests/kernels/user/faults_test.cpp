#include <atomic>
#include <csignal>
#include <set>
#include <thread>

#include "fixture.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::testing {

TEST_P(EachCompiler, ACrashNamesTheKernelAndItsLine) {
  const LinkedKernel kernel = link(declare(R"(#include <aie_api/intrinsics.hpp>
      int deep(volatile int* up) { volatile int here[64] = {*up}; return deep(here) + here[1]; }
      extern "C" void f(volatile int* x, int fault) {
        if (fault == 1) *x = *(volatile int*)(size_t)x[1];
        if (fault == 2) *x = x[2] / x[1];
        if (fault == 3) __builtin_trap();
        if (fault == 4) *x = deep(x);
        if (fault == 5) *x = aie::zeros<int, 16>()[x[1] + 16];
        if (fault == 6) *x = read_tm(0);
        if (fault == 7) abort();
        if (fault == 8) ((void (*)())(size_t)x[1])();
        *x = 5;
      })",
                                           {ints, one_int}));
  const auto error_at = [&](int fault) { return error_of([&] { call(kernel, data, fault); }); };
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(error_at(1), Says("k.cc:4: error: kernel 'f' crashed", "null", "[crash]"));
#ifdef __x86_64__
    EXPECT_THAT(error_at(2), Says("k.cc:5: error", "by zero", "[crash]"));
#endif
    EXPECT_THAT(error_at(3), Says("k.cc:6: error", "trap", "[crash]"));
    EXPECT_THAT(error_at(5), Says("k.cc:8: error", "past the end of its vector [crash]"));
    EXPECT_THAT(error_at(6), Says("k.cc:9: error", "read_tm", "[unsupported]"));
    EXPECT_THAT(error_at(7), Says("k.cc:10: error", "aborted", "[crash]"));
    EXPECT_THAT(error_at(8), Says("k.cc:11: error", "called through a null", "[crash]"));
  }
  std::thread([&] { EXPECT_THAT(error_at(4), Says("k.cc:2: error", "stack [crash]")); }).join();
  EXPECT_EQ(error_at(0), "(no error)");
  EXPECT_EQ(data[0], 5);
}

constexpr const char* spinning_source = R"(extern "C" void f(int* x) {
                                             while (*x == 0) {}
                                           })";

TEST_P(EachCompiler, AKernelThatSpinsIsStoppedAndCanRunAgain) {
  request.patience_seconds = 0.05;
  const LinkedKernel kernel = link(declare(spinning_source));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(error_of([&] { call(kernel, data); }),
                Says("k.cc:2: error: kernel 'f' has not returned", "[no-progress]", "PATIENCE"));
  }
  data[0] = 1;
  EXPECT_EQ(result_of(kernel), 1);
  // A fault outside a kernel still ends the process.
  EXPECT_DEATH(std::abort(), "");
}

TEST_F(UserKernel, CtrlCStopsASpinningKernelAndReachesTheProgramsHandler) {
  static std::atomic<bool> heard;
  const auto earlier = std::signal(SIGINT, [](int) { heard = true; });
  const LinkedKernel kernel = link(declare(spinning_source));
  {
    const std::jthread keyboard([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        std::raise(SIGINT);
      }
    });
    EXPECT_THAT(error_of([&] { call(kernel, data); }), Says("k.cc:2: error", "interrupted"));
  }
  EXPECT_TRUE(heard);
  std::signal(SIGINT, earlier);
}

TEST_P(EachCompiler, TheStackEstimateCountsTheArraysThatAreLiveTogether) {
  const auto source = write("k.cc", R"(#include <aie_api/mmul.hpp>
      #include <array>
      __attribute__((noinline)) static int callee(int i) {
        volatile short inner[2][500]; inner[1][i] = 1; return inner[1][0];
      }
      extern "C" void f(int* x) {
        static int kept[9000]; kept[*x] = 1;
        std::array<int, 100> outer; outer[*x] = 1; outer[x[3]] = 2;
        { volatile char apart[1500]; apart[*x] = 1; }
        *x = callee(x[1]) + outer[x[2]] + kept[x[2]];
      }
      extern "C" void vectors(aie::vector<bfloat16, 64>* x) {
        aie::mmul<8, 8, 8, bfloat16> a, b[4];
        for (auto& sum : b) sum.mac(x[0], x[1]), a.mac(x[1], x[2]);
        *x = b[(int)x[0][0]].to_vector<bfloat16>(), x[1] = a.to_vector<bfloat16>();
      })");
  const auto linked = link_all(
      {Kernel("f", {ints}, {.file = source}), Kernel("vectors", {ints}, {.file = source})});
  EXPECT_EQ(linked[0].built->function.local_arrays.bytes, 2400);
  EXPECT_EQ(linked[0].built->function.local_arrays.where.line, 4U);
  EXPECT_EQ(linked[1].built->function.local_arrays.bytes, 0);
}

/// What happens to each element of one array, such as "w12@4" for a write at line 4.
class AccessLog final : public MemoryObserver {
 public:
  explicit AccessLog(const std::int32_t (&array)[64])
      : start_(reinterpret_cast<std::uintptr_t>(array)) {}

  void access(const void* address, uint64_t bytes, bool is_write, const void* code) override {
    for (std::uint64_t at = 0; at < bytes; at += 4) {
      add(is_write ? "w" : "r", static_cast<const char*>(address) + at, code);
    }
  }
  void misaligned(const void* address, unsigned alignment, const void* code) override {
    add(std::to_string(alignment) + "m", address, code);
  }

  std::set<std::string> events;

 private:
  void add(const std::string& what, const void* address, const void* code) {
    const std::uintptr_t index = (reinterpret_cast<std::uintptr_t>(address) - start_) / 4;
    if (index >= 64) return;
    events.insert(what + std::to_string(index) + "@" +
                  std::to_string(locate_kernel_code(code).line));
  }
  std::uintptr_t start_;
};

TEST_P(EachCompiler, TheObserverHearsOfEveryAccessAtTheUsersLine) {
  request.sanitize = true;
  const LinkedKernel kernel = link(declare(R"(#include <aie_api/memory.hpp>
      extern "C" void f(int* x, int count) {
        x[0] += 1;
        const auto v = aie::load_v<8>(x + 9);
        aie::store_unaligned_v(x + 17, v);
        __builtin_memmove(x + 30, x + 32, count * 4);
        for (int i = 0; i < count; ++i) x[40 + i] = i;
        *aie::begin_vector<4>(x + 48) = aie::broadcast<int, 4>(count);
        static int first_count = count; x[60] = first_count;
        const int sparse[500] = {1, 2, 3}; volatile int kept = sparse[count];
      })",
                                           {ints, one_int}));
  std::set<std::string> expected = {"r0@3", "w0@3", "32m9@4", "w60@9"};
  const auto expect = [&](const std::string& what, int first, int count, int line) {
    for (int i = first; i < first + count; ++i) {
      expected.insert(what + std::to_string(i) + "@" + std::to_string(line));
    }
  };
  expect("r", 8, 8, 4);
  expect("w", 17, 8, 5);
  expect("r", 32, 2, 6);
  expect("w", 30, 2, 6);
  expect("w", 40, 2, 7);
  expect("w", 48, 4, 8);

  AccessLog log(data);
  core.observer = &log;
  data[8] = 88;
  call(kernel, data, 2);
  EXPECT_EQ(log.events, expected);
  EXPECT_EQ(data[17], 88);
  // The instrumentation does not hide a local array from the stack estimate, unless it is made a
  // table.
  const auto& function = kernel.built->function;
  EXPECT_EQ(function.statics.empty() ? function.local_arrays.bytes : function.statics[0].bytes,
            2000);
}

}  // namespace ironsand::testing
