#pragma once

// Turns the records of one Machine's calls into predictions of their time. It also gives the
// warnings that depend on time, such as that of the driver's watchdog.

#include <array>
#include <memory>

#include "timing/recorded_call.hpp"

namespace ironsand::timing {

class Predictor {
 public:
  /// Throws `[signature]` for a stated cost that is no number of cycles.
  Predictor(std::shared_ptr<const Image> image, const Machine& machine, const Options& options);

  /// Gives each warning once, or throws it if strict.
  std::shared_ptr<const RecordedCall> predict(
      const std::shared_ptr<const machine::CallRecord>& record);
  std::shared_ptr<const RecordedCall> predict_deadlock(
      const std::shared_ptr<const machine::CallRecord>& record) const;

 private:
  bool may_time_out(const machine::CallRecord& record) const;
  void check_watchdog(const RecordedCall& call);
  void check_queues(const RecordedCall& call);
  void warn(Diagnostic diagnostic) const;

  std::shared_ptr<const Model> model_;
  std::array<std::shared_ptr<const RecordedCall>, machine::RecentRecords::capacity> recent_;
  std::int64_t calls_ = 0;
  bool is_strict_;
  bool has_warned_of_time_ = false, has_warned_of_queue_ = false;
};

}  // namespace ironsand::timing
