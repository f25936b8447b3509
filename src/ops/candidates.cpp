// The values that the tuner tries for a tunable whose operator names none.

#include <algorithm>
#include <cmath>
#include <set>

#include "ironsand/ops/definition.hpp"

namespace ironsand {
namespace {

/// A candidate is at most this many times greater or smaller than the resolved value.
constexpr std::int64_t candidate_reach = 16;
/// A value up to this may count columns or channels, of which any number may be best.
constexpr std::int64_t largest_count = 8;
constexpr std::size_t most_divisors = 12;

/// The divisors of the operands' lengths that are nearest to `start`. They need no padding.
std::vector<std::int64_t> divisors_near(const OperatorDefinition& definition, std::int64_t start) {
  std::set<std::int64_t> found;
  for (const Slot* slot : definition.slots()) {
    const Type type = slot->type();
    for (const std::int64_t length : type.shape) {
      for (std::int64_t divisor = 1; divisor * divisor <= length; ++divisor) {
        if (length % divisor == 0) found.insert({divisor, length / divisor});
      }
    }
  }
  std::vector divisors(found.begin(), found.end());
  std::ranges::stable_sort(divisors, {}, [&](std::int64_t divisor) {
    return std::abs(std::log2(static_cast<double>(divisor) / static_cast<double>(start)));
  });
  divisors.resize(std::min(divisors.size(), most_divisors));
  return divisors;
}

}  // namespace

std::vector<FieldValue> OperatorDefinition::candidates(const Field& tunable) const {
  const FieldOptions& options = tunable.options();
  if (std::holds_alternative<bool>(tunable.value())) return {false, true};
  const auto* start = std::get_if<std::int64_t>(&tunable.value());
  if (start == nullptr || *start < 1 || *start > std::numeric_limits<std::int32_t>::max()) {
    return {options.choices.begin(), options.choices.end()};
  }

  const std::vector<std::int64_t> divisors = divisors_near(*this, *start);
  std::set<std::int64_t> values(divisors.begin(), divisors.end());
  for (std::int64_t factor = 1; factor <= candidate_reach; factor *= 2) {
    values.insert(*start * factor);
    if (*start % factor == 0) values.insert(*start / factor);
  }
  for (std::int64_t count = 1; *start <= largest_count && count <= largest_count; ++count) {
    values.insert(count);
  }
  std::erase_if(values, [&](std::int64_t value) {
    return value < options.minimum || value > options.maximum || value * candidate_reach < *start ||
           value > *start * candidate_reach;
  });
  return {values.begin(), values.end()};
}

}  // namespace ironsand
