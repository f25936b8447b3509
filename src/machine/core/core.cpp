#include "machine/core/core.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "machine/core/object_use.hpp"

namespace ironsand::machine {
namespace {

constexpr int passes_per_turn = 4096;
constexpr int max_idle_repeats = 16;
/// A pass of an interpreted loop, as an amount of work.
constexpr std::int64_t pass_work = 64;

void copy_view(const ir::ValueInfo& to, const ir::ValueInfo& from, std::size_t axis,
               std::byte* target, const std::byte* source,
               const std::function<void(std::byte*, const std::byte*, std::int64_t)>& copy_row) {
  const std::int64_t element = size_of(to.type.dtype);
  if (axis + 1 == to.strides.size()) return copy_row(target, source, to.type.shape[axis] * element);
  for (std::int64_t i = 0; i < to.type.shape[axis]; ++i) {
    copy_view(to, from, axis + 1, target + i * to.strides[axis] * element,
              source + i * from.strides[axis] * element, copy_row);
  }
}

}  // namespace

Core::Core(Hardware& hardware, int index, Island& island, std::vector<LinkedKernel> kernels)
    : Actor(island),
      Interpreter(hardware.image.design, hardware.image.design.cores[index].body,
                  hardware.image.cores[index]),
      log(code_, context_),
      ports(hardware, design_.cores[index], *this, log,
            hardware.monitor ? &hardware.monitor->core(index) : nullptr),
      hardware_(hardware),
      index_(index),
      worker_(design_.cores[index]),
      agent_(hardware.monitor ? &hardware.monitor->core(index) : nullptr),
      kernels_(std::move(kernels)) {
  for (const ir::EndId end : code_.rings) {
    RingState& state = rings_.emplace_back(RingState{end, &design_.ends[end].ring, {}});
    for (const ir::BufferId buffer : state.ring->buffers)
      state.addresses.push_back(hardware.address_of(buffer));
  }
  for (const auto& [reg, buffer] : code_.buffer_registers)
    registers_[reg].pointer = hardware.address_of(buffer);
  for (const LoopPlan& loop : code_.loop_plans) vector_loops_.emplace_back(code_, loop);
  for (const KernelCall& call : code_.calls)
    arguments_.resize(std::max(arguments_.size(), call.arguments.size()));
  notes_ = log.notes.data();
  observes_ = is_monitored_ = agent_ != nullptr && agent_->component != Agent::untracked;
  if (is_monitored_) watch_.emplace(hardware, worker_, *agent_);
}

void Core::reset() {
  const ir::Tile& tile = design_.tiles[worker_.tile];
  context_ = {.column = *tile.column, .row = *tile.row, .ports = &ports};
  if (is_monitored_ && hardware_.monitor->sanitizes()) context_.observer = &*watch_;
  for (RingState& ring : rings_) {
    ring.oldest = ring.held = 0;
    ring.released = 0;
  }
  log.reset();
  ports.reset();
  at_ = code_.instructions.data();
  last_repeat_ = nullptr;
  idle_repeats_ = 0;
  is_enabled_ = true;
}

void Core::control(bool restarts, bool runs) {
  if (restarts) {
    MarkListener* marks = context_.marks;
    reset();
    context_.marks = marks;
  }
  is_enabled_ = runs;
  wake();
}

void Core::set_listener(Listener* listener) {
  listener_ = listener;
  observes_ = is_monitored_ || listener != nullptr;
  runs_in_steps_ = listener != nullptr && listener->wants_steps();
}

void Core::forget_warnings() {
  warned_.clear();
  // A kernel that waits still needs to be known to the watch that it began with.
  if (watch_ && !ports.is_waiting()) watch_.emplace(hardware_, worker_, *agent_);
}

bool Core::has_long_calls() const {
  return std::ranges::any_of(code_.calls, [&](const KernelCall& call) {
    return call.array_bytes >= 2 * Island::long_work && !kernels_[call.kernel].may_block;
  });
}

std::byte** Core::entries_if_only_read(int ring) {
  RingState& state = rings_[ring];
  if (!std::exchange(state.is_analysed, true))
    state.registers = registers_if_only_read(code_, kernels_, ring);
  if (!state.registers) return nullptr;
  return state.addresses.data();
}

void Core::follow(const AliasSlot& slot) {
  for (const RingState& ring : rings_) {
    if (ring.held < 1 || slot.ring_entry != &ring.addresses[ring.oldest]) continue;
    for (const int reg : *ring.registers) {
      const auto offset = reinterpret_cast<std::uintptr_t>(registers_[reg].pointer) -
                          reinterpret_cast<std::uintptr_t>(slot.contents());
      if (std::cmp_less(offset, slot.bytes)) registers_[reg].pointer = slot.own + offset;
    }
  }
}

Actor::Stop Core::run() {
  if (!is_enabled_) return Stop::waiting;
  return runs_in_steps_ ? run_code<true>() : run_code<false>();
}

template <bool in_steps>
inline Actor::Stop Core::run_code() {
  const Instruction* at = at_;
  const auto stop = [&](Stop reason) {
    at_ = at;
    return reason;
  };
  while (true) {
    const Instruction& in = *at;
    if constexpr (in_steps) {
      at_ = at;
      if (in.code != Opcode::halt) listener_->before_instruction(index_, in);
    }
    switch (in.code) {
      case Opcode::acquire:
        if (!acquire(in)) return stop(Stop::waiting);
        ++at;
        continue;
      case Opcode::release:
        release(in);
        ++at;
        continue;
      case Opcode::use_lock:
        if (!use_lock(in)) return stop(Stop::waiting);
        ++at;
        continue;
      case Opcode::stamp:
        registers_[in.a].integer = rings_[in.c].released + in.b;
        ++at;
        continue;
      case Opcode::check_held:
        check_held(in);
        ++at;
        continue;
      case Opcode::move:
        registers_[in.a] = registers_[in.b];
        ++at;
        continue;
      case Opcode::halt:
        return stop(Stop::waiting);
      case Opcode::call:
        if (!call(in)) return stop(Stop::waiting);
        ++at;
        break;
      case Opcode::copy:
        copy(in);
        ++at;
        break;
      case Opcode::vector_loop: {
        const std::int64_t passes = in_steps ? 0 : vector_loops_[in.extra].run(*this, in);
        at = passes > 0 ? target_of(in) : enter_loop(in);
        island_.work += 8 * passes;
        log.totals.vector_passes += passes;
        break;
      }
      case Opcode::repeat_forever:
        at = step_loop(in) ? target_of(in) : at + 1;
        last_repeat_ = &in;
        ++island_.rounds;
        ++log.totals.repeats;
        island_.work += pass_work;
        if (++idle_repeats_ < max_idle_repeats) break;
        idle_repeats_ = 0;
        if (!is_parked()) island_.parked.push_back(this);
        return stop(Stop::waiting);
      default: {
        int passes = passes_per_turn;
        at = in_steps ? compute_one(at, passes) : compute(at, passes);
        island_.work += (passes_per_turn - passes) * pass_work;
        log.totals.passes += passes_per_turn - passes;
      }
    }
    if (island_.wants_poll()) return stop(Stop::yielded);
  }
}

inline bool Core::acquire(const Instruction& in) {
  RingState& ring = rings_[in.c];
  if (in.b > ring.held) {
    if (ring.ring->take != ir::none) {
      const int units = (in.b - ring.held) * ring.ring->units_per_object;
      if (!hardware_.acquire({ring.ring->take, units}, *this, agent_)) return false;
      idle_repeats_ = 0;
    }
    const int added = in.b - std::exchange(ring.held, in.b);
    if (listener_ != nullptr) listener_->after_acquire(index_, in.c, added);
  }
  const auto count = static_cast<int>(ring.addresses.size());
  for (int i = 0, slot = ring.oldest; i < in.b; ++i, slot = slot + 1 == count ? 0 : slot + 1) {
    registers_[in.a + i].pointer = ring.addresses[slot];
  }
  return true;
}

inline void Core::release(const Instruction& in) {
  RingState& ring = rings_[in.c];
  if (in.b > ring.held && warned_.insert(&in).second) {
    hardware_.findings.warn({Kind::use_after_release,
                             in.source->where,
                             fmt::format("{} releases {} of '{}' while it holds {}",
                                         design_.describe(worker_), counted(in.b, "object"),
                                         design_.fifo_of(ring.end).name(), std::max(ring.held, 0)),
                             {{in.source->where, "each release needs an acquire before it"}}});
  }
  ring.held -= in.b;
  ring.released += in.b;
  ring.last_release = &in;
  const auto count = static_cast<int>(ring.addresses.size());
  for (ring.oldest += in.b; ring.oldest >= count;) ring.oldest -= count;
  const int units = in.b * ring.ring->units_per_object;
  if (ring.ring->give != ir::none &&
      hardware_.release(ring.ring->give, units, agent_, in.source->where))
    idle_repeats_ = 0;
  if (listener_ != nullptr) listener_->after_release(index_, in.c, in.b);
}

bool Core::use_lock(const Instruction& in) {
  const auto action = static_cast<LockAction>(in.a);
  if (action == LockAction::release) {
    if (in.b != 0 && hardware_.release(in.c, in.b, agent_, in.source->where)) idle_repeats_ = 0;
    return true;
  }
  const bool exact = action == LockAction::acquire_exact;
  if (!hardware_.acquire({in.c, in.b, exact}, *this, agent_)) return false;
  if (in.b != 0 && !exact) idle_repeats_ = 0;
  return true;
}

void Core::check_held(const Instruction& in) {
  const RingState& ring = rings_[in.c];
  if (registers_[in.a].integer >= ring.released || !warned_.insert(&in).second) return;
  hardware_.findings.warn(
      {Kind::use_after_release,
       in.source->where,
       fmt::format("{} uses an object of '{}' that it has released", design_.describe(worker_),
                   design_.fifo_of(ring.end).name()),
       {{ring.last_release->source->where,
         fmt::format("from this release on it may be {} at any moment; release after the last use",
                     design_.ends[ring.end].is_producer ? "sent" : "overwritten")}}});
}

bool Core::call(const Instruction& in) {
  const KernelCall& call = code_.calls[in.imm];
  const LinkedKernel& kernel = kernels_[call.kernel];
  if (!kernel.may_block || !ports.is_waiting()) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
      arguments_[i] = registers_[call.arguments[i]];
    if (watch_) watch_->begin(*in.source, kernel, arguments_.data());
    if (listener_ != nullptr) listener_->before_kernel(index_, in, arguments_.data());
    if (CommandList* commands = island_.copier.commands)
      commands->add_call(*this, body_, in, call.array_bytes, context_, arguments_.data());
  }
  bool has_ended = true;
  const auto invoke = [this, &kernel] { kernel.call(context_, arguments_.data()); };
  try {
    if (kernel.may_block) {
      idle_repeats_ = 0;
      has_ended = ports.run(invoke, in.source->where);
      if (has_ended) log.use_port({PortEvent::end});
    } else {
      island_.perform(call.array_bytes, invoke);
      log.end_call(in.imm);
    }
  } catch (const Error& error) {
    throw blame_call(in, error);
  }
  if (watch_) watch_->end();
  if (listener_ != nullptr && has_ended) listener_->after_kernel(index_, in);
  return has_ended;
}

