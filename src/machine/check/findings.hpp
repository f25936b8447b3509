#pragma once

// A finding is a warning about something that a device would run anyway, such as a race. The run
// goes on, and each finding is reported once.

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand::machine {

/// The warnings of one loaded design. Any thread may add one; the calling thread reports them.
class Findings {
 public:
  explicit Findings(bool strict) : strict_(strict) {}

  /// Keeps it unless the same kind was seen at the same lines before. If strict, throws it.
  void warn(Diagnostic diagnostic);
  void report_new();
  /// Lets a finding be reported once more, if it happens again.
  void forget() { seen_.clear(); }
  bool is_strict() const { return strict_; }
  /// Only while no thread runs the array.
  bool any() const { return !seen_.empty(); }

  /// Those that were known before anything ran.
  std::vector<Diagnostic> at_load;

 private:
  bool strict_;
  std::mutex mutex_;
  std::set<std::string> seen_;
  std::vector<Diagnostic> unreported_;
};

}  // namespace ironsand::machine
