#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// What went wrong. A diagnostic's first line ends with this name in brackets.
enum class Kind {
  invalid,
  placement,
  memory,
  channels,
  descriptor,
  routing,
  kernel,
  signature,
  stack,
  deadlock,
  no_progress,
  out_of_bounds,
  use_after_release,
  race,
  crash,
  uninitialized,
  alignment,
  leftover,
  mismatch,
  unsupported,
  timeout,
  assertion,
};

std::string_view name_of(Kind kind);

enum class Severity { warning, error };

struct Note {
  Location where;
  std::string message;
};

struct Diagnostic {
  Kind kind;
  Location where;
  std::string message;
  std::vector<Note> notes = {};
  Severity severity = Severity::error;

  /// In the compiler convention: `file:line: error: message [kind]`, then a line for each note.
  std::string text() const;
  /// The same for a terminal: with the source lines, and in colour unless `NO_COLOR` is set.
  std::string terminal_text() const;
};

/// Everything that Ironsand throws. `what()` is the diagnostic's text.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  const Diagnostic& diagnostic() const { return *diagnostic_; }
  Kind kind() const { return diagnostic_->kind; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // Copying an exception must not throw.
};

/// An argument of the wrong sort, or too many or too few.
struct TypeError : Error {
  using Error::Error;
};
/// An index or bound outside its range.
struct IndexError : Error {
  using Error::Error;
};
/// A name that stands for nothing.
struct KeyError : Error {
  using Error::Error;
};
/// A call that is right in itself, at the wrong time or place.
struct StateError : Error {
  using Error::Error;
};

using DiagnosticHandler = std::function<void(const Diagnostic&)>;

/// Redirects reported diagnostics and returns the previous handler. An empty one prints them on
/// standard error, as at start-up.
DiagnosticHandler set_diagnostic_handler(DiagnosticHandler handler);

/// Hands a diagnostic to the handler, and adds it to the JSON array in the file that
/// `IRONSAND_DIAGNOSTICS_JSON` names, if any. Warnings arrive here; errors are thrown instead.
void report(const Diagnostic& diagnostic);

}  // namespace ironsand
