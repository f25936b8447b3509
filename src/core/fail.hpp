#pragma once

// Most errors are one formatted sentence at one line of the user's. These helpers throw such
// errors, and spell the counts in them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// Throws an error that needs no notes.
template <class Exception = Error, class... Args>
[[noreturn]] void fail(Kind kind, Location where, fmt::format_string<Args...> message,
                       Args&&... args) {
  throw Exception({kind, where, fmt::format(message, std::forward<Args>(args)...)});
}

/// Throws `[invalid]`: the user asked for something that has no meaning.
template <class Exception = Error, class... Args>
[[noreturn]] void reject(Location where, fmt::format_string<Args...> message, Args&&... args) {
  fail<Exception>(Kind::invalid, where, message, std::forward<Args>(args)...);
}

/// "1 object", "3 objects".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ironsand
