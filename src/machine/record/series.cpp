#include "machine/record/series.hpp"

namespace ironsand::machine {

void Series::begin_run(std::int64_t value) {
  if (runs_.size() == 2 * max_runs) {
    rest_count_ += count_;
    rest_sum_ += static_cast<std::uint64_t>(value_) * static_cast<std::uint64_t>(count_);
  } else if (count_ > 0) {
    runs_.push_back(value_);
    runs_.push_back(count_);
  }
  value_ = value;
  count_ = 0;
}

// The length of the runs comes first, negated if a rest follows them.
void Series::move_to(std::vector<std::int64_t>& words) {
  if (runs_.empty()) {
    words.push_back(count_ > 0 ? 2 : 0);
    if (count_ == 0) return;
    words.push_back(value_);
    words.push_back(count_);
    count_ = 0;
    return;
  }
  begin_run(value_);
  words.push_back(rest_count_ > 0 ? -std::ssize(runs_) : std::ssize(runs_));
  words.insert(words.end(), runs_.begin(), runs_.end());
  if (rest_count_ > 0)
    words.insert(words.end(), {rest_count_, static_cast<std::int64_t>(rest_sum_)});
  runs_.clear();
  rest_count_ = 0;
  rest_sum_ = 0;
}

SeriesReader::SeriesReader(const std::int64_t*& words) {
  const std::int64_t length = *words++;
  run_ = words;
  end_ = words += length < 0 ? -length : length;
  if (length >= 0) return;
  rest_count_ = *words++;
  rest_sum_ = *words++;
}

std::int64_t SeriesReader::take() {
  if (has_exact()) {
    const std::int64_t value = run_[0];
    if (++taken_ == run_[1]) {
      run_ += 2;
      taken_ = 0;
    }
    return value;
  }
  if (rest_count_ == 0) return 0;
  std::int64_t value = rest_sum_ / rest_count_;
  if ((carry_ += rest_sum_ % rest_count_) >= rest_count_) {
    carry_ -= rest_count_;
    ++value;
  }
  if (++rest_taken_ == rest_count_) rest_count_ = 0;
  return value;
}

}  // namespace ironsand::machine
