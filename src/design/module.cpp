#include "design/module.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "design/verify_ir.hpp"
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

bool ir::reconfigures(const Body& sequence) {
  bool found = false;
  walk(sequence.block, [&](const Op& op) { found |= op.as<LoadDevice>() || op.as<RunSequence>(); });
  return found;
}

void ir::share_scratchpad(Module& module) {
  std::vector<ScratchpadParameter> all;
  for (auto& [design, sequences] : module.devices) {
    std::vector<int> positions;
    for (const ScratchpadParameter& own : design.scratchpad) {
      auto known = std::ranges::find(all, own.name, &ScratchpadParameter::name);
      if (known == all.end()) known = all.insert(known, own);
      if (known->dtype != own.dtype)
        reject(own.where, "scratchpad parameter '{}' has another type in another device", own.name);
      known->is_offset |= own.is_offset;
      positions.push_back(static_cast<int>(known - all.begin()));
    }
    const auto renumber = [&](Op& op) {
      if (auto* read = op.as<ReadScratchpad>()) read->parameter = positions[read->parameter];
      if (auto* task = op.as<ConfigureTask>()) {
        for (Descriptor& own : task->chain.descriptors) {
          if (own.offset_parameter != none) own.offset_parameter = positions[own.offset_parameter];
        }
      }
    };
    if (positions.empty()) continue;
    for (Core& core : design.cores) walk(core.body.block, renumber);
    for (Sequence& sequence : sequences) walk(sequence.body.block, renumber);
  }
  if (all.empty()) return;
  for (Configuration& device : module.devices) device.design.scratchpad = all;
  verify_module(module);
}

void ir::verify_module(const Module& module) {
  for (const auto& [design, sequences] : module.devices) {
    verify_ir(design);
    for (const Sequence& sequence : sequences)
      verify_sequence(design, sequence.body, sequence.where);
  }
}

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
    if (ir::reconfigures(own.body)) design->module = ir_;
  }
  return Design(std::move(design));
}

}  // namespace ironsand
