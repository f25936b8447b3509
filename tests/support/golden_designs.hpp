#pragma once

// The designs whose MLIR and design files are kept as golden files.

#include "support/designs.hpp"

namespace ironsand::testing {

/// Sums the halves of each object, transposed and scaled by a parameter.
inline Design fifo_design() {
  const ObjectFifo in(ints(8), {.name = "in"}), out(ints(2), {.name = "out \"put\"", .depth = 3});
  const auto halves =
      in.cons().split({{0, ints(4), {}, {.to_stream = {{2, 1}, {2, 2}}}}, {4, ints(4)}});
  const auto sums = out.prod().join(2);
  const Barrier barrier;
  Program program(Device::npu2(2));
  std::vector<Buffer> scales;
  for (int i = 0; i < 2; ++i) {
    const Buffer scale =
        scales.emplace_back(ints(2), BufferOptions{.name = "scale" + std::to_string(i),
                                                   .initial_value = Tensor::of({0, 1}),
                                                   .runtime_parameter = true});
    add_stage(program, halves[i].cons(), sums[i].prod(), [&](const Array& x, const Array& y) {
      barrier.wait_for(1);
      const Value sum = fold_range(0, 4, 1, {cast(0.5, DType::f32)},
                                   [&](const Value& at, const std::vector<Value>& last) {
                                     return std::vector{last[0] + cast(x[at], DType::f32)};
                                   })
                            .front();
      if_(
          sum > 10,
          [&] {
            const Value factor = scale[0];
            y[0] = cast(sum, DType::i32) * factor;
          },
          [&] { y[0] = scale[1]; });
    });
  }
  program.sequence({ints(16), ints(4)}, [&](const Array& x, const Array& y) {
    for (const Buffer& scale : scales) scale[0] = 2;
    barrier.set(1);
    in.prod().fill(x, {.pattern = AccessPattern{0, {{2, 8}, {1, 0}, {1, 0}, {8, 1}}}});
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

inline Design explicit_design() {
  const Tile shim(0, 0), memory(0, 1);
  const Buffer data(ints(4), {.name = "data", .tile = memory});
  const Lock empty(memory, {.name = "empty", .initial_value = 1}),
      full(memory, {.name = "full", .id = 3});
  Program program(Device::npu2());
  program.flow({shim}, {memory});
  program.packet_flow(2, {memory}, {{shim}});
  program.shim_port("up", {shim, Direction::send});
  program.dma({memory, Direction::receive},
              {{.memory = data, .acquire = LockUse{empty}, .release = LockUse{full}, .next = 0}});
  program.dma({memory, Direction::send},
              {{.memory = data,
                .pattern = AccessPattern::run(0, 4),
                .acquire = LockUse{full},
                .release = LockUse{empty},
                .next = 0,
                .padding = {{1, 1}},
                .packet = Packet{2}}},
              {.pad_word = 9});
  program.sequence({ints(8), ints(6), scalar_of<int>()}, [&](const Array& x, const Array& y,
                                                             const Value& start) {
    start_task(configure_task("up", {{.memory = x, .pattern = TransferPattern(start, {{4, 1}})}}));
    const Task down =
        configure_task(Channel{shim, Direction::receive}, {{.memory = y}}, {.issue_token = true});
    start_task(down);
    down.await();
  });
  return program.finish();
}

/// Views, names that only MLIR finds to be the same, a wait by position, and a trace.
inline Design corner_design() {
  const Type grid = array_of<std::uint8_t>(4, 8);
  const Kernel row("in", {array_of<std::uint8_t>(8), scalar_of<std::uint8_t>()}),
      whole("in", {array_of<std::uint8_t>(32), scalar_of<std::uint8_t>()}),
      other("odd name", {}, {.text = "", .object_file = "in.o", .flags = {"-DOTHER"}});
  const ObjectFifo in(grid, {.name = "in"}), out(grid, {.name = "sequence"});
  Program program(Device::npu1(1));
  add_stage(program, in.cons(), out.prod(), [&](const Array& x, const Array& y) {
    y.view({1, 2}, {2, 4}).assign(x.view({0, 0}, {2, 4}));
    for (const Value i : range_(4)) row({y.view({i, 0}, {1, 8}), 200});
    whole({y, x.at({0, 1})});
    other({});
  });
  program.enable_trace();
  program.sequence({grid, grid}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
    await_token(Channel{Tile(0, 0), Direction::receive, 0});
  });
  return program.finish();
}

}  // namespace ironsand::testing
