#pragma once

// The debugger's prompt reads commands, and keeps the breakpoints and the stops so far. It sees
// only a copy of the Machine at each stop, which is how `back` can show an earlier one.

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/image.hpp"
#include "ironsand/debug/debugger.hpp"

namespace ironsand::debug {

/// All that the commands can show of one moment.
struct Stop {
  struct Object {
    std::int64_t number;
    Tensor values;
  };

  /// Why the run has stopped.
  std::string heading;
  /// False if it came only from a `step`.
  bool is_break;
  std::shared_ptr<const Image> image;
  std::vector<std::string> waits;
  std::map<std::string, Tensor, std::less<>> buffers;
  /// The newest object of each fifo that has had one.
  std::map<std::string, Object, std::less<>> newest;
};

struct Breakpoint {
  enum class Kind { object, line, element };

  Kind kind;
  /// A fifo, the end of a file's path, or a buffer.
  std::string name;
  /// An object, a line or a flat index. Without it, any object or element.
  std::optional<std::int64_t> number;
  int id = 0;

  bool is_at(const Location& where) const;
};

class Prompt {
 public:
  enum class Next { step, run, detach, quit };

  explicit Prompt(Console console);
  /// Shows the stop, and takes commands until one of them lets the run go on.
  Next stop_at(Stop stop);
  const std::vector<Breakpoint>& breakpoints() const { return breakpoints_; }

 private:
  std::optional<Next> obey(const std::string& line);
  std::optional<Next> go_forward(Next next);
  void go_back();
  void add_break(const std::string& text);
  void add_watch(const std::string& text);
  void add(Breakpoint breakpoint, const std::string& note);
  void remove(const std::string& text);
  void print(const std::string& text) const;
  const Stop& shown() const { return stops_[position_]; }

  Console console_;
  std::vector<Breakpoint> breakpoints_;
  int breakpoints_made_ = 0;
  std::deque<Stop> stops_;
  std::size_t position_ = 0;
  std::string last_command_;
};

}  // namespace ironsand::debug
