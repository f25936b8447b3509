// Each call gives a worker a new factor, with no new compilation. The worker reads the factor only
// once its input has come, which the sequence sends after writing it. Move the read above the
// acquire, and Ironsand reports the race.

#include <iostream>
#include <ironsand/ironsand.hpp>

using namespace ironsand;

int main() {
  const Type row = array_of<int>(48);
  const ObjectFifo in(row, {.name = "in"}), out(row, {.name = "out"});
  const Buffer factor(array_of<int>(1), {.name = "factor", .runtime_parameter = true});

  Program program;
  program.worker([&, source = in.cons(), target = out.prod()] {
    const Array x = source.acquire(), y = target.acquire();
    const Value scale = factor[0];
    for (const Value i : range_(48)) y[i] = x[i] * scale;
    source.release();
    target.release();
  });
  program.sequence({row, row, scalar_of<int>()},
                   [&](const Array& x, const Array& y, const Value& scale) {
                     factor[0] = scale;
                     in.prod().fill(x);
                     out.cons().drain(y, {.wait = true});
                   });
  Executable scale(program.finish());

  const Tensor x = Tensor::arange(row), y = Tensor::zeros(row);
  for (const int by : {3, -5}) {
    scale(x, y, by);
    std::cout << "47 * " << by << " = " << y.at(47) << '\n';
    if (y != Tensor::arange(row, 0, by)) return 1;
  }
}
