// A profile lays operators out on the array, so that the graph's body need not. Results stay the
// same.

#include <cstdio>
#include <ironsand/graph/graph.hpp>

using namespace ironsand;

int main() {
  const Type type = array_of<bf16>(8192);
  const Tensor x = Tensor::random(type, 1, -1, 1), y = Tensor::random(type, 2, -1, 1);
  const auto body = [](const Handle& a, const Handle& b) {
    return step("AXPY", {a, b}, {{"scalar_factor", 0.25}});
  };

  Graph plain({"x", "y"}, body), tuned({"x", "y"}, body);
  // Where several entries match a step, the one with the most keys wins.
  tuned.profile = Profile()
                      .add("AXPY", {{"tile_size", 256}, {"num_aie_columns", 4}})
                      .add("AXPY", {{"size", 8192}, {"tile_size", 512}});
  std::printf("%s", tuned.profile->text().c_str());

  const Operator op = tuned.record({{"x", type}, {"y", type}}).steps[0].op;
  std::printf("%s\n", op.text().c_str());
  if (op.get("tile_size") != 512 || op.get("num_aie_columns") != 4) return 1;

  if (!compare(tuned(x, y), plain(x, y), Tolerance::exact())) return 1;
  if (!compare(tuned(x, y), tuned.reference({x, y}), op.tolerance())) return 1;
  std::puts("PASS!");
}
