#include <algorithm>
#include <random>

#include "debug/walks.hpp"
#include "ironsand/debug/watch.hpp"
#include "machine/dma/cursor.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

/// Lanes of workers between splits, joins, forwards and patterns. One worker stores `planted` once.
/// The test finds that value in the result, and so needs no model of where it goes.
class PlantedDesign {
 public:
  static constexpr std::int32_t planted = -777;

  explicit PlantedDesign(unsigned seed) : random_(seed) {
    const int lanes = pick(1, 3);
    ways_ = pick(1, 3);
    share_ = 24 * pick(1, 3);
    objects = pick(2, 6);
    worker = "w" + std::to_string(pick(0, lanes * ways_ - 1));
    object = pick(0, 2 * objects - 1);
    index = pick(0, share_ - 1);
    calls_before = pick(0, 1);
    const int length = objects * ways_ * share_;
    type = ints(lanes * length);

    std::vector<std::pair<ObjectFifo, ObjectFifo>> ends;
    for (int lane = 0; lane < lanes; ++lane) {
      const ObjectFifo in(ints(ways_ * share_), {.depth = pick(1, 2)});
      ends.emplace_back(in, add_lane(in));
    }
    program_.sequence({type, type}, [&](const Array& x, const Array& y) {
      for (int lane = 0; lane < lanes; ++lane) {
        ends[lane].second.cons().drain(y, {.pattern = pattern(lane, length), .wait = true});
        ends[lane].first.prod().fill(x, {.pattern = pattern(lane, length)});
      }
    });
  }

  Design finish() { return program_.finish(); }

  Type type;
  /// In each call, and the calls before the watch begins.
  int objects, calls_before;
  std::string worker;
  /// A fifo without a name of its own gets its last one when the design is finished.
  std::optional<ObjectFifo> input, output;
  int object, index;
  std::uint32_t usual_line = 0, planted_line = 0;

 private:
  int pick(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  Dims permutation(int count) {
    const int a = pick(2, 3), b = 2 * pick(1, 2);
    if (pick(0, 2) == 0) return {};
    Dims dims = {{a, count / a}, {count / (a * b), b}, {b, 1}};
    for (int i = 2; i > 0; --i) std::swap(dims[i], dims[pick(0, i)]);
    return dims;
  }

  AccessPattern pattern(int lane, int length) {
    const Dims dims = permutation(length);
    const int offset = lane * length;
    return dims.empty() ? AccessPattern::run(offset, length) : AccessPattern{offset, dims};
  }

  ObjectFifo add_worker(const ObjectFifo& from) {
    const std::string name = "w" + std::to_string(workers_++);
    ObjectFifo to(ints(share_),
                  {.name = name + "_out", .depth = pick(1, 3), .to_stream = permutation(share_)});
    const Buffer count(ints(1), {.initial_value = Tensor::zeros(ints(1))});
    const auto body = [&](const Array& x, const Array& y) {
      usual_line = __LINE__ + 1;
      for (const Value i : range_(share_)) y[i] = x[i] + 1;
      if (name != worker) return;
      planted_line = __LINE__ + 1;
      if_(count[0] == calls_before * objects + object, [&] { y[index] = planted; });
      count[0] += 1;
    };
    add_stage(program_, from.cons({.from_stream = permutation(share_)}), to.prod(), body,
              {.name = name});
    if (name == worker) std::tie(input, output) = std::pair(from, to);
    return to;
  }

  ObjectFifo add_lane(ObjectFifo fifo) {
    const int whole = ways_ * share_;
    if (pick(0, 1) == 0) {
      const ObjectFifo next(ints(whole));
      add_stage(program_, fifo.cons(), next.prod(), add_one);
      fifo = next;
    }
    if (ways_ == 1) {
      fifo = add_worker(fifo);
      if (pick(0, 2) == 0) return fifo;
      return fifo.cons({.from_stream = permutation(whole)})
          .forward({.options = {.to_stream = permutation(whole)}});
    }
    std::vector<FifoEnd> results;
    std::vector<std::int64_t> offsets;
    for (const ObjectFifo& part : fifo.cons().split(ways_)) {
      offsets.push_back(share_ * std::ssize(results));
      results.push_back(add_worker(part).cons({.from_stream = permutation(share_)}));
    }
    ObjectFifo joined(ints(whole), {.depth = pick(1, 2), .to_stream = permutation(share_)});
    link(results, {joined.prod()}, offsets);
    return joined;
  }

  std::mt19937 random_;
  Program program_{Device::npu2()};
  int ways_, share_, workers_ = 0;
};

TEST(Origin, NamesThePlantedStoreInRandomDesigns) {
  const Warnings warnings;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    PlantedDesign design(seed);
    Executable run(design.finish(), {.sanitize = seed % 10 == 0});
    const Tensor x = Tensor::arange(design.type);
    const std::array results = {Tensor::zeros(design.type), Tensor::zeros(design.type)};
    if (design.calls_before > 0) run(x, results[0]);
    const Watch watch;
    for (const Tensor& y : results) run(x, y);

    const Tensor& y = results[design.object / design.objects];
    const std::vector<std::int32_t> values = values_of(y);
    ASSERT_EQ(std::ranges::count(values, PlantedDesign::planted), 1);
    const std::int64_t wrong = std::ranges::find(values, PlantedDesign::planted) - values.begin();
    const Origin origin = watch.origin(y, wrong);
    ASSERT_EQ(origin.worker, design.worker) << origin.text;
    ASSERT_EQ(origin.fifo, design.output->name());
    ASSERT_EQ(origin.object, design.object);
    ASSERT_EQ(origin.index, design.index);
    ASSERT_EQ(origin.where.line, design.planted_line);
    ASSERT_STREQ(origin.where.file, __FILE__);
    ASSERT_THAT(origin.inputs,
                ::testing::ElementsAre(Origin::Object{design.input->name(), design.object}));

    // Any other element is what the kept objects say that its worker read and wrote.
    const std::int64_t other = (wrong + 1 + seed % (y.elements() - 1)) % y.elements();
    const Origin usual = watch.origin(y, other);
    ASSERT_EQ(usual.where.line, design.usual_line);
    const Tensor objects = watch.fifo(*usual.fifo);
    ASSERT_EQ(objects.shape()[0], 2 * design.objects);
    ASSERT_EQ(objects.at(*usual.object * objects.shape()[1] + *usual.index), values[other]);
  }
  EXPECT_THAT(warnings.texts, ::testing::IsEmpty());
}

