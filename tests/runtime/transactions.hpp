#pragma once

// Instruction streams in the firmware's own words, and a configuration for them to drive. The words
// are spelled out here, and share nothing with the reader.

#include <cstdint>
#include <vector>

#include "ironsand/design/program.hpp"
#include "runtime/instructions.hpp"

namespace ironsand::testing {

constexpr std::uint32_t address_at(std::uint32_t column, std::uint32_t row, std::uint32_t offset) {
  return column << 25 | row << 20 | offset;
}

/// A transaction for NPU2.
class Transaction {
 public:
  Transaction& add(const Words& operation) {
    words.insert(words.end(), operation.begin(), operation.end());
    ++words[2];
    words[3] = static_cast<std::uint32_t>(4 * words.size());
    return *this;
  }

  Transaction& write(std::uint32_t address, std::uint32_t value) {
    return add({0, 0, address, 0, value, 24});
  }
  Transaction& write_masked(std::uint32_t address, std::uint32_t value, std::uint32_t mask) {
    return add({3, 0, address, 0, value, mask, 28});
  }
  Transaction& write_block(std::uint32_t address, Words data) {
    data.insert(data.begin(), {1, 0, address, static_cast<std::uint32_t>(16 + 4 * data.size())});
    return add(data);
  }
  Transaction& patch(std::uint32_t address, std::uint32_t argument, std::uint32_t offset) {
    return add({129, 48, 0, 0, 0, 0, address, 0, argument, 0, offset, 0});
  }
  /// For a shim's receiving channel.
  Transaction& wait(std::uint32_t column, std::uint32_t channel) {
    return add({128, 16, column << 16, channel << 24 | 0x10100});
  }

  /// One shim's descriptor over a run of an argument's words.
  struct Transfer {
    std::uint32_t column = 0, channel = 0, descriptor = 0, argument = 0, length = 0, offset = 0;
    /// The descriptor's third word.
    std::uint32_t packet = 0;
  };
  Transaction& describe(const Transfer& own) {
    const std::uint32_t first = address_at(own.column, 0, 0x1D000 + 0x20 * own.descriptor);
    write_block(first, {own.length, 0, own.packet, 0, 0xC0000000, 0x2000000, 0, 0x2000000});
    return patch(first + 4, own.argument, own.offset);
  }
  Transaction& fill(const Transfer& own) {
    return describe(own).write(address_at(own.column, 0, 0x1D214 + 8 * own.channel),
                               own.descriptor);
  }
  Transaction& drain(const Transfer& own) {
    const std::uint32_t control = address_at(own.column, 0, 0x1D200 + 8 * own.channel);
    describe(own).write_masked(control, 0xF00, 0x1F00);
    return write(control + 4, 0x80000000 | own.descriptor).wait(own.column, own.channel);
  }

  Words words = {0x06040100, 0x108, 0, 16};
};

/// Three paths from a shim back to it.
/// - Column 0: a worker on tile (0, 2) adds the word at 0x8000 of its memory, at first 1, to
/// objects
///   of 8 numbers. The design's own sequence sends 16 numbers this way.
/// - Column 1: the memory tile, whose channels nothing has set up.
/// - Column 2: packet 1 goes to the control port of tile (0, 2), and its packet 2 comes back.
inline Design three_paths() {
  const Type object = array_of<std::int32_t>(8), whole = array_of<std::int32_t>(16);
  const Tile shim(0, 0), core(0, 2);
  const ObjectFifo in(object, {.name = "in"}), out(object, {.name = "out"});
  const FifoEnd from = in.cons(), drained = out.cons();
  in.prod().attach(shim);
  drained.attach(shim);
  const Buffer addend(array_of<std::int32_t>(1),
                      {.initial_value = Tensor::of({1}), .tile = core, .address = 0x8000});
  Program program(Device::npu2());
  program.worker(
      [&] {
        const Array x = from.acquire(), y = out.prod().acquire();
        for (const Value i : range_(8)) y[i] = x[i] + addend[0];
        from.release();
        out.prod().release();
      },
      {.tile = core});
  program.flow({Tile(1, 0)}, {Tile(1, 1)});
  program.flow({Tile(1, 1)}, {Tile(1, 0)});
  program.control_flow({Tile(2, 0), "DMA"}, {{core, "TileControl"}}, 1);
  program.control_flow({core, "TileControl"}, {{Tile(2, 0), "DMA"}}, 2);
  program.sequence({whole, whole}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    drained.drain(y, {.wait = true});
  });
  return program.finish();
}

/// Sends 16 numbers of argument 0 through the worker, into argument 1.
inline Transaction& through_worker(Transaction& stream) {
  return stream.fill({.length = 16}).drain({.descriptor = 1, .argument = 1, .length = 16});
}

/// Likewise through the memory tile, which transposes them as a square.
inline Transaction& through_memory(Transaction& stream) {
  // Its own memory starts at word 0x20000, and its own locks at 64.
  stream.write_block(address_at(1, 1, 0xA0000), {16, 0x20000, 0, 0, 0, 0, 0, 0x81400000})
      .write_block(address_at(1, 1, 0xA0020),
                   {16, 0x20000, 4 << 17 | 3, 4 << 17, 0, 0, 0, 0x8000FF40})
      .write(address_at(1, 1, 0xA0604), 0)
      .write(address_at(1, 1, 0xA0634), 1);
  return stream.fill({.column = 1, .length = 16})
      .drain({.column = 1, .descriptor = 1, .argument = 1, .length = 16});
}

/// Sends `length` words of argument 2 to the control port.
inline Transaction& to_control_port(Transaction& stream, std::uint32_t length) {
  return stream.fill({.column = 2, .argument = 2, .length = length, .packet = 1 << 30 | 1 << 19});
}

}  // namespace ironsand::testing
