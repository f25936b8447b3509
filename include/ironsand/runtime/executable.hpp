#pragma once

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

struct CallResult {
  /// How long the call is predicted to take on the device. It is never the host's time.
  Prediction predicted_nanoseconds;
};

/// Tile memory that executables take turns in, as designs take turns on a device.
class SharedTiles {
 public:
  SharedTiles();

 private:
  friend class Executable;
  struct State;
  std::shared_ptr<State> state_;
};

/// A design compiled for its device and loaded on a virtual NPU of its own. Calls are serialised.
class Executable {
 public:
  /// Throws what the device's compiler would refuse. The workers start now, and their state lasts
  /// from call to call. The sequence may load the other devices of its module.
  explicit Executable(const Design& design, const Options& options = Options::from_environment());
  /// Each call starts from the state of a load: locks, descriptors, cores, rounding modes and
  /// initial values. The rest of memory is whatever the last user of `tiles` left.
  Executable(const Design& design, const SharedTiles& tiles,
             const Options& options = Options::from_environment());
  /// For Ironsand's own layers: runs instructions on a kernel of a context, which is not public.
  Executable(std::shared_ptr<Context> context, std::string kernel,
             std::vector<std::uint32_t> instructions, Location where);
  ~Executable();
  Executable(Executable&&) noexcept;
  Executable& operator=(Executable&&) noexcept;

  /// Runs the sequence. A tensor needs as many bytes as its parameter; its shape is free.
  /// Floats for integers of one width, or the reverse, get a warning. After an error, the next call
  /// starts from a fresh load.
  CallResult call(std::span<const Argument> arguments, Location where = Location::unknown());

  template <class... Args>
  CallResult operator()(const Args&... arguments) {
    const std::initializer_list<Argument> list = {to_argument(arguments)...};
    return call({list.begin(), list.size()});
  }

  /// Gives a `ScratchpadParameter` its value for the calls that follow. Each is 0 at first. A
  /// worker sees only the low 30 bits.
  void set_parameter(std::string_view name, double value, Location where = {});

  /// Forgets all state, as if the design had been loaded anew.
  void reload();
  /// False once a file that one of its kernels was built from has changed.
  bool is_current() const;
  const Design& design() const;

 private:
  static Argument to_argument(const Tensor& tensor) { return tensor; }
  static Argument to_argument(std::integral auto number) { return std::int64_t{number}; }
  static Argument to_argument(std::floating_point auto number) { return double{number}; }

  struct State;
  std::unique_ptr<State> state_;
};

/// Throws unless the design is for the attached device, or for a narrower one of its architecture.
/// An `Executable` has a device of its own and does not ask; a script, which stands for a program
/// on one machine, does.
void check_loadable(const Design& design);

/// Throws what the device's compiler would refuse, without building kernels or running anything.
void check_fits(const Design& design);

}  // namespace ironsand
