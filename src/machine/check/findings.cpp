#include "machine/check/findings.hpp"

#include <utility>

namespace ironsand::machine {

void Findings::warn(Diagnostic diagnostic) {
  if (strict_) throw Error(std::move(diagnostic));
  std::string key = std::string(name_of(diagnostic.kind)) + diagnostic.where.text();
  for (const Note& note : diagnostic.notes) key += note.where.text();
  diagnostic.severity = Severity::warning;
  const std::lock_guard guard(mutex_);
  if (seen_.insert(std::move(key)).second) unreported_.push_back(std::move(diagnostic));
}

void Findings::report_new() {
  for (const Diagnostic& diagnostic : std::exchange(unreported_, {})) report(diagnostic);
}

}  // namespace ironsand::machine
