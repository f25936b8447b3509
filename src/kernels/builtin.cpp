#include "kernels/builtin.hpp"

#include "kernels/library/families.hpp"
#include "kernels/operators/families.hpp"

namespace ironsand {

const builtin::Registry& builtin::registry() {
  static const Registry all = [] {
    Registry records;
    for (const Family add_to : library_families) add_to(records);
    for (const Family add_to : operator_families) add_to(records);
    return records;
  }();
  return all;
}

const builtin::Builtin* builtin::find_record(const Kernel& kernel) {
  const auto found = registry().records().find(kernel.symbol());
  if (found == registry().records().end()) return nullptr;
  const auto* upstream = std::get_if<UpstreamSource>(&found->second.source);
  if (upstream != nullptr && upstream->has_common_symbol && kernel.source().file.empty())
    return nullptr;
  return &found->second;
}

const builtin::Builtin& builtin::record_of(const Kernel& kernel) {
  std::string_view symbol = kernel.symbol();
  while (!registry().records().contains(symbol) && symbol.find('_') != std::string_view::npos)
    symbol.remove_prefix(symbol.find('_') + 1);
  return registry().records().at(std::string(symbol));
}

std::optional<LinkedKernel> find_builtin_kernel(const Kernel& kernel, Architecture architecture) {
  const builtin::Builtin* record = builtin::find_record(kernel);
  if (record == nullptr) return std::nullopt;
  return record->link({kernel, architecture});
}

}  // namespace ironsand
