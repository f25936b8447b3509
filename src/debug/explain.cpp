#include "debug/explain.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>
#include <tuple>

#include "core/fail.hpp"
#include "core/mismatches.hpp"
#include "core/value_text.hpp"
#include "debug/origin.hpp"

namespace ironsand::debug {
namespace {

/// So many wrong elements are traced at most, and as many right ones.
constexpr std::size_t max_traced = 1 << 14;

using Indices = std::vector<std::int64_t>;

/// The first, and others at random: evenly spaced ones could all have one place in their objects.
Indices sample_of(Indices all) {
  if (all.size() <= max_traced) return all;
  std::mt19937_64 random(all.size());
  for (std::size_t i = 1; i < max_traced; ++i)
    std::swap(all[i], all[i + random() % (all.size() - i)]);
  all.resize(max_traced);
  return all;
}

std::string index_text(const Shape& shape, std::int64_t flat) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    index[axis] = flat % shape[axis];
  return fmt::format("[{}]", fmt::join(index, ", "));
}

const std::byte* element_of(const Tensor& tensor, std::int64_t index) {
  return tensor.data() + index * size_of(tensor.dtype());
}

std::string value_at(const Tensor& tensor, std::int64_t index) {
  return number_text(tensor.dtype(), load_scalar(tensor.dtype(), element_of(tensor, index)));
}

class Explainer {
 public:
  Explainer(const History& history, const Tensor& actual, const Tensor& expected,
            const Tolerance& tolerance, Location where)
      : call_(last_call_with(history, actual, where)),
        finder_(history),
        actual_(actual),
        expected_(expected),
        wrong_(find_mismatches(actual, expected, tolerance, where)) {}

  Explanation run() {
    const std::int64_t total = actual_.elements();
    result_.wrong = std::ssize(wrong_);
    if (wrong_.empty()) {
      result_.text = fmt::format("All {} are right.", counted(total, "element"));
      return result_;
    }
    result_.text = fmt::format("{} of {} {} wrong.", wrong_.size(), counted(total, "element"),
                               wrong_.size() == 1 ? "is" : "are");
    trace_elements();
    if (wrong_.size() > max_traced)
      result_.text += fmt::format(" {} of them were traced.", max_traced);
    if (has_changed_since(*finder_.history().find_call(call_), actual_))
      result_.text +=
          "\nThe host has changed the tensor since the call, so what follows may mislead.";
    const bool is_reordered = find_reordering();
    if (!find_previous_call()) find_unwritten();
    find_core();
    if (!find_object() && !is_reordered) find_tail();
    if (result_.patterns.empty() && wrong_.size() > 1) describe_spread();

    const std::int64_t first = wrong_.front();
    result_.first = first;
    result_.origin = finder_.describe(bad_.front());
    result_.text += fmt::format("\nThe first is {}, which is {} and should be {}:\n{}",
                                index_text(actual_.shape(), first), value_at(actual_, first),
                                value_at(expected_, first), result_.origin->text);
    return result_;
  }

 private:
  using Pattern = Explanation::Pattern;
  /// With its load, since ids mean something only there.
  using Worker = std::pair<std::int64_t, int>;
  using Object = std::tuple<std::int64_t, ir::EndId, std::int64_t>;

  void trace_elements() {
    Indices right;
    auto next = wrong_.begin();
    for (std::int64_t index = 0; index < actual_.elements(); ++index) {
      if (next != wrong_.end() && *next == index) {
        ++next;
      } else {
        right.push_back(index);
      }
    }
    for (const std::int64_t index : sample_of(wrong_))
      bad_.push_back(finder_.trace(host_address(element_of(actual_, index))));
    for (const std::int64_t index : sample_of(std::move(right)))
      good_.push_back(finder_.trace(host_address(element_of(actual_, index))));
  }

  void say(Pattern pattern, const std::string& line) {
    result_.patterns.push_back(pattern);
    result_.text += "\n" + line;
  }

  const WatchedCall& call_of(const Source& source) const {
    return *finder_.history().find_call(source.call);
  }
  const ir::Design& design_of(const Source& source) const { return call_of(source).image->design; }
  std::optional<Worker> worker_of(const Source& source) const {
    if (source.core == ir::none) return std::nullopt;
    return Worker{call_of(source).load, source.core};
  }
  std::optional<Object> object_of(const Source& source) const {
    if (source.object == nullptr) return std::nullopt;
    return Object{call_of(source).load, source.object->end, source.object->object};
  }
  std::int64_t index_of(const Source& source) const {
    return source.place.offset / size_of(finder_.buffer_of(source)->type.dtype);
  }
  /// Whether all the wrong elements have one key, and some right one has another.
  template <class KeyOf>
  bool is_set_apart_by(const KeyOf& key_of) const {
    const auto key = key_of(bad_.front());
    return key && std::ranges::all_of(bad_, [&](const Source& s) { return key_of(s) == key; }) &&
           std::ranges::any_of(good_, [&](const Source& s) {
             const auto other = key_of(s);
             return other && other != key;
           });
  }

