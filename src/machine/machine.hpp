#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compile/image.hpp"
#include "ironsand/runtime/options.hpp"

namespace ironsand {

/// What a call did, for the timing model.
struct CallRecord {
  /// For each channel of the image.
  std::vector<std::int64_t> channel_bytes;
};

/// A virtual NPU with one image on it.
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
  /// By parameter: a tensor in `tensors`, or else a number in `numbers`. After an error the machine
  /// must be loaded again.
  const CallRecord& call(std::span<const Tensor> tensors, std::span<const Scalar> numbers);
  /// As `load` and then `call`, and quicker if a recent call had the same numbers.
  const CallRecord& load_and_call(std::span<const Tensor> tensors, std::span<const Scalar> numbers);
  /// Reports the warnings that are new.
  void report_warnings();
  /// False once a file that a kernel was built from has changed.
  bool is_current() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ironsand
