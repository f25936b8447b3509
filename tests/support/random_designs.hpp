#pragma once

// Seeded random designs, each with the answer of a plain model that knows nothing of buffers, locks
// or streams. In the model, each stage is a function from the whole stream of numbers to the next.

#include <algorithm>
#include <numeric>
#include <random>

#include "support/designs.hpp"

namespace ironsand::testing {

class RandomDesign {
 public:
  using Numbers = std::vector<std::int32_t>;

  explicit RandomDesign(unsigned seed) : random_(seed) {
    // One seed in four has enough work for the threads to start.
    const bool is_large = seed % 4 == 0;
    object_ = 24 * pick(1, 4) * (is_large ? 8 : 1);
    const int lanes = pick(1, 3);
    const int share = object_ * 2 * pick(1, is_large ? 40 : 5);
    input = Tensor::random(ints(lanes * share), seed, -1e9, 1e9);
    expected.resize(input.elements());

    struct Lane {
      ObjectFifo in, out;
      AccessPattern read, write;
    };
    std::vector<Lane> built;
    for (int lane = 0; lane < lanes; ++lane) {
      const AccessPattern read = host_pattern(lane * share, share);
      const AccessPattern write = host_pattern(lane * share, share);
      Numbers stream;
      for (const auto offset : read.offsets())
        stream.push_back(input.values<std::int32_t>()[offset]);
      const ObjectFifo in(ints(object_), {.depth = pick(1, 4)});
      const ObjectFifo out = add_lane(in, stream);
      auto next = stream.begin();
      for (const auto offset : write.offsets()) expected[offset] = *next++;
      built.push_back({in, out, read, write});
    }
    program_.sequence({input.type(), input.type()}, [&](const Array& x, const Array& y) {
      for (const Lane& lane : built) {
        lane.out.cons().drain(y, {.pattern = lane.write, .wait = true});
        lane.in.prod().fill(x, {.pattern = lane.read});
      }
    });
  }

  Design finish() { return program_.finish(); }

  Tensor input;
  Numbers expected;

 private:
  int pick(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  /// A permutation of `count` elements, or none.
  Dims permutation(int count) {
    const int a = pick(0, 1) == 0 ? 2 : 3;
    const int b = pick(0, 1) == 0 ? 2 : 4;
    if (count % (a * b) != 0 || count / (a * b) > 512 || pick(0, 2) == 0) return {};
    Dims dims = {{a, count / a}, {count / (a * b), b}, {b, 1}};
    for (int i = 2; i > 0; --i) std::swap(dims[i], dims[pick(0, i)]);
    return dims;
  }

  AccessPattern host_pattern(int offset, int count) {
    const Dims dims = permutation(count);
    return dims.empty() ? AccessPattern::run(offset, count) : AccessPattern{offset, dims};
  }

  static void reorder(Numbers& stream, const Dims& dims, bool is_read) {
    if (dims.empty()) return;
    const auto offsets = AccessPattern{0, dims}.offsets();
    const Numbers before = stream;
    for (std::size_t i = 0; i < stream.size(); ++i) {
      const std::size_t other = i - i % offsets.size() + offsets[i % offsets.size()];
      stream[is_read ? i : other] = before[is_read ? other : i];
    }
  }

  /// A worker that multiplies and adds; the model applies the same to `stream`.
  void add_arithmetic(const FifoEnd& from, const FifoEnd& to, Numbers& stream) {
    const int factor = pick(-9, 9);
    const int term = pick(-99, 99);
    add_stage(program_, from, to, [&](const Array& x, const Array& y) {
      for (const Value i : range_(x.type().elements())) y[i] = x[i] * factor + term;
    });
    for (std::int32_t& value : stream)
      value = static_cast<std::int32_t>(std::int64_t{value} * factor + term);
  }

  ObjectFifo add_worker(const ObjectFifo& source, Numbers& stream, bool ends_at_worker) {
    const Dims written = permutation(object_);
    const Dims read = permutation(object_);
    ObjectFifo next(
        ints(object_),
        {.depth = pick(1, 3), .to_stream = read, .via_dma = ends_at_worker && pick(0, 1) == 0});
    reorder(stream, written, false);
    add_arithmetic(source.cons({.depth = pick(1, 3), .from_stream = written}), next.prod(), stream);
    reorder(stream, read, true);
    return next;
  }

  ObjectFifo add_forward(const ObjectFifo& source, Numbers& stream) {
    const Dims read = permutation(object_);
    reorder(stream, read, true);
    return source.cons().forward({.depth = pick(1, 3), .options = {.to_stream = read}});
  }

  ObjectFifo add_split_and_join(const ObjectFifo& source, Numbers& stream) {
    const int ways = pick(2, 3);
    const int share = object_ / ways;
    ObjectFifo joined(ints(object_), {.depth = pick(1, 2)});
    const auto parts = source.cons().split(ways);
    const auto results = joined.prod().join(ways);
    for (int way = 0; way < ways; ++way) {
      Numbers part = stream;
      add_arithmetic(parts[way].cons(), results[way].prod(), part);
      for (int i = 0; i < std::ssize(stream); ++i) {
        if (i % object_ / share == way) stream[i] = part[i];
      }
    }
    return joined;
  }

  ObjectFifo add_broadcast(const ObjectFifo& source, Numbers& stream) {
    const ObjectFifo side(ints(object_));
    ObjectFifo difference(ints(object_));
    Numbers changed = stream;
    add_arithmetic(source.cons(), side.prod(), changed);
    program_.worker([a = source.cons(), b = side.cons(), c = difference.prod(), count = object_] {
      const Array x = a.acquire(), y = b.acquire(), z = c.acquire();
      for (const Value i : range_(count)) z[i] = x[i] ^ y[i];
      for (const FifoEnd& end : {a, b, c}) end.release();
    });
    std::ranges::transform(stream, changed, stream.begin(), std::bit_xor<>());
    return difference;
  }

  /// A fifo can be in only one link, so a worker follows each.
  ObjectFifo add_lane(ObjectFifo fifo, Numbers& stream) {
    for (int stages = pick(1, 2); stages > 0; --stages) {
      const int choice = pick(0, 3);
      if (choice == 0) fifo = add_forward(fifo, stream);
      if (choice == 1) fifo = add_split_and_join(fifo, stream);
      if (choice == 2) fifo = add_broadcast(fifo, stream);
      fifo = add_worker(fifo, stream, stages > 1);
    }
    return fifo;
  }

  std::mt19937 random_;
  Program program_{Device::npu2()};
  int object_;
};

}  // namespace ironsand::testing
