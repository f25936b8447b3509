#pragma once

// A context is what a driver gives a host for an xclbin or a full ELF. It runs whatever
// instructions it is handed on the configuration that is loaded, and keeps the tiles' state.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/runtime/executable.hpp"
#include "machine/host_use.hpp"
#include "runtime/artifact.hpp"

namespace ironsand {

struct RunRequest {
  /// A run of another kernel than the last loads that kernel's configuration.
  std::string_view kernel;
  /// A transaction, whose header says how many of the words count. With none, the kernel's own
  /// sequence is run.
  std::span<const std::uint32_t> instructions = {};
  /// Tensors may have any dtype and size, since each transfer is checked against its buffer. There
  /// may be spare ones, and a number may stand for one that is not used.
  std::span<const Argument> arguments = {};
  std::span<const std::uint32_t> scratchpad = {};
  Location where = Location::unknown();
};

struct RunResult {
  Prediction predicted_nanoseconds;
  /// One for each argument.
  std::vector<HostUse> uses;
};

/// Any thread may call it, and runs are serialised.
class Context {
 public:
  /// Throws unless the attached device can load every kernel. Nothing is compiled before it is run.
  explicit Context(Artifact artifact, const Options& options = Options::from_environment());
  /// For one design with a device of its own, as the kernel "". It is compiled at once.
  Context(const Design& design, const Options& options);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// After an error, the next run starts from a fresh load.
  RunResult run(const RunRequest& request);
  /// Compiles a kernel's configuration and builds its code, as its first run would.
  void prepare(std::string_view kernel, Location where = {});
  /// Forgets all state.
  void reload();
  /// False once a file that one of its kernels was built from has changed.
  bool is_current() const;
  const Artifact& artifact() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The number that a sequence's parameter gets from an argument that is no tensor. Throws
/// `[signature]` if it does not fit. `position` counts from 0.
Scalar number_for(const Type& parameter, const Argument& argument, std::size_t position,
                  Location where);

}  // namespace ironsand
