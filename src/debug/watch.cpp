#include "ironsand/debug/watch.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <sstream>

#include "core/diagnostic_sink.hpp"
#include "core/fail.hpp"
#include "core/value_text.hpp"
#include "core/write_file.hpp"
#include "debug/explain.hpp"
#include "debug/origin.hpp"
#include "debug/recorder.hpp"
#include "report/report.hpp"

namespace ironsand {
namespace debug {

constexpr std::size_t max_findings = 1000;
/// A call is simulated only when its time is asked for, or when so many different ones are waiting.
constexpr std::size_t max_untimed_calls = 1024;
/// How many of a fifo's first objects, and of its last, a report shows.
constexpr std::int64_t reported_objects = 4;

/// Any thread may add to them, even while another is in a call.
class FindingList {
 public:
  void add(const Diagnostic& finding) {
    const std::lock_guard guard(mutex_);
    // Python gives an error that has no line the caller's, and reports it again.
    const auto same = std::ranges::find_if(all_, [&](const Diagnostic& known) {
      return known.kind == finding.kind && known.message == finding.message &&
             (known.where == finding.where || !known.where.known());
    });
    if (same != all_.end()) {
      same->where = finding.where;
    } else if (all_.size() < max_findings && finding.message != ignored_) {
      all_.push_back(finding);
    }
  }
  void ignore(std::string message) {
    const std::lock_guard guard(mutex_);
    ignored_ = std::move(message);
  }
  std::vector<Diagnostic> all() const {
    const std::lock_guard guard(mutex_);
    return all_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Diagnostic> all_;
  std::string ignored_;
};

/// What a watch has seen. A call on another thread may still add to it when the watch ends.
class Seen : public std::enable_shared_from_this<Seen> {
 public:
  Seen(const WatchOptions& options, Location where)
      : history(options), sanitizes_(options.sanitize), where_(where) {
    // A design reports each finding once, which may have been before the watch began.
    recorder_.on_new_array = [this](machine::TileArray& array) {
      array.hardware.findings.forget();
      if (array.hardware.monitor) array.hardware.monitor->forget_warnings();
      for (machine::Core& core : array.cores) core.forget_warnings();
      for (Diagnostic warning : array.hardware.findings.at_load) {
        warning.severity = Severity::warning;
        findings.add(warning);
      }
    };
  }

  void observe(const ObservedCall& call, const std::function<void()>& run) {
    const std::lock_guard guard(mutex);
    if (sanitizes_) call.sanitized_for = serial_;
    if (call.graph != nullptr && call.graph->step()) begin_step(*call.graph);
    recorder_.listen_to(call);
    try {
      run();
    } catch (const Error& error) {
      findings.add(error.diagnostic());
      end_call(call);
      throw;
    }
    end_call(call);
  }

  const FifoLog& fifo(std::string_view name, Location where) const {
    const FifoLog* found = nullptr;
    std::set<std::string> names;
    for (const FifoLog& own : history.fifos()) {
      names.insert(own.name);
      if (own.name == name && (found == nullptr || own.last_call > found->last_call)) found = &own;
    }
    if (found == nullptr) refuse_name("fifo", name, names, where);
    if (!found->is_kept) {
      reject<KeyError>(where, "the objects of '{}' were not kept; {}", name,
                       history.keeps_values() ? "add it to `fifos`" : "raise max_bytes");
    }
    return *found;
  }

  [[noreturn]] void refuse_name(std::string_view sort, std::string_view name,
                                const std::set<std::string>& names, Location where) const {
    const std::string hint = history.call_count() == 0 ? "no design has been called"
                             : names.empty()           ? "there are none"
                                             : fmt::format("there are {}", fmt::join(names, ", "));
    reject<KeyError>(where, "no watched design has a {} '{}'; {}", sort, name, hint);
  }

  double nanoseconds() {
    for (const auto& [key, untimed] : std::exchange(untimed_, {}))
      nanoseconds_ += untimed.first.nanoseconds() * static_cast<double>(untimed.second);
    return nanoseconds_;
  }

  reporting::CallLog finished_log() const {
    reporting::CallLog copy = log_;
    copy.finish();
    return copy;
  }

