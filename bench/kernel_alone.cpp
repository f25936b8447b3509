// The built-in 64^3 matmul in a plain loop, with no machine: kernel_alone DTYPE CALLS. It makes the
// calls for each line of its input, and answers with a line.

#include <array>
#include <cstdio>
#include <string>

#include "ironsand/core/tensor.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "kernels/builtin.hpp"

int main(int count, char** words) {
  using namespace ironsand;
  if (count != 3) return 2;
  const Kernel kernel =
      kernels::mm({.input = dtype_named(words[1]).value(), .output = DType::i32}).multiply;
  const LinkedKernel linked = find_builtin_kernel(kernel, Architecture::aie2p).value();
  std::array<Tensor, 3> matrices;
  std::array<Scalar, 3> arguments{};
  for (int i = 0; i < 3; ++i) {
    matrices[i] = Tensor::random(kernel.parameters()[i], i, -9, 9);
    arguments[i].pointer = matrices[i].data();
  }
  CoreContext core;
  while (std::getchar() == '\n') {
    for (int calls = std::stoi(words[2]); calls > 0; --calls) linked.call(core, arguments.data());
    std::putchar('\n');
    std::fflush(stdout);
  }
}
