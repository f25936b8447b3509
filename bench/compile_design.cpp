// Times the compiler, from Design to Image, on each design file that it is given.

#include <chrono>
#include <cstdio>
#include <vector>

#include "ironsand/export/archive.hpp"
#include "ironsand/runtime/executable.hpp"

int main(int count, char** paths) {
  std::vector<ironsand::Design> designs;
  for (int i = 1; i < count; ++i) designs.push_back(ironsand::load_design(paths[i]));
  for (int round = 0; round < 25; ++round) {
    for (std::size_t i = 0; i < designs.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      ironsand::check_fits(designs[i]);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      std::printf("%zu %g\n", i, taken.count());
    }
  }
}
