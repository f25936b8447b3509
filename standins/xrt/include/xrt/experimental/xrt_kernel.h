#pragma once

#include "../xrt_kernel.h"

namespace xrt {

class runlist_impl;

/// Runs of one context that are submitted together, and go in the order in which they were added.
class runlist : public detail::pimpl<runlist_impl> {
 public:
  /// What `wait` throws for the first run that did not complete.
  class command_error : public std::exception {
   public:
    command_error(const run& failed, ert_cmd_state state, const std::string& what);
    run get_run() const;
    ert_cmd_state get_command_state() const;
    const char* what() const noexcept override;

   private:
    run failed_;
    ert_cmd_state state_;
    std::runtime_error text_;
  };

  runlist() = default;
  explicit runlist(const hw_context& context);
  runlist(const runlist&) = default;
  runlist& operator=(const runlist&) = default;
  ~runlist();

  /// From now on the run cannot be started by itself. Its arguments can still be changed.
  void add(const run& call);
  void add(run&& call);
  /// Starts the runs. The list must be waited for before it is executed or changed again.
  void execute(detail::call_site where = detail::call_site::here());
  /// Throws `command_error` unless every run completed. The limit is as for `run::wait`.
  std::cv_status wait(const std::chrono::milliseconds& limit) const;
  void wait() const { wait(std::chrono::milliseconds(0)); }
  /// That of the run that failed, if one did. Like `poll`, it counts as waiting.
  ert_cmd_state state() const;
  /// Not 0 once the list has ended.
  int poll() const;
  /// Removes all runs.
  void reset();
};

}  // namespace xrt
