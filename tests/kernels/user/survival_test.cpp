// Whatever a kernel does, the process goes on; and so does a child that it forks.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <mutex>
#include <thread>

#include "core/allocate.hpp"
#include "fixture.hpp"
#include "os/fork.hpp"

namespace ironsand::testing {

TEST_P(EachCompiler, AKernelCannotEndOrHangTheProcess) {
  request.patience_seconds = 0.1;
  const LinkedKernel kernel = link(declare(R"(#include <stdlib.h>
      #include <unistd.h>
      #include <array>
      static volatile int table[16];
      extern "C" void f(volatile int* x, int how) {
        if (how == 1) exit(0);
        if (how == 2) _exit(3);
        if (how == 3) sleep(1000);
        if (how == 4) *x = std::array<int, 3>{}.at(how + x[1]);
        if (how == 5) for (int i = 0; i < how << 20; ++i) x[i] = 0;
        if (how == 6) for (int i = 0; i < how << 20; ++i) x[-i] = 0;
        if (how == 7) for (int i = 0; i < how << 20; ++i) (&table[x[1]])[i] = 0;
        if (how == 8) { volatile int own[4]; for (int i = 0; i < how << 20; ++i) (&own[x[1]])[i] = 0; }
        *x = 5;
      })",
                                           {ints, one_int}));
  const auto tiles = allocate_tile_memory(1 << 16);
  const auto error_at = [&](int how) { return error_of([&] { call(kernel, tiles.get(), how); }); };
  EXPECT_THAT(error_at(1), Says("k.cc:6: error: kernel 'f'", "called exit", "[crash]"));
  EXPECT_THAT(error_at(2), Says("k.cc:7: error", "called _exit"));
  EXPECT_THAT(error_at(3), Says("k.cc:8: error", "[no-progress]"));
  EXPECT_THAT(error_at(4), Says("k.cc:9: error", "threw std::out_of_range"));
  EXPECT_THAT(error_at(5), Says("k.cc:10: error", "far past the end of an array"));
  EXPECT_THAT(error_at(6), Says("k.cc:11: error", "far before the start"));
  EXPECT_THAT(error_at(7), Says("k.cc:12: error", "[crash]"));
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  EXPECT_THAT(error_at(8), Says("k.cc:13: error", "past the end of a local array"));
#endif
  EXPECT_EQ(error_at(0), "(no error)");
}

TEST_P(EachCompiler, AKernelCannotDamageTheProgram) {
  const LinkedKernel kernel = link(declare(R"(#include <fenv.h>
      #include <signal.h>
      #include <stdlib.h>
      #include <unistd.h>
      struct Fatal { int x = 0; ~Fatal() { __builtin_trap(); } };
      static const int constants[64] = {1};
      static int* volatile rows[300];
      extern "C" void f(volatile int* x, int how) {
        if (how == 1) raise(SIGTERM);
        if (how == 2) execl("/bin/true", "true", nullptr);
        if (how == 3) { void* volatile p = malloc(4000); free(p); free(p); }
        if (how == 4) { int* volatile p = new int[16]; for (int i = 0; i < how << 20; ++i) p[i] = i; }
        if (how == 5) ((volatile int*)constants)[x[1]] = 1;
        if (how == 6) fesetround(FE_UPWARD);
        if (how == 7) { thread_local Fatal fatal; x[2] = fatal.x++; }
        for (int i = 0; i < 300; ++i) *(rows[i] = (int*)calloc(1 + i, sizeof(int))) += i;
        for (int i = 0; i < 300; ++i) rows[i] = (int*)realloc(rows[i], 2000);
        *x = 0;
        for (int i = 0; i < 300; ++i) { *x = *x + *rows[i]; free(rows[i]); }
      })",
                                           {ints, one_int}));
  const auto error_at = [&](int how) { return error_of([&] { call(kernel, data, how); }); };
  EXPECT_THAT(error_at(1), Says("k.cc:9: error", "called raise"));
  EXPECT_THAT(error_at(2), Says("k.cc:10: error", "called execl"));
  EXPECT_THAT(error_at(3), Says("k.cc:11: error", "freed memory twice"));
  EXPECT_THAT(error_at(4), Says("k.cc:12: error", "an array on the heap"));
  EXPECT_THAT(error_at(5), Says("k.cc:13: error", "wrote to a constant"));
  EXPECT_EQ(error_at(6), "(no error)");
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  std::thread([&] { EXPECT_EQ(error_at(7), "(no error)"); }).join();
  EXPECT_EQ(error_at(0), "(no error)");
  EXPECT_EQ(data[0], 299 * 300 / 2);
}

TEST_F(UserKernel, StaticsAreInitialisedUnderGuardAndNeverDestroyed) {
  request.patience_seconds = 0.1;
  const std::string file = write("k.cc", R"(volatile int zero;
      struct Fatal { ~Fatal() { __builtin_trap(); } } fatal;
      int start() { while (HOW == 1 && !zero) {}
                    return HOW == 2 ? *(volatile int*)(size_t)zero : zero + 7; }
      int first = start();
      extern "C" void f(int* x) { *x = first; })");
  const auto kernel = [&](const std::string& how) {
    return Kernel("f", {ints}, {.file = file, .flags = {"-DHOW=" + how}});
  };
  EXPECT_EQ(result_of(link(kernel("0"))), 7);
  EXPECT_THAT(error_of([&] { link(kernel("1")); }),
              Says("k.cc:3: error: the initialiser", "kernel 'f'", "[no-progress]"));
  EXPECT_THAT(error_of([&] { link(kernel("2")); }), Says("k.cc:4: error", "[crash]"));
}

#ifndef __SANITIZE_THREAD__  // It cannot start a thread after a fork.
/// Whether a forked child finds it true, within a time that is ample.
inline bool holds_in_child(const std::function<bool()>& condition) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(condition() ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_F(UserKernel, AForkedChildStopsAnEndlessKernelToo) {
  request.patience_seconds = 0.1;
  const LinkedKernel kernel = link(declare(R"(extern "C" void f(int* x) { while (*x == 7) {} })"));
  call(kernel, data);
  data[0] = 7;
  EXPECT_TRUE(holds_in_child([&] {
    return error_of([&] { call(kernel, data); }).find("[no-progress]") != std::string::npos;
  }));
}

TEST(ForkSafeMutex, AChildNeverSeesWhatItGuardsHalfChanged) {
  os::ForkSafeMutex mutex;
  std::atomic<bool> is_changing = false;
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::lock_guard outer(mutex);
      const std::lock_guard inner(mutex);
      is_changing = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      is_changing = false;
    }
  });
  for (int round = 0; round < 5; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    EXPECT_TRUE(holds_in_child([&] {
      const std::lock_guard lock(mutex);
      return !is_changing;
    }));
  }
}
#endif

}  // namespace ironsand::testing
