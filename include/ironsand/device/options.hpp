#pragma once

/// @file
/// The settings that decide how a design is run and checked.

namespace ironsand {

/// The processor whose speeds predictions use. A design for the other device ignores the choice.
enum class Chip {
  usual,       ///< Hawk Point for NPU1, and Krackan for NPU2.
  phoenix,     ///< The first processor with NPU1.
  hawk_point,  ///< The later processor with NPU1, and the default for it.
  krackan,     ///< A processor with NPU2. It stands for Strix too.
};

/// How designs are run. By default an `Executable` takes these from the environment variables that
/// are named below.
struct Options {
  /// Reads each setting from its environment variable. Throws if one has a value that is not
  /// allowed.
  static Options from_environment();

  /// How many host threads may run the design. Results do not depend on it. `IRONSAND_THREADS` sets
  /// it, from 1 to 256; without that variable, `from_environment` gives one for each processor.
  int threads = 1;
  /// Throws each warning as an error. `IRONSAND_STRICT=1` sets it.
  bool strict = false;
  /// Also looks for races, reads of unwritten memory and overruns, on one thread.
  /// `IRONSAND_SANITIZE=1` sets it.
  bool sanitize = false;
  /// How long cores may run without any host transfer moving, before the call ends with a
  /// `[no-progress]` error. With 0 it waits for ever. `IRONSAND_PATIENCE` sets it.
  double patience_seconds = 20;
  /// The processor that times are predicted for. `IRONSAND_CHIP` sets it to `phoenix`,
  /// `hawk-point`, `krackan` or `strix`.
  Chip chip = Chip::usual;
};

}  // namespace ironsand
