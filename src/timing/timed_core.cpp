#include "timing/timed_core.hpp"

#include <algorithm>
#include <utility>

#include "machine/core/kernel_ports.hpp"

namespace ironsand::timing {

using machine::PortEvent;

TimedCore::TimedCore(SharedState& shared, int id, const CoreModel& model,
                     const machine::CoreState& start, machine::CoreSeries series,
                     std::int64_t repeats)
    : cascade_in{{start.cascade_words_in}},
      shared_(shared),
      code_(shared.image.cores[id]),
      model_(model),
      track_(Drawing::track_of_core(id)),
      series_(std::move(series)),
      repeats_left_(repeats),
      passes_left_(code_.instructions.size()) {
  for (const machine::CoreState::Ring& ring : start.rings) held_.push_back(ring.held);
  for (const auto& [last, passes] : start.loops) passes_left_[last] = passes;
  go_to(start.instruction);
}

void TimedCore::go_to(std::int64_t instruction) {
  const CoreModel::Segment& segment = model_.segments[instruction];
  at_ = segment.stop;
  owed_cycles_ += segment.cycles;
}

void TimedCore::control(bool restarts, bool runs) {
  if (restarts) {
    std::ranges::fill(held_, 0);
    is_in_kernel_ = false;
    owed_cycles_ = 0;
    go_to(0);
  }
  is_enabled_ = runs;
  shared_.clock.wake(*this);
}

void TimedCore::act() {
  while (is_enabled_) {
    const Instruction& in = code_.instructions[at_];
    const bool only_steers = in.code == Opcode::note ||
                             (in.code >= Opcode::enter_loop && in.code <= Opcode::jump_unless);
    if (owed_cycles_ > 0 && !only_steers) {
      shared_.draw(track_, {Activity::traced});
      return shared_.sleep_cycles(*this, std::exchange(owed_cycles_, 0), Cause::core);
    }
    if (!perform(in)) return;
  }
}

bool TimedCore::perform(const Instruction& in) {
  // Where the record ends, the Machine had left the core.
  const auto stop = [&] {
    at_ = static_cast<int>(code_.instructions.size()) - 1;
    return true;
  };
  switch (in.code) {
    case Opcode::acquire:
      if (!acquire(in)) return false;
      break;
    case Opcode::release: {
      const ir::Ring& ring = shared_.image.design.ends[code_.rings[in.c]].ring;
      held_[in.c] -= in.b;
      if (ring.give != ir::none) shared_.give_lock(ring.give, in.b * ring.units_per_object);
      break;
    }
    case Opcode::use_lock:
      if (!use_lock(in)) return false;
      break;
    case Opcode::call:
      if (!call(in)) return false;
      break;
    case Opcode::note:
      if (series_.notes[in.imm].is_empty()) return stop();
      noted_ = series_.notes[in.imm].take();
      break;
    case Opcode::enter_loop:
    case Opcode::vector_loop:
      enter_loop(in);
      return true;
    case Opcode::next_pass:
      go_to(--passes_left_[at_] > 0 ? in.imm : at_ + 1);
      return true;
    case Opcode::repeat_forever:
      if (repeats_left_-- == 0) return stop();
      go_to(in.imm);
      return true;
    case Opcode::jump_unless:
      go_to(noted_ != 0 ? at_ + 1 : in.imm);
      return true;
    default:
      shared_.draw_rest(track_);
      return false;
  }
  go_to(at_ + 1);
  return true;
}

void TimedCore::enter_loop(const Instruction& in) {
  const CoreModel::Loop& loop = model_.loops[at_];
  const std::int64_t passes = loop.passes < 0 ? noted_ : loop.passes;
  if (loop.pass_cycles >= 0) owed_cycles_ += static_cast<double>(passes) * loop.pass_cycles;
  passes_left_[in.imm - 1] = passes;
  go_to(loop.pass_cycles >= 0 || passes == 0 ? in.imm : at_ + 1);
}

bool TimedCore::acquire(const Instruction& in) {
  const ir::Ring& ring = shared_.image.design.ends[code_.rings[in.c]].ring;
  int& held = held_[in.c];
  if (in.b > held && ring.take != ir::none &&
      !shared_.try_lock(ring.take, (in.b - held) * ring.units_per_object, false, *this, track_,
                        &in.source->where))
    return false;
  held = std::max(held, in.b);
  return true;
}

bool TimedCore::use_lock(const Instruction& in) {
  const auto action = static_cast<LockAction>(in.a);
  if (action != LockAction::release) {
    return shared_.try_lock(in.c, in.b, action == LockAction::acquire_exact, *this, track_,
                            &in.source->where);
  }
  shared_.give_lock(in.c, in.b);
  return true;
}

bool TimedCore::call(const Instruction& in) {
  const CoreModel::Call& call = model_.calls[in.imm];
  const StateChange working{Activity::kernel, call.kernel, &in.source->where};
  if (!is_in_kernel_) {
    if (!call.traits.may_block && series_.calls[in.imm].is_empty()) {
      shared_.draw_rest(track_);
      return false;
    }
    is_in_kernel_ = true;
    kernel_began_ = shared_.clock.now().time;
    shared_.draw(track_, working);
    if (!call.traits.may_block) {
      kernel_counted_ = series_.calls[in.imm].take();
      const double counted = static_cast<double>(kernel_counted_) * call.cost.per_counted;
      shared_.sleep_cycles(*this, call.cost.fixed + counted, Cause::core);
      return false;
    }
    begin_blocking_kernel(call);
  }
  if (call.traits.may_block && !go_on_in_kernel(call, working)) return false;
  end_kernel(call);
  return true;
}

void TimedCore::begin_blocking_kernel(const CoreModel::Call& call) {
  double events = 1;
  for (auto ahead = series_.ports;
       ahead.has_exact() && PortEvent::unpack(ahead.take()).kind != PortEvent::end;)
    ++events;
  cycles_per_event_ = call.cost.fixed / events;
  kernel_counted_ = 0;
}

bool TimedCore::go_on_in_kernel(const CoreModel::Call& call, const StateChange& working) {
  while (series_.ports.has_exact()) {
    const PortEvent event = PortEvent::unpack(series_.ports.peek());
    if (!std::exchange(has_worked_, true)) {
      kernel_counted_ += event.cycles;
      const double counted = static_cast<double>(event.cycles) * call.cost.per_counted;
      // A word takes a cycle to pass a port.
      shared_.sleep_cycles(*this, std::max(1.0, cycles_per_event_ + counted), Cause::core);
      return false;
    }
    if (!use_port(event, working.where)) {
      has_stalled_ = true;
      return false;
    }
    if (std::exchange(has_stalled_, false)) shared_.draw(track_, working);
    series_.ports.take();
    has_worked_ = false;
    if (event.kind == PortEvent::end) return true;
  }
  // The Machine left it at a port. Which one is not recorded.
  shared_.draw_rest(track_);
  return false;
}

bool TimedCore::use_port(const PortEvent& event, const Location* where) {
  const auto stall = [&](Activity activity, int channel) {
    shared_.draw(track_, {activity, ir::none, where, channel});
    return false;
  };
  const auto stall_on_cascade = [&](Activity activity, Counter& words) {
    SharedState::wait_on(words, *this);
    return stall(activity, ir::none);
  };
  switch (event.kind) {
    case PortEvent::put_cascade:
      if (std::cmp_greater_equal(cascade_out->value, machine::CascadeLink::capacity))
        return stall_on_cascade(Activity::wait_for_space, *cascade_out);
      shared_.set(*cascade_out, cascade_out->value + 1);
      break;
    case PortEvent::get_cascade:
      if (cascade_in.value == 0) return stall_on_cascade(Activity::wait_for_data, cascade_in);
      shared_.set(cascade_in, cascade_in.value - 1);
      break;
    case PortEvent::put_stream:
      return (*channels)[stream_out].put_word(*this) || stall(Activity::wait_for_space, stream_out);
    case PortEvent::get_stream:
      return (*channels)[stream_in].get_word(*this) || stall(Activity::wait_for_data, stream_in);
    case PortEvent::take_lock:
      return shared_.try_lock(event.lock, event.amount, false, *this, track_, where);
    case PortEvent::give_lock:
      shared_.give_lock(event.lock, event.amount);
      break;
    case PortEvent::end:
      break;
  }
  return true;
}

void TimedCore::end_kernel(const CoreModel::Call& call) {
  is_in_kernel_ = false;
  if (call.cost.relies_on_counts && kernel_counted_ == 0 &&
      std::ranges::count(uncounted, call.kernel) == 0)
    uncounted.push_back(call.kernel);
  if (shared_.drawing == nullptr) return;
  if (call.traits.is_builtin) {
    shared_.drawing->mark(track_, kernel_began_, 0);
    shared_.drawing->mark(track_, shared_.clock.now().time, 1);
  } else {
    draw_marks();
  }
}

void TimedCore::draw_marks() {
  machine::SeriesReader& marks = series_.marks;
  const double length = shared_.clock.now().time - kernel_began_;
  double reached = 0;
  if (marks.has_exact() && marks.peek() == machine::kernel_begins) marks.take();
  while (marks.has_exact() && marks.peek() != machine::kernel_begins) {
    const std::int64_t mark = marks.take();
    const auto event = static_cast<int>(mark % 2);
    // With nothing counted, `event0` stands for the start and `event1` for the end.
    const double share = kernel_counted_ == 0 ? event
                                              : static_cast<double>(mark >> 1) /
                                                    static_cast<double>(kernel_counted_);
    reached = std::clamp(share, reached, 1.0);
    shared_.drawing->mark(track_, kernel_began_ + reached * length, event);
  }
}

}  // namespace ironsand::timing
