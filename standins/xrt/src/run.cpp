// Runs and runlists: their arguments, and when XRT lets them be started.

#include <cstring>

#include "ironsand/device/device.hpp"
#include "states.hpp"

namespace xrt {

using ironsand::host::location_of;
using ironsand::host::refuse;
using ironsand::host::state_of;

class runlist_impl {
 public:
  ~runlist_impl() { clear(); }

  void clear() {
    for (const run& call : runs) --call.get_handle()->lists;
    runs.clear();
  }

  void require_idle(std::string_view action,
                    ironsand::Location where = ironsand::Location::unknown()) const {
    if (is_running) ironsand::reject(where, "wait for the runlist before you {}", action);
  }

  /// Gives the run that failed, if one did.
  const run* await() {
    is_running = false;
    const run* failed = nullptr;
    for (const run& call : runs) {
      const ert_cmd_state state = call.get_handle()->await();
      if (failed == nullptr && state != ERT_CMD_STATE_COMPLETED && state != ERT_CMD_STATE_NEW)
        failed = &call;
    }
    return failed;
  }

  std::shared_ptr<hw_context_impl> context;
  std::vector<run> runs;
  bool is_running = false;
};

namespace {

run_impl::Value& argument_at(run_impl& call, int index) {
  // A buffer for control packets and one for a trace may follow the sequence's own.
  const int most = (call.function->is_from_xclbin() ? ironsand::host::first_buffer : 0) +
                   ironsand::max_host_buffers + 2;
  if (index < 0 || index >= most) refuse("a kernel has no argument {}", index);
  if (index >= std::ssize(call.arguments)) call.arguments.resize(index + 1);
  return call.arguments[index];
}

template <class Number>
std::int64_t number_at(const void* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

}  // namespace

run_impl::~run_impl() {
  if (!latest.queue || latest.is_awaited() || std::uncaught_exceptions() > 0) return;
  ironsand::host::report_finding(
      {ironsand::Kind::invalid, latest.where,
       "the host lets go of this run without waiting for it, which makes XRT 2.26 abort"},
      "no wait");
  latest.await();
}

ert_cmd_state run_impl::await() {
  if (latest.queue) latest.await();
  return state;
}

run::command_error::command_error(ert_cmd_state state, const std::string& what)
    : state_(state), text_(what) {}
ert_cmd_state run::command_error::get_command_state() const { return state_; }
const char* run::command_error::what() const noexcept { return text_.what(); }

run::run(const kernel& function) : pimpl(std::make_shared<run_impl>()) {
  state_of(function, "kernel");
  handle->function = function.get_handle();
}

run::~run() = default;

int run::get_arg_index(const std::string& name) const {
  const kernel_impl& function = *state_of(*this, "run").function;
  if (function.is_from_xclbin()) {
    const xclbin::kernel declared =
        function.context->configuration.get_kernel(function.entry->name);
    for (const xclbin::arg& argument : declared.get_args()) {
      if (argument.get_name() == name) return static_cast<int>(argument.get_index());
    }
  }
  refuse("kernel '{}' has no argument named {:?}", function.entry->name, name);
}

void run::set_arg_at_index(int index, const bo& buffer) {
  if (!buffer) refuse("argument {} is an empty xrt::bo, which has no memory", index);
  argument_at(state_of(*this, "run"), index) = buffer;
}

void run::set_arg_at_index(int index, const void* number, std::size_t bytes) {
  run_impl::Value& argument = argument_at(state_of(*this, "run"), index);
  switch (bytes) {
    case 1:
      argument = number_at<std::uint8_t>(number);
      break;
    case 2:
      argument = number_at<std::uint16_t>(number);
      break;
    case 4:
      argument = number_at<std::int32_t>(number);
      break;
    case 8:
      argument = number_at<std::int64_t>(number);
      break;
    default:
      refuse("argument {} has {} bytes; it must be an xrt::bo or a number", index, bytes);
  }
}

void run::start(detail::call_site where) {
  run_impl& self = state_of(*this, "run");
  const ironsand::Location line = location_of(where);
  if (self.lists > 0) ironsand::reject(line, "a run that is in a runlist cannot be started alone");
  if (self.latest.queue && !self.latest.is_awaited()) {
    throw ironsand::Error({ironsand::Kind::invalid,
                           line,
                           "this run is started again before the host has waited for it",
                           {{self.latest.where, "it was started here"}}});
  }
  self.execute(line);
}

ert_cmd_state run::state() const { return state_of(*this, "run").await(); }

ert_cmd_state run::wait(const std::chrono::milliseconds& /*limit*/) const { return state(); }

std::cv_status run::wait2(const std::chrono::milliseconds& /*limit*/) const {
  const ert_cmd_state ended = state();
  if (ended == ERT_CMD_STATE_NEW) throw command_error(ended, "the run was never started");
  if (ended != ERT_CMD_STATE_COMPLETED) throw command_error(ended, handle->diagnosis);
  return std::cv_status::no_timeout;
}

ert_cmd_state run::abort() {
  if (state() == ERT_CMD_STATE_NEW) refuse("a run that was never started cannot be aborted");
  return state();
}

void run::add_callback(ert_cmd_state state,
                       std::function<void(const void*, ert_cmd_state, void*)> callback,
                       void* data) {
  run_impl& self = state_of(*this, "run");
  if (state != ERT_CMD_STATE_COMPLETED)
    refuse("a callback can only be for ERT_CMD_STATE_COMPLETED");
  self.callbacks.emplace_back([key = &self, callback = std::move(callback),
                               data](ert_cmd_state ended) { callback(key, ended, data); });
}

bo run::get_ctrl_scratchpad_bo() const {
  run_impl& self = state_of(*this, "run");
  if (self.scratchpad) return self.scratchpad;
  const kernel_impl& function = *self.function;
  const std::int64_t bytes = ironsand::scratchpad_bytes(function.entry->design);
  if (bytes == 0) refuse("kernel '{}' has no scratchpad parameters", function.entry->name);
  return self.scratchpad = ext::bo(function.context->npu, bytes);
}

runlist::command_error::command_error(const run& failed, ert_cmd_state state,
                                      const std::string& what)
    : failed_(failed), state_(state), text_(what) {}
run runlist::command_error::get_run() const { return failed_; }
ert_cmd_state runlist::command_error::get_command_state() const { return state_; }
const char* runlist::command_error::what() const noexcept { return text_.what(); }

runlist::runlist(const hw_context& context) : pimpl(std::make_shared<runlist_impl>()) {
  state_of(context, "hw_context");
  handle->context = context.get_handle();
}

runlist::~runlist() = default;

void runlist::add(const run& call) {
  runlist_impl& self = state_of(*this, "runlist");
  self.require_idle("add to it");
  run_impl& added = state_of(call, "run");
  if (added.function->context != self.context)
    refuse("a runlist takes only runs of the context that it was made with");
  self.runs.push_back(call);
  ++added.lists;
}

void runlist::add(run&& call) { add(call); }

void runlist::execute(detail::call_site where) {
  runlist_impl& self = state_of(*this, "runlist");
  const ironsand::Location line = location_of(where);
  self.require_idle("execute it again", line);
  self.is_running = !self.runs.empty();
  bool has_failed = false;
  for (const run& call : self.runs) {
    run_impl& next = *call.get_handle();
    if (has_failed) {
      next.state = ERT_CMD_STATE_ABORT;
      next.diagnosis = "an earlier run of the runlist failed";
      continue;
    }
    next.execute(line);
    has_failed = next.state != ERT_CMD_STATE_COMPLETED;
  }
}

std::cv_status runlist::wait(const std::chrono::milliseconds& /*limit*/) const {
  if (const run* failed = handle ? handle->await() : nullptr)
    throw command_error(*failed, failed->state(), failed->get_handle()->diagnosis);
  return std::cv_status::no_timeout;
}

ert_cmd_state runlist::state() const {
  const run* failed = state_of(*this, "runlist").await();
  return failed != nullptr ? failed->state() : ERT_CMD_STATE_COMPLETED;
}

int runlist::poll() const { return state() >= ERT_CMD_STATE_COMPLETED ? 1 : 0; }

void runlist::reset() {
  state_of(*this, "runlist").require_idle("reset it");
  handle->clear();
}

}  // namespace xrt
