#include "machine/core/kernel_ports.hpp"

#include <cstring>

#include "core/fail.hpp"

namespace ironsand::machine {

bool KernelPorts::run(const std::function<void()>& call) {
  if (!fiber_) fiber_ = std::make_unique<os::Fiber>();
  if (fiber_->is_suspended()) {
    fiber_->resume();
  } else {
    fiber_->start(call);
  }
  if (!refusal_.empty())
    fail(Kind::routing, Location::unknown(), "{}", std::exchange(refusal_, {}));
  return !fiber_->is_suspended();
}

void KernelPorts::reset() {
  if (is_waiting()) fiber_.reset();
  if (cascade_out == nullptr) return;
  cascade_out->words.clear();
  cascade_out->clocks.clear();
}

void KernelPorts::refuse(std::string message) {
  refusal_ = std::move(message);
  while (true) fiber_->suspend();
}

template <class Attempt>
void KernelPorts::block_until(Wait reason, const Attempt& attempt) {
  wait = reason;
  ++actor_.island().laps;
  actor_.island().work += 16;
  while (!attempt()) fiber_->suspend();
}

void KernelPorts::put_cascade(const void* word) {
  if (cascade_out == nullptr)
    refuse("the kernel writes to the cascade, and no cascade flow starts at its tile");
  block_until(Wait::cascade_out, [&] { return cascade_out->words.size() < CascadeLink::capacity; });
  std::memcpy(cascade_out->words.emplace_back().data(), word, cascade_word_bytes);
  if (agent_ != nullptr) cascade_out->clocks.give(*agent_, 1);
  cascade_out->target->wake();
  log_.use_port({PortEvent::put_cascade});
}

void KernelPorts::get_cascade(void* word) {
  if (cascade_in == nullptr)
    refuse("the kernel reads the cascade, and no cascade flow ends at its tile");
  block_until(Wait::cascade_in, [&] { return !cascade_in->words.empty(); });
  std::memcpy(word, cascade_in->words.front().data(), cascade_word_bytes);
  cascade_in->words.pop_front();
  if (agent_ != nullptr) cascade_in->clocks.take(*agent_, 1);
  cascade_in->source->wake();
  log_.use_port({PortEvent::get_cascade});
}

void KernelPorts::put_stream(std::uint32_t word) {
  if (stream_out.stream == nullptr)
    refuse("the kernel writes to its stream port, and no flow starts there");
  block_until(Wait::stream_out,
              [&] { return stream_out.stream->put_word(stream_out.channel, word, agent_); });
  log_.use_port({PortEvent::put_stream});
}

std::uint32_t KernelPorts::get_stream() {
  if (stream_in.stream == nullptr)
    refuse("the kernel reads its stream port, and no flow ends there");
  std::uint32_t word = 0;
  block_until(Wait::stream_in,
              [&] { return stream_in.stream->get_word(stream_in.channel, word, agent_); });
  log_.use_port({PortEvent::get_stream});
  return word;
}

ir::LockId KernelPorts::lock_numbered(unsigned id) {
  constexpr std::array<std::pair<int, int>, 4> sides = {{{0, -1}, {-1, 0}, {0, 1}, {0, 0}}};
  const ir::Design& design = hardware_.image.design;
  const ir::Tile& own = design.tiles[core_.tile];
  const auto per_tile = static_cast<unsigned>(limits_of(TileKind::core).locks);
  for (ir::LockId candidate = 0; candidate < std::ssize(design.locks) && id < 4 * per_tile;
       ++candidate) {
    const ir::Lock& lock = design.locks[candidate];
    const ir::Tile& tile = design.tiles[lock.tile];
    if (lock.role == ir::Lock::Role::plain && lock.id == id % per_tile &&
        ir::can_reach(own, tile) &&
        std::pair(*tile.column - *own.column, *tile.row - *own.row) == sides[id / per_tile]) {
      return candidate;
    }
  }
  refuse(fmt::format("the kernel uses lock {}, which the design does not declare", id));
}

void KernelPorts::acquire_lock(unsigned id, int amount) {
  awaited_lock = lock_numbered(id);
  awaited_amount = amount;
  LockState& lock = hardware_.locks[awaited_lock];
  lock.add_taker(actor_, false);
  block_until(Wait::lock, [&] { return lock.try_take(amount); });
  if (agent_ != nullptr) hardware_.monitor->take_lock(*agent_, awaited_lock, amount);
  log_.use_port({PortEvent::take_lock, awaited_lock, amount});
}

void KernelPorts::release_lock(unsigned id, int amount) {
  const ir::LockId lock = lock_numbered(id);
  if (agent_ != nullptr) hardware_.monitor->give_lock(*agent_, lock, amount);
  hardware_.locks[lock].give(amount);
  log_.use_port({PortEvent::give_lock, lock, amount});
}

}  // namespace ironsand::machine
