#include "debug/waits.hpp"

#include <array>

#include "core/fail.hpp"

namespace ironsand::debug {
namespace {

bool can_take(const machine::MachineState& state, const ir::LockUse& use) {
  return use.exact ? state.locks[use.lock] == use.amount : state.locks[use.lock] >= use.amount;
}

std::string lock_wait_text(const Image& image, const machine::MachineState& state,
                           const ir::LockUse& use) {
  return fmt::format("waits for {} to reach {}, and it is at {}",
                     image.design.describe_lock(use.lock), use.amount, state.locks[use.lock]);
}

std::string core_wait_text(const Image& image, const machine::MachineState& state, int core) {
  const machine::CoreState& own = state.cores[core];
  const Instruction& next = image.cores[core].instructions[own.instruction];
  if (next.code == Opcode::halt) return "has returned";
  if (own.is_parked) return "goes round a loop without touching a lock";
  if (next.code == Opcode::call && own.awaited != ir::none) {
    constexpr std::array reasons = {"to write the cascade", "to read the cascade",
                                    "to write its stream port", "to read its stream port",
                                    "for a lock"};
    return fmt::format("waits inside a kernel {}", reasons[static_cast<int>(own.wait)]);
  }
  if (next.code == Opcode::use_lock && static_cast<LockAction>(next.a) != LockAction::release) {
    const ir::LockUse use{next.c, next.b,
                          static_cast<LockAction>(next.a) == LockAction::acquire_exact};
    if (!can_take(state, use)) return lock_wait_text(image, state, use);
  }
  if (next.code == Opcode::acquire) {
    const ir::EndId id = image.cores[core].rings[next.c];
    const ir::FifoEnd& end = image.design.ends[id];
    const int wanted = next.b - own.rings[next.c].held;
    if (end.ring.take != ir::none &&
        !can_take(state, {end.ring.take, wanted * end.ring.units_per_object})) {
      return fmt::format("waits for {} of '{}'",
                         counted(wanted, end.is_producer ? "free object" : "object"),
                         image.design.fifo_of(id).name());
    }
  }
  return "can run";
}

std::string core_line(const Image& image, const machine::MachineState& state, int core,
                      bool is_running) {
  const Bytecode& code = image.cores[core];
  const Instruction& next = code.instructions[state.cores[core].instruction];
  std::string line = fmt::format("{} {}", image.design.describe(image.design.cores[core]),
                                 is_running ? "is running" : core_wait_text(image, state, core));
  if (next.code != Opcode::halt && next.source != nullptr && next.source->where.known())
    line += " at " + next.source->where.text();
  std::vector<std::string> held;
  for (std::size_t ring = 0; ring < code.rings.size(); ++ring) {
    if (const int count = state.cores[core].rings[ring].held; count > 0) {
      held.push_back(fmt::format("{} of '{}'", counted(count, "object"),
                                 image.design.fifo_of(code.rings[ring]).name()));
    }
  }
  return held.empty() ? line : fmt::format("{}, and holds {}", line, fmt::join(held, " and "));
}

std::string channel_wait_text(const Image& image, const machine::MachineState& state, int id) {
  const EncodedChain* chain = state.oldest_chain(image, id);
  if (chain == nullptr || chain->descriptors.empty()) return "is idle";
  const machine::ChannelState& own = state.channels[id];
  const EncodedDescriptor& descriptor = chain->descriptors[own.descriptor];
  if (own.remaining > 0) {
    const std::string left = counted(own.remaining / descriptor.element_bytes, "more element");
    return (image.channels[id].sends() ? "waits to send " : "waits for ") + left;
  }
  if (!descriptor.acquire || can_take(state, *descriptor.acquire)) return "can run";
  const ir::Lock::Role role = image.design.locks[descriptor.acquire->lock].role;
  if (role == ir::Lock::Role::free_objects) return "waits for a free object to fill";
  if (role == ir::Lock::Role::full_objects) return "waits for an object to send";
  return lock_wait_text(image, state, *descriptor.acquire);
}

}  // namespace

std::vector<std::string> describe_waits(const Image& image, const machine::MachineState& state,
                                        int running) {
  std::vector<std::string> lines;
  lines.reserve(image.cores.size() + image.channels.size());
  for (int core = 0; core < std::ssize(image.cores); ++core)
    lines.push_back(core_line(image, state, core, core == running));
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    if (image.channels[id].kind == PortKind::dma)
      lines.push_back(image.describe_channel(id) + " " + channel_wait_text(image, state, id));
  }
  return lines;
}

}  // namespace ironsand::debug
