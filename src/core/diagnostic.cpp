#include "ironsand/core/diagnostic.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <mutex>
#include <utility>

namespace ironsand {
namespace {

std::mutex handler_mutex;
DiagnosticHandler current_handler;

}  // namespace

std::string_view name_of(Kind kind) {
  static constexpr std::array names = {"invalid",
                                       "placement",
                                       "memory",
                                       "channels",
                                       "descriptor",
                                       "routing",
                                       "kernel",
                                       "signature",
                                       "stack",
                                       "deadlock",
                                       "no-progress",
                                       "out-of-bounds",
                                       "use-after-release",
                                       "race",
                                       "crash",
                                       "uninitialized",
                                       "alignment",
                                       "leftover",
                                       "mismatch",
                                       "unsupported"};
  static_assert(names.size() == static_cast<std::size_t>(Kind::unsupported) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::string Diagnostic::text() const {
  std::string text =
      fmt::format("{}: {}: {} [{}]", where.text(),
                  severity == Severity::error ? "error" : "warning", message, name_of(kind));
  for (const Note& note : notes) {
    text += fmt::format("\n{}: note: {}", note.where.text(), note.message);
  }
  return text;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.text()),
      diagnostic_(std::make_shared<const Diagnostic>(std::move(diagnostic))) {}

DiagnosticHandler set_diagnostic_handler(DiagnosticHandler handler) {
  const std::lock_guard guard(handler_mutex);
  return std::exchange(current_handler, std::move(handler));
}

void report(const Diagnostic& diagnostic) {
  std::unique_lock guard(handler_mutex);
  const DiagnosticHandler handler = current_handler;
  guard.unlock();
  if (handler) {
    handler(diagnostic);
  } else {
    std::fputs((diagnostic.text() + "\n").c_str(), stderr);
  }
}

}  // namespace ironsand
