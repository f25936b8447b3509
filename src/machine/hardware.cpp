#include "machine/hardware.hpp"

#include "core/fail.hpp"

namespace ironsand::machine {

Hardware::Hardware(const Image& own_image, std::byte* own_memory, bool strict)
    : image(own_image), memory(own_memory), descriptors(image), findings(strict) {
  follow_image();
}

void Hardware::follow_image() {
  locks.resize(image.design.locks.size());
  if (monitor) monitor->follow_image();
  for (ir::LockId id = 0; id < std::ssize(locks); ++id) {
    locks[id].is_acquired = image.uses.may_acquire(id);
    locks[id].learns_takers = !image.uses.is_known();
  }
}

void Hardware::set_lock(ir::LockId id, int value) {
  if (monitor) monitor->set_lock(id, value);
  locks[id].value = value;
  locks[id].wake_takers();
}

void Hardware::warn_of_lost_release(ir::LockId id, int amount, const Location& where) {
  // Each later release would say the same.
  if (locks[id].value - amount > std::max(max_lock_value, image.design.locks[id].initial_value))
    return;
  const ir::Lock& lock = image.design.locks[id];
  findings.warn(
      {Kind::deadlock,
       where.known() ? where : lock.where,
       fmt::format("this releases {} past {}, the most that a lock holds, so a device loses the "
                   "release",
                   image.design.describe_lock(id), max_lock_value),
       {{lock.where, lock.end != ir::none
                         ? "whoever waits for it there can hang; lower the depth or repeat count"
                         : "whoever waits for it there can hang; start the lock lower, or make "
                           "the releases wait for the acquires with a second lock"}}});
}

}  // namespace ironsand::machine
