#include "ironsand/algorithms/transform.hpp"

#include "ironsand/algorithms/rows.hpp"
#include "ironsand/kernels/elementwise.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

Value tripled(Value x) { return x * 3; }

TEST(Transform, AppliesAFunctionOnOneCoreOrOnAll) {
  const auto expected = tabulate(512, [](int i) { return 3 * i; });
  EXPECT_EQ(values_of(run_once(algorithms::transform(tripled, array_of<int>(16, 32)))), expected);
  for (const int channels : {1, 2}) {
    EXPECT_EQ(values_of(run_once(
                  algorithms::transform_parallel(tripled, ints(512), {.channels = channels}))),
              expected);
  }
}

TEST(Transform, KeepsTheOrderOfTwoInputs) {
  const auto difference = [](Value a, Value b) { return a - b; };
  for (const Design& design : {algorithms::transform_binary(difference, ints(256)),
                               algorithms::transform_parallel_binary(difference, ints(256))}) {
    const Tensor out = Tensor::zeros(ints(256));
    Executable run(design);
    run(Tensor::full(ints(256), 9), Tensor::arange(ints(256)), out);
    EXPECT_EQ(values_of(out), tabulate(256, [](int i) { return 9 - i; }));
  }
}

TEST(Transform, GivesEveryCoreTheParameterOfEachCall) {
  Executable run(
      algorithms::transform_parallel(kernels::scale(16), ints(256), {.parameters = {ints(1)}}));
  for (const int factor : {2, -5}) {
    const Tensor out = Tensor::zeros(ints(256));
    run(Tensor::arange(ints(256)), out, Tensor::of({factor}));
    EXPECT_EQ(values_of(out), tabulate(256, [&](int i) { return factor * i; }));
  }
}

TEST(ForEach, ChangesItsTensorInPlace) {
  const Tensor tensor = Tensor::arange(ints(128));
  Executable run(algorithms::for_each(tripled, ints(128)));
  run(tensor);
  run(tensor);
  EXPECT_EQ(values_of(tensor), tabulate(128, [](int i) { return 9 * i; }));
}

TEST(Reduce, CallsItsKernelOnce) {
  EXPECT_EQ(run_once(algorithms::reduce(kernels::reduce_add(128), ints(128), ints(1))).at(0), 8128);
}

TEST(Transform, ReportsAtTheCallersLine) {
  const auto says = [](const char* problem) { return Says("transform_test.cpp", problem); };
  EXPECT_THAT(error_of([] { algorithms::transform(tripled, ints(20)); }),
              says("multiple of tile size (16)"));
  EXPECT_THAT(error_of([] { algorithms::transform(tripled, ints(16), {.tile = 0}); }),
              says("positive"));
  EXPECT_THAT(error_of([] { algorithms::transform_parallel(tripled, ints(32)); }),
              says("(16 x 8)"));
  EXPECT_THAT(error_of([] { algorithms::transform_binary(tripled, ints(32)); }), says("2 inputs"));
  EXPECT_THAT(error_of([] { algorithms::transform(kernels::passthrough(32), ints(32)); }),
              says("does not match"));
  const std::string too_large = error_of(
      [] { check_fits(algorithms::transform(tripled, ints(1 << 15), {.tile = 1 << 15})); });
  EXPECT_THAT(too_large, says("[memory]"));
  EXPECT_THAT(too_large, ::testing::Not(Says("transform.cpp")));
}

TEST(Rows, AWindowRepeatsTheEdges) {
  Program program;
  const ObjectFifo in(ints(1), {.depth = 3}), out(ints(1));
  program.worker([&] {
    algorithms::sliding_3row({in.cons(), out.prod()}, 4, [](const algorithms::RowWindow& at) {
      at.row.out[0] =
          at.above[0] * 100 + at.row.in[0] * 10 + at.below[0] + 1000 * static_cast<int>(at.border);
    });
  });
  EXPECT_EQ(values_of(run_once(pipe(program, in, out, ints(8), ints(8)))),
            (std::vector{1, 1012, 1123, 2233, 445, 1456, 1567, 2677}));
}

TEST(CascadeMatmul, AddsUpAlongAColumnOfCores) {
  const auto chain = kernels::cascade_mm({4, 4, 4, DType::i16, DType::i32});
  const Type matrix = array_of<std::int16_t>(16);
  Program program;
  const ObjectFifo in(matrix), out(ints(16));
  const Buffer unused(ints(16));
  const Tile first = program.worker(
      [&, from = in.cons()] {
        const Array a = from.acquire();
        chain.put_only({a, a, unused});
        from.release();
      },
      {.tile = Tile(0, 3)});
  const Tile last = add_stage(program, in.cons(), out.prod(),
                              [&](const Array& a, const Array& c) {
                                chain.zero({c});
                                chain.get_only({a, a, c});
                              },
                              {.tile = Tile(0, 2)});
  program.cascade(first, last);
  const auto twice_the_square = [](int i) {
    int sum = 0;
    for (int k = 0; k < 4; ++k) sum += 2 * (i / 4 * 4 + k) * (4 * k + i % 4);
    return sum;
  };
  EXPECT_EQ(values_of(run_once(pipe(program, in, out, matrix, ints(16)))),
            tabulate(16, twice_the_square));
}

}  // namespace
}  // namespace ironsand::testing
