// What a bundle holds. tests/python/xrt/test_bundles.py builds and runs bundles.

#include "ironsand/export/bundle.hpp"

#include <unistd.h>

#include "ironsand/graph/graph.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "support/designs.hpp"
#include "support/golden.hpp"

namespace ironsand::testing {
namespace {

struct Bundle : ::testing::Test {
  ~Bundle() override { fs::remove_all(folder); }

  std::vector<std::string> names_written() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder))
      names.push_back(entry.path().filename());
    return names;
  }

  fs::path folder = fs::temp_directory_path() / ("ironsand-bundles-" + std::to_string(getpid()));
};

/// Adds a scalar argument to a total that lasts from call to call.
Design running_total() {
  const ObjectFifo in(ints(4), {.name = "in"}), out(ints(4), {.name = "out"});
  const Buffer total(ints(1), {.name = "total", .initial_value = Tensor::of({0})});
  Program program(Device::npu2(1));
  add_stage(program, in.cons(), out.prod(), [&](const Array& x, const Array& y) {
    for (const Value i : range_(4)) {
      const Value term = x[i];  // Compilers differ in the order of two operands.
      total[0] = total[0] + term;
      y[i] = total[0];
    }
  });
  program.sequence({ints(8), scalar_of<int>(), ints(4)},
                   [&](const Array& x, const Value& first, const Array& y) {
                     in.prod().fill(x, {.pattern = TransferPattern(first * 2, {{4, 1}})});
                     out.cons().drain(y, {.wait = true});
                   });
  return program.finish();
}

void call_running_total() {
  const Design design = running_total();
  add_to_export(design, {"running total"});
  Executable run(design);
  const Tensor x = Tensor::arange(ints(8)), y = Tensor::zeros(ints(4));
  for (const int first : {0, 2, 0, 1}) run(x, first, y);
}

TEST_F(Bundle, HoldsTheFirstCallsWithASequenceForEachScalar) {
  const fs::path bundle = export_bundles(folder, call_running_total, {.calls = 3}).at(0);
  EXPECT_EQ(bundle, folder / "running_total");
  expect_golden("bundle/golden/bundle.mlir",
                contents_of(bundle / "designs/running_total/aie.mlir"));
  expect_golden("bundle/golden/bundle_steps.txt", contents_of(bundle / "steps.txt"));
}

TEST_F(Bundle, OfAGraphHoldsEachDistinctStepWithItsTwins) {
  const Type line = array_of<bf16>(1024);
  const Handle gain = weight(Tensor::random(line, 1, 1, 2), "gain");
  Graph graph({"x"}, [&](const Handle& x) { return step("ReLU", {x * gain}) * gain; });
  const fs::path bundle =
      export_bundles(folder, [&] { graph(Tensor::random(line, 2, -1, 1)); }).at(0);
  EXPECT_EQ(names_written().size(), 1);
  EXPECT_EQ(std::distance(fs::directory_iterator(bundle / "designs"), {}), 2);
  EXPECT_THAT(contents_of(bundle / "designs/ReLU/op_clamp_bf16.cc"), Says("twin::clamp({a0, "));
  EXPECT_TRUE(fs::exists(bundle / "twins/common.h"));
}

Design calling(const std::vector<Kernel>& all) {
  return one_stage(ints(4), ints(4), [&](const Array& /*x*/, const Array& /*y*/) {
    for (const Kernel& kernel : all) {
      std::vector<KernelOperand> arguments;
      for (const Type& type : kernel.parameters())
        arguments.push_back(type.is_scalar() ? KernelOperand(0) : KernelOperand(Buffer(type)));
      kernel(arguments);
    }
  });
}

TEST_F(Bundle, BuildsBuiltInKernelsFromUpstreamsSources) {
  const auto product = kernels::mm({.m = 16, .k = 8, .n = 16});
  const Design design =
      calling({product.multiply, product.zero,
               Kernel("matmul_i16_i32",
                      {array_of<std::int16_t>(8, 4), array_of<std::int16_t>(4, 16), ints(128)},
                      {.object_file = "some/mm.o"}),
               Kernel("zero_i32", {ints(128)}, {.object_file = "some/mm.o"}),
               Kernel("passThroughLine", {ints(16), ints(16), scalar_of<int>()}),
               Kernel("passThroughLine", {ints(32), ints(32), scalar_of<int>()})});
  const auto bundles =
      export_bundles(folder, [&] { add_to_export(design, {"a", {"--x=$(y) 'z'"}}); });
  expect_golden("bundle/golden/bundle.mk", contents_of(bundles.at(0) / "Makefile"));
}

TEST_F(Bundle, ThatCannotBeMadeIsRefusedByNameAndTheOthersAreWritten) {
  const auto program = [] {
    add_to_export(running_total(), {"never called"});
    add_to_export(calling({Kernel("zero_i32", {ints(16)})}), {"zero"});
    add_to_export(calling({Kernel("nowhere", {})}), {"lost"});
    add_to_export(calling({}), {"lines", {"a\nb"}});
    run_once(one_stage(ints(4), ints(4), add_one));
  };
  EXPECT_THAT(error_of([&] { export_bundles(folder, program); }),
              Says("no bundle for 'never called': ", "scalar parameters", "[unsupported]",
                   "'zero_i32' without the product", "no source for kernel 'nowhere'", "line break",
                   "wrote " + (folder / "design").string()));
  EXPECT_THAT(names_written(), ::testing::ElementsAre("design"));
}

TEST_F(Bundle, NeverReplacesAnotherOrIsLeftHalfWritten) {
  export_bundles(folder, call_running_total);
  export_bundles(folder, call_running_total);
  const auto nested = [&] {
    call_running_total();
    export_bundles(folder, [] {});
  };
  EXPECT_THAT(error_of([&] { export_bundles(folder, nested); }), Says("another export is running"));
  EXPECT_THAT(names_written(), ::testing::UnorderedElementsAre("running_total", "running_total_1"));
  EXPECT_THAT(error_of([&] { export_bundles(folder / "running_total/Makefile", [] {}); }),
              Says("cannot make the folder"));
}

TEST_F(Bundle, CannotStartFromAStateThatItDidNotSee) {
  Executable run(running_total());
  const auto call = [&] { run(Tensor::zeros(ints(8)), 0, Tensor::zeros(ints(4))); };
  call();
  EXPECT_THAT(error_of([&] { export_bundles(folder, call); }),
              Says("from the state of one outside"));
}

}  // namespace
}  // namespace ironsand::testing
