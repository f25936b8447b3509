#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand::testing {

/// The text of the error that `action` throws, or a text that says there was none.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

/// Matches a text that has every one of the parts.
template <class... Parts>
auto Says(const Parts&... parts) {
  return ::testing::AllOf(::testing::HasSubstr(parts)...);
}

/// Collects the warnings that are reported while it lives.
class Warnings {
 public:
  Warnings()
      : previous_(set_diagnostic_handler(
            [this](const Diagnostic& warning) { texts.push_back(warning.text()); })) {}
  ~Warnings() { set_diagnostic_handler(previous_); }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;

  std::vector<std::string> texts;

 private:
  DiagnosticHandler previous_;
};

}  // namespace ironsand::testing
