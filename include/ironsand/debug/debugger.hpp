#pragma once

/// @file
/// An interactive prompt at which a run can be stopped and inspected.

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace ironsand {

/// How a debugger talks to its user. A function that is left empty uses standard input or output.
struct Console {
  /// Shows the prompt and returns the user's command. If it returns nothing, the program runs on
  /// without any more stops.
  std::function<std::optional<std::string>(const std::string& prompt)> read = {};
  /// Shows one or more lines of text. The last has no line break.
  std::function<void(const std::string& text)> write = {};
};

/// While this object lives, the next call of any design stops at a prompt, and so do breakpoints,
/// deadlocks and crashes. The command `help` lists the others, and `quit` ends the call with a
/// `StateError`.
///
/// `IRONSAND_DEBUG=1` gives a whole process a debugger, whose `quit` ends the process.
class Debugger {
 public:
  /// Starts debugging. The first stop comes before the next call of a design.
  explicit Debugger(Console console = {});
  ~Debugger();
  Debugger(Debugger&&) noexcept;
  Debugger& operator=(Debugger&&) noexcept;

  /// Ends debugging, so that later calls run without stops.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ironsand
