#include "mlir/write/switches.hpp"

#include <map>

#include "core/fail.hpp"

namespace ironsand::mlir {

Region switch_region(Printer& printer, const ir::Switch& own) {
  Region region;
  const auto add = [&](std::string text, Location where) -> Operation& {
    return region.operations.emplace_back(
        Operation{.results = {}, .text = std::move(text), .where = where});
  };
  const auto port_text = [](const ir::Switch::Port& port) {
    return fmt::format("{} : {}", symbol(port.bundle).substr(1), port.channel);
  };
  for (const auto& [source, target, where] : own.connections)
    add(fmt::format("aie.connect<{}, {}>", port_text(source), port_text(target)), where);

  std::map<std::pair<int, int>, Name> choices;
  const auto declare = [&](const ir::Switch::Choice& choice, Location where) {
    Name& name = choices[{choice.arbiter, choice.selection}];
    if (name.empty()) {
      name = printer.new_name();
      add(fmt::format("aie.amsel<{}> ({})", choice.arbiter, choice.selection), where).results = {
          name};
    }
    return name;
  };
  for (const ir::Switch::Output& output : own.outputs) {
    std::vector<std::string> operands = {port_text(output.target)};
    for (const ir::Switch::Choice& choice : output.choices)
      operands.push_back(declare(choice, output.where));
    add(fmt::format("aie.masterset({}){}", fmt::join(operands, ", "),
                    output.keep_header ? " {keep_pkt_header = true}" : ""),
        output.where)
        .results = {printer.new_name()};
  }
  for (const ir::Switch::Rule& rule : own.rules) declare(rule.choice, rule.where);
  std::map<std::string, std::size_t> rules_of_port;
  for (const ir::Switch::Rule& rule : own.rules) {
    const auto [entry, is_new] =
        rules_of_port.try_emplace(port_text(rule.source), region.operations.size());
    if (is_new)
      add(fmt::format("aie.packet_rules({})", entry->first), rule.where).regions.emplace_back();
    region.operations[entry->second].regions.front().operations.push_back(
        {.results = {},
         .text = fmt::format("aie.rule({}, {}, {})", rule.mask, rule.value,
                             declare(rule.choice, rule.where)),
         .where = rule.where});
  }
  return region;
}

}  // namespace ironsand::mlir
