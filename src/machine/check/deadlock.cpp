#include "machine/check/deadlock.hpp"

#include <algorithm>
#include <variant>

#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

/// Someone who waits, or is waited for.
using Party = std::variant<const Core*, const DmaChannel*>;

struct Cause {
  Location where;
  std::string message;
  std::vector<Note> advice = {};
  Kind kind = Kind::deadlock;
};

/// Either whom a party waits for, or why it will never move.
using Finding = std::variant<Party, Cause>;

const Instruction* find_instruction(const Core& core, Opcode code, int ring) {
  const auto& instructions = core.code().instructions;
  const auto found = std::ranges::find_if(
      instructions, [&](const Instruction& in) { return in.code == code && in.c == ring; });
  return found == instructions.end() ? nullptr : &*found;
}

class Explainer {
 public:
  explicit Explainer(const TileArray& array)
      : array_(array), image_(array.hardware.image), design_(image_.design) {}

  Deadlock explain(const DmaChannel& awaited, Location wait) {
    if (std::ranges::none_of(awaited.tasks, &QueuedTask::issues_token)) {
      return {{Kind::deadlock,
               wait,
               fmt::format("the sequence waits for {}, where no queued transfer will give a token",
                           name(awaited)),
               {{wait,
                 "start the transfer before this, make it with wait=True, and wait for it once"}}},
              {},
              {{{.channel = awaited.id}}}};
    }
    const Cause cause = find_cause(&awaited);
    const QueuedTask& task = awaited.tasks.front();
    const std::int64_t element = task.chain->descriptors.front().element_bytes;
    Diagnostic error{cause.kind, cause.where,
                     fmt::format("{}, so {} cannot finish", cause.message, name(awaited))};
    error.notes.push_back(
        {task.where(),
         fmt::format("{} of {} elements {}", awaited.task_progress() / element,
                     task.bytes() / element, sends(awaited) ? "were sent" : "arrived")});
    error.notes.insert(error.notes.end(), waits_.begin(), waits_.end());
    error.notes.insert(error.notes.end(), cause.advice.begin(), cause.advice.end());
    return {std::move(error), std::move(full_ends_), std::move(chain_)};
  }

 private:
  static bool sends(const DmaChannel& channel) {
    return channel.image.channel.direction == Direction::send;
  }
  std::string name(const DmaChannel& channel) const { return image_.describe_channel(channel.id); }
  std::string name(const Core& core) const { return design_.describe(core.worker()); }
  static WaitChain::Party id_of(const DmaChannel& channel) { return {.channel = channel.id}; }
  WaitChain::Party id_of(const Core& core) const {
    return {.core = static_cast<int>(&core.worker() - design_.cores.data())};
  }
  const std::string& fifo_name(ir::EndId end) const { return design_.fifo_of(end).name(); }

  Location line_of(const DmaChannel& channel) const {
    if (channel.image.end != ir::none) return design_.fifo_of(channel.image.end).where;
    return channel.tasks.empty() ? design_.tiles[channel.image.channel.tile].where
                                 : channel.tasks.front().where();
  }

  Cause find_cause(Party party) {
    while (std::ranges::count(path_, party) == 0) {
      path_.push_back(party);
      chain_.parties.push_back(std::visit([&](const auto* own) { return id_of(*own); }, party));
      Finding finding = std::visit([&](const auto* own) { return follow(*own); }, party);
      if (auto* cause = std::get_if<Cause>(&finding)) return std::move(*cause);
      party = std::get<Party>(finding);
    }
    chain_.cycle_start = static_cast<int>(std::ranges::find(path_, party) - path_.begin());
    return cycle_from(party);
  }

  Cause cycle_from(Party first) const {
    std::vector<std::string> workers;
    Location where = design_.sequence_where;
    for (auto party = std::ranges::find(path_, first); party != path_.end(); ++party) {
      const auto* const* core = std::get_if<const Core*>(&*party);
      if (core == nullptr) continue;
      if (workers.empty()) where = (*core)->next_instruction().source->where;
      workers.push_back(name(**core));
    }
    std::string message = "the transfers wait for one another in a cycle";
    if (workers.size() == 1) message = workers.front() + " waits in a cycle that only it could end";
    if (workers.size() > 1)
      message = fmt::format("{} wait for one another in a cycle", fmt::join(workers, " and "));
    return {where,
            std::move(message),
            {{where,
              "one of them must release before it acquires, or a fifo on the way must hold more"}}};
  }

