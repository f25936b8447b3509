#pragma once

// How the library tells a host's author what went wrong.
// Many hosts ignore the state of a run, so everything is printed as soon as it is known.

#include <string>

#include "core/fail.hpp"
#include "xrt/detail/pimpl.h"

namespace ironsand::host {

Location location_of(xrt::detail::call_site where);

/// Throws `[invalid]`, for a call that XRT would refuse and that has no line to name.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  reject(Location::unknown(), message, std::forward<Args>(args)...);
}

/// The state behind a handle. `type` names the class in the error for an empty one.
template <class State>
State& state_of(const xrt::detail::pimpl<State>& object, std::string_view type) {
  if (!object) refuse("this xrt::{} is empty: it was default-constructed, or moved from", type);
  return *object.get_handle();
}

/// Prints the diagnosis of a failed run. Under `--strict`, the process then exits with 1 whatever
/// the host returns.
void report_failure(const Diagnostic& diagnostic);

/// Prints a mistake of the host's that a device may forgive, once for each line and `topic`. It is
/// a warning, or under `--strict` a failure, and then this returns true.
bool report_finding(Diagnostic diagnostic, const std::string& topic);

}  // namespace ironsand::host
