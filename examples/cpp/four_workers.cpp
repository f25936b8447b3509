// A memory tile deals each object out to four workers, which call a kernel of our own, and another
// gathers their results. With --print-mlir, prints the design instead of running it.

#include <iostream>
#include <ironsand/ironsand.hpp>

using namespace ironsand;

Design doubler(int size, int workers) {
  const Type whole = array_of<bf16>(size);
  const Type share = array_of<bf16>(size / workers);
  const ObjectFifo in(whole, {.name = "in"}), out(whole, {.name = "out"});
  const auto inputs = in.cons().split(workers);
  const auto outputs = out.prod().join(workers);
  // Its source is found by the object's name: add_bf16.cc, beside this file.
  const Kernel add("add_bf16", {share, share, share, scalar_of<int>()});

  Program program;
  for (int i = 0; i < workers; ++i) {
    program.worker([&, source = inputs[i].cons(), target = outputs[i].prod()] {
      const Array x = source.acquire();
      add({x, x, target.acquire(), size / workers});
      source.release();
      target.release();
    });
  }
  program.sequence({whole, whole}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

int main(int count, char** words) {
  const Design design = doubler(8192, 4);
  if (count > 1 && words[1] == std::string("--print-mlir")) {
    std::cout << to_mlir(design);
    return 0;
  }
  const Tensor x = Tensor::random(array_of<bf16>(8192), /*seed=*/1);
  const Tensor y = Tensor::zeros(x.type());
  Executable run(design);
  run(x, y);

  int wrong = 0;
  for (int i = 0; i < x.elements(); ++i) wrong += y.at(i) != 2 * x.at(i) ? 1 : 0;
  std::cout << wrong << " of " << x.elements() << " outputs differ from twice the input\n";
  return wrong == 0 ? 0 : 1;
}
