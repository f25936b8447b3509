#include "design/references.hpp"

#include <map>
#include <string_view>

#include "core/fail.hpp"

namespace ironsand::ir {
namespace {

void check_passed_arguments(const RunSequence& run, const Body& body, Location where) {
  if (body.parameter_count != std::ssize(run.arguments)) {
    fail(Kind::signature, where, "sequence '{}' takes {}, and is given {}", run.sequence,
         counted(body.parameter_count, "argument"), run.arguments.size());
  }
  for (int i = 0; i < body.parameter_count; ++i) {
    const Type &wanted = body.values[i].type, &given = run.arguments[i].type;
    if (wanted != given) {
      fail(Kind::signature, where, "argument {} of sequence '{}' is {}, and is given {}", i + 1,
           run.sequence, wanted.text(), given.text());
    }
  }
}

}  // namespace

void check_references(const Module& module) {
  std::map<std::string_view, std::map<std::string_view, const Body*>> known;
  for (const auto& [design, sequences] : module.devices) {
    const auto [entry, is_new] = known.try_emplace(design.name);
    if (!is_new) reject(design.where, "two devices are called '{}'", design.name);
    for (const Sequence& sequence : sequences) entry->second[sequence.name] = &sequence.body;
  }
  const auto check = [&](const Op& op) {
    if (const auto* load = op.as<LoadDevice>(); load != nullptr && !known.contains(load->name))
      reject(op.where, "no device is called '{}'", load->name);
    const auto* run = op.as<RunSequence>();
    if (run == nullptr) return;
    const Body* body = known[run->device][run->sequence];
    if (body == nullptr)
      reject(op.where, "device '{}' has no sequence '{}'", run->device, run->sequence);
    check_passed_arguments(*run, *body, op.where);
  };
  for (const Configuration& device : module.devices) {
    for (const Sequence& sequence : device.sequences) walk(sequence.body.block, check);
  }
}

ironsand::Design with_change(const ironsand::Design& design,
                             const std::function<void(Design&)>& change) {
  auto changed = std::make_shared<Design>(design.ir());
  change(*changed);
  if (changed->module) {
    auto module = std::make_shared<Module>(*changed->module);
    for (Configuration& device : module->devices) change(device.design);
    changed->module = std::move(module);
  }
  return ironsand::Design(std::move(changed));
}

}  // namespace ironsand::ir
