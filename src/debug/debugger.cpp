// `Debugger`, and the one for a whole process that IRONSAND_DEBUG asks for. It listens to the
// Machine, and stops a run by calling the prompt from inside it.

#include "ironsand/debug/debugger.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/fail.hpp"
#include "core/value_text.hpp"
#include "debug/prompt.hpp"
#include "debug/recorder.hpp"
#include "debug/waits.hpp"
#include "os/environment.hpp"
#include "report/calls.hpp"

namespace ironsand {
namespace debug {

class Stopper final : public machine::Listener {
 public:
  Stopper(Console console, bool quit_ends_process)
      : prompt_(std::move(console)), quit_ends_process_(quit_ends_process) {
    recorder_.on_object = [this](const FifoLog& log, std::int64_t number, const Bytes& object) {
      hear_object(log, number, object);
    };
  }

  void observe(const ObservedCall& call, const std::function<void()>& run) {
    std::unique_lock guard(mutex_);
    if (next_ == Prompt::Next::detach) {
      guard.unlock();
      return run();
    }
    call_ = &call;
    recorder_.listen_to(call);
    call.listeners.push_back(this);
    try {
      run();
    } catch (const Error& error) {
      has_failed_ = true;
      if (recorder_.array() != nullptr && next_ != Prompt::Next::detach) {
        breaks_ = {error.diagnostic().text()};
        const Kind kind = error.kind();
        stop("", kind == Kind::deadlock || kind == Kind::no_progress ? ir::none : last_core_);
      }
      throw;
    }
    look_at_elements();
    if (!breaks_.empty() || next_ == Prompt::Next::step) stop("The call has ended", ir::none);
  }

  bool wants_steps() const override { return true; }

  void begin_call(machine::TileArray& array) override {
    lines_.assign(array.cores.size() + 1, Location::unknown());
    last_core_ = ir::none;
    has_failed_ = false;
    remember_elements();
    if (next_ != Prompt::Next::step) return;
    stop(fmt::format("Stopped before call {}, of '{}'. help lists the commands.",
                     history_.call_count() - 1, reporting::title_of(call_->lowered)),
         ir::none);
  }

  void before_instruction(int core, const Instruction& instruction) override {
    stop_if_hit(last_core_);
    last_core_ = core;
    if (instruction.source == nullptr || !instruction.source->where.known()) return;
    const Location& where = instruction.source->where;
    const Location before = std::exchange(lines_[core + 1], where);
    if (before == where || next_ == Prompt::Next::detach) return;
    const auto hit = std::ranges::find_if(prompt_.breakpoints(),
                                          [&](const Breakpoint& own) { return own.is_at(where); });
    if (hit != prompt_.breakpoints().end()) {
      breaks_.push_back(fmt::format("Breakpoint {}: {}", hit->id, position_text(core)));
      stop("", core);
    } else if (next_ == Prompt::Next::step) {
      stop(position_text(core), core);
    }
  }

  void after_release(int core, int /*ring*/, int /*count*/) override { stop_if_hit(core); }
  void before_send(machine::DmaChannel& /*from*/, const Route& /*route*/,
                   std::int64_t /*bytes*/) override {
    stop_if_hit(ir::none);
  }
  void after_receive(const machine::DmaChannel& to, std::int64_t /*bytes*/) override {
    if (elements_.empty()) return;
    look_at_elements(call_->image->describe_channel(to.id));
    stop_if_hit(ir::none);
  }

 private:
  /// The bytes that a `watch` command is about, as they were when last looked at.
  struct Elements {
    int breakpoint;
    Place start;
    Bytes bytes;
  };

  const ir::Design& design() const { return recorder_.array()->hardware.image.design; }

  std::string position_text(int core) const {
    const std::string who =
        core == ir::none ? "the sequence" : design().describe(design().cores[core]);
    const Location& where = lines_[core + 1];
    return where.known() ? fmt::format("{} at {}", who, where.text()) : who;
  }

  void hear_object(const FifoLog& log, std::int64_t number, const Bytes& object) {
    const Tensor values = Tensor::zeros(log.type);
    std::ranges::copy(object, values.data());
    newest_.insert_or_assign(log.name, Stop::Object{number, values});
    for (const Breakpoint& own : prompt_.breakpoints()) {
      if (own.kind != Breakpoint::Kind::object || own.name != log.name ||
          own.number.value_or(number) != number)
        continue;
      breaks_.push_back(
          fmt::format("Breakpoint {}: object {} is released into '{}'", own.id, number, log.name));
    }
  }