void Core::call_again(const Instruction& in, CoreContext context, const Scalar* arguments) const {
  context.column = context_.column;
  context.row = context_.row;
  try {
    kernels_[code_.calls[in.imm].kernel].call(context, arguments);
  } catch (const Error& error) {
    throw blame_call(in, error);
  }
}

Error Core::blame_call(const Instruction& in, const Error& error) const {
  const KernelCall& call = code_.calls[in.imm];
  Diagnostic diagnostic = error.diagnostic();
  if (!diagnostic.where.known()) diagnostic.where = in.source->where;
  diagnostic.notes.insert(
      diagnostic.notes.begin(),
      {in.source->where, fmt::format("kernel '{}' is called here by {}",
                                     design_.kernels[code_.kernels[call.kernel]].symbol(),
                                     design_.describe(worker_))});
  return Error(std::move(diagnostic));
}

void Core::copy(const Instruction& in) {
  const auto& op = *in.source->as<ir::Copy>();
  copy_view(body_.values[op.target], body_.values[op.source], 0, registers_[in.a].pointer,
            registers_[in.b].pointer,
            [&](std::byte* target, const std::byte* source, std::int64_t bytes) {
              if (observes_) {
                report_access(source, bytes, Monitor::Use::read, in.source->where);
                report_access(target, bytes, Monitor::Use::write, in.source->where);
              }
              island_.copier.move(target, source, bytes);
              island_.work += bytes;
            });
}

void Core::observe(const Instruction& access, const std::byte* address, std::int64_t bytes) {
  report_access(address, bytes,
                access.code == Opcode::store ? Monitor::Use::write : Monitor::Use::read,
                access.source->where);
}

void Core::report_access(const std::byte* address, std::int64_t bytes, Monitor::Use use,
                         Location where) {
  if (!hardware_.owns(address)) return;
  if (listener_ != nullptr && use == Monitor::Use::write)
    listener_->before_write(index_, where, address, bytes);
  if (!is_monitored_) return;
  const ir::BufferId buffer = hardware_.buffer_at(address);
  if (hardware_.monitor->watches(buffer))
    hardware_.monitor->access(*agent_, buffer, address, bytes, use, {where});
}

void Core::print(const Instruction& in) {
  // Most assertions hold, and need no name.
  const ir::ValueId asserted = in.source->as<ir::Print>()->asserted;
  if (asserted == ir::none || registers_[asserted].integer == 0)
    print_as(design_.describe(worker_), in);
}

void Core::add_runner(Diagnostic& diagnostic) const {
  diagnostic.notes.push_back({worker_.where, "this is in " + design_.describe(worker_)});
}

}  // namespace ironsand::machine
