#include "findings.hpp"

#include <atomic>
#include <iostream>
#include <mutex>
#include <set>

#include "ironsand/device/options.hpp"
#include "report/report.hpp"

namespace ironsand::host {
namespace {

/// It is made when the library is loaded, and so outlasts the host's own static objects.
struct StrictExit {
  ~StrictExit() {
    if (!has_failed) return;
    reporting::write_requested_files();
    std::cout.flush();
    std::fputs("ironsand: exiting with 1, since --strict found an error\n", stderr);
    std::fflush(nullptr);
    std::_Exit(1);
  }

  std::atomic<bool> has_failed = false;
} strict_exit;

void print(const Diagnostic& diagnostic) {
  // What the host has printed so far then comes first in a log.
  std::fflush(stdout);
  report(diagnostic);
}

}  // namespace

Location location_of(xrt::detail::call_site where) {
  return where.line == 0 ? Location::unknown() : Location::at(where.file, where.line);
}

void report_failure(const Diagnostic& diagnostic) {
  print(diagnostic);
  if (Options::from_environment().strict) strict_exit.has_failed = true;
}

bool report_finding(Diagnostic diagnostic, const std::string& topic) {
  // These are never destroyed, since a host's static objects may still report.
  static auto& mutex = *new std::mutex;
  static auto& printed = *new std::set<std::string>;
  const bool is_strict = Options::from_environment().strict;
  std::unique_lock lock(mutex);
  if (!printed.insert(diagnostic.where.text() + topic).second) return is_strict;
  lock.unlock();
  diagnostic.severity = is_strict ? Severity::error : Severity::warning;
  is_strict ? report_failure(diagnostic) : print(diagnostic);
  return is_strict;
}

}  // namespace ironsand::host
