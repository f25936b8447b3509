// An operator with a design of its own. docs/writing-an-operator.md explains it.

#include <cstdio>
#include <ironsand/graph/graph.hpp>
#include <ironsand/ops/sequence.hpp>

using namespace ironsand;

struct RunningSum : OperatorDefinition {
  Param<> rows{this, "rows", {.help = "The number of rows."}};
  Param<> cols{this, "cols", {.maximum = 2048, .help = "The length of a row."}};
  Tunable<> cores{this, "cores", {.help = "How many cores share the rows."}};

  In x{this, "x", {rows, cols}, {.dtype = DType::i32}};
  Out y{this, "y", {rows, cols}, {.dtype = DType::i32, .like = &x}};
  PerCall valid{this, "valid", rows};

  void resolve() override {
    std::int64_t count = device().columns();
    while (rows % count != 0) --count;
    cores.default_to(count);
  }
  void compatible() const override { require_multiple(rows, cores, "cores"); }

  Design design() const override {
    Program program(device());
    OperandLanes inputs, outputs;
    for (int lane = 0; lane < cores; ++lane) {
      const ObjectFifo in(array_of<std::int32_t>(*cols)), out(array_of<std::int32_t>(*cols));
      program.worker([&, source = in.cons(), target = out.prod()] {
        const Array row = source.acquire(), sums = target.acquire();
        sums[0] = row[0];
        for (const Value i : range_(1, *cols)) sums[i] = sums[i - 1] + row[i];
        source.release();
        target.release();
      });
      inputs.ends.push_back(in.prod());
      outputs.ends.push_back(out.cons());
    }
    return finish(
        program, [&](const TracedCall& call) { default_sequence(*this, call, {inputs, outputs}); });
  }

  void reference(const HostCall& call) const override {
    const auto in = call[x].values<std::int32_t>(), out = call[y].values<std::int32_t>();
    for (std::int64_t i = 0; i < call[valid] * cols; ++i) {
      out[i] = in[i] + (i % cols == 0 ? 0 : out[i - 1]);
    }
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
};

const OperatorClass running_sum =
    add_to_catalog(OperatorClass::of<RunningSum>("RunningSum", "The sums along each row"));

int main() {
  const Tensor x = Tensor::random(array_of<std::int32_t>(12, 64), 1, -9, 9);
  Graph twice({"x"},
              [](const Handle& in) { return step("RunningSum", {step("RunningSum", {in})}); });
  if (!compare(twice(x), twice.reference({x}), Tolerance::exact())) return 1;
  std::puts("PASS!");
}