  Finding follow(const DmaChannel& channel) {
    if (channel.image.kind == PortKind::core) {
      const ir::Core* worker = design_.core_on(channel.image.channel.tile);
      if (worker == nullptr)
        return Cause{line_of(channel), fmt::format("no worker uses {}", name(channel))};
      return Party(&array_.cores[worker - design_.cores.data()]);
    }
    if (channel.tasks.empty()) return idle_channel(channel);
    if (const ir::LockId lock = channel.awaited_lock(); lock != ir::none)
      return follow_lock(lock, line_of(channel));
    return follow_stream(channel);
  }

  Finding follow_stream(const DmaChannel& channel) {
    const Stream& stream = array_.stream_of(channel);
    const auto peers = sends(channel) ? stream.receivers_of(channel) : stream.senders_to(channel);
    if (peers.empty())
      return Cause{line_of(channel), fmt::format("no flow carries the data of {}", name(channel))};
    if (!sends(channel)) {
      starved_ = &channel;
      const auto busy =
          std::ranges::find_if(peers, [](const DmaChannel* peer) { return !peer->tasks.empty(); });
      return Party(busy != peers.end() ? *busy : peers.front());
    }
    const auto blocked = std::ranges::find(peers, 0, &DmaChannel::remaining);
    const DmaChannel* peer = blocked != peers.end() ? *blocked : peers.front();
    if (peers.size() > 1 && peer->image.end != ir::none) {
      waits_.push_back({design_.ends[peer->image.end].where,
                        fmt::format("'{}' is a broadcast, and this consumer holds the others back",
                                    fifo_name(peer->image.end))});
    }
    return Party(peer);
  }

  Cause idle_channel(const DmaChannel& channel) const {
    const ir::EndId end = channel.image.end;
    if (end == ir::none) {
      return {channel.last_queued.known() ? channel.last_queued : line_of(channel),
              fmt::format("{} has no descriptor left to run", name(channel))};
    }
    const ir::Fifo& fifo = design_.fifo_of(end);
    if (design_.tile_of(end).kind != TileKind::shim) {
      return {fifo.where,
              fmt::format("{} has gone round its {} times and stopped", name(channel),
                          fifo.iteration_count.value_or(1)),
              {{fifo.where, "raise the iteration count"}}};
    }
    const std::string_view verb = sends(channel) ? "fill" : "drain";
    if (!channel.last_queued.known()) return never_queued(channel, verb);
    const Location where = channel.last_queued;
    const std::int64_t elements = channel.bytes_moved / size_of(fifo.type.dtype);
    if (!sends(channel)) {
      return {where,
              fmt::format("the drains of '{}' have taken their {}, and more is waiting",
                          fifo.name(), counted(elements, "element")),
              {{where, "drain the rest before this wait"}}};
    }
    const std::int64_t object =
        design_
            .type_of(starved_ != nullptr && starved_->image.end != ir::none ? starved_->image.end
                                                                            : end)
            .elements();
    if (elements % object != 0) {
      return {
          where,
          fmt::format("the fill of '{}' ends in the middle of an object", fifo.name()),
          {{where, fmt::format("it sent {}, which is {} and {} of the {} in the next",
                               counted(elements, "element"), counted(elements / object, "object"),
                               elements % object, object)},
           {where, fmt::format("send a multiple of {}", object)}}};
    }
    return {where,
            fmt::format("'{}' has run out after {} ({})", fifo.name(),
                        counted(elements / object, "object"), counted(elements, "element")),
            {{where, "fill it with more before the sequence waits, or wait for less"}}};
  }

  Cause never_queued(const DmaChannel& channel, std::string_view verb) const {
    const ir::Fifo& fifo = design_.fifo_of(channel.image.end);
    for (const ChannelOperation& operation : image_.channel_operations) {
      if (operation.channel != channel.id || operation.task == nullptr) continue;
      const Location where = operation.task->chain.descriptors.front().where;
      return {where,
              fmt::format("the sequence waits before it reaches the {} of '{}'", verb, fifo.name()),
              {{where, fmt::format("queue this {} before the wait", verb)}}};
    }
    return {fifo.where,
            fmt::format("nothing {}s '{}'", verb, fifo.name()),
            {{design_.sequence_where,
              fmt::format("add a {} of '{}' to the sequence", verb, fifo.name())}}};
  }

