#include "ironsand/device/options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "core/fail.hpp"
#include "os/environment.hpp"
#include "os/process.hpp"

namespace ironsand {
namespace {

constexpr int max_threads = 256;

template <class Number>
Number number_setting(const char* name, Number fallback, Number lowest, Number highest) {
  const std::string text = os::environment(name);
  if (text.empty()) return fallback;
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() ||
      !(value >= lowest && value <= highest)) {
    reject(Location::unknown(), "{} is '{}'; it must be a number from {} to {}", name, text, lowest,
           highest);
  }
  return value;
}

bool flag_setting(const char* name) { return number_setting(name, 0, 0, 1) == 1; }

Chip chip_setting() {
  const std::string name = os::environment("IRONSAND_CHIP");
  if (name.empty()) return Chip::usual;
  if (name == "phoenix") return Chip::phoenix;
  if (name == "hawk-point") return Chip::hawk_point;
  if (name == "krackan" || name == "strix") return Chip::krackan;
  reject(Location::unknown(),
         "IRONSAND_CHIP is '{}'; it must be phoenix, hawk-point, krackan or strix", name);
}

int usable_cores() { return std::clamp(os::usable_processors(), 1, max_threads); }

}  // namespace

Options Options::from_environment() {
  return {
      .threads = number_setting("IRONSAND_THREADS", usable_cores(), 1, max_threads),
      .strict = flag_setting("IRONSAND_STRICT"),
      .sanitize = flag_setting("IRONSAND_SANITIZE"),
      .patience_seconds = number_setting("IRONSAND_PATIENCE", Options().patience_seconds, 0.0, 1e6),
      .chip = chip_setting()};
}

}  // namespace ironsand
