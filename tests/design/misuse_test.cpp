#include "support/blame.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

std::string in_worker(const std::function<void(const Array&, const Array&)>& body) {
  return error_of([&] { check_fits(one_stage(ints(4), array_of<float>(4), body)); });
}

TEST(Tracing, RefusesMixedTypesAtTheLine) {
  // Outside the macro, whose arguments all get its first line from GCC.
  const auto mixes = [](const Array& x, const Array& y) { y[0] = x[0] + y[0]; };
  EXPECT_THAT(with_blamed_line(in_worker(mixes)),
              Says("x[0] + y[0];", "int32 and float32 cannot be mixed"));
  EXPECT_THAT(in_worker([](const Array& x, const Array& y) { y[0] = x[0]; }),
              Says("int32 where float32 is needed"));
  EXPECT_THAT(in_worker([](const Array& x, const Array&) { x[0] = 1.5; }),
              Says("1.5 is not a value of int32"));
  EXPECT_THAT(in_worker([](const Array& x, const Array&) { x.at({0, 0}); }),
              Says("takes 1 index, not 2"));
}

TEST(Tracing, RefusesAValueOutsideItsLoopAndALoopLeftEarly) {
  EXPECT_THAT(in_worker([](const Array& x, const Array&) {
                std::optional<Value> last;
                for (const Value i : range_(4)) last.emplace(x[i]);
                x[0] = *last;
              }),
              Says("inside a range_ or if_ that has ended"));
  EXPECT_THAT(in_worker([](const Array&, const Array&) { range_(4).begin(); }),
              Says("was left early"));
}

TEST(Tracing, LimitsNesting) {
  std::function<void()> deeper = [&] { repeat(2, deeper); };
  EXPECT_THAT(in_worker([&](const Array&, const Array&) { deeper(); }), Says("more than 64 deep"));
}

TEST(Tracing, ChecksKernelCalls) {
  const Kernel kernel("work", {ints(4), scalar_of<int>()});
  EXPECT_THAT(in_worker([&](const Array& x, const Array&) { kernel({x}); }),
              Says("expects 2 arguments", "[signature]"));
  EXPECT_THAT(in_worker([&](const Array&, const Array& y) { kernel({y, 1}); }),
              Says("declared int32[4], and this call passes float32[4]"));
}

TEST(Fifos, NeedEachEndOwnedOnce) {
  const ObjectFifo fifo(ints(4), {.name = "f"});
  EXPECT_THAT(error_of([&] { fifo.prod().acquire(); }), Says("only in the body of a worker"));
  Program program(Device::npu2());
  program.worker([&] { fifo.prod().acquire(); });
  EXPECT_THAT(error_of([&] { program.worker([&] { fifo.prod().acquire(); }); }),
              Says("already has an owner"));
  EXPECT_THAT(error_of([&] { program.worker([&] { fifo.cons().acquire(3); }); }),
              Says("whose depth is 2"));
  EXPECT_THAT(error_of([&] { program.finish(); }), Says("this consumer of 'f' is not used"));
}

TEST(Fifos, RefuseALoopThatReleasesMoreThanItAcquires) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(4), {.name = "in"}), out(ints(4));
  const FifoEnd source = in.cons();
  add_stage(program, source, out.prod(), [&](const Array&, const Array&) { source.release(); });
  EXPECT_THAT(error_of([&] { check_fits(pipe(program, in, out, ints(4), ints(4))); }),
              Says("releases 2 objects of 'in' and acquires only 1"));
}

TEST(Fifos, OutliveTheHandlesThatLinkedThem) {
  const ObjectFifo in(ints(4));
  const FifoEnd sink = in.cons().forward().cons();
  Program program(Device::npu2());
  program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    sink.drain(y, {.wait = true});
  });
  EXPECT_EQ(run_once(program.finish()).at(3), 3);
}

TEST(TaskGroups, MustBeFinishedAndNotMixed) {
  const auto sequence = [](const std::function<void(const FifoEnd&, const Array&)>& body) {
    return error_of([&] {
      Program(Device::npu2()).sequence({ints(4)}, [&](const Array& x) {
        body(ObjectFifo(ints(4)).prod(), x);
      });
    });
  };
  EXPECT_THAT(
      sequence([](const FifoEnd& end, const Array& x) { end.fill(x, {.group = TaskGroup()}); }),
      Says("never finished"));
  EXPECT_THAT(sequence([](const FifoEnd& end, const Array& x) { repeat(2, [&] { end.fill(x); }); }),
              Says("finished inside it"));
  EXPECT_THAT(sequence([](const FifoEnd& end, const Array& x) {
                const TaskGroup group;
                end.fill(x, {.group = group});
                group.finish();
                end.fill(x);
              }),
              Says("no task group, and others have one"));
}

}  // namespace
}  // namespace ironsand::testing
