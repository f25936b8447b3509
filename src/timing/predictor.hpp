#pragma once

#include <array>
#include <memory>

#include "timing/recorded_call.hpp"
#include "timing/watch.hpp"

namespace ironsand::timing {

/// Turns one machine's records into predictions, and tells the watches of them.
class Predictor {
 public:
  /// Throws `[signature]` for a stated cost that is no number of cycles.
  Predictor(std::shared_ptr<const Image> image, const Machine& machine, const Options& options);

  /// Warns once of a call that would outlast the driver's watchdog, or throws if strict.
  Prediction predict(const std::shared_ptr<const machine::CallRecord>& record);
  void tell_of_deadlock(const std::shared_ptr<const machine::CallRecord>& record,
                        const Diagnostic& error, const machine::WaitChain& waits) const;

 private:
  bool may_time_out(const machine::CallRecord& record) const;
  void check_watchdog(const RecordedCall& call);

  std::shared_ptr<const Model> model_;
  std::array<std::shared_ptr<const RecordedCall>, machine::RecentRecords::capacity> recent_;
  std::int64_t calls_ = 0;
  bool is_strict_;
  bool has_warned_ = false;
};

}  // namespace ironsand::timing
