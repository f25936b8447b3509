// This reads `aie.switchbox` and `aie.shim_mux`, with which a design sets its routes by hand.

#include "mlir/read/declarations.hpp"

namespace ironsand::mlir::reading {
namespace {

/// `North : 3`
ir::Switch::Port read_switch_port(Cursor& at) {
  ir::Switch::Port port{read_bundle(at), 0};
  at.expect(":");
  port.channel = at.small();
  return port;
}

class SwitchReader {
 public:
  explicit SwitchReader(ir::Switch& own) : switch_(own) {}

  void read(Statement& op) {
    if (op.name == "aie.connect") {
      op.expect("<");
      const ir::Switch::Port source = read_switch_port(op);
      op.expect(",");
      switch_.connections.push_back({source, read_switch_port(op), op.where});
      op.expect(">");
    } else if (op.name == "aie.amsel") {
      read_choice(op);
    } else if (op.name == "aie.masterset") {
      read_output(op);
    } else if (op.name == "aie.packet_rules") {
      read_rules(op);
    } else if (op.name != "aie.end") {
      op.refuse_unknown();
    }
    op.read_attributes();
    // This only tells the device's router which ports its control overlay has.
    op.attribute("is_ctrl_pkt_overlay");
    op.finish();
  }

 private:
  void read_choice(Statement& op) {
    op.expect("<");
    const int arbiter = op.small();
    op.expect(">");
    Cursor at = op.group("(");
    const int selection = at.small();
    at.finish();
    if (op.results.size() == 1) choices_[op.results.front().name] = {arbiter, selection};
  }

  ir::Switch::Choice choice(Cursor& at) const {
    const auto found = choices_.find(at.peek());
    if (found == choices_.end()) at.fail_expecting("the result of an aie.amsel of this switch");
    at.skip();
    return found->second;
  }

  void read_output(Statement& op) {
    Cursor at = op.group("(");
    ir::Switch::Output output{read_switch_port(at), {}, false, op.where};
    while (at.accept(",")) output.choices.push_back(choice(at));
    at.finish();
    op.read_attributes();
    output.keep_header = op.flag("keep_pkt_header");
    switch_.outputs.push_back(std::move(output));
  }

  void read_rules(Statement& op) {
    Cursor port = op.group("(");
    const ir::Switch::Port source = read_switch_port(port);
    port.finish();
    for (Statement& rule : block_of(op.group("{")).statements) {
      if (rule.name == "aie.end") continue;
      if (rule.name != "aie.rule") rule.refuse_unknown();
      Cursor at = rule.group("(");
      const int mask = at.small();
      at.expect(",");
      const int value = at.small();
      at.expect(",");
      switch_.rules.push_back({source, mask, value, choice(at), rule.where});
      at.finish();
      rule.finish();
    }
  }

  ir::Switch& switch_;
  std::map<std::string_view, ir::Switch::Choice> choices_;
};

}  // namespace

void read_switch(Context& context, Statement& op) {
  ir::Switch own{read_owner(context, op), op.name == "aie.shim_mux", op.where};
  SwitchReader reader(own);
  for (Statement& setting : block_of(op.group("{")).statements) reader.read(setting);
  context.design.switches.push_back(std::move(own));
}

}  // namespace ironsand::mlir::reading
