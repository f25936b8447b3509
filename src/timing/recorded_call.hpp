#pragma once

// A call's record, kept together with the model that can time it. The simulation runs only when
// someone asks for the time, and then only once.

#include <memory>
#include <mutex>
#include <vector>

#include "ironsand/timing/prediction.hpp"
#include "timing/entry.hpp"
#include "timing/simulation.hpp"

namespace ironsand::timing {

class RecordedCall {
 public:
  RecordedCall(std::shared_ptr<const Model> own_model,
               std::shared_ptr<const machine::CallRecord> own_record,
               bool ended_in_deadlock = false)
      : model(std::move(own_model)),
        record(std::move(own_record)),
        is_deadlock(ended_in_deadlock) {}

  struct Outcome {
    Simulated simulated;
    /// Of the request that gave it.
    bool settles = false;
    /// What the simulation's time is multiplied by, if it stopped short of the sequence's end.
    double scale = 1;
  };

  const Outcome& outcome() const;
  double entry_nanoseconds(Entry entry) const;
  double nanoseconds(Entry entry) const;

  /// The calls of a prediction, in order.
  static std::vector<std::shared_ptr<const RecordedCall>> all_in(const Prediction& prediction);

  const std::shared_ptr<const Model> model;
  const std::shared_ptr<const machine::CallRecord> record;
  const bool is_deadlock;

 private:
  mutable std::once_flag once_;
  mutable Outcome outcome_;
};

}  // namespace ironsand::timing
