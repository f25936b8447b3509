#pragma once

/// @file
/// Lists of runs that are submitted to the NPU together.

#include "../xrt_kernel.h"

namespace xrt {

class runlist_impl;

/// Several runs of one context, which are submitted together and execute in the order in which they
/// were added.
class runlist : public detail::pimpl<runlist_impl> {
 public:
  /// What `wait` throws for the first run that did not complete.
  class command_error : public std::exception {
   public:
    /// Records which run failed, the state that it ended in, and the diagnosis.
    command_error(const run& failed, ert_cmd_state state, const std::string& what);
    /// Returns the first run of the list that failed.
    run get_run() const;
    /// Returns the state in which that run ended.
    ert_cmd_state get_command_state() const;
    /// Returns the diagnosis of the failure as text.
    const char* what() const noexcept override;

   private:
    run failed_;
    ert_cmd_state state_;
    std::runtime_error text_;
  };

  /// Makes an empty handle, which converts to false.
  runlist() = default;
  /// Makes a list with no runs yet, which takes only runs of `context`.
  explicit runlist(const hw_context& context);
  runlist(const runlist&) = default;
  runlist& operator=(const runlist&) = default;
  ~runlist();

  /// Appends a run, which from now on cannot be started by itself. Its arguments can still be
  /// changed. Throws if it belongs to another context.
  void add(const run& call);
  void add(run&& call);
  /// Starts the runs, and skips those after one that fails. The host must wait for the list before
  /// it executes or changes it again.
  void execute(detail::call_site where = detail::call_site::here());
  /// Waits for the list, and throws `command_error` unless every run completed. As with
  /// `run::wait`, the limit never cuts a run short.
  std::cv_status wait(const std::chrono::milliseconds& limit) const;
  void wait() const { wait(std::chrono::milliseconds(0)); }
  /// Returns the state of the run that failed, or else `ERT_CMD_STATE_COMPLETED`. Calling it counts
  /// as waiting for the list.
  ert_cmd_state state() const;
  /// Returns a number other than 0 once the list has ended. Calling it counts as waiting for the
  /// list.
  int poll() const;
  /// Removes all the runs, which can then be started by themselves again.
  void reset();
};

}  // namespace xrt
