#pragma once

/// @file
/// Builds a design from workers and a sequence. This is the place to start.
///
/// A worker is the program of one core. The sequence is what a call runs: it moves the host's
/// tensors into and out of the array. Each is written as a C++ function, its body, which is traced:
/// it runs once on the host, and its operations are recorded for the device.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ironsand/design/control_flow.hpp"
#include "ironsand/design/dma.hpp"
#include "ironsand/design/event_trace.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand {

namespace ir {
struct Design;
}
class Builder;
class Module;
struct SwitchSettings;

/// Sources and compiler settings that `Design::with_kernel_options` applies to all the kernels of a
/// design.
struct KernelOptions {
  /// Each of these becomes the source of any kernel that has none, and whose object file has the
  /// same stem.
  std::vector<std::string> source_files = {};
  /// Folders that are searched for headers after each kernel's own.
  std::vector<std::string> include_dirs = {};
  /// Compiler arguments that follow each kernel's own.
  std::vector<std::string> flags = {};
};

/// A finished description of what the array does. It is immutable, and cheap to copy.
class Design {
 public:
  /// Wraps a design's internal form. This is for Ironsand's own use; a program gets a design from
  /// `Program::finish`.
  explicit Design(std::shared_ptr<const ir::Design> ir) : ir_(std::move(ir)) {}

  /// Returns the NPU that the design was built for.
  Device device() const;
  /// Returns the types of the tensors and numbers that a call passes, in order.
  std::vector<Type> parameters() const;
  /// Returns the declarations of all the kernels that it uses.
  std::vector<Kernel> kernels() const;
  /// Returns a copy whose kernels have these further sources, folders and flags.
  Design with_kernel_options(const KernelOptions& options) const;
  /// Returns the internal form. This is for Ironsand's own use, since that type is not public.
  const ir::Design& ir() const { return *ir_; }

 private:
  std::shared_ptr<const ir::Design> ir_;
};

/// How a worker is named, where it runs, and whether it repeats.
struct WorkerOptions {
  /// What messages and reports call it. It may be left empty.
  std::string name = {};
  /// The core tile that it runs on. By default the compiler chooses a free one.
  std::optional<Tile> tile = {};
  /// If true, the body runs again and again. If false, it runs once, when the design is loaded.
  bool loop = true;
  /// How much of the tile's memory is set aside for the stack. By default it is
  /// `default_stack_bytes`.
  std::optional<std::int64_t> stack_bytes = {};
};

/// How a sequence is named, and how strictly its transfers are checked.
struct SequenceOptions {
  /// Makes it an error to give some transfers a task group and others none.
  bool strict_task_groups = true;
  /// Tells the sequence apart from the program's others. Only `finish_module` takes several.
  std::string name = "sequence";
};

/// An argument of the sequence, which converts to an `Array` if it is a tensor and to a `Value` if
/// it is a number.
class SequenceArgument {
 public:
  /// Wraps a traced argument. `Program::sequence` makes one for each parameter.
  SequenceArgument(std::variant<Array, Value> held, Location where)
      : held_(std::move(held)), where_(where) {}
  /// Gives the host tensor. Throws `TypeError` if the parameter is a scalar.
  operator Array() const;
  /// Gives the number. Throws `TypeError` if the parameter is a tensor.
  operator Value() const;

 private:
  std::variant<Array, Value> held_;
  Location where_;
};

/// A body that takes all the sequence's arguments as one list, for when their number is not fixed.
using SequenceBody = std::function<void(const std::vector<SequenceArgument>&)>;

/// Collects workers and a sequence into a `Design`. Each body is traced as soon as it is added, so
/// it can capture by reference. The design holds only the fifos, buffers and kernels that the
/// bodies reach.
///
///     Program program;
///     program.worker([a = in.cons(), b = out.prod()] {
///       const Array x = a.acquire(), y = b.acquire();
///       for (Value i : range_(64)) y[i] = x[i] + 1;
///       a.release();
///       b.release();
///     });
///     program.sequence({type, type}, [&](Array x, Array y) {
///       in.prod().fill(x);
///       out.cons().drain(y, {.wait = true});
///     });
///     Executable run(program.finish());
class Program {
 public:
  /// Starts a design for `device`, with no workers and no sequence.
  explicit Program(Device device = current_device(), Location where = {});
  ~Program();
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;

  /// Returns the NPU that the design is being built for.
  Device device() const;

