// Where reported diagnostics go.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand {
namespace {

std::mutex handler_mutex;
DiagnosticHandler current_handler;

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
bool append_to_array(const char* path, const std::string& entry) {
  constexpr std::string_view opening = "[";
  constexpr std::string_view closing = "\n]\n";
  const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return false;
  flock(file, LOCK_EX);
  const off_t body_end = lseek(file, 0, SEEK_END) - std::ssize(closing);
  const bool is_first = body_end <= std::ssize(opening);
  const std::string text =
      std::string(is_first ? opening : ",") + "\n" + entry + std::string(closing);
  const bool is_written =
      pwrite(file, text.data(), text.size(), is_first ? 0 : body_end) == std::ssize(text);
  close(file);
  return is_written;
}

}  // namespace

DiagnosticHandler set_diagnostic_handler(DiagnosticHandler handler) {
  const std::lock_guard guard(handler_mutex);
  return std::exchange(current_handler, std::move(handler));
}

void report(const Diagnostic& diagnostic) {
  const char* path = std::getenv("IRONSAND_DIAGNOSTICS_JSON");
  if (path != nullptr && *path != '\0' && !append_to_array(path, json_text(diagnostic)))
    std::perror(path);
  std::unique_lock guard(handler_mutex);
  const DiagnosticHandler handler = current_handler;
  guard.unlock();
  if (handler) return handler(diagnostic);
  const std::string text =
      isatty(STDERR_FILENO) != 0 ? diagnostic.terminal_text() : diagnostic.text();
  std::fputs((text + "\n").c_str(), stderr);
}

}  // namespace ironsand