  Finding follow_lock(ir::LockId id, Location waiter) {
    const ir::Lock& lock = design_.locks[id];
    if (lock.role == ir::Lock::Role::free_objects) full_ends_.push_back(lock.end);
    for (const Core& core : array_.cores) {
      for (int ring = 0; ring < std::ssize(core.rings()); ++ring) {
        if (core.rings()[ring].ring->give == id) return follow_holder(core, ring);
      }
      for (const Instruction& in : core.code().instructions) {
        if (in.code == Opcode::use_lock && in.c == id &&
            static_cast<LockAction>(in.a) == LockAction::release)
          return Party(&core);
      }
    }
    for (const DmaChannel& channel : array_.channels) {
      if (!channel.image.started_at_load) continue;
      for (const EncodedDescriptor& descriptor : channel.image.started_at_load->descriptors) {
        if (descriptor.source->release && descriptor.source->release->lock == id)
          return Party(&channel);
      }
    }
    if (lock.end == ir::none) {
      return Cause{waiter,
                   fmt::format("{} is at {}, and nothing releases it", design_.describe_lock(id),
                               array_.hardware.locks[id].value),
                   {{lock.where, "it is declared here"}}};
    }
    const ir::FifoEnd& absent = design_.ends[absent_end(lock)];
    return Cause{absent.where,
                 fmt::format("no worker acquires this {} of '{}'",
                             absent.is_producer ? "producer" : "consumer", fifo_name(lock.end)),
                 {{absent.where,
                   "acquire and release its objects in a worker that is part of the program"}}};
  }

  /// The end that should give a fifo's lock.
  ir::EndId absent_end(const ir::Lock& lock) const {
    const bool is_producer = lock.role == ir::Lock::Role::full_objects;
    if (design_.ends[lock.end].is_producer == is_producer) return lock.end;
    const auto& ends = design_.fifo_of(lock.end).ends;
    return is_producer ? ends.front() : ends.back();
  }

  Finding follow_holder(const Core& core, int ring) {
    const Core::RingState& state = core.rings()[ring];
    const Instruction* acquire = find_instruction(core, Opcode::acquire, ring);
    if (state.held < 1 || acquire == nullptr) return Party(&core);
    const Location where = acquire->source->where;
    if (find_instruction(core, Opcode::release, ring) == nullptr) {
      return Cause{
          where,
          fmt::format("{} acquires '{}' and never releases it", name(core), fifo_name(state.end)),
          {{where, "release the object after its last use"}}};
    }
    waits_.push_back(
        {where, fmt::format("{} holds {} of '{}', having released {}", name(core),
                            counted(state.held, "object"), fifo_name(state.end), state.released)});
    return Party(&core);
  }

  Finding follow(const Core& core) {
    const Instruction& in = core.next_instruction();
    if (in.code == Opcode::halt) {
      return Cause{core.worker().where,
                   fmt::format("{} has returned", name(core)),
                   {{core.worker().where,
                     "a worker starts once, when the design is loaded, not at each call; "
                     "let it loop (while_true=True) to serve more"}}};
    }
    if (core.is_parked()) return spinning(core);
    const Location where = in.source->where;
    if (in.code == Opcode::call) return follow_kernel(core, where);
    if (in.code == Opcode::use_lock) return follow_lock_use(core, in);
    if (in.code != Opcode::acquire) return spinning(core);

    const Core::RingState& ring = core.rings()[in.c];
    const bool produces = design_.ends[ring.end].is_producer;
    const std::int64_t buffers = std::ssize(ring.addresses);
    if (in.b > buffers) {
      full_ends_.push_back(design_.locks[ring.ring->take].end);
      return Cause{where, fmt::format("{} acquires {} of '{}', which has {} there", name(core),
                                      counted(in.b, "object"), fifo_name(ring.end),
                                      counted(buffers, "buffer"))};
    }
    waits_.push_back(
        {where, fmt::format("{} waits for {} of '{}', having had {}", name(core),
                            in.b - ring.held == 1
                                ? (produces ? "a free object" : "an object")
                                : counted(in.b - ring.held, produces ? "free object" : "object"),
                            fifo_name(ring.end), ring.released + ring.held)});
    return follow_lock(ring.ring->take, where);
  }

