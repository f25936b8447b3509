#include "machine/core/kernel_ports.hpp"

#include <cstring>
#include <utility>

#include "compile/address_map.hpp"
#include "core/fail.hpp"

namespace ironsand::machine {

bool KernelPorts::run(const std::function<void()>& call, Location where) {
  call_line_ = where;
  if (!fiber_) fiber_ = std::make_unique<os::Fiber>();
  if (fiber_->is_suspended()) {
    fiber_->resume();
  } else {
    fiber_->start(call);
  }
  if (refusal_) throw Error(*std::exchange(refusal_, std::nullopt));
  return !fiber_->is_suspended();
}

void KernelPorts::reset() {
  if (is_waiting()) fiber_.reset();
  if (cascade_out == nullptr) return;
  cascade_out->words.clear();
  cascade_out->clocks.clear();
}

void KernelPorts::refuse(std::string message) {
  refusal_ = {Kind::routing, Location::unknown(), std::move(message)};
  while (true) fiber_->suspend();
}

template <class Attempt>
void KernelPorts::block_until(PortWait reason, const Attempt& attempt) {
  wait = reason;
  ++actor_.island().rounds;
  actor_.island().work += 16;
  while (!attempt()) fiber_->suspend();
}

void KernelPorts::put_cascade(const void* word) {
  if (cascade_out == nullptr)
    refuse("the kernel writes to the cascade, and no cascade flow starts at its tile");
  block_until(PortWait::cascade_out,
              [&] { return cascade_out->words.size() < CascadeLink::capacity; });
  std::memcpy(cascade_out->words.emplace_back().data(), word, cascade_word_bytes);
  if (agent_ != nullptr) cascade_out->clocks.give(*agent_, 1);
  cascade_out->target->wake();
  log_.use_port({PortEvent::put_cascade});
}

void KernelPorts::get_cascade(void* word) {
  if (cascade_in == nullptr)
    refuse("the kernel reads the cascade, and no cascade flow ends at its tile");
  block_until(PortWait::cascade_in, [&] { return !cascade_in->words.empty(); });
  std::memcpy(word, cascade_in->words.front().data(), cascade_word_bytes);
  cascade_in->words.pop_front();
  if (agent_ != nullptr) cascade_in->clocks.take(*agent_, 1);
  cascade_in->source->wake();
  log_.use_port({PortEvent::get_cascade});
}

void KernelPorts::put_stream(std::uint32_t word) {
  if (stream_out.stream == nullptr)
    refuse("the kernel writes to its stream port, and no flow starts there");
  block_until(PortWait::stream_out,
              [&] { return stream_out.stream->put_word(stream_out.channel, word, agent_); });
  log_.use_port({PortEvent::put_stream});
}

std::uint32_t KernelPorts::get_stream() {
  if (stream_in.stream == nullptr)
    refuse("the kernel reads its stream port, and no flow ends there");
  std::uint32_t word = 0;
  block_until(PortWait::stream_in,
              [&] { return stream_in.stream->get_word(stream_in.channel, word, agent_); });
  log_.use_port({PortEvent::get_stream});
  return word;
}

ir::LockId KernelPorts::lock_numbered(unsigned id) {
  const ir::Design& design = hardware_.image.design;
  const ir::LockId lock = lock_seen_from_core(design, design.tiles[core_.tile], id);
  if (lock != ir::none && design.locks[lock].role == ir::Lock::Role::plain) return lock;
  refuse(fmt::format("the kernel uses lock {}, which the design does not declare", id));
}

void KernelPorts::acquire_lock(unsigned id, int amount) {
  awaited_lock = lock_numbered(id);
  awaited_amount = amount;
  hardware_.locks[awaited_lock].add_taker(actor_, false);
  block_until(PortWait::lock,
              [&] { return hardware_.acquire({awaited_lock, amount}, actor_, agent_); });
  log_.use_port({PortEvent::take_lock, awaited_lock, amount});
}

void KernelPorts::release_lock(unsigned id, int amount) {
  const ir::LockId lock = lock_numbered(id);
  try {
    hardware_.release(lock, amount, agent_, call_line_);
  } catch (const Error& error) {  // A finding, under `--strict`.
    refusal_ = error.diagnostic();
  }
  while (refusal_) fiber_->suspend();
  log_.use_port({PortEvent::give_lock, lock, amount});
}

}  // namespace ironsand::machine
