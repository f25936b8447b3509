#pragma once

// A core may write down millions of numbers in a call, and most repeat. A series stores them
// compactly and within a bound, for the timing model to read back.

#include <cstdint>
#include <vector>

namespace ironsand::machine {

/// The values that one place in a program had during a call, as runs of equal ones. Past
/// `max_runs` only their number and their sum are kept.
class Series {
 public:
  static constexpr std::size_t max_runs = 1 << 16;

  void add(std::int64_t value) {
    if (value != value_) [[unlikely]]
      begin_run(value);
    ++count_;
  }

  /// Appends what `SeriesReader` reads, and starts afresh.
  void move_to(std::vector<std::int64_t>& words);

 private:
  void begin_run(std::int64_t value);

  std::int64_t value_ = 0, count_ = 0;
  /// A value, then how often it came.
  std::vector<std::int64_t> runs_;
  std::int64_t rest_count_ = 0;
  std::uint64_t rest_sum_ = 0;
};

class SeriesReader {
 public:
  SeriesReader() = default;
  /// Moves `words` past the series.
  explicit SeriesReader(const std::int64_t*& words);

  /// Whether a value is left that was kept as it was.
  bool has_exact() const { return run_ != end_; }
  bool is_empty() const { return !has_exact() && rest_count_ == 0; }
  /// The next exact value.
  std::int64_t peek() const { return run_[0]; }
  /// After the exact values, the sum of the rest comes spread evenly over their number.
  std::int64_t take();

 private:
  const std::int64_t *run_ = nullptr, *end_ = nullptr;
  std::int64_t taken_ = 0;
  std::int64_t rest_count_ = 0, rest_sum_ = 0;
  std::int64_t rest_taken_ = 0, carry_ = 0;
};

}  // namespace ironsand::machine