  void remember_elements() {
    elements_.clear();
    for (const Breakpoint& own : prompt_.breakpoints()) {
      const auto buffer = std::ranges::find(design().buffers, own.name, &ir::Buffer::name);
      if (own.kind != Breakpoint::Kind::element || buffer == design().buffers.end() ||
          own.number.value_or(0) >= buffer->type.elements())
        continue;
      const std::int64_t size = size_of(buffer->type.dtype);
      const Place start{static_cast<int>(buffer - design().buffers.begin()),
                        own.number.value_or(0) * size};
      elements_.push_back({own.id, start, Bytes(own.number ? size : buffer->type.bytes())});
      read_buffer(*recorder_.array(), start, elements_.back().bytes);
    }
  }

  /// Without a `writer`, a change is put down to whoever ran the last instruction.
  void look_at_elements(const std::string& writer = "") {
    for (Elements& own : elements_) {
      now_.resize(own.bytes.size());
      read_buffer(*recorder_.array(), own.start, now_);
      if (now_ == own.bytes) continue;
      const ir::Buffer& buffer = design().buffers[own.start.buffer];
      const DType dtype = buffer.type.dtype;
      const std::int64_t size = size_of(dtype);
      const std::int64_t index = (std::ranges::mismatch(now_, own.bytes).in1 - now_.begin()) / size;
      const auto value_in = [&](const Bytes& bytes) {
        return number_text(dtype, load_scalar(dtype, bytes.data() + index * size));
      };
      breaks_.push_back(fmt::format("Breakpoint {}: {}[{}] goes from {} to {}, by {}",
                                    own.breakpoint, buffer.name, own.start.offset / size + index,
                                    value_in(own.bytes), value_in(now_),
                                    writer.empty() ? position_text(last_core_) : writer));
      own.bytes = now_;
    }
  }

  void stop_if_hit(int core) {
    look_at_elements();
    if (!breaks_.empty()) stop("", core);
  }

  /// `heading` follows the breakpoints that were hit, and `core` is the one that is running.
  void stop(const std::string& heading, int core) {
    std::vector<std::string> lines = std::exchange(breaks_, {});
    if (next_ == Prompt::Next::detach) return;
    const bool is_break = !lines.empty();
    if (!heading.empty()) lines.push_back(heading);
    const machine::TileArray& array = *recorder_.array();
    std::vector<std::string> waits = describe_waits(*call_->image, array.state(), core);
    if (lines_.front().known())
      waits.insert(waits.begin(), "the sequence is at " + lines_[0].text());
    next_ = prompt_.stop_at({fmt::format("{}", fmt::join(lines, "\n")), is_break, call_->image,
                             std::move(waits), read_buffers(array), newest_});
    remember_elements();
    if (next_ != Prompt::Next::quit) return;
    if (quit_ends_process_) {
      // The stack is in the middle of a call, so exit handlers must not run.
      std::fflush(nullptr);
      std::_Exit(has_failed_ ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    next_ = Prompt::Next::detach;
    if (!has_failed_) reject<StateError>(Location::unknown(), "the debugger's quit ended the call");
  }

  std::mutex mutex_;
  Prompt prompt_;
  bool quit_ends_process_;
  /// It only counts objects and calls.
  History history_{WatchOptions{.max_bytes = 0}};
  Recorder recorder_{history_};
  Prompt::Next next_ = Prompt::Next::step;
  const ObservedCall* call_ = nullptr;
  bool has_failed_ = false;
  /// The line that the sequence is on, and then each core's.
  std::vector<Location> lines_;
  int last_core_ = ir::none;
  std::map<std::string, Stop::Object, std::less<>> newest_;
  std::vector<Elements> elements_;
  Bytes now_;
  /// The breakpoints that have been hit since the last stop.
  std::vector<std::string> breaks_;
};

namespace {

CallObserver stopping_observer(Console console, bool quit_ends_process) {
  return [stopper = std::make_shared<Stopper>(std::move(console), quit_ends_process)](
             const ObservedCall& call, const std::function<void()>& run) {
    stopper->observe(call, run);
  };
}

/// Null unless it is asked for. It is never destroyed, as other threads may outlive `main`.
const Observation* start_process_debugger() {
  const std::string setting = os::environment("IRONSAND_DEBUG");
  if (setting.empty() || setting == "0") return nullptr;
  return new Observation(stopping_observer({}, true));
}

[[maybe_unused]] const Observation* const process_debugger = start_process_debugger();

}  // namespace
}  // namespace debug

struct Debugger::State {
  std::optional<Observation> observation;
};

Debugger::Debugger(Console console) : state_(std::make_unique<State>()) {
  state_->observation.emplace(debug::stopping_observer(std::move(console), false));
}

Debugger::~Debugger() = default;
Debugger::Debugger(Debugger&&) noexcept = default;
Debugger& Debugger::operator=(Debugger&&) noexcept = default;

void Debugger::stop() { state_->observation.reset(); }

}  // namespace ironsand
