// A buffer that is an alias must give what a copy would. The sanitizer makes every copy, so each
// case runs both ways.

#include "ironsand/kernels/elementwise.hpp"
#include "machine/shortcuts/plan_aliases.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

constexpr int aliased_size = 256;

class Aliases : public ::testing::TestWithParam<bool> {
 protected:
  static Options options() { return {.sanitize = GetParam()}; }
  static void spoil(const Tensor& tensor) { std::ranges::fill(tensor.values<std::int32_t>(), -1); }

  // These designs leave transfers unfinished on purpose.
  Warnings warnings_;
  Program program_{Device::npu2()};
};

INSTANTIATE_TEST_SUITE_P(Machine, Aliases, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Copying" : "Aliasing"; });

TEST_P(Aliases, AHeldObjectOutlivesItsTensor) {
  const ObjectFifo table(ints(aliased_size)), in(ints(1)), out(ints(aliased_size / 2));
  const Kernel pass = kernels::passthrough(aliased_size / 2);
  program_.worker([&, tables = table.cons(), go = in.cons(), to = out.prod()] {
    const Array held = tables.acquire();
    repeat(3, [&] {
      go.acquire();
      pass({held.view({aliased_size / 2}, {aliased_size / 2}), to.acquire(), aliased_size / 2});
      go.release();
      to.release();
    });
    tables.release();
  });
  program_.sequence({ints(aliased_size), ints(1), ints(aliased_size / 2)},
                    [&](const Array& x, const Array& go, const Array& y) {
                      table.prod().fill(x);
                      in.prod().fill(go);
                      out.cons().drain(y, {.wait = true});
                    });
  Executable run(program_.finish(), options());
  for (int call = 0; call < 6; ++call) {
    const Tensor x = Tensor::of(tabulate(aliased_size, [&](int i) { return 1000 * call + i; }));
    const Tensor y = Tensor::zeros(ints(aliased_size / 2));
    run(x, Tensor::zeros(ints(1)), y);
    EXPECT_EQ(values_of(y), tabulate(aliased_size / 2, [&](int i) {
                return call / 3 * 1000 + aliased_size / 2 + i;
              }));
    // Later tables wait for a buffer, so only the first two have been read.
    if (call < 2) spoil(x);
  }
}

TEST_P(Aliases, AHalfSentObjectOutlivesItsTensor) {
  const ObjectFifo in(ints(4 * aliased_size));
  const ObjectFifo out = in.cons().forward();
  program_.sequence({ints(4 * aliased_size), ints(2 * aliased_size)},
                    [&](const Array& x, const Array& y) {
                      in.prod().fill(x);
                      out.cons().drain(y, {.wait = true});
                    });
  Executable run(program_.finish(), options());
  const Tensor x = Tensor::arange(ints(4 * aliased_size)),
               y = Tensor::zeros(ints(2 * aliased_size));
  run(x, y);
  spoil(x);
  run(x, y);
  EXPECT_EQ(values_of(y), tabulate(2 * aliased_size, [](int i) { return 2 * aliased_size + i; }));
}

TEST_P(Aliases, ATensorThatIsDrainedIntoIsCopied) {
  const ObjectFifo in(ints(aliased_size)), out(ints(aliased_size));
  program_.worker([from = in.cons(), to = out.prod()] {
    const Array x = from.acquire();
    repeat(4, [&] {
      add_one(x, to.acquire());
      to.release();
    });
    from.release();
  });
  program_.sequence({ints(aliased_size), ints(4 * aliased_size)},
                    [&](const Array& x, const Array& y) {
                      in.prod().fill(x);
                      out.cons().drain(y, {.wait = true});
                    });
  const Tensor y = Tensor::arange(ints(4 * aliased_size));
  Executable(program_.finish(), options())(y.view(0, ints(aliased_size)), y);
  EXPECT_EQ(values_of(y), tabulate(4 * aliased_size, [](int i) { return i % aliased_size + 1; }));
}

TEST_P(Aliases, AWorkerThatWritesItsInputChangesNoOtherCopy) {
  const ObjectFifo in(ints(aliased_size)), changed(ints(aliased_size)), out(ints(aliased_size));
  add_stage(program_, in.cons(), changed.prod(), [](const Array& x, const Array& y) {
    add_one(x, x);
    y.assign(x);
  });
  program_.worker([a = changed.cons(), b = in.cons(), c = out.prod()] {
    const Array x = a.acquire(), y = b.acquire(), z = c.acquire();
    for (const Value i : range_(aliased_size)) z[i] = x[i] + y[i];
    for (const FifoEnd& end : {a, b, c}) end.release();
  });
  const Tensor x = Tensor::arange(ints(4 * aliased_size));
  const Tensor y = run_once(pipe(program_, in, out, x.type(), x.type()), options(), x);
  EXPECT_EQ(values_of(y), tabulate(4 * aliased_size, [](int i) { return 2 * i + 1; }));
  EXPECT_EQ(values_of(x), tabulate(4 * aliased_size, std::identity()));
}

TEST_P(Aliases, AreOnlyForBuffersThatAreRead) {
  const auto alias_slots = [](const std::function<void(const Array&, const Array&)>& body) {
    const auto image = compile(one_stage(ints(aliased_size), ints(aliased_size), body).ir());
    std::vector<std::byte> memory(image->memory_bytes);
    machine::TileArray array(*image, memory.data(), {{}}, options());
    machine::plan_aliases(array);
    return array.alias_slots.size();
  };
  EXPECT_EQ(alias_slots(add_one), 2);
  EXPECT_EQ(alias_slots([](const Array& x, const Array& y) { add_one(y, x); }), 0);
  EXPECT_EQ(alias_slots([](const Array& x, const Array& y) { x.assign(y); }), 0);
}

}  // namespace
}  // namespace ironsand::testing
