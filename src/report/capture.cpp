// `Capture`, and the capture of a whole process that IRONSAND_REPORT and IRONSAND_TRACE ask for.

#include <cstdlib>
#include <mutex>
#include <thread>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "ironsand/export/capture.hpp"
#include "kernels/user/profile.hpp"
#include "os/environment.hpp"
#include "os/process.hpp"
#include "report/report.hpp"
#include "report/traces/events.hpp"
#include "runtime/observer.hpp"

namespace ironsand {

namespace {

/// What a capture has heard. A call on another thread may still add to it when the capture ends.
struct CapturedCalls {
  void hear(const timing::FinishedCall& call) {
    const std::lock_guard guard(mutex);
    log.add(call);
    if (call.image->design.trace) traced.insert_or_assign(std::this_thread::get_id(), call);
  }

  /// A copy, so that calls need not wait while it is simulated.
  reporting::CallLog finished_log() const {
    const std::lock_guard guard(mutex);
    reporting::CallLog copy = log;
    copy.finish();
    return copy;
  }

  mutable std::mutex mutex;
  reporting::CallLog log;
  std::map<std::thread::id, timing::FinishedCall> traced;
};

}  // namespace

struct Capture::State {
  std::shared_ptr<CapturedCalls> calls = std::make_shared<CapturedCalls>();
  std::optional<Observation> observation;
  std::optional<user_kernels::ProfileRequest> profiles{std::in_place};
};

Capture::Capture() : state_(std::make_unique<State>()) {
  state_->observation.emplace(timing_observer(
      [calls = state_->calls](const timing::FinishedCall& call) { calls->hear(call); }));
}

Capture::~Capture() = default;
Capture::Capture(Capture&&) noexcept = default;
Capture& Capture::operator=(Capture&&) noexcept = default;

void Capture::stop() {
  state_->observation.reset();
  state_->profiles.reset();
}

std::vector<Bottleneck> Capture::bottlenecks() const {
  const reporting::CallLog log = state_->calls->finished_log();
  std::vector<Bottleneck> found;
  found.reserve(log.subjects.size());
  for (const reporting::Subject& subject : log.subjects) found.push_back(bottleneck_of(subject));
  return found;
}

void Capture::write_report(const std::filesystem::path& path, Location where) const {
  write_file(
      path, [&](std::ostream& out) { print_report(out, state_->calls->finished_log()); }, where);
}

void Capture::write_trace(const std::filesystem::path& path, Location where) const {
  write_file(
      path, [&](std::ostream& out) { print_chrome_trace(out, state_->calls->finished_log()); },
      where);
}

EventTrace Capture::event_trace(Location where) const {
  std::unique_lock guard(state_->calls->mutex);
  const auto found = state_->calls->traced.find(std::this_thread::get_id());
  if (found == state_->calls->traced.end())
    reject<StateError>(where, "no design with enable_trace was called during this capture");
  const timing::FinishedCall call = found->second;
  guard.unlock();
  return reporting::event_trace_of(call);
}

namespace reporting {
namespace {

class ProcessCapture {
 public:
  /// Null unless a file is asked for. It is never destroyed, as other threads may outlive `main`.
  static ProcessCapture* start() {
    const auto path_in = [](const char* variable) {
      const std::filesystem::path path = os::environment(variable);
      std::error_code ignored;
      return path.empty() ? path : std::filesystem::absolute(path, ignored);
    };
    std::filesystem::path report = path_in("IRONSAND_REPORT");
    std::filesystem::path trace = path_in("IRONSAND_TRACE");
    if (report.empty() && trace.empty()) return nullptr;
    std::atexit(write_requested_files);
    return new ProcessCapture(std::move(report), std::move(trace));
  }

  void write() {
    const std::lock_guard guard(mutex_);
    if (os::process_id() != listener_ || !std::exchange(is_stale_, false)) return;
    CallLog log = log_;
    log.finish();
    write("report", report_, [&](std::ostream& out) { print_report(out, log); });
    write("trace", trace_, [&](std::ostream& out) { print_chrome_trace(out, log); });
  }

 private:
  ProcessCapture(std::filesystem::path report, std::filesystem::path trace)
      : report_(std::move(report)),
        trace_(std::move(trace)),
        observation_(timing_observer([this](const timing::FinishedCall& call) { hear(call); })) {}

  /// `ironsand run` names the process that it becomes. Its children inherit the variables.
  static std::string first_process() {
    const std::string named = os::environment("IRONSAND_RUN_PID");
    return named.empty() ? std::to_string(os::process_id()) : named;
  }
  bool is_first() const { return std::to_string(os::process_id()) == first_process_; }
  /// `ironsand env` names "any": of a build's many processes, the last to call a design writes the
  /// file. Otherwise each child has a file of its own.
  bool has_own_file() const { return !is_first() && first_process_ != "any"; }

  void hear(const timing::FinishedCall& call) {
    std::unique_lock guard(mutex_);
    if (std::exchange(listener_, os::process_id()) != os::process_id()) log_ = {};  // After a fork.
    log_.add(call);
    is_stale_ = true;
    // An uncaught exception ends a C++ program without running its exit handlers.
    if (!call.deadlock || std::exchange(has_failed_, true)) return;
    guard.unlock();
    write();
  }

  void write(const char* what, std::filesystem::path path,
             const std::function<void(std::ostream&)>& print) {
    if (path.empty()) return;
    if (has_own_file())
      path.replace_extension(fmt::format(".{}{}", os::process_id(), path.extension().string()));
    try {
      write_file(path, print, Location::unknown());
      fmt::print(stderr, "ironsand: the {} is in {}\n", what, path.string());
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  }

  const std::filesystem::path report_, trace_;
  const std::string first_process_ = first_process();
  std::mutex mutex_;
  CallLog log_;
  int listener_ = os::process_id();
  /// So that an earlier run's file is not taken for this one's, even if nothing is called.
  bool is_stale_ = is_first();
  bool has_failed_ = false;
  Observation observation_;
  user_kernels::ProfileRequest profiles_;
};

ProcessCapture* const process_capture = ProcessCapture::start();

}  // namespace

void write_requested_files() {
  if (process_capture != nullptr) process_capture->write();
}

}  // namespace reporting
}  // namespace ironsand
