#pragma once

// A partition is the part of the array that one context has. It holds one configuration at a time,
// runs any sequence on that, and keeps the tiles' memory when another is loaded.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/loaded_design.hpp"
#include "runtime/split_at_loads.hpp"
#include "runtime/transaction.hpp"

namespace ironsand {

/// Its owner serialises the calls.
class Partition {
 public:
  /// A stretch of a sequence, as it was compiled for each configuration that it has met.
  using Compiled = std::map<const LoadedDesign*, std::shared_ptr<LoadedDesign::Sequence>>;

  /// A design that is loaded or whose sequence is run, and what has been worked out about it. It
  /// belongs to one partition.
  class Entry {
   public:
    explicit Entry(Design design) : design_(std::move(design)) {}
    const Design& design() const { return design_; }

   private:
    friend class Partition;

    Design design_;
    LoadedDesign* configuration_ = nullptr;
    std::shared_ptr<const Image> image_;
    std::optional<SplitSequence> split_;
    std::vector<Scalar> split_numbers_;
    /// One for each step.
    std::vector<Compiled> compiled_;
    /// By device and sequence: the parts of its module that it loads or runs.
    std::map<std::pair<std::string, std::string>, std::unique_ptr<Entry>> inner_;
  };

  explicit Partition(const Options& options) : options_(options) {}

  /// Compiles the configurations and builds the kernels that a run of the design could need.
  void prepare(Entry& entry);
  /// The configuration to load before the next sequence, unless that loads one itself first.
  void expect(Entry& entry);
  /// Unless it is `always` to load, it skips the configuration that it loaded last.
  void load(Entry& entry, bool always);
  /// `numbers` has an entry for each parameter, and then the scratchpad's words.
  Prediction run(Entry& entry, const LoadedDesign::Arguments& arguments, Location where);
  Prediction run(const transaction::Part& part, Compiled& compiled,
                 const LoadedDesign::Arguments& arguments);

  /// Back to an array with nothing loaded, and nothing in its memory.
  void reset();
  bool is_current() const;

 private:
  LoadedDesign& configuration_of(Entry& entry);
  /// Loads the expected configuration first, if there is one.
  LoadedDesign& current();
  static Entry& inner_entry(Entry& outer, const std::string& device, const std::string& sequence,
                            Location where);
  Prediction run_stretch(Entry& entry, std::size_t step, const LoadedDesign::Arguments& arguments,
                         Location where);
  Prediction run_inner(Entry& outer, const InnerRun& call, const LoadedDesign::Arguments& arguments,
                       Location where);

  Options options_;
  TileMemory memory_;
  /// By the digest of a design without its sequence.
  std::map<std::string, std::unique_ptr<LoadedDesign>> configurations_;
  LoadedDesign* current_ = nullptr;
  Entry* expected_ = nullptr;
  /// What the firmware remembers to have loaded.
  const LoadedDesign* last_image_ = nullptr;
  /// How many sequences are running others.
  int depth_ = 0;
};

}  // namespace ironsand
