#pragma once

/// @file
/// Errors and warnings: what they hold, how they are thrown, and how to receive the warnings.

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// What sort of fault a diagnostic reports. Its first line ends with this name in brackets.
enum class Kind {
  invalid,     ///< An argument or a design breaks a rule of the API.
  placement,   ///< A tile does not exist, or the design's parts cannot all be given one.
  memory,      ///< A tile has too little memory or too few locks for the design.
  channels,    ///< A tile needs more DMA channels than it has.
  descriptor,  ///< A transfer does not fit the fields or the number of the DMA's descriptors.
  routing,     ///< The stream switches cannot carry the design's streams.
  kernel,      ///< A kernel's source is missing, does not build, or would misbehave on a device.
  signature,   ///< A kernel or design is called with the wrong number, types or sizes of arguments.
  stack,       ///< A kernel's local variables are estimated to overflow the core's stack.
  deadlock,    ///< The call waits for something that nothing can provide any more.
  no_progress,        ///< Cores keep running, but no host data has moved for too long.
  out_of_bounds,      ///< An index, a pattern or a kernel reaches outside its array.
  use_after_release,  ///< A fifo's object is used or released while the worker does not hold it.
  race,               ///< A result depends on timing, since nothing orders two accesses.
  crash,              ///< A kernel or a worker faulted, as on a null pointer or a division by zero.
  uninitialized,      ///< Memory is read or sent before anything has written it.
  alignment,          ///< A vector is loaded or stored at an address that is not aligned for it.
  leftover,           ///< A call ends with input unread, or with a transfer unfinished.
  mismatch,           ///< Two things that must agree do not, such as a result and its reference.
  unsupported,        ///< The program uses something that Ironsand does not implement.
  timeout,            ///< The call is predicted to outlast the driver's limit of 2 seconds.
  assertion,          ///< A condition that the design asserted is false.
};

/// Returns the name as messages print it, with hyphens, such as "out-of-bounds".
std::string_view name_of(Kind kind);

/// Whether a diagnostic stops the program.
enum class Severity {
  warning,  ///< It is reported and the run goes on. In strict mode it is thrown instead.
  error,    ///< It is thrown as an `Error`.
};

/// A further line of a diagnostic, which gives a step toward the cause or says what to change.
struct Note {
  /// The line of the user's program that the note is about.
  Location where;
  /// The text that is printed after "note:".
  std::string message;
};

/// One error or warning, with the line that caused it and the notes that explain it.
struct Diagnostic {
  /// The sort of fault. A program should test this, and not the wording.
  Kind kind;
  /// The line of the user's program at which the cause lies, if it is known.
  Location where;
  /// What went wrong, without the location, the severity or the kind.
  std::string message;
  /// Further lines, in the order in which they are printed.
  std::vector<Note> notes = {};
  /// Whether it is printed as an error or as a warning.
  Severity severity = Severity::error;

  /// Formats it as a compiler would: `file:line: error: message [kind]`, and then a line for each
  /// note.
  std::string text() const;
  /// Formats it for a terminal, with the source lines quoted, and in colour unless `NO_COLOR` is
  /// set.
  std::string terminal_text() const;
};

/// The base of the exceptions that Ironsand throws. `what()` gives the diagnostic's text.
class Error : public std::runtime_error {
 public:
  /// Wraps a diagnostic so that it can be thrown. Nothing is printed.
  explicit Error(Diagnostic diagnostic);
  /// Returns the location, message and notes as separate fields.
  const Diagnostic& diagnostic() const { return *diagnostic_; }
  /// Returns the sort of fault, for a handler that treats some sorts differently.
  Kind kind() const { return diagnostic_->kind; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // Copying an exception must not throw.
};

/// Thrown for an argument of the wrong type, or for too many or too few arguments.
struct TypeError : Error {
  using Error::Error;
};
/// Thrown for an index or a bound outside its range.
struct IndexError : Error {
  using Error::Error;
};
/// Thrown when something is looked up by a name that nothing has.
struct KeyError : Error {
  using Error::Error;
};
/// Thrown for a call that is right in itself, but is made at the wrong time or place.
struct StateError : Error {
  using Error::Error;
};

/// A function that receives each reported diagnostic. Install one with `set_diagnostic_handler`.
using DiagnosticHandler = std::function<void(const Diagnostic&)>;

/// Sends reported diagnostics to `handler` from now on, and returns the previous handler. An empty
/// handler restores the default, which prints them on standard error.
DiagnosticHandler set_diagnostic_handler(DiagnosticHandler handler);

/// Hands a diagnostic to the handler, and adds it to the JSON array in the file that
/// `IRONSAND_DIAGNOSTICS_JSON` names, if any. Warnings arrive here; errors are thrown instead.
void report(const Diagnostic& diagnostic);

}  // namespace ironsand