  std::optional<reporting::FifoContents> contents_of(const ir::Fifo& fifo) const {
    for (const FifoLog& own : history.fifos()) {
      if (own.name != fifo.name() || own.type != fifo.type || !own.is_kept) continue;
      reporting::FifoContents contents{own.count, own.dropped()};
      const std::int64_t kept = std::ssize(own.objects);
      for (std::int64_t i = 0; i < kept; ++i) {
        if (i == reported_objects) i = std::max(i, kept - reported_objects);
        contents.objects.emplace_back(own.dropped() + i,
                                      array_text(own.type, own.objects[i].data(), {}, 64));
      }
      return contents;
    }
    return std::nullopt;
  }

  /// Held for the whole of a call. A print or a warning may call code that reads the watch.
  mutable std::recursive_mutex mutex;
  History history;
  FindingList findings;
  std::map<std::string, Tensor, std::less<>> buffers;
  const timing::RecordedCall* latest = nullptr;

 private:
  void begin_step(CallScope& graph) {
    // An operator may make several calls in one step.
    if (!history.keeps_values() || graph.after_step.contains(this)) return;
    const timing::StepLabel& label = *graph.step();
    std::int64_t bytes = 0;
    for (const StepOperand& operand : graph.operands()) bytes += operand.tensor.bytes();
    if (bytes > history.max_bytes()) return history.skip_step();
    WatchedStep step{label.graph, label.index, label.text, label.layer, label.where, {}, {}};
    for (const StepOperand& operand : graph.operands()) {
      if (operand.is_read) step.inputs.push_back(operand.tensor.clone());
    }
    graph.after_step[this] = [self = shared_from_this(), &graph, step]() mutable {
      for (const StepOperand& operand : graph.operands()) {
        if (operand.is_written) step.outputs.push_back(operand.tensor.clone());
      }
      const std::lock_guard guard(self->mutex);
      self->history.add_step(std::move(step));
      self->warn_if_full();
    };
  }

  void end_call(const ObservedCall& call) {
    recorder_.end_call();
    if (const machine::TileArray* array = recorder_.array()) {
      for (auto& [name, contents] : read_buffers(*array)) buffers[name] = std::move(contents);
    }
    if (call.timed) {
      log_.add(*call.timed);
      latest = call.timed->record.get();
    }
    if (call.timed && !call.timed->deadlock) {
      if (untimed_.size() == max_untimed_calls) nanoseconds();
      ++untimed_.try_emplace({latest, call.timed->entry}, *call.timed, 0).first->second.second;
    }
    warn_if_full();
  }

  void warn_if_full() {
    if (!history.has_dropped_values() || std::exchange(has_warned_, true)) return;
    const Diagnostic warning{
        Kind::memory,
        where_,
        fmt::format("this watch has reached max_bytes={}, so it has dropped its oldest objects",
                    history.max_bytes()),
        {{where_, "`dropped` counts them for a fifo; raise max_bytes, or choose fewer `fifos`"}},
        Severity::warning};
    // It is about the watch, and is no finding about the design.
    findings.ignore(warning.message);
    report(warning);
  }

