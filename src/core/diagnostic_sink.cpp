#include "core/diagnostic_sink.hpp"

#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace ironsand {
namespace {

std::mutex handler_mutex;
// It is never destroyed, because another thread may report while the process exits.
DiagnosticHandler& current_handler = *new DiagnosticHandler;
auto& hearers = *new std::vector<std::weak_ptr<const DiagnosticHandler>>;

std::string json_text(const Diagnostic& diagnostic) {
  const auto at = [](Location where, const std::string& message) {
    return nlohmann::ordered_json{{"file", where.file}, {"line", where.line}, {"message", message}};
  };
  nlohmann::ordered_json entry = at(diagnostic.where, diagnostic.message);
  entry["severity"] = diagnostic.severity == Severity::error ? "error" : "warning";
  entry["kind"] = name_of(diagnostic.kind);
  entry["notes"] = nlohmann::ordered_json::array();
  for (const Note& note : diagnostic.notes) entry["notes"].push_back(at(note.where, note.message));
  return entry.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

/// Writes over the closing bracket, so that the file is whole after each entry, whichever process
/// adds it and however that process ends.
void append_to_array(const std::string& path, const std::string& entry) try {
  constexpr std::string_view opening = "[";
  constexpr std::string_view closing = "\n]\n";
  const os::LockedFile file(path);
  const std::int64_t body_end = file.size() - std::ssize(closing);
  const bool is_first = body_end <= std::ssize(opening);
  file.write_at(is_first ? 0 : body_end,
                std::string(is_first ? opening : ",") + "\n" + entry + std::string(closing));
} catch (const std::system_error& error) {
  std::fputs((path + ": " + error.code().message() + "\n").c_str(), stderr);
}

}  // namespace

DiagnosticHandler set_diagnostic_handler(DiagnosticHandler handler) {
  const std::lock_guard guard(handler_mutex);
  return std::exchange(current_handler, std::move(handler));
}

std::shared_ptr<const void> hear_diagnostics(DiagnosticHandler hear) {
  const auto hearer = std::make_shared<const DiagnosticHandler>(std::move(hear));
  const std::lock_guard guard(handler_mutex);
  std::erase_if(hearers, [](const auto& other) { return other.expired(); });
  hearers.push_back(hearer);
  return hearer;
}

void report(const Diagnostic& diagnostic) {
  const std::string path = os::environment("IRONSAND_DIAGNOSTICS_JSON");
  if (!path.empty()) append_to_array(path, json_text(diagnostic));
  std::unique_lock guard(handler_mutex);
  const DiagnosticHandler handler = current_handler;
  const auto others = hearers;
  guard.unlock();
  for (const auto& other : others) {
    if (const auto hear = other.lock()) (*hear)(diagnostic);
  }
  if (handler) return handler(diagnostic);
  const std::string text =
      os::standard_error_is_terminal() ? diagnostic.terminal_text() : diagnostic.text();
  std::fputs((text + "\n").c_str(), stderr);
}

}  // namespace ironsand
