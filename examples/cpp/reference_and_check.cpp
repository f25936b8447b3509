// Check mode compares every step with its reference, and so finds the operator that is wrong.

#include <cstdio>
#include <ironsand/graph/functional.hpp>
#include <ironsand/graph/graph.hpp>
#include <ironsand/ops/elementwise.hpp>

using namespace ironsand;

// An operator of our own, with a bug: its cores skip the last element of each line.
struct Square : UnaryElementwise {
  void compute(const std::vector<Array>& lines) const override {
    for (const Value i : range_(tile_size - 1)) lines[1][i] = lines[0][i] * lines[0][i];
  }
  void reference(const HostCall& call) const override {
    for (std::int64_t i = 0; i < size; ++i) call[y].set(i, call[x].at(i) * call[x].at(i));
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::bf16_ulps(1); }
};

int main() {
  const Type type = array_of<bf16>(2048);
  const Tensor x = Tensor::random(type, 1, -4, 4), y = Tensor::random(type, 2, 1, 2);

  Graph gate({"x", "y"}, [](const Handle& a, const Handle& b) { return silu(a) * b; });
  gate.compile({{"x", type}, {"y", type}}, {.check = true});
  const Verdict verdict = compare(gate(x, y), gate.reference({x, y}), Tolerance::bf16_ulps(2));
  std::printf("silu(x) * y: %s\n", verdict.detail.c_str());

  const auto square = OperatorClass::of<Square>("Square");
  Graph faulty({"x"}, [&](const Handle& a) { return step(square, {silu(a)}) + 1; });
  faulty.compile({{"x", type}}, {.check = true});
  try {
    faulty(x);
  } catch (const Error& error) {
    std::printf("as expected:\n%s\n", error.what());
    if (!verdict || error.kind() != Kind::mismatch) return 1;
    std::puts("PASS!");
    return 0;
  }
  return 1;
}
