#pragma once

// What each of XRT's handles points to.
// The class names are XRT's own, so that a host built with its headers can link to this library.

#include <map>
#include <variant>

#include "allocation.hpp"
#include "runtime/artifact.hpp"
#include "xrt/experimental/xrt_ext.h"
#include "xrt/experimental/xrt_kernel.h"

namespace ironsand::host {

/// A kernel of an xclbin takes an opcode, instructions and their count before its buffers.
enum LeadingArgument { opcode_argument, instructions_argument, count_argument, first_buffer };

/// The banks of an xclbin.
enum Bank { host_bank, instruction_bank };

}  // namespace ironsand::host

class xrt_core::device {
 public:
  std::mutex mutex;
  std::map<xrt::uuid, xrt::xclbin> registered;
  xrt::uuid loaded;
};

namespace xrt {

class xclbin_impl {
 public:
  ironsand::Artifact file;
};

class elf_impl {
 public:
  ironsand::Artifact file;
};

class module_impl {
 public:
  elf file;
};

class bo_impl {
 public:
  /// The bytes of a range of this buffer in its allocation. Throws if it is not inside the buffer.
  ironsand::ByteRange locate(std::size_t start, std::size_t length, std::string_view action,
                             ironsand::Location where = ironsand::Location::unknown()) const;
  std::byte* data() const { return allocation->memory().data() + offset; }

  std::shared_ptr<ironsand::host::Allocation> allocation;
  std::int64_t offset;
  std::int64_t bytes;
  bo::flags kind;
  memory_group group;
  /// For a sub-buffer, the `offset` of the buffer that it was made from.
  std::int64_t parent_offset = 0;
};

class hw_context_impl {
 public:
  /// Reports one context more than a driver would open.
  hw_context_impl();
  /// Closing a context waits for its runs.
  ~hw_context_impl();

  device npu;
  hw_context::access_mode mode = hw_context::access_mode::shared;
  /// Empty if the context holds full ELFs.
  xclbin configuration;
  std::shared_ptr<ironsand::host::RunQueue> queue = std::make_shared<ironsand::host::RunQueue>();
  /// Held during a run, and while `loaded` is used.
  std::mutex mutex;
  /// One for each file.
  std::vector<std::unique_ptr<ironsand::Context>> loaded;
};

class kernel_impl {
 public:
  bool is_from_xclbin() const { return static_cast<bool>(context->configuration); }

  std::shared_ptr<hw_context_impl> context;
  ironsand::Context* loaded;
  const ironsand::Artifact::Kernel* entry;
  /// Empty unless the kernel was made with a module.
  elf instructions;
};

class run_impl {
 public:
  /// Nothing if the argument was never set.
  using Value = std::variant<std::monostate, std::int64_t, bo>;

  /// Reports a run that nobody has waited for.
  ~run_impl();

  /// Runs the kernel, and prints why if it fails.
  void execute(ironsand::Location where);
  /// The host has seen the run's state.
  ert_cmd_state await();

  std::shared_ptr<kernel_impl> function;
  std::vector<Value> arguments;
  bo scratchpad;
  std::vector<std::function<void(ert_cmd_state)>> callbacks;
  /// How many runlists hold it.
  int lists = 0;

  ironsand::host::Submission latest;
  ert_cmd_state state = ERT_CMD_STATE_NEW;
  std::string diagnosis;
};

}  // namespace xrt
