#include "design/module.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/design/module.hpp"

namespace ironsand {
namespace {

std::size_t choose_name(const std::vector<std::string>& names, std::string_view wanted,
                        std::string_view usual, std::string_view noun, Location where) {
  if (wanted.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, wanted.empty() ? usual : wanted);
  if (found != names.end()) return found - names.begin();
  if (names.empty()) reject<KeyError>(where, "the module has no {}", noun);
  if (wanted.empty())
    reject<KeyError>(where, "name the {} to use: '{}'", noun, fmt::join(names, "' or '"));
  reject<KeyError>(where, "no {} is called '{}'; the module has '{}'", noun, wanted,
                   fmt::join(names, "' and '"));
}

}  // namespace

std::vector<std::string> Module::devices() const {
  std::vector<std::string> names;
  for (const ir::Configuration& device : ir_->devices) names.push_back(device.design.name);
  return names;
}

std::vector<std::string> Module::sequences(std::string_view device, Location where) const {
  std::vector<std::string> names;
  for (const ir::Sequence& sequence :
       ir_->devices[choose_name(devices(), device, "main", "device", where)].sequences)
    names.push_back(sequence.name);
  return names;
}

Design Module::design(std::string_view device, std::string_view sequence, Location where) const {
  const ir::Configuration& chosen =
      ir_->devices[choose_name(devices(), device, "main", "device", where)];
  auto design = std::make_shared<ir::Design>(chosen.design);
  if (!chosen.sequences.empty() || !sequence.empty()) {
    const ir::Sequence& own = chosen.sequences[choose_name(sequences(device, where), sequence,
                                                           "sequence", "sequence", where)];
    design->sequence = own.body;
    design->sequence_where = own.where;
  }
  return Design(std::move(design));
}

}  // namespace ironsand
