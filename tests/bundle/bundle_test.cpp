// The host program runs here against a mock of XRT, whose device is the virtual NPU.

#include "ironsand/export/bundle.hpp"

#include <unistd.h>

#include "ironsand/graph/graph.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "support/designs.hpp"
#include "support/golden.hpp"

#define main host_main
#include "bundle/shipped/host.cc"
#undef main

namespace ironsand::testing {
namespace {

struct Bundle : ::testing::Test {
  ~Bundle() override {
    fs::current_path(start);
    fs::remove_all(folder);
    xrt::mock_device = nullptr;
  }

  std::vector<std::string> names_written() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder))
      names.push_back(entry.path().filename());
    return names;
  }

  /// Stands for `make run`. Each file of instructions holds its sequence's name.
  static std::string run_host(const fs::path& bundle, bool chains = false) {
    fs::current_path(bundle);
    for (const auto& design : fs::directory_iterator("designs")) {
      const fs::path built = "build" / design.path().filename();
      fs::create_directories(built);
      const std::string text = contents_of(design.path() / "aie.mlir");
      for (std::string name : {"sequence", "sequence_1"}) {
        if (text.find(name + "(") == std::string::npos) continue;
        std::ofstream file(built / ("insts_main_" + name + ".bin"));
        name.resize(12, ' ');
        file << name;
      }
    }
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const int status = host::run_steps(chains);
    return ::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr() +
           "status " + std::to_string(status);
  }

  fs::path start = fs::current_path();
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

TEST_F(Bundle, RepeatsTheFirstCallsWithTheirStateAndScalars) {
  const fs::path bundle = export_bundles(folder, call_running_total, {.calls = 3}).at(0);
  EXPECT_EQ(bundle, folder / "running_total");
  expect_golden("bundle/golden/bundle.mlir",
                contents_of(bundle / "designs/running_total/aie.mlir"));
  expect_golden("bundle/golden/bundle_steps.txt", contents_of(bundle / "steps.txt"));

  Executable device(running_total());
  int error = 0;
  xrt::mock_device = [&](const xrt::MockCall& call) {
    if (call.is_first) device.reload();
    const Tensor y = Tensor::wrap(call.tensors.at(1).data(), ints(4));
    device(Tensor::wrap(call.tensors[0].data(), ints(8)), call.instructions[8] == '_' ? 2 : 0, y);
    y.set(1, y.at(1) + error);
    return error < 100;
  };
  EXPECT_THAT(run_host(bundle), Says("PASS: 3 of 3", "status 0"));
  error = -2;
  EXPECT_THAT(run_host(bundle), Says("element 1: -1 instead of 1", "FAIL: 0 of 3", "status 1"));
  error = 100;
  EXPECT_THAT(run_host(bundle), Says("error: the call ended in XRT's state 8", "status 2"));
  fs::resize_file("data/0.bin", 33);
  EXPECT_THAT(run_host(bundle), Says("steps.txt:7: error: this does not lie inside", "status 2"));
}

TEST_F(Bundle, OfAGraphPassesBuffersFromStepToStep) {
  const Type line = array_of<bf16>(1024);
  const Handle gain = weight(Tensor::random(line, 1, 1, 2), "gain");
  Graph graph({"x"}, [&](const Handle& x) { return step("ReLU", {x * gain}) * gain; });
  const fs::path bundle =
      export_bundles(folder, [&] { graph(Tensor::random(line, 2, -1, 1)); }).at(0);
  EXPECT_EQ(names_written().size(), 1);
  EXPECT_EQ(std::distance(fs::directory_iterator(bundle / "designs"), {}), 2);
  EXPECT_THAT(contents_of(bundle / "designs/ReLU/op_clamp_bf16.cc"), Says("twin::clamp({a0, "));
  EXPECT_TRUE(fs::exists(bundle / "twins/common.h"));

  int first_error = 0;
  xrt::mock_device = [&](const xrt::MockCall& call) {
    std::vector<Tensor> operands;
    operands.reserve(call.tensors.size());
    for (const auto& tensor : call.tensors) operands.push_back(Tensor::wrap(tensor.data(), line));
    const std::string name = fs::path(call.configuration).parent_path().filename();
    LoadedOperator(Operator(name.c_str(), {{"size", 1024}})).call(operands);
    const int steps = std::exchange(first_error, 0);
    for (bf16& value : operands.back().values<bf16>()) value.bits += steps;
    return call.is_first;
  };
  EXPECT_THAT(run_host(bundle, true), Says("step 2: ReLU(", "PASS: 3 of 3"));
  first_error = 1;
  EXPECT_THAT(run_host(bundle), Says("ok: 0 of 1024 elements have the same bits", "PASS: 3 of 3"));
  first_error = 9;
  EXPECT_THAT(run_host(bundle), Says("FAIL: 2 of 3"));
  first_error = 9;
  EXPECT_THAT(run_host(bundle, true), Says("FAIL: 0 of 3"));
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
