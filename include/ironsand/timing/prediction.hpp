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

  /// Makes `later` the next steps of the same dispatch, as in a graph.
  void append(Prediction later) {
    if (!first_) {
      *this = std::move(later);
    } else if (later.first_) {
      rest_.push_back(std::move(later.first_));
      rest_.insert(rest_.end(), later.rest_.begin(), later.rest_.end());
    }
  }

 private:
  friend class timing::RecordedCall;

  std::shared_ptr<const timing::RecordedCall> first_;
  std::vector<std::shared_ptr<const timing::RecordedCall>> rest_;
};

}  // namespace ironsand