  static inline std::atomic<std::uint64_t> watches_made = 0;
  const std::uint64_t serial_ = ++watches_made;
  const bool sanitizes_;
  const Location where_;
  Recorder recorder_{history};
  reporting::CallLog log_;
  /// Each different call, and how often it was made.
  std::map<std::pair<const timing::RecordedCall*, timing::Entry>,
           std::pair<timing::FinishedCall, std::int64_t>>
      untimed_;
  double nanoseconds_ = 0;
  bool has_warned_ = false;
};

}  // namespace debug

struct Watch::State {
  std::shared_ptr<debug::Seen> seen;
  std::optional<Observation> observation = {};
  std::shared_ptr<const void> hearing = {};
};

Watch::Watch(const WatchOptions& options, Location where) : state_(std::make_unique<State>()) {
  if (options.max_bytes < 0)
    reject(where, "max_bytes is {}, and cannot be negative", options.max_bytes);
  const auto seen = state_->seen = std::make_shared<debug::Seen>(options, where);
  state_->hearing =
      hear_diagnostics([seen](const Diagnostic& finding) { seen->findings.add(finding); });
  state_->observation.emplace([seen](const ObservedCall& call, const std::function<void()>& run) {
    seen->observe(call, run);
  });
}

Watch::~Watch() = default;
Watch::Watch(Watch&&) noexcept = default;
Watch& Watch::operator=(Watch&&) noexcept = default;

void Watch::stop() {
  state_->observation.reset();
  state_->hearing.reset();
}

Tensor Watch::fifo(std::string_view name, Location where) const {
  const std::lock_guard guard(state_->seen->mutex);
  const debug::FifoLog& log = state_->seen->fifo(name, where);
  Type type = log.type;
  type.shape.insert(type.shape.begin(), std::ssize(log.objects));
  Tensor objects = Tensor::zeros(type);
  std::byte* next = objects.data();
  for (const debug::Bytes& object : log.objects) next = std::ranges::copy(object, next).out;
  return objects;
}

std::int64_t Watch::dropped(std::string_view name, Location where) const {
  const std::lock_guard guard(state_->seen->mutex);
  return state_->seen->fifo(name, where).dropped();
}

Tensor Watch::buffer(std::string_view name, Location where) const {
  const std::lock_guard guard(state_->seen->mutex);
  const auto& buffers = state_->seen->buffers;
  if (const auto found = buffers.find(name); found != buffers.end()) return found->second.clone();
  std::set<std::string> names;
  for (const auto& entry : buffers) names.insert(entry.first);
  state_->seen->refuse_name("buffer", name, names, where);
}

std::vector<WatchedStep> Watch::steps() const {
  const std::lock_guard guard(state_->seen->mutex);
  const std::deque<WatchedStep>& steps = state_->seen->history.steps();
  return {steps.begin(), steps.end()};
}

std::vector<Diagnostic> Watch::findings() const { return state_->seen->findings.all(); }

Origin Watch::origin(const Tensor& tensor, std::int64_t index, Location where) const {
  if (index < 0 || index >= tensor.elements())
    reject<IndexError>(where, "there is no element {} in {}", index, tensor.type().text());
  const std::lock_guard guard(state_->seen->mutex);
  const debug::History& history = state_->seen->history;
  const std::int64_t last_call = debug::last_call_with(history, tensor, where);
  const debug::OriginFinder finder(history);
  const debug::Source source =
      finder.trace(debug::host_address(tensor.data() + index * size_of(tensor.dtype())));
  Origin origin = finder.describe(source);
  if (source.drained_in != ir::none && source.drained_in < last_call)
    origin.text += "; the latest call that wrote the tensor left it there";
  if (debug::has_changed_since(*history.find_call(last_call), tensor))
    origin.text += "; the host has changed the tensor since";
  return origin;
}

Explanation Watch::explain(const Tensor& actual, const Tensor& expected,
                           const std::optional<Tolerance>& tolerance, Location where) const {
  const Tolerance chosen = tolerance.value_or(Tolerance::default_for(actual.dtype()));
  chosen.validate(where);
  const std::lock_guard guard(state_->seen->mutex);
  return debug::explain(state_->seen->history, actual, expected, chosen, where);
}

double Watch::predicted_nanoseconds() const {
  const std::lock_guard guard(state_->seen->mutex);
  return state_->seen->nanoseconds();
}

Bottleneck Watch::bottleneck(Location where) const {
  const std::lock_guard guard(state_->seen->mutex);
  const reporting::CallLog log = state_->seen->finished_log();
  for (const reporting::Subject& subject : log.subjects) {
    if (subject.latest->calls.back().record.get() == state_->seen->latest)
      return reporting::bottleneck_of(subject);
  }
  reject<StateError>(where, "no watched call has run to its end or into a deadlock");
}

std::string Watch::report() const {
  const std::lock_guard guard(state_->seen->mutex);
  std::ostringstream page;
  reporting::print_report(page, state_->seen->finished_log(),
                          [&](const ir::Fifo& fifo) { return state_->seen->contents_of(fifo); });
  return std::move(page).str();
}

void Watch::write_report(const std::filesystem::path& path, Location where) const {
  write_file(path, [&](std::ostream& out) { out << report(); }, where);
}

}  // namespace ironsand
