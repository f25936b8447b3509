#pragma once

// A core that is being watched runs its kernel calls through this. It passes their accesses on to
// the monitor, and turns what a sanitized kernel reports into warnings at the kernel's line.

#include <exception>
#include <set>
#include <string>
#include <vector>

#include "kernels/link.hpp"
#include "machine/hardware.hpp"

namespace ironsand::machine {

/// Tells the monitor what a kernel call does with its arrays, and reports what it does outside
/// them.
class KernelWatch final : public MemoryObserver {
 public:
  KernelWatch(Hardware& hardware, const ir::Core& core, Agent& agent)
      : hardware_(hardware), core_(core), agent_(agent) {}

  /// Reports at once what is known of the call beforehand.
  void begin(const ir::Op& call, const LinkedKernel& kernel, const Scalar* arguments);
  /// Throws what a strict run found inside the kernel, where nothing could be thrown.
  void end();

  void access(const void* address, std::uint64_t bytes, bool is_write, const void* code) override;
  void misaligned(const void* address, unsigned alignment, const void* code) override;
  void hazard(const char* deed, const char* cure, const void* code) override;

 private:
  struct Passed {
    const std::byte* begin;
    const std::byte* end;
    ir::BufferId buffer;
    int position;
  };

  const Passed* nearest(const std::byte* address) const;
  const Kernel& kernel() const;
  void warn(Kind kind, const void* code, const std::string& deed, std::string cure);

  Hardware& hardware_;
  const ir::Core& core_;
  Agent& agent_;
  const ir::Op* call_ = nullptr;
  std::vector<Passed> arrays_;
  std::set<std::pair<Kind, const void*>> warned_;
  std::exception_ptr failure_;
};

}  // namespace ironsand::machine
