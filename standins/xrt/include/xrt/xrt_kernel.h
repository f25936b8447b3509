#pragma once

/// @file
/// XRT's kernels and their runs. In XRT, a kernel is a whole design, and a run is one call of its
/// sequence.

#include <chrono>
#include <condition_variable>
#include <functional>

#include "detail/ert.h"
#include "xrt_bo.h"
#include "xrt_device.h"
#include "xrt_hw_context.h"

namespace xrt {
namespace detail {

/// The first argument of a call, with the caller's line. A function with a pack of parameters
/// cannot take that line as a default argument, but this conversion can.
struct first_argument {
  template <class Number, std::enable_if_t<!std::is_base_of_v<bo, Number>, int> = 0>
  first_argument(const Number& value, call_site caller = call_site::here())
      : number(&value), bytes(sizeof value), where(caller) {}
  first_argument(const bo& value, call_site caller = call_site::here())
      : buffer(&value), where(caller) {}

  const bo* buffer = nullptr;
  const void* number = nullptr;
  std::size_t bytes = 0;
  call_site where;
};

}  // namespace detail

class kernel;
class kernel_impl;
class run_impl;

/// One call of a kernel, with its arguments. The host must wait for a started run before it starts
/// it again or lets go of it.
class run : public detail::pimpl<run_impl> {
 public:
  /// What `wait2` throws for a run that did not complete. `what()` holds the diagnosis.
  class command_error : public std::exception {
   public:
    /// Records the state that a run ended in, and the diagnosis.
    command_error(ert_cmd_state state, const std::string& what);
    /// Returns the state in which the run ended.
    ert_cmd_state get_command_state() const;
    /// Returns the diagnosis of the failure as text.
    const char* what() const noexcept override;

   private:
    ert_cmd_state state_;
    std::runtime_error text_;
  };

  /// Makes an empty handle, which converts to false.
  run() = default;
  /// Prepares a call of `function`, with no arguments set yet.
  explicit run(const kernel& function);
  run(const run&) = default;
  run(run&&) = default;
  run& operator=(const run&) = default;
  run& operator=(run&&) = default;
  ~run();

  /// Sets the argument at `index` to a buffer, or to a number of 1, 2, 4 or 8 bytes.
  template <class Value>
  void set_arg(int index, const Value& value) {
    if constexpr (std::is_base_of_v<bo, Value>) {
      set_arg_at_index(index, value);
    } else {
      set_arg_at_index(index, &value, sizeof value);
    }
  }
  /// Sets an argument by the name that `xclbin::arg` gives it, such as "bo0".
  template <class Value>
  void set_arg(const std::string& name, const Value& value) {
    set_arg(get_arg_index(name), value);
  }
  /// Sets the argument at `index` to the number of 1, 2, 4 or 8 bytes that lies at `number`.
  void set_arg(int index, const void* number, std::size_t bytes) {
    set_arg_at_index(index, number, bytes);
  }

  /// Runs the kernel. If it fails, the diagnosis is printed now, and `wait` gives the state. Throws
  /// if the run is in a `runlist`, or if its last start has not been waited for.
  void start(detail::call_site where = detail::call_site::here());
  /// Sets the given arguments, from the first on, and then starts the run.
  template <class... Rest>
  void operator()(detail::first_argument first, const Rest&... rest) {
    if (first.buffer != nullptr) {
      set_arg_at_index(0, *first.buffer);
    } else {
      set_arg_at_index(0, first.number, first.bytes);
    }
    [[maybe_unused]] int index = 0;
    (set_arg(++index, rest), ...);
    start(first.where);
  }
  void operator()(detail::call_site where = detail::call_site::here()) { start(where); }

  /// Returns the state in which the run ended. The limit, in milliseconds, never cuts a run short,
  /// because the virtual NPU is slower than a device and finds a hang by itself.
  ert_cmd_state wait(const std::chrono::milliseconds& limit = std::chrono::milliseconds(0)) const;
  ert_cmd_state wait(unsigned limit) const { return wait(std::chrono::milliseconds(limit)); }
  /// Waits as `wait` does, but throws `command_error` unless the run completed.
  std::cv_status wait2(const std::chrono::milliseconds& limit) const;
  void wait2() const { wait2(std::chrono::milliseconds(0)); }
  /// Returns how far the run has come. Polling this until the run has ended counts as waiting for
  /// it.
  ert_cmd_state state() const;
  /// Returns the run's state, since here a run has always ended before it could be stopped. Throws
  /// if it was never started.
  ert_cmd_state abort();
  /// Has `callback` called with the final state and `data` each time the run ends. Throws unless
  /// `state` is `ERT_CMD_STATE_COMPLETED`.
  void add_callback(ert_cmd_state state,
                    std::function<void(const void*, ert_cmd_state, void*)> callback, void* data);

  /// Returns the buffer in which the host sets the design's scratchpad parameters for this run.
  /// Throws if the design has none.
  bo get_ctrl_scratchpad_bo() const;

 private:
  int get_arg_index(const std::string& name) const;
  void set_arg_at_index(int index, const void* number, std::size_t bytes);
  void set_arg_at_index(int index, const bo& buffer);
};

/// A design of a context that can be called. One from an xclbin takes the arguments
/// `3, instructions, count, buffers...`. One from a full ELF is named "device:sequence", and takes
/// only the buffers.
class kernel : public detail::pimpl<kernel_impl> {
 public:
  /// Whether others may use the kernel's hardware. It changes no result here.
  enum class cu_access_mode : std::uint8_t {
    exclusive = 0,  ///< Only this process may.
    shared = 1,     ///< Other processes may too.
    none = 2,       ///< Is treated as `shared`.
  };

  /// Makes an empty handle, which converts to false.
  kernel() = default;
  /// Opens the kernel called `name`, and keeps the context alive. Throws unless exactly one kernel
  /// has that name.
  kernel(const hw_context& context, const std::string& name);
  /// Opens a kernel of a registered xclbin in the older way, which makes a context of its own.
  kernel(const device& npu, const uuid& xclbin_id, const std::string& name,
         cu_access_mode mode = cu_access_mode::shared);
  /// Wraps a kernel's internal state. This is for the library's own use.
  explicit kernel(std::shared_ptr<kernel_impl> state) : pimpl(std::move(state)) {}
  kernel(const kernel&) = default;
  kernel(kernel&&) = default;
  kernel& operator=(const kernel&) = default;
  kernel& operator=(kernel&&) = default;
  ~kernel();

  /// Starts a new run with these arguments, and returns it. The host must wait for that run.
  template <class... Rest>
  run operator()(detail::first_argument first, const Rest&... rest) {
    run call(*this);
    call(first, rest...);
    return call;
  }
  run operator()(detail::call_site where = detail::call_site::here()) {
    run call(*this);
    call.start(where);
    return call;
  }

  /// Returns the memory group in which to make the buffer for the argument at `index`.
  int group_id(int index) const;
  /// Returns the part of the kernel's full name before any colon.
  std::string get_name() const;
  /// Returns the file that the kernel came from, or an empty handle if that was a full ELF.
  xclbin get_xclbin() const;
};

}  // namespace xrt
