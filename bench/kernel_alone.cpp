// Times the built-in 64^3 matmul in a plain loop, with no machine: kernel_alone DTYPE CALLS.

#include <array>
#include <chrono>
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
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int calls = std::stoi(words[2]); calls > 0; --calls) linked.call(core, arguments.data());
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("seconds %g\n", taken.count());
  }
}
