#include "timing/kernel_costs.hpp"

#include <charconv>
#include <string>

#include "core/fail.hpp"
#include "kernels/builtin.hpp"

namespace ironsand::timing {
namespace {

using builtin::Declaration;

constexpr std::int64_t most_stated_cycles = 1'000'000'000'000;

std::optional<double> stated_cycles(const Declaration& declared) {
  const Kernel& kernel = declared.kernel();
  for (const std::string& name :
       {"IRONSAND_CYCLES_" + kernel.symbol(), std::string("IRONSAND_CYCLES")}) {
    const auto text = declared.definition(name);
    if (!text) continue;
    std::int64_t cycles = -1;
    const char *start = text->data(), *end = start + text->size();
    if (std::from_chars(start, end, cycles).ptr != end || cycles < 0 ||
        cycles > most_stated_cycles) {
      fail(Kind::signature, kernel.where(),
           "kernel '{}' has -D{}={}; it must be a whole number of cycles from 0 to {}",
           kernel.symbol(), name, *text, most_stated_cycles);
    }
    return static_cast<double>(cycles);
  }
  return std::nullopt;
}

}  // namespace

KernelCost cost_of(const Kernel& kernel, bool is_builtin,
                   const std::vector<std::optional<std::int64_t>>& numbers, const ChipTable& chip) {
  const Declaration declared(kernel, chip.architecture);
  if (const auto cycles = stated_cycles(declared)) return {*cycles};
  if (!is_builtin) return {chip.call_cycles, 1, true};
  const builtin::Price price = builtin::record_of(kernel).cost(
      {declared, numbers, chip.kernel_factor, chip.product_cycles_per_sum_byte});
  return {price.fixed + chip.call_cycles, price.per_counted};
}

}  // namespace ironsand::timing
