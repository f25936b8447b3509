#pragma once

// An export hears of each design and each call as the program runs. The writer turns them into the
// files of one bundle.

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "bundle/object.hpp"
#include "bundle/steps.hpp"
#include "ironsand/export/bundle.hpp"
#include "mlir/write/module.hpp"
#include "runtime/observer.hpp"

namespace ironsand::bundle {

/// One bundle. It grows in a hidden folder, which is removed unless it is finished.
class Writer {
 public:
  Writer(const fs::path& parent, const BundleOptions& options);
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// For a design that is never called.
  void add_design(const Design& design, const DesignInfo& info);

  /// Whether the state that the call starts from is one that the steps so far can give.
  bool can_follow(const ObservedCall& call) const;
  void begin_call(const ObservedCall& call, const DesignInfo& info, const std::string& title);
  /// `tolerance` is an operator's own.
  void end_call(const ObservedCall& call, const std::optional<Tolerance>& tolerance);
  /// For a call that failed. No other may follow.
  void drop_call() { steps_.drop_last(); }

  /// Moves the bundle to the first free name like `name`, and returns its path.
  fs::path finish(const std::string& name);

 private:
  struct Part {
    Design design;
    std::string digest, name, rules;
    std::vector<mlir::LinkName> kernels;
    std::set<std::string> symbols;
    std::vector<mlir::NamedSequence> sequences = {};
    /// For each sequence, the design that it is from, and its scalar arguments. The steps of a
    /// packing are several designs of one part.
    std::vector<std::pair<const ir::Design*, std::vector<std::int64_t>>> sources = {};
  };

  Part& part_for(const Design& design, const DesignInfo& info);
  static std::string sequence_for(Part& part, const Design& design,
                                  std::span<const Scalar> numbers);

  BundleOptions options_;
  fs::path root_;
  Steps steps_;
  std::deque<Part> parts_;
  std::set<std::string> part_names_;
  const void* last_executable_ = nullptr;
  const Part* last_part_ = nullptr;
};

}  // namespace ironsand::bundle