TEST(Origin, WalksAgreeWithTheMachinesCursor) {
  std::mt19937 random(1);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  const machine::Copier copier;
  std::vector<std::byte> memory(4096);
  for (int trial = 0; trial < 300; ++trial) {
    EncodedDescriptor descriptor{.walk = {.run = 1 + pick(4), .levels = 1 + pick(4)}};
    Walk& walk = descriptor.walk;
    for (int level = 0; level < walk.levels; ++level) {
      walk.sizes[level] = 1 + pick(4);
      walk.strides[level] = pick(12);
    }
    const int from = pick(40), to = from + pick(120);
    std::map<std::int64_t, std::int64_t> last;
    machine::Cursor cursor(copier);
    cursor.start(memory.data(), walk);
    for (int position = 0; position < to; ++position, cursor.skip(1)) {
      const std::int64_t offset = cursor.address() - memory.data();
      ASSERT_EQ(debug::offset_at(descriptor, position), offset) << trial;
      if (position >= from) last[offset] = position;
    }
    for (std::int64_t offset = -1; offset < 140; ++offset) {
      ASSERT_EQ(debug::last_visit(walk, offset, from, to),
                last.contains(offset) ? std::optional(last[offset]) : std::nullopt)
          << trial;
    }
  }
}

TEST(Origin, EndsAtPaddingOrAtTheHostIfNoWorkerWrote) {
  Program program(Device::npu2());
  const ObjectFifo in(array_of<std::int32_t>(2, 4), {.name = "in"});
  const ObjectFifo out(array_of<std::int32_t>(2, 6),
                       {.name = "out", .to_stream = {{2, 4}, {4, 1}}, .padding = {{0, 0}, {1, 1}}});
  link({in.cons()}, {out.prod()});
  const Design design = pipe(program, in, out, ints(8), ints(12));
  const Watch watch;
  const Tensor y = run_once(design);
  EXPECT_EQ(watch.origin(y, 6).kind, Origin::Kind::padding);
  const Origin origin = watch.origin(y, 8);
  EXPECT_EQ(origin.kind, Origin::Kind::argument);
  EXPECT_EQ(origin.index, y.at(8));
  EXPECT_THAT(origin.path, ::testing::ElementsAre("in", "out"));
  EXPECT_EQ(values_of(watch.fifo("out")), values_of(y));
  EXPECT_THAT(error_of([&] { watch.origin(y.clone(), 0); }), Says("not a copy"));
  EXPECT_THAT(error_of([&] { watch.origin(y, 12); }), Says("no element 12"));
}

}  // namespace
}  // namespace ironsand::testing
