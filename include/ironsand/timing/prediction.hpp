#pragma once

#include <memory>
#include <vector>

namespace ironsand {

namespace timing {
class RecordedCall;
}

/// How long a call is predicted to take on the device. It stands for a number of nanoseconds, which
/// is worked out when it is first used, so a program that never looks pays almost nothing.
class Prediction {
 public:
  Prediction() = default;
  explicit Prediction(std::shared_ptr<const timing::RecordedCall> call) : first_(std::move(call)) {}

  double nanoseconds() const;
  operator double() const { return nanoseconds(); }

  /// Whether the timing model could not follow a call to its end, and scaled up the part that it
  /// could. Such a time is much less certain.
  bool is_extrapolated() const;

  /// Counts work that the host does for the call, such as copying an operand to pad it.
  void add_host_nanoseconds(double time) { host_nanoseconds_ += time; }

  /// Makes `later` the next steps of the same dispatch, as in a graph.
  void append(Prediction later) {
    host_nanoseconds_ += later.host_nanoseconds_;
    if (!first_) {
      first_ = std::move(later.first_);
      rest_ = std::move(later.rest_);
    } else if (later.first_) {
      rest_.push_back(std::move(later.first_));
      rest_.insert(rest_.end(), later.rest_.begin(), later.rest_.end());
    }
  }

 private:
  friend class timing::RecordedCall;

  std::shared_ptr<const timing::RecordedCall> first_;
  std::vector<std::shared_ptr<const timing::RecordedCall>> rest_;
  double host_nanoseconds_ = 0;
};

}  // namespace ironsand