  /// Adds a core that runs `body` from the moment the design is loaded, and returns its tile. The
  /// body repeats for ever unless `options.loop` is false.
  Tile worker(const std::function<void()>& body, const WorkerOptions& options = {},
              Location where = {});

  /// Sets what a call does. `parameters` are the types of the call's arguments. `body` takes one
  /// `Array` or `Value` for each, or all of them as a `std::vector<SequenceArgument>`.
  template <class Body>
  void sequence(const std::vector<Type>& parameters, const Body& body,
                const SequenceOptions& options = {}, Location where = {}) {
    if constexpr (std::is_convertible_v<Body, SequenceBody>) {
      trace_sequence(parameters, body, std::nullopt, options, where);
    } else {
      spread_sequence(parameters, std::function(body), options, where);
    }
  }

  /// Places at most `count` workers in each column, from 1 to 4, so that they spread over more
  /// columns. It applies to workers whose tile has no row.
  void limit_cores_per_column(int count, Location where = {});

  /// Includes a tile in the design even if nothing is put on it.
  void add(const Tile& tile);
  /// Includes an end of a fifo in the design even if no body uses it.
  void add(const FifoEnd& end);
  /// Includes a buffer in the design even if no body uses it.
  void add(const Buffer& buffer);
  /// Includes a lock in the design even if no body uses it.
  void add(const Lock& lock);
  /// Includes a kernel in the design even if no worker calls it.
  void add(const Kernel& kernel);

  /// Routes a stream from `source` to `target`. Several flows from one source make a broadcast.
  void flow(const Port& source, const Port& target, Location where = {});
  /// Delivers the packets of `source` that carry `id` to every target. With `keep_header`, the
  /// targets also receive each packet's header word.
  void packet_flow(int id, const Port& source, const std::vector<Port>& targets,
                   bool keep_header = false, Location where = {});
  /// Routes a stream that carries a trace, tokens or control packets. With `packet_id` it is a
  /// packet flow.
  void control_flow(const SwitchPort& source, const std::vector<SwitchPort>& targets,
                    std::optional<int> packet_id = {}, bool keep_header = false,
                    Location where = {});
  /// Sets the connections of a tile's stream switch explicitly, in place of flows that the compiler
  /// routes. `SwitchSettings` is in `<ironsand/design/switches.hpp>`.
  void set_switch(const Tile& tile, const SwitchSettings& settings, Location where = {});
  /// Returns the lowest DMA channel of `tile` that no flow so far uses in that direction. Fifos are
  /// not counted.
  int free_channel(const Tile& tile, Direction direction);
  /// Starts a chain of descriptors on a channel when the design is loaded.
  void dma(const Channel& channel, const std::vector<Descriptor>& chain,
           const ChainOptions& options = {}, Location where = {});
  /// Gives a shim's channel a name, which the sequence can then use as a `TaskTarget`. Throws if
  /// the channel is not on a shim.
  void shim_port(const std::string& name, const Channel& channel, Location where = {});
  /// Returns whether the shim channel of the shim port or fifo called `name` sends into the array
  /// or receives from it.
  Direction shim_direction(const std::string& name, Location where = {}) const;
  /// Lets the kernels on the core `source` send cascade words to those on `target`, which must be
  /// its neighbour to the south or east.
  void cascade(const Tile& source, const Tile& target, Location where = {});

  /// Sets up the device's trace units, whose record `Capture::event_trace` returns. Reports and
  /// predicted timelines do not need this.
  void enable_trace(const EventTraceOptions& options = {}, Location where = {});

  /// Checks that everything is connected and well formed, and returns the design. `name` is the
  /// device's symbol in MLIR. Any later use of the program throws `StateError`.
  Design finish(const std::string& name = "main");
  /// Does what `finish` does, for a program that has several sequences, or that `compose` will join
  /// with others.
  Module finish_module(const std::string& name = "main");

 private:
  void trace_sequence(const std::vector<Type>& parameters, const SequenceBody& body,
                      std::optional<std::size_t> arity, const SequenceOptions& options,
                      Location where);

  template <class... Args>
  void spread_sequence(const std::vector<Type>& parameters,
                       const std::function<void(Args...)>& body, const SequenceOptions& options,
                       Location where) {
    const auto spread = [&](const std::vector<SequenceArgument>& arguments) {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        body(arguments[I]...);
      }(std::index_sequence_for<Args...>{});
    };
    trace_sequence(parameters, spread, sizeof...(Args), options, where);
  }

  Builder& builder() const;

  std::unique_ptr<Builder> builder_;
};

}  // namespace ironsand
