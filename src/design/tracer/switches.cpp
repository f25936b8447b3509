#include "ironsand/design/switches.hpp"

#include "design/tracer/builder.hpp"

namespace ironsand {

void Program::set_switch(const Tile& tile, const SwitchSettings& settings, Location where) {
  const auto port = [](const SwitchSettings::Port& own) {
    return ir::Switch::Port{own.bundle, own.channel};
  };
  const auto choice = [](const SwitchSettings::Choice& own) {
    return ir::Switch::Choice{own.arbiter, own.selection};
  };
  const auto line = [&](Location own) { return own.known() ? own : where; };

  ir::Switch result{builder().id_of(tile), settings.is_multiplexer, where};
  for (const SwitchSettings::Connection& own : settings.connections)
    result.connections.push_back({port(own.source), port(own.target), line(own.where)});
  for (const SwitchSettings::Rule& own : settings.rules)
    result.rules.push_back(
        {port(own.source), own.mask, own.value, choice(own.choice), line(own.where)});
  for (const SwitchSettings::Output& own : settings.outputs) {
    result.outputs.push_back({port(own.target), {}, own.keep_header, line(own.where)});
    for (const SwitchSettings::Choice& each : own.choices)
      result.outputs.back().choices.push_back(choice(each));
  }
  builder().design.switches.push_back(std::move(result));
}

}  // namespace ironsand
