#pragma once

/// @file
/// Loads a design on the virtual NPU and calls it.

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/program.hpp"
#include "ironsand/runtime/options.hpp"
#include "ironsand/timing/prediction.hpp"

namespace ironsand {

class Context;

/// What a call passes for a parameter of the sequence: a tensor, or a number for a scalar.
using Argument = std::variant<Tensor, std::int64_t, double>;

/// What a call returns. Its results are in the tensors that it was passed.
struct CallResult {
  /// How long the call is predicted to take on the device. It is never the host's time.
  Prediction predicted_nanoseconds;
};

/// Tile memory that several executables take turns in, as designs take turns on a device. Copies of
/// this object refer to the same memory.
class SharedTiles {
 public:
  /// Allocates new tile memory, large enough for any device.
  SharedTiles();

 private:
  friend class Executable;
  struct State;
  std::shared_ptr<State> state_;
};

/// A design that is compiled for its device and loaded on a virtual NPU of its own. Calls from
/// several threads run one at a time.
class Executable {
 public:
  /// Compiles and loads the design, and throws an `Error` if it does not fit the device. The
  /// workers start now, and their state lasts from call to call. The sequence may load the other
  /// configurations of its module.
  explicit Executable(const Design& design, const Options& options = Options::from_environment());
  /// Loads the design into shared tile memory. Each call then starts with the locks, descriptors,
  /// cores, rounding modes and initial values of a fresh load. The rest of memory holds whatever
  /// the last user of `tiles` left.
  Executable(const Design& design, const SharedTiles& tiles,
             const Options& options = Options::from_environment());
  /// Runs an instruction file on a loaded xclbin. This is for Ironsand's own use, since `Context`
  /// is not public.
  Executable(std::shared_ptr<Context> context, std::string kernel,
             std::vector<std::uint32_t> instructions, Location where);
  ~Executable();
  Executable(Executable&&) noexcept;
  Executable& operator=(Executable&&) noexcept;

  /// Runs the sequence, and returns when it has ended. A tensor needs as many bytes as its
  /// parameter, but may have any shape. Passing floats for integers of the same width, or the
  /// reverse, draws a warning. A deadlock or another fault is thrown, and the next call then starts
  /// from a fresh load.
  CallResult call(std::span<const Argument> arguments, Location where = Location::unknown());

  /// Does what `call` does, with the tensors and numbers written out, as in `run(x, y, 64)`.
  template <class... Args>
  CallResult operator()(const Args&... arguments) {
    const std::initializer_list<Argument> list = {to_argument(arguments)...};
    return call({list.begin(), list.size()});
  }

  /// Gives a `ScratchpadParameter` its value for the calls that follow. Each is 0 at first, and a
  /// worker sees only the low 30 bits. Throws `KeyError` for an unknown name, and `Error` if the
  /// parameter's integer type cannot hold the value.
  void set_parameter(std::string_view name, double value, Location where = {});

  /// Forgets all state, as if the design had been loaded anew.
  void reload();
  /// Returns false once a file that one of its kernels was built from has changed.
  bool is_current() const;
  /// Returns the description that this executable was compiled from.
  const Design& design() const;

 private:
  static Argument to_argument(const Tensor& tensor) { return tensor; }
  static Argument to_argument(std::integral auto number) { return std::int64_t{number}; }
  static Argument to_argument(std::floating_point auto number) { return double{number}; }

  struct State;
  std::unique_ptr<State> state_;
};

/// Throws `StateError` unless the design is for the attached device, or for a narrower one of the
/// same architecture. An `Executable` does not check this, because it has a virtual NPU of its own.
/// A Python script does, because it stands for a program on one machine.
void check_loadable(const Design& design);

/// Compiles the design, without building its kernels or running anything. It throws if the design
/// does not fit the device, and reports the compiler's warnings.
void check_fits(const Design& design);

}  // namespace ironsand