  /// The values of a tensor at the wrong places, each with its index. NaNs come first.
  std::vector<std::pair<double, std::int64_t>> sorted_values(const Tensor& tensor) const {
    std::vector<std::pair<double, std::int64_t>> values;
    values.reserve(wrong_.size());
    for (const std::int64_t index : wrong_) values.emplace_back(tensor.at(index), index);
    std::ranges::sort(
        std::ranges::partition(values, [](const auto& own) { return std::isnan(own.first); }));
    return values;
  }

  bool find_reordering() {
    const auto have = sorted_values(actual_), want = sorted_values(expected_);
    // Any two large sets of like numbers are close once they are sorted, so this allows no more
    // than the result's own rounding.
    const DType dtype = actual_.dtype();
    const double slack = dtype == DType::bf16 ? 0x1p-7 : dtype == DType::f16 ? 0x1p-10 : 0x1p-20;
    // Only a value that occurs once shows where it has gone.
    std::optional<std::pair<std::int64_t, std::int64_t>> example;
    for (std::size_t i = 0; i < have.size(); ++i) {
      const double a = have[i].first, e = want[i].first;
      const bool is_near = is_float(dtype) && std::abs(a - e) <= slack * std::abs(a);
      if (a != e && !is_near && !(std::isnan(a) && std::isnan(e))) return false;
      const bool is_unique = (i == 0 || have[i - 1].first != a) &&
                             (i + 1 == have.size() || have[i + 1].first != a) && !std::isnan(a);
      if (have[i].second == want[i].second && is_unique) return false;
      if (is_unique && (!example || have[i].second < example->first))
        example = {have[i].second, want[i].second};
    }
    const std::string moved = example ? fmt::format(": {} holds what belongs at {}",
                                                    index_text(actual_.shape(), example->first),
                                                    index_text(actual_.shape(), example->second))
                                      : "";
    say(Pattern::reordered, fmt::format("They are the right values in another order{}. Check the "
                                        "access patterns, layouts and offsets on the way.",
                                        moved));
    return true;
  }

  /// Whether they are what the same design gave last time, although its inputs have changed.
  bool repeat_previous_result() const {
    const History& history = finder_.history();
    const WatchedCall& call = *history.find_call(call_);
    const WatchedCall* previous = nullptr;
    for (std::int64_t number = call_ - 1; (previous = history.find_call(number)) != nullptr;
         --number) {
      if (previous->executable == call.executable) break;
    }
    if (previous == nullptr || previous->input_hash == call.input_hash) return false;
    const std::int64_t address = host_address(actual_.data());
    const std::int64_t size = size_of(actual_.dtype());
    // A fault that gives one constant gives it in every call.
    const auto is_like_first = [&](std::int64_t index) {
      return std::memcmp(element_of(actual_, index), element_of(actual_, wrong_[0]), size) == 0;
    };
    if (std::ranges::all_of(wrong_, is_like_first) &&
        (std::ssize(wrong_) < actual_.elements() || actual_.at(0) == 0))
      return false;
    for (std::size_t i = 0; i < std::min(call.arguments.size(), previous->arguments.size()); ++i) {
      const Tensor& before = previous->arguments[i].result;
      const std::int64_t start = address - call.arguments[i].address;
      if (!before || start < 0 || start + actual_.bytes() > before.bytes()) continue;
      return std::ranges::all_of(wrong_, [&](std::int64_t index) {
        const std::byte* old = before.data() + start + index * size;
        return std::memcmp(element_of(actual_, index), old, size) == 0;
      });
    }
    return false;
  }

  bool find_previous_call() {
    const void* executable = finder_.history().find_call(call_)->executable;
    const auto is_older = [&](const Source& source) {
      return source.call != ir::none && source.call < call_ &&
             call_of(source).executable == executable;
    };
    const auto was_drained_earlier = [&](const Source& s) { return s.drained_in < call_; };
    const char* cause = nullptr;
    if (std::ranges::all_of(bad_, is_older)) {
      cause = std::ranges::all_of(bad_, was_drained_earlier)
                  ? "no drain of this call wrote them"
                  : "they were made then, and waited in a fifo";
    } else if (repeat_previous_result()) {
      cause = "something on their way is filled only once, or is one call behind";
    }
    if (cause == nullptr) return false;
    say(Pattern::previous_call, fmt::format("They hold the previous call's values: {}.", cause));
    return true;
  }

