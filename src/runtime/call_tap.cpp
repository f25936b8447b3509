#include "runtime/call_tap.hpp"

#include <array>
#include <atomic>
#include <mutex>

namespace ironsand {
namespace {

std::atomic<bool> has_tap = false;
std::mutex tap_mutex;
std::shared_ptr<const CallTap> the_tap;

}  // namespace

std::shared_ptr<const CallTap> call_tap() {
  if (!has_tap) return nullptr;
  const std::lock_guard guard(tap_mutex);
  return the_tap;
}

bool set_call_tap(std::shared_ptr<const CallTap> tap) {
  const std::lock_guard guard(tap_mutex);
  if (tap && the_tap) return false;
  the_tap = std::move(tap);
  has_tap = the_tap != nullptr;
  return true;
}

CallScope*& CallScope::innermost(Of what) {
  thread_local std::array<CallScope*, 2> scopes = {};
  return scopes[static_cast<int>(what)];
}

}  // namespace ironsand
