#include "ironsand/design/lock.hpp"

#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

int checked_lock_value(int value, Location where) {
  if (value < 0 || value > max_lock_value) {
    reject(where, "a lock counts from 0 to {}, so {} cannot be used", max_lock_value, value);
  }
  return value;
}

}  // namespace

Lock::Lock(const Tile& tile, LockOptions options, Location where) {
  checked_lock_value(options.initial_value, where);
  node_ = std::make_shared<const Node>(Node{tile, std::move(options), where});
}

void Lock::use(LockAction action, int amount, Location where) const {
  Trace& trace = Trace::in_worker("acquiring or releasing a lock", where);
  trace.emit({ir::UseLock{trace.builder().id_of(*this), action, checked_lock_value(amount, where)},
              where});
}

void Lock::set(int value, Location where) const {
  Trace& trace = Trace::in_sequence("setting a lock", where);
  trace.emit({ir::SetLock{trace.builder().id_of(*this), checked_lock_value(value, where)}, where});
}

Barrier::Barrier(Location where) : declared_(std::make_shared<const Location>(where)) {}

void Barrier::wait_for(int value, Location where) const {
  Trace& trace = Trace::in_worker("waiting at a barrier", where);
  const ir::LockId lock = trace.builder().barrier_lock(*this, *trace.worker(), where);
  trace.emit(
      {ir::UseLock{lock, LockAction::acquire_exact, checked_lock_value(value, where)}, where});
}

void Barrier::release(int value, Location where) const {
  Trace& trace = Trace::in_worker("releasing a barrier", where);
  const ir::LockId lock = trace.builder().barrier_lock(*this, *trace.worker(), where);
  trace.emit({ir::UseLock{lock, LockAction::release, checked_lock_value(value, where)}, where});
}

void Barrier::set(int value, Location where) const {
  Trace& trace = Trace::in_sequence("setting a barrier", where);
  checked_lock_value(value, where);
  for (const ir::LockId lock : trace.builder().close_barrier(*this)) {
    trace.emit({ir::SetLock{lock, value}, where});
  }
}

}  // namespace ironsand
