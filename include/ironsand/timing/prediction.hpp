#pragma once

/// @file
/// The time that a call is predicted to take on a real NPU.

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
  /// Makes a prediction of 0 nanoseconds, to which others can be appended.
  Prediction() = default;
  /// Predicts the time of a recorded call. This is for Ironsand's own use, since the record is not
  /// public.
  explicit Prediction(std::shared_ptr<const timing::RecordedCall> call) : first_(std::move(call)) {}

  /// Returns the predicted time. The first use runs the timing model.
  double nanoseconds() const;
  /// Converts to the predicted number of nanoseconds.
  operator double() const { return nanoseconds(); }

  /// Returns true if the timing model could not follow a call to its end, and scaled up the part
  /// that it could follow. Such a time is much less certain.
  bool is_extrapolated() const;

  /// Adds the time of work that the host does for the call, such as copying an operand to pad it.
  void add_host_nanoseconds(double time) { host_nanoseconds_ += time; }

  /// Adds the calls of `later` as the next steps of the same dispatch, as in a graph. The cost of
  /// starting a call is then counted only once.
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
