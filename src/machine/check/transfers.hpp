#pragma once

// Finds the faults of a sequence's transfers that hang a device or corrupt its data: a descriptor
// that is rewritten too early, a queue that overflows, and a drain that nobody waits for.
//
// A plain run reports only what goes wrong however fast the array is. It lets the array run as far
// as it can, and then looks. The sanitizer goes by what the sequence can know from its waits.

#include <functional>
#include <set>
#include <string>
#include <tuple>

#include "machine/array.hpp"

namespace ironsand::machine {

class TransferChecks {
 public:
  /// `settle` runs the array until nothing can move.
  TransferChecks(TileArray& array, std::function<void()> settle);

  void before_write(const ConfiguredTask& task, CallData& call);
  void before_start(const ConfiguredTask& task, CallData& call, Location where);
  void before_push(DmaChannel& channel, Location where);
  /// Only while sanitizing.
  void end_call();

  /// Set by the sanitizer when only the array's speed keeps a queue from overflowing.
  bool may_overflow_queue = false;

 private:
  void check_rewrite(const WrittenDescriptor& old, const WrittenDescriptor& fresh, int channel);
  /// Whether the sequence can know that the channel has no more use for the descriptor.
  bool is_known_to_be_free(const WrittenDescriptor& old, DmaChannel& user) const;
  std::string describe_entry(int channel, int number) const;
  /// Saves building the same message for every pass of a loop.
  bool is_new(Kind kind, const Location& where);

  TileArray& array_;
  const Image& image_;
  std::function<void()> settle_;
  bool sanitizes_;
  std::set<std::tuple<Kind, const char*, std::uint32_t>> seen_;
};

}  // namespace ironsand::machine
