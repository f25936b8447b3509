#pragma once

/// @file
/// The base class of XRT's objects, each of which is a handle whose copies share one state. It also
/// has the type in which some functions take the caller's line, so that a diagnostic can name it.

// Hosts rely on XRT's headers for these.
#include <sys/time.h>
#include <sys/types.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace xrt::detail {

template <class State>
class pimpl {
 public:
  pimpl() = default;
  explicit pimpl(std::shared_ptr<State> state) : handle(std::move(state)) {}

  const std::shared_ptr<State>& get_handle() const { return handle; }
  /// False for an object that was default-constructed or moved from.
  explicit operator bool() const { return handle != nullptr; }
  bool operator<(const pimpl& other) const { return handle < other.handle; }

 protected:
  std::shared_ptr<State> handle;
};

/// A line of the host program. As a default argument, `call_site::here()` is the caller's.
struct call_site {
  static call_site here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file = "";
  unsigned line = 0;
};

}  // namespace xrt::detail
