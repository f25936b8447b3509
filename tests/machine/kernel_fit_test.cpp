// Whether a core's kernels would link together and fit its memories.

#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

// One source, so that it is built once.
constexpr const char* fit_source = R"(#include <aie_api/aie.hpp>
static int table[10000];
extern "C" void uses_table(int* x, int* y) { table[*x] = 1; *y = table[x[1]]; }
extern "C" void uses_it_too(int* x, int* y) { *y = table[*x]; }
extern "C" void copies(int* x, int* y) { *y = *x; }
extern "C" void keeps_array(int* x, int* y) { volatile int own[5000]; own[*x] = 1; *y = own[0]; }
#define FOUR(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define EACH(f, n) FOUR(f, n##0) FOUR(f, n##1) FOUR(f, n##2) FOUR(f, n##3)
#define LOAD(n) const auto v##n = aie::load_v<64>(x);
#define STORE(n) aie::store_v(y, v##n);
extern "C" void spills(int* x, int* y) { EACH(LOAD, 1) EACH(STORE, 1) }
extern "C" void stops_short(int* x, int* y) { for (int i = 0; i < 48; ++i) y[i] = x[i]; }
)";

Kernel fit_kernel(const std::string& symbol, std::int64_t count = 64,
                  const std::string& object = "all.o") {
  return {symbol, {ints(count), ints(count)}, {.text = fit_source, .object_file = object}};
}

std::vector<std::string> fit_warnings(const std::vector<Kernel>& kernels, int calls = 1,
                                      const Options& options = {}) {
  const Type type = kernels.front().parameters().front();
  const Design design = one_stage(type, type, [&](const Array& x, const Array& y) {
    for (int i = 0; i < calls; ++i) {
      for (const Kernel& kernel : kernels) kernel({x, y});
    }
  });
  const Warnings warnings;
  run_once(design, options);
  return warnings.texts;
}

TEST(KernelFit, StaticsCountOnceAndOnlyWhereTheyAreUsed) {
  EXPECT_THAT(fit_warnings({fit_kernel("uses_table", 2048)}),
              ElementsAre(Says(":2: warning", "an estimated 73792 bytes", "[memory]",
                               "'table' of kernel 'uses_table' takes 40000 bytes",
                               "fifo 'in' takes 16384 bytes")));
  EXPECT_THAT(fit_warnings({fit_kernel("copies", 2048)}), ElementsAre());
  EXPECT_THAT(fit_warnings({fit_kernel("uses_table"), fit_kernel("uses_it_too")}), ElementsAre());
}

TEST(KernelFit, TwoObjectsOfOneSourceDefineItsFunctionsTwice) {
  const std::vector kernels = {fit_kernel("copies", 64, "a.o"),
                               fit_kernel("uses_table", 64, "b.o")};
  EXPECT_THAT(fit_warnings(kernels), ElementsAre(Says("in both 'a.o' and 'b.o' [kernel]",
                                                      R"(Kernel("uses_table", "a.o")")));
  EXPECT_THAT(error_of([&] { fit_warnings(kernels, 1, {.strict = true}); }), Says("error"));
}

TEST(KernelFit, TheStackHoldsArraysAndSpillsAndIsNeverAdvisedPastItsLimit) {
  EXPECT_THAT(
      fit_warnings({fit_kernel("spills")}),
      ElementsAre(Says(":11: warning", "do not fit the registers", "[stack]", "stack_size")));
  EXPECT_THAT(fit_warnings({fit_kernel("keeps_array")}),
              ElementsAre(Says("20000 bytes of local arrays", "can have at most 16384 bytes")));
}

TEST(KernelFit, ALoopThatIsWrittenOutFillsTheProgramMemory) {
  EXPECT_THAT(
      fit_warnings({fit_kernel("copies")}, 2000),
      ElementsAre(Says("kernel_fit_test.cpp", "the program of", "[memory]", "pass by pass")));
  EXPECT_THAT(fit_warnings({fit_kernel("copies")}, 500), ElementsAre());
}

TEST(KernelFit, TheSanitizerFindsAnUnwrittenTail) {
  EXPECT_THAT(fit_warnings({fit_kernel("stops_short")}, 1, {.sanitize = true}),
              ElementsAre(Says(":12: warning", "only the first 48 [uninitialized]")));
  EXPECT_THAT(fit_warnings({fit_kernel("copies")}, 1, {.sanitize = true}), ElementsAre());
}

}  // namespace
}  // namespace ironsand::testing
