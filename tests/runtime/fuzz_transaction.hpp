#pragma once

// This is what both the seeded fuzz test and libFuzzer do with a stream of instructions: they read
// it, run it twice and predict its time. A crash is a fault, and so is any exception but
// Ironsand's own.

#include <span>
#include <vector>

#include "ironsand/core/diagnostic.hpp"
#include "runtime/context.hpp"
#include "runtime/transactions.hpp"

namespace ironsand::testing {

/// Streams that run on `three_paths`. Between them they have every operation.
inline std::vector<Words> transaction_seeds() {
  Transaction worker, memory, packets, resets, scratchpad;
  through_worker(worker.write(address_at(0, 2, 0x8000), 5).add({5}).add({6 | 1 << 8}));
  through_memory(memory);
  to_control_port(packets, 3).drain({.column = 2, .descriptor = 1, .argument = 1, .length = 1});
  for (const std::uint32_t control : {address_at(0, 2, 0x32000), address_at(1, 1, 0xA0600)})
    resets.write_masked(control, 2, 2).write_masked(control, 0, 2);
  resets.write(address_at(0, 2, 0x1F0F0), 3).write_masked(address_at(0, 2, 0x1D000), 8, 0x3FFF);
  through_memory(through_worker(resets));
  scratchpad.add({10, 8, 0, 0}).describe({.length = 8}).add({12 | 1 << 8, 4, 0x1D004});
  scratchpad.write(0x1D214, 0).drain({.descriptor = 1, .argument = 1, .length = 8});
  return {worker.words, memory.words,     packets.words,
          resets.words, scratchpad.words, load_and_run_instructions(three_paths())};
}

/// Returns whether the stream ran.
inline bool fuzz_transaction(std::span<const std::uint32_t> words) {
  static const Design design = three_paths();
  const Type type = array_of<std::int32_t>(16);
  // A write of 7 to the worker's word, and a read of it.
  const std::vector<Argument> arguments = {Tensor::arange(type), Tensor::zeros(type),
                                           Tensor::of({0x00008000, 7, 0x02408000})};
  const Words scratchpad = {1, 2};
  // The last bit of a stream's length chooses, so that a stream always runs in the same way.
  Context context(design, {.sanitize = words.size() % 2 == 1, .patience_seconds = 0.05});
  try {
    for (int call = 0; call < 2; ++call)
      context.run({"", words, arguments, scratchpad}).predicted_nanoseconds.nanoseconds();
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace ironsand::testing
