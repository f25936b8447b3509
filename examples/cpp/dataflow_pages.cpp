// The C++ examples of the manual's pages on dataflow programs and their tools, one to a function.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <ironsand/algorithms/transform.hpp>
#include <ironsand/design/read_mlir.hpp>
#include <ironsand/ironsand.hpp>
#include <ironsand/kernels/matrix.hpp>

using namespace ironsand;

namespace {

Design add_one() {
  const Type row = array_of<int>(64);
  const ObjectFifo in(row, {.name = "in"}), out(row, {.name = "out"});

  Program program;
  program.worker([source = in.cons(), target = out.prod()] {
    const Array x = source.acquire(), y = target.acquire();
    for (const Value i : range_(64)) y[i] = x[i] + 1;
    source.release();
    target.release();
  });
  program.sequence({row, row}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

bool calls_a_design() {
  Executable run(add_one());
  const Tensor x = Tensor::arange(array_of<int>(64)), y = Tensor::zeros(x.type());
  run(x, y);
  return y.at(63) == 64;
}

bool watches_a_call(const Tensor& x, const Tensor& expected) {
  Executable run(add_one());
  const Tensor y = Tensor::zeros(x.type());

  Watch watch;
  run(x, y);
  std::cout << watch.explain(y, expected).text << "\n" << watch.origin(y, 10).text << "\n";
  const Tensor objects = watch.fifo("out");
  return objects.at(10) == expected.at(10);
}

bool writes_a_report(const Tensor& x) {
  Executable run(add_one());
  const Tensor y = Tensor::zeros(x.type());

  Capture capture;
  run(x, y);
  for (const Bottleneck& found : capture.bottlenecks()) std::cout << found.sentence << "\n";
  capture.write_report("report.html");
  capture.write_trace("trace.json");
  return std::filesystem::exists("report.html") && std::filesystem::exists("trace.json");
}

bool reads_mlir(const Tensor& x, const Tensor& expected) {
  std::ofstream("aie.mlir") << to_mlir(add_one());
  const Tensor y = Tensor::zeros(x.type());

  const Module module = read_mlir_file("aie.mlir");
  Executable run(module.design());
  run(x, y);
  std::cout << to_mlir(module);
  return y == expected;
}

bool exports_a_bundle(const Tensor& x) {
  const Design design = add_one();
  const Tensor y = Tensor::zeros(x.type());

  const auto folders = export_bundles("bundles", [&] {
    Executable run(design);
    run(x, y);
  });
  return std::filesystem::exists(folders.at(0) / "Makefile");
}

bool multiplies_matrices() {
  const Type factor = array_of<bf16>(64 * 64), product = array_of<float>(64 * 64);
  const ObjectFifo left(factor, {.depth = 1}), right(factor, {.depth = 1}), out(product);

  Program program;
  const auto matmul = kernels::mm({.input = DType::bf16, .output = DType::f32});
  program.worker([&, as = left.cons(), bs = right.cons(), cs = out.prod()] {
    const Array a = as.acquire(), b = bs.acquire(), c = cs.acquire();
    matmul.zero({c});
    matmul.multiply({a, b, c});
    as.release();
    bs.release();
    cs.release();
  });
  program.sequence({factor, product}, [&](const Array& x, const Array& y) {
    left.prod().fill(x);
    right.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });

  Executable run(program.finish());
  const Tensor ones = Tensor::arange(factor, 1, 0), y = Tensor::zeros(product);
  run(ones, y);
  return y == Tensor::arange(product, 64, 0);
}

bool cuts_a_matrix_into_tiles() {
  const std::vector<AccessPattern> tiles = tile_matrix({64, 64}, {.tile = {{8, 8}}});
  return tiles.size() == 64 && tiles[1].offset == 8;
}

bool runs_an_algorithm() {
  const Type type = array_of<int>(4096);
  Executable run(algorithms::transform_parallel([](const Value& v) { return v * 2; }, type));
  const Tensor y = Tensor::zeros(type);
  run(Tensor::arange(type), y);
  return y == Tensor::arange(type, 0, 2);
}

}  // namespace

int main() {
  // Some of the examples write files.
  std::filesystem::create_directories("dataflow_pages.out");
  std::filesystem::current_path("dataflow_pages.out");

  const Tensor x = Tensor::arange(array_of<int>(64)), expected = Tensor::arange(x.type(), 1);
  const bool passed = calls_a_design() && watches_a_call(x, expected) && writes_a_report(x) &&
                      reads_mlir(x, expected) && exports_a_bundle(x) && multiplies_matrices() &&
                      cuts_a_matrix_into_tiles() && runs_an_algorithm();
  return passed ? 0 : 1;
}
