#pragma once

namespace ironsand {

/// The processor whose speeds predictions use. A design for the other device ignores the choice.
enum class Chip {
  usual,       ///< Hawk Point for NPU1, and Krackan for NPU2.
  phoenix,     ///< NPU1.
  hawk_point,  ///< NPU1.
  krackan,     ///< NPU2. It stands for Strix too.
};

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
  /// `IRONSAND_CHIP`: `phoenix`, `hawk-point`, `krackan` or `strix`.
  Chip chip = Chip::usual;
};

}  // namespace ironsand
