#pragma once

#include <fmt/format.h>

#include <numeric>

#include "runtime/observer.hpp"
#include "support/designs.hpp"
#include "timing/chip.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::testing {

inline const timing::ChipTable& npu2_chip = timing::chip_table(Chip::usual, Architecture::aie2p);

/// Keeps the calls that are made while it lives.
struct Watched {
  std::vector<timing::FinishedCall> calls;
  Observation observation{
      timing_observer([this](const timing::FinishedCall& call) { calls.push_back(call); })};
};

/// A built-in copy of `count` ints that is stated to take so many cycles.
inline Kernel costing(int count, std::int64_t cycles) {
  return {"passThroughLine",
          {ints(count), ints(count), scalar_of<std::int32_t>()},
          {.flags = {fmt::format("-DIRONSAND_CYCLES={}", cycles)}}};
}

/// Equal lanes from the host through one core each, and back.
struct Lanes {
  static constexpr int object = 1024;

  Design design() const {
    Program program(Device::npu2());
    const Kernel kernel = costing(object, cycles);
    std::vector<std::pair<ObjectFifo, ObjectFifo>> fifos;
    for (int i = 0; i < count; ++i) {
      const ObjectFifo in(ints(object), {.name = fmt::format("in{}", i), .depth = depth});
      const ObjectFifo out(ints(object), {.name = fmt::format("out{}", i)});
      add_stage(program, in.cons(), out.prod(),
                [&](const Array& x, const Array& y) { kernel({x, y, object}); });
      fifos.emplace_back(in, out);
    }
    const int share = objects * object;
    program.sequence(
        {ints(count * share), ints(count * share)}, [&](const Array& x, const Array& y) {
          for (int i = 0; i < count; ++i) {
            fifos[i].first.prod().fill(x, {.pattern = AccessPattern::run(i * share, share)});
            fifos[i].second.cons().drain(y, {AccessPattern::run(i * share, share), true});
          }
        });
    return program.finish();
  }

  std::int64_t cycles = 1;
  int count = 1, depth = 2, objects = 1000;
};

inline std::vector<Argument> zeros_for(const Design& design) {
  std::vector<Argument> arguments;
  for (const Type& type : design.parameters()) arguments.emplace_back(Tensor::zeros(type));
  return arguments;
}

inline timing::FinishedCall watch_one(const Design& design, const Options& options = {}) {
  Watched watched;
  Executable(design, options).call(zeros_for(design));
  return watched.calls.at(0);
}

/// What follows the dispatch, in NPU2's cycles.
inline double cycles_of(double nanoseconds) {
  return (nanoseconds - npu2_chip.dispatch_nanoseconds) * npu2_chip.gigahertz;
}
inline double cycles_of(const Design& design) { return cycles_of(watch_one(design).nanoseconds()); }

inline auto Within(double share, double expected) {
  return ::testing::DoubleNear(expected, share * expected);
}

inline const timing::TrackState& doing_named(const timing::Track& track, const std::string& name) {
  return track.states.at(std::ranges::find(track.states, name, &timing::TrackState::name) -
                         track.states.begin());
}

}  // namespace ironsand::testing
