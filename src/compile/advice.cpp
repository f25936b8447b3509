#include "compile/advice.hpp"

#include <string_view>

#include "core/is_cpp.hpp"

namespace ironsand {
namespace {

/// The dialects name a fifo or a channel, where `fill` and `drain` are called on a fifo's end.
bool uses_fifo_handle(const ir::ConfigureTask& task) {
  return task.target.end != ir::none && task.target.name.empty();
}

}  // namespace

std::string how_to_wait_for(const ir::ConfigureTask& task) {
  const bool in_cpp = is_cpp(task.chain.descriptors.front().where);
  if (uses_fifo_handle(task))
    return in_cpp ? "make it with {.wait = true}" : "make it with wait=True";
  if (in_cpp) return "configure it with {.issue_token = true}, and await it";
  return task.is_memcpy ? "give it issue_token=True, and follow it with dma_wait"
                        : "configure it with issue_token=True, and follow it with dma_await_task";
}

std::string how_to_loop(const ir::Design& design, const ir::Core& core) {
  bool uses_dialects = false;
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    if (const auto* task = op.as<ir::ConfigureTask>()) uses_dialects |= !uses_fifo_handle(*task);
  });
  if (is_cpp(core.where)) return "let it loop ({.loop = true})";
  return uses_dialects ? "put its body in an endless loop" : "let it loop (while_true=True)";
}

}  // namespace ironsand