  void find_unwritten() {
    const auto count = [&](Origin::Kind kind) {
      return std::ranges::count(bad_, kind, &Source::kind);
    };
    const std::int64_t undrained = count(Origin::Kind::not_drained);
    const std::int64_t unwritten = count(Origin::Kind::unwritten);
    const std::int64_t both = undrained + unwritten;
    // A kernel that writes what was there already seems to write nothing, so a few prove nothing.
    if (both * 2 <= std::ssize(bad_)) return;
    say(Pattern::never_written,
        fmt::format("{} never written: {}.", both == std::ssize(bad_) ? "They were" : "Most were",
                    undrained > unwritten ? "no drain covers them"
                                          : "they hold what was in the tile's memory before"));
  }

  void find_core() {
    if (!is_set_apart_by([&](const Source& source) { return worker_of(source); })) return;
    const ir::Design& design = design_of(bad_.front());
    say(Pattern::one_core, fmt::format("All come from one core: {}.",
                                       design.describe(design.cores[bad_.front().core])));
  }

  bool find_object() {
    if (!is_set_apart_by([&](const Source& source) { return object_of(source); })) return false;
    const Acquired& object = *bad_.front().object;
    say(Pattern::one_object, fmt::format("All lie in one object: object {} of '{}'.", object.object,
                                         design_of(bad_.front()).fifo_of(object.end).name()));
    return true;
  }

  void find_tail() {
    std::set<ir::EndId> ends;
    std::int64_t from = INT64_MAX;
    std::int64_t last = 0, size = 0;
    for (const Source& source : bad_) {
      if (source.object == nullptr) return;
      const std::int64_t own_size = finder_.buffer_of(source)->type.elements();
      if (size != 0 && own_size != size) return;
      size = own_size;
      ends.insert(source.object->end);
      from = std::min(from, index_of(source));
      last = std::max(last, index_of(source));
    }
    const auto lies_in_tail = [&](const Source& source) {
      return source.object != nullptr && ends.contains(source.object->end) &&
             index_of(source) >= from;
    };
    // An element of a tail can be right by chance, as a 0 that nobody wrote is.
    const auto right = static_cast<double>(actual_.elements() - std::ssize(wrong_));
    const double lucky = right * static_cast<double>(std::ranges::count_if(good_, lies_in_tail)) /
                         static_cast<double>(std::max<std::size_t>(good_.size(), 1));
    const bool reaches_end = last + 1 == size || wrong_.size() > max_traced;
    if (from == 0 || !reaches_end || good_.empty() ||
        lucky > 0.25 * static_cast<double>(wrong_.size()))
      return;
    const ir::Design& design = design_of(bad_.front());
    const std::string others =
        ends.size() > 1 ? fmt::format(" and {}", counted(std::ssize(ends) - 1, "other fifo")) : "";
    say(Pattern::tail,
        fmt::format("They are the tail of every object of '{}'{}: elements {} to {}.",
                    design.fifo_of(bad_.front().object->end).name(), others, from, size - 1));
  }

  void describe_spread() {
    std::set<Worker> workers;
    std::set<Object> objects;
    for (const Source& source : bad_) {
      if (const auto worker = worker_of(source)) workers.insert(*worker);
      if (const auto object = object_of(source)) objects.insert(*object);
    }
    if (objects.empty()) return;
    result_.text += fmt::format("\nThey lie in {} of {}.", counted(std::ssize(objects), "object"),
                                counted(std::ssize(workers), "worker"));
  }

  std::int64_t call_;
  OriginFinder finder_;
  const Tensor& actual_;
  const Tensor& expected_;
  Indices wrong_;
  /// Where the traced elements came from. The first wrong one is first.
  std::vector<Source> bad_, good_;
  Explanation result_;
};

}  // namespace

Explanation explain(const History& history, const Tensor& actual, const Tensor& expected,
                    const Tolerance& tolerance, Location where) {
  if (!actual || !expected || actual.elements() != expected.elements()) {
    reject(where, "the result has {}, and the expected one has {}",
           counted(actual.elements(), "element"), expected.elements());
  }
  if (tolerance.bound)
    reject(where, "explain cannot use a tolerance with a bound, which needs an operator's inputs");
  const Tensor shaped = expected.reshape(actual.shape(), where);
  return Explainer(history, actual, shaped, tolerance, where).run();
}

}  // namespace ironsand::debug
