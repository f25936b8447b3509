#include "ironsand/runtime/join_sequence.hpp"

#include "compile/move_sequence.hpp"

namespace ironsand {

Design join_sequence(const Design& configuration, const Design& instructions, Location where) {
  auto joined = std::make_shared<ir::Design>(configuration.ir());
  joined->sequence = instructions.ir().sequence;
  joined->sequence_where = instructions.ir().sequence_where;
  joined->module = instructions.ir().module;
  move_sequence(joined->sequence, *compile(instructions.ir()), *compile(configuration.ir()), where);
  // Until a design is lowered, a fifo's end has no channel.
  const auto forget_channel = [](ir::TaskTarget& target) {
    if (target.end != ir::none) target.channel.reset();
  };
  ir::walk(joined->sequence.block, [&](ir::Op& op) {
    if (auto* task = op.as<ir::ConfigureTask>()) forget_channel(task->target);
    if (auto* wait = op.as<ir::AwaitToken>()) forget_channel(wait->target);
  });
  return Design(std::move(joined));
}

}  // namespace ironsand
