#pragma once

// The Machine is the virtual NPU: it runs an Image's buffers, locks and descriptors, and never its
// fifos. Every device result comes out of it.

#include <memory>
#include <span>
#include <vector>

#include "compile/image.hpp"
#include "ironsand/device/options.hpp"
#include "machine/host_use.hpp"
#include "machine/listener.hpp"
#include "machine/record/record.hpp"

namespace ironsand {

struct KernelTraits {
  bool is_builtin, may_block;
};

class Machine {
 public:
  /// Builds and links the kernels. `memory` has at least the image's `memory_bytes`. Without
  /// `keeps_state` it takes only `load_and_call`.
  Machine(std::shared_ptr<const Image> image, std::shared_ptr<std::byte> memory,
          const Options& options, bool keeps_state = true);
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Puts everything but uninitialised memory back as a load leaves it. The cores are enabled, and
  /// run ahead of the next call.
  void load();
  /// By parameter: a tensor in `tensors`, or else a number in `numbers`. Spare tensors and the
  /// scratchpad's words may follow. After an error the machine must be loaded again.
  void call(std::span<const Tensor> tensors, std::span<const Scalar> numbers);
  /// As `load` and then `call`, and quicker if a recent call had the same numbers.
  void load_and_call(std::span<const Tensor> tensors, std::span<const Scalar> numbers);

  /// The next call runs the sequence of an Image from `compile_sequence`, which the configuration
  /// covers, and notes in `uses` what it reaches. Different Images need different serials.
  void use_sequence(std::shared_ptr<const Image> image, std::int64_t serial,
                    std::span<HostUse> uses);
  /// Must follow `open_to_registers` of its Image. It gives up threads and aliases, and keeps its
  /// state.
  void open_to_registers();
  /// Runs until nothing can move, and leaves each buffer's contents in the buffer's own memory.
  void come_to_rest();
  /// These buffers hold what an earlier configuration left, so reading them is no fault.
  void mark_written(std::span<const ir::BufferId> buffers);
  /// Adds a warning to those that it reports, or throws it if strict.
  void warn(const Diagnostic& warning);

  /// What the last call did, even if it ended in an error. Calls that do the same share one.
  const std::shared_ptr<const machine::CallRecord>& record() const;
  /// Whether the last call was played from the replay cache.
  bool was_replayed() const;
  /// Whether records are to hold the marks of users' kernels.
  void record_marks(bool on);
  /// Who is told of all that the calls from now on do. It may be null.
  void set_listener(machine::Listener* listener);
  /// For each core, in the order of `Bytecode::kernels`.
  const std::vector<std::vector<KernelTraits>>& kernel_traits() const;
  /// Reports the warnings that are new.
  void report_warnings();
  /// False once a file that a kernel was built from has changed.
  bool is_current() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ironsand
