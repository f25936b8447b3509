// Chrome's trace format: a process for each tile, and a thread for its core and for each channel.

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fail.hpp"
#include "report/report.hpp"
#include "report/text.hpp"

namespace ironsand::reporting {
namespace {

// About 50 MB. The calls share them equally, down to a part that is still worth seeing.
constexpr std::int64_t max_trace_spans = 500'000;
constexpr std::int64_t least_call_spans = 5'000;

class ChromeWriter {
 public:
  explicit ChromeWriter(std::ostream& out) : out_(out) {}

  void write(const CallLog& log) {
    std::int64_t calls = 1;
    for (const auto& run : log.history) calls += std::ssize(run->calls);
    spans_each_ =
        std::max(least_call_spans, max_trace_spans / std::max<std::int64_t>(1, calls - 1));

    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n';
    name_process(host, "host (predicted times)");
    threads_[calls_thread] = {"calls", "calls"};
    for (const auto& run : log.history) add_run(*run);
    if (log.runs_dropped > 0)
      add_instant(calls_thread, fmt::format("{} left out", counted(log.runs_dropped, "call")),
                  now_);
    for (const auto& [thread, names] : threads_) name_thread(thread, names.shown);
    out_ << "\n]}\n";
  }

 private:
  using Thread = std::pair<int, int>;
  struct ThreadNames {
    std::string shown;
    /// For a thread that serves different fifos or workers in different calls.
    std::string physical;
  };

  static constexpr int host = 1;
  // Viewers want a thread's number to be unique among all processes.
  static constexpr int threads_each = 100;
  static constexpr Thread calls_thread = {host, host* threads_each};

  void begin_event() { out_ << (std::exchange(is_first_, false) ? "" : ",\n"); }

  void add_metadata(const char* kind, Thread thread, const Json& arguments) {
    begin_event();
    out_ << text_of({{"ph", "M"},
                     {"name", kind},
                     {"pid", thread.first},
                     {"tid", thread.second},
                     {"args", arguments}});
  }

  void name_process(int process, const std::string& name) {
    add_metadata("process_name", {process, 0}, {{"name", name}});
    add_metadata("process_sort_index", {process, 0}, {{"sort_index", process}});
  }

  void name_thread(Thread thread, const std::string& name) {
    add_metadata("thread_name", thread, {{"name", name}});
    add_metadata("thread_sort_index", thread, {{"sort_index", thread.second}});
  }

  /// `fields` is JSON. Ends are rounded rather than lengths, so that neighbours never overlap.
  void add_slice(Thread thread, std::string_view fields, double start, double end) {
    const double first = std::round(start);
    begin_event();
    out_ << fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},{}}})",
                        thread.first, thread.second, first / 1000, (std::round(end) - first) / 1000,
                        fields);
  }

  void add_instant(Thread thread, const std::string& name, double time) {
    begin_event();
    out_ << fmt::format(R"({{"ph":"i","s":"t","pid":{},"tid":{},"ts":{:.3f},"name":{}}})",
                        thread.first, thread.second, std::round(time) / 1000, text_of(name));
  }

  static std::string fields_of(const std::string& name, std::string_view category) {
    return fmt::format(R"("name":{},"cat":"{}")", text_of(name), category);
  }

  Thread thread_of(const Image& image, const timing::Track& track) {
    Thread thread = {host, calls_thread.second + 1};
    std::string physical = "sequence";
    if (track.kind != timing::Track::Kind::sequence) {
      const ir::Tile& tile = image.design.tiles[track.tile];
      const bool is_core = track.kind == timing::Track::Kind::core;
      const int process = host + 1 + tile.position();
      const auto next = threads_.lower_bound({process, 0});
      if (next == threads_.end() || next->first.first != process)
        name_process(process, fmt::format("{} {}", name_of(tile.kind), tile.text()));
      thread = {process,
                process * threads_each + (is_core ? 0 : port_order(image.channels[track.id]))};
      physical = is_core ? "core" : port_name(image.channels[track.id]);
    }
    const std::string name = track_name(image, track);
    ThreadNames& names = threads_.try_emplace(thread, ThreadNames{name, physical}).first->second;
    if (names.shown != name) names.shown = names.physical;
    return thread;
  }

  void add_track(const Image& image, const timing::Track& track, const timing::Timeline& timeline) {
    const Thread thread = thread_of(image, track);
    std::vector<std::string> fields;
    fields.reserve(track.states.size());
    for (const timing::TrackState& state : track.states)
      fields.push_back(fields_of(state.name, activity_name(state.activity)));
    for (const timing::Span& span : track.spans) {
      add_slice(thread,
                span.bytes == 0
                    ? fields[span.state]
                    : fmt::format(R"({},"args":{{"bytes":{}}})", fields[span.state], span.bytes),
                now_ + span.start, now_ + std::min(span.end, timeline.nanoseconds));
    }
    if (track.stuck_in != ir::none)
      add_instant(thread, "for ever: " + track.states[track.stuck_in].name,
                  now_ + timeline.nanoseconds);
    spans_left_ -= std::ssize(track.spans);
  }

  /// Returns the call's time.
  double add_detail(const timing::FinishedCall& call) {
    constexpr const char* cut = "events left out from here";
    if (spans_left_ <= 0 && !call.deadlock) {
      if (!std::exchange(has_run_out_, true)) add_instant(calls_thread, cut, now_);
      return call.nanoseconds();
    }
    const timing::Timeline timeline = call.timeline(spans_each_);
    for (const timing::Track& track : timeline.tracks) add_track(*call.image, track, timeline);
    if (timeline.detailed_until < timeline.nanoseconds)
      add_instant(calls_thread, cut, now_ + timeline.detailed_until);
    if (call.deadlock)
      add_instant(calls_thread, "deadlock: " + call.deadlock->message, now_ + timeline.nanoseconds);
    return timeline.nanoseconds;
  }

  void add_run(const Run& run) {
    const double start = now_;
    for (const timing::FinishedCall& call : run.calls) {
      const double end = now_ + add_detail(call);
      const std::string name = call.step ? call.step->text : title_of(call.image->design);
      add_slice(call.step ? steps_thread() : calls_thread, fields_of(name, "call"), now_, end);
      now_ = end;
    }
    if (run.is_graph())
      add_slice(calls_thread, fields_of(run.calls.front().step->graph, "call"), start, now_);
  }

  Thread steps_thread() {
    return threads_.try_emplace({host, calls_thread.second + 2}, ThreadNames{"steps", "steps"})
        .first->first;
  }

  std::ostream& out_;
  std::map<Thread, ThreadNames> threads_;
  std::int64_t spans_each_ = 0;
  std::int64_t spans_left_ = max_trace_spans;
  double now_ = 0;
  bool is_first_ = true;
  bool has_run_out_ = false;
};

}  // namespace

void print_chrome_trace(std::ostream& out, const CallLog& log) { ChromeWriter(out).write(log); }

}  // namespace ironsand::reporting
