#pragma once

// One configuration on a Machine of its own, with the sequences that are run on it. Every call of
// an Executable or a Context ends up here, where it is observed, timed and explained.

#include <memory>
#include <span>

#include "ironsand/runtime/executable.hpp"
#include "machine/machine.hpp"
#include "runtime/observer.hpp"
#include "runtime/tile_memory.hpp"
#include "timing/predictor.hpp"

namespace ironsand {

/// Its owner serialises the calls.
class LoadedDesign {
 public:
  struct Sequence {
    /// What observers are told was called.
    Design design;
    std::shared_ptr<const Image> image;
    timing::Predictor predictor;
    /// No other Image of this configuration has it.
    std::int64_t serial = 0;
    /// The same sequence on the sanitized copy, and the number that the copy was made for.
    std::shared_ptr<Sequence> sanitized = nullptr;
    std::uint64_t sanitized_for = 0;
  };

  /// As for `Machine::call`. `uses` is empty, or has an entry for each tensor.
  struct Arguments {
    std::span<const Tensor> tensors;
    std::span<const Scalar> numbers;
    std::span<HostUse> uses = {};
  };

  /// Where the tiles' memory comes from. At most one is set.
  struct Memory {
    /// Designs take turns in it, and each call starts from a load.
    std::shared_ptr<std::byte> shared = nullptr;
    /// Each load starts from what this holds. Only then can sequences be added.
    TileMemory* kept = nullptr;
  };

  LoadedDesign(Design design, Memory memory, const Options& options);

  /// The design's own, unless the memory is kept.
  Sequence& own_sequence() { return *own_; }
  const Design& design() const { return design_; }
  const Image& configuration() const { return *configuration_; }
  /// `body` is lowered, and has the configuration's ids. `warnings` are reported with its first
  /// call.
  std::shared_ptr<Sequence> add(Design shown, const ir::Body& body, Location where,
                                std::span<const Diagnostic> warnings);

  /// After an error, the next call starts from a load.
  CallResult call(Sequence& sequence, const Arguments& arguments);
  /// Makes the next call start from a load.
  void reload();
  /// Lets the array come to rest, and saves its memory where that is kept.
  void unload();
  bool is_current() const { return machine_.is_current(); }

 private:
  Sequence sequence_of(Design shown, std::shared_ptr<const Image> image);
  void load_if_needed();
  /// `observed` is null unless someone is observing.
  CallResult run(Sequence& sequence, const Arguments& arguments, ObservedCall* observed);
  /// Runs a sanitized copy of the design instead, if an observer asks for that.
  CallResult run_as_asked(Sequence& sequence, const Arguments& arguments, ObservedCall& call);

  Design design_;
  Options options_;
  Memory source_;
  std::shared_ptr<Image> configuration_;
  std::shared_ptr<std::byte> memory_;
  Machine machine_;
  std::shared_ptr<Sequence> own_;
  std::int64_t last_serial_ = 0;
  /// Sequences with a lower serial were compiled before the configuration last changed.
  std::int64_t first_valid_serial_ = 0;
  bool is_loaded_ = false, has_run_ = false;
  std::unique_ptr<LoadedDesign> sanitized_;
  std::uint64_t sanitized_for_ = 0;
};

}  // namespace ironsand
