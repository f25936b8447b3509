#pragma once

// Calls a user's kernel so that nothing it does can end or hang the process.
// A fault, an exit, an exception or an endless wait becomes an `Error` at the kernel's line.

#include <cstdint>

#include "kernels/user/call.hpp"
#include "kernels/user/load.hpp"
#include "os/guarded_code.hpp"

namespace ironsand::user_kernels {

/// A function of an instance, ready to be called.
struct Callee {
  Kernel kernel;
  Location definition;
  os::GuardedCode::Function entry;
  CallPlan plan;
};

/// Runs the functions of one instance.
class Guard final : private CorePorts {
 public:
  Guard(const Library& library, double patience_seconds, Location where);
  ~Guard() = default;
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  const Instance& instance() const { return instance_; }

  /// Runs the initialisers of the statics. A fault in one is put down to `callee`.
  void initialise(const Callee& callee);
  void run(const Callee& callee, CoreContext& core, const Scalar* arguments);

 private:
  /// `arguments` is null for an initialiser.
  void call(const Callee& callee, os::GuardedCode::Function function, const void* words,
            const Scalar* arguments);
  void clean_up(bool has_returned);
  Diagnostic describe_fault(const Callee& callee, const Scalar* arguments) const;

  /// The machine's code runs unguarded, and may come back on another thread.
  template <class Action>
  void use_ports(const Action& action);
  void put_cascade(const void* word) override;
  void get_cascade(void* word) override;
  void put_stream(std::uint32_t word) override;
  std::uint32_t get_stream() override;
  void acquire_lock(unsigned id, int amount) override;
  void release_lock(unsigned id, int amount) override;

  Instance instance_;
  os::GuardedCode code_;
  bool prints_, uses_ports_;
  /// What the initialisers run on.
  CoreContext idle_core_;
  CoreContext* core_ = nullptr;
  CorePorts* machine_ports_ = nullptr;
};

}  // namespace ironsand::user_kernels
