#pragma once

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

/// What applies to all the kernels of a design.
struct KernelOptions {
  /// The source of each kernel that has none of its own, and whose object file has the same stem.
  std::vector<std::string> source_files = {};
  std::vector<std::string> include_dirs = {};
  std::vector<std::string> flags = {};
};

/// A finished description of what the array does. It is immutable, and cheap to copy.
class Design {
 public:
  explicit Design(std::shared_ptr<const ir::Design> ir) : ir_(std::move(ir)) {}

  Device device() const;
  /// What a call passes, in order.
  std::vector<Type> parameters() const;
  std::vector<Kernel> kernels() const;
  Design with_kernel_options(const KernelOptions& options) const;
  /// For Ironsand's own layers; the type is not public.
  const ir::Design& ir() const { return *ir_; }

 private:
  std::shared_ptr<const ir::Design> ir_;
};

struct WorkerOptions {
  std::string name = {};
  std::optional<Tile> tile = {};
  /// False runs the body once, at load, instead of again and again.
  bool loop = true;
  std::optional<std::int64_t> stack_bytes = {};
};

struct SequenceOptions {
  /// Refuses a mixture of transfers with a group and without one.
  bool strict_task_groups = true;
  /// A program can have several sequences if their names differ. `finish_module` keeps the names.
  std::string name = "sequence";
};

/// An argument of the sequence: an `Array` for a tensor, a `Value` for a number.
class SequenceArgument {
 public:
  SequenceArgument(std::variant<Array, Value> held, Location where)
      : held_(std::move(held)), where_(where) {}
  operator Array() const;
  operator Value() const;

 private:
  std::variant<Array, Value> held_;
  Location where_;
};

using SequenceBody = std::function<void(const std::vector<SequenceArgument>&)>;

/// Collects workers and a sequence into a `Design`. Each body is traced as it is added, so it can
/// capture by reference, and the design holds just what the bodies reach.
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
  explicit Program(Device device = current_device(), Location where = {});
  ~Program();
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;

  Device device() const;

  /// Adds a core that runs `body` from the moment the design is loaded. Returns its tile.
  Tile worker(const std::function<void()>& body, const WorkerOptions& options = {},
              Location where = {});

  /// Sets what a call does. `body` takes one `Array` or `Value` for each parameter, or all of them
  /// as a `std::vector<SequenceArgument>`.
  template <class Body>
  void sequence(const std::vector<Type>& parameters, const Body& body,
                const SequenceOptions& options = {}, Location where = {}) {
    if constexpr (std::is_convertible_v<Body, SequenceBody>) {
      trace_sequence(parameters, body, std::nullopt, options, where);
    } else {
      spread_sequence(parameters, std::function(body), options, where);
    }
  }

  /// Spreads workers that name no row over more columns, with at most `count` in each.
  void limit_cores_per_column(int count, Location where = {});

  /// Includes something that no body uses.
  void add(const Tile& tile);
  void add(const FifoEnd& end);
  void add(const Buffer& buffer);
  void add(const Lock& lock);
  void add(const Kernel& kernel);

  /// A stream. Several from one source make a broadcast.
  void flow(const Port& source, const Port& target, Location where = {});
  /// Delivers the packets of `source` that carry `id` to every target.
  void packet_flow(int id, const Port& source, const std::vector<Port>& targets,
                   bool keep_header = false, Location where = {});
  /// A flow, or with an id a packet flow, that carries a trace, tokens or control packets.
  void control_flow(const SwitchPort& source, const std::vector<SwitchPort>& targets,
                    std::optional<int> packet_id = {}, bool keep_header = false,
                    Location where = {});
  /// Sets a tile's stream switch by hand, in place of flows. See <ironsand/design/switches.hpp>.
  void set_switch(const Tile& tile, const SwitchSettings& settings, Location where = {});
  /// The lowest DMA channel of `tile` that no flow so far uses in that direction.
  int free_channel(const Tile& tile, Direction direction);
  /// Starts `chain` on a channel when the design is loaded.
  void dma(const Channel& channel, const std::vector<Descriptor>& chain,
           const ChainOptions& options = {}, Location where = {});
  /// Names a shim channel, for `configure_task`.
  void shim_port(const std::string& name, const Channel& channel, Location where = {});
  /// Which way the shim channel goes that a shim port, or a fifo in the program, has under `name`.
  Direction shim_direction(const std::string& name, Location where = {}) const;
  /// Lets the kernels on `source` send cascade words to those on `target`, south or east of it.
  void cascade(const Tile& source, const Tile& target, Location where = {});

  /// Configures the device's trace units, for `event_trace` to read. A `Capture` needs none.
  void enable_trace(const EventTraceOptions& options = {}, Location where = {});

  /// Checks that everything is connected and well formed. `name` is the device's symbol in MLIR.
  Design finish(const std::string& name = "main");
  /// The same, for a program that has several sequences or that `compose` will join with others.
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