  Finding follow_lock_use(const Core& core, const Instruction& in) {
    const Location where = in.source->where;
    const std::int64_t value = array_.hardware.locks[in.c].value;
    if (design_.locks[in.c].role != ir::Lock::Role::barrier) {
      waits_.push_back({where, fmt::format("{} waits for {} to reach {}, and it is at {}",
                                           name(core), design_.describe_lock(in.c), in.b, value)});
      return follow_lock(in.c, where);
    }
    Cause cause{where, fmt::format("{} waits for a barrier to be {}, and it is {}", name(core),
                                   in.b, value)};
    ir::walk(design_.sequence.block, [&](const ir::Op& op) {
      const auto* set = op.as<ir::SetLock>();
      if (set != nullptr && set->lock == in.c)
        cause.advice.push_back(
            {op.where, fmt::format("the sequence sets it to {} here", set->value)});
    });
    cause.advice.push_back({where, fmt::format("set it to {} before the sequence waits", in.b)});
    return cause;
  }

  Finding follow_kernel(const Core& core, Location where) {
    const KernelPorts& ports = core.ports;
    constexpr std::array reasons = {"to write the cascade", "to read the cascade",
                                    "to write its stream port", "to read its stream port",
                                    "for a lock"};
    waits_.push_back({where, fmt::format("{} waits inside this kernel {}", name(core),
                                         reasons[static_cast<int>(ports.wait)])});
    switch (ports.wait) {
      case KernelPorts::Wait::cascade_out:
        return Party(static_cast<const Core*>(ports.cascade_out->target));
      case KernelPorts::Wait::cascade_in:
        return Party(static_cast<const Core*>(ports.cascade_in->source));
      case KernelPorts::Wait::stream_out:
        return follow_stream(array_.channels[ports.stream_out.channel]);
      case KernelPorts::Wait::stream_in:
        return follow_stream(array_.channels[ports.stream_in.channel]);
      default:
        return follow_lock(ports.awaited_lock, where);
    }
  }

  Cause spinning(const Core& core) const {
    const Location where =
        core.last_lap() != nullptr ? core.last_lap()->source->where : core.worker().where;
    return {where,
            fmt::format("{} goes round this loop for ever without passing an object or a lock on",
                        name(core)),
            {{where,
              "nothing that it reads there can change any more; end the loop, or acquire and "
              "release inside it"}},
            Kind::no_progress};
  }

  const TileArray& array_;
  const Image& image_;
  const ir::Design& design_;
  std::vector<Party> path_;
  WaitChain chain_;
  std::vector<Note> waits_;
  std::vector<ir::EndId> full_ends_;
  /// The receiver that was last found waiting for data.
  const DmaChannel* starved_ = nullptr;
};

}  // namespace

Deadlock explain_deadlock(const TileArray& array, const DmaChannel& awaited, Location wait) {
  return Explainer(array).explain(awaited, wait);
}

Diagnostic explain_no_progress(const TileArray& array, const Island& island) {
  const ir::Design& design = array.hardware.image.design;
  Diagnostic error{Kind::no_progress, design.sequence_where,
                   fmt::format("the array has run for {:.0f} s without host memory moving",
                               island.idle_seconds)};
  for (const Core& core : array.cores) {
    const Instruction& at = core.next_instruction();
    if (&core.island() != &island || at.code == Opcode::halt) continue;
    const Location where = at.source != nullptr ? at.source->where : core.worker().where;
    const bool is_running = at.code != Opcode::acquire && at.code != Opcode::use_lock;
    if (is_running || error.notes.empty()) error.where = where;
    error.notes.push_back({where, design.describe(core.worker()) + " is here"});
  }
  error.notes.push_back(
      {error.where,
       "if it only needs longer, raise IRONSAND_PATIENCE (seconds; 0 waits for ever)"});
  return error;
}

}  // namespace ironsand::machine
