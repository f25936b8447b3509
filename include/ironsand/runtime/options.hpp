#pragma once

namespace ironsand {

/// How designs run. Each default comes from the environment variable that is named beside it.
struct Options {
  static Options from_environment();

  /// `IRONSAND_THREADS`, else every core. Results do not depend on it.
  int threads = 1;
  /// `IRONSAND_STRICT`: a warning is an error.
  bool strict = false;
  /// `IRONSAND_SANITIZE`: also looks for races, unset reads and overruns in all memory.
  bool sanitize = false;
  /// `IRONSAND_PATIENCE`: how long cores may run without a host transfer moving, before a call ends
  /// in `[no-progress]`. 0 waits for ever.
  double patience_seconds = 20;
};

}  // namespace ironsand
