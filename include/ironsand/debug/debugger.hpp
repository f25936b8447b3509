#pragma once

// A prompt at which a run can be stopped and looked into.

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace ironsand {

/// How a debugger talks to its user. What is left empty uses standard input and output.
struct Console {
  /// Shows the prompt and returns a command. After nothing, the program runs on without stops.
  std::function<std::optional<std::string>(const std::string& prompt)> read = {};
  /// Shows one or more lines, which do not end in a line break.
  std::function<void(const std::string& text)> write = {};
};

/// While it lives, the next call of any design stops at a prompt, and so do breakpoints, deadlocks
/// and crashes. `help` lists the commands, and `quit` ends the call with a `StateError`.
/// `IRONSAND_DEBUG=1` gives a whole process one, whose `quit` ends the process.
class Debugger {
 public:
  explicit Debugger(Console console = {});
  ~Debugger();
  Debugger(Debugger&&) noexcept;
  Debugger& operator=(Debugger&&) noexcept;

  /// Later calls run as if it were not there.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ironsand
