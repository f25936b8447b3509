#include "machine/check/deadlock.hpp"

#include <algorithm>
#include <array>
#include <variant>

#include "compile/advice.hpp"
#include "core/fail.hpp"
#include "machine/check/idle_channel.hpp"

namespace ironsand::machine {
namespace {

/// Either whom a core or channel waits for, or why it will never move.
using NextStep = std::variant<User, RootCause>;

const Instruction* find_instruction(const Bytecode& code, Opcode opcode, int ring) {
  const auto found = std::ranges::find_if(
      code.instructions, [&](const Instruction& in) { return in.code == opcode && in.c == ring; });
  return found == code.instructions.end() ? nullptr : &*found;
}

class Explainer {
 public:
  Explainer(const Image& image, const MachineState& state)
      : image_(image), design_(image.design), state_(state) {}

  Deadlock explain(int awaited, Location wait) {
    const ChannelState& channel = state_.channels[awaited];
    if (std::ranges::none_of(channel.tasks, &TaskState::issues_token))
      return {no_token(awaited, wait), {}, {{{.channel = awaited}}}};
    const RootCause cause = find_cause({.channel = awaited});
    const EncodedChain& chain = *state_.oldest_chain(image_, awaited);
    const std::int64_t element = chain.descriptors.front().element_bytes;
    Diagnostic error{cause.kind, cause.where,
                     fmt::format("{}, so {} cannot finish", cause.message, channel_name(awaited))};
    error.notes.push_back(
        {chain.descriptors.front().where,
         fmt::format("{} of {} elements {}", channel.task_progress / element,
                     chain.bytes() / element,
                     image_.channels[awaited].sends() ? "were sent" : "arrived")});
    error.notes.insert(error.notes.end(), waits_.begin(), waits_.end());
    error.notes.insert(error.notes.end(), cause.advice.begin(), cause.advice.end());
    return {std::move(error), std::move(full_ends_), std::move(chain_)};
  }

 private:
  std::string channel_name(int id) const { return image_.describe_channel(id); }
  std::string core_name(int id) const { return design_.describe(design_.cores[id]); }
  const std::string& fifo_name(ir::EndId end) const { return design_.fifo_of(end).name(); }
  Location line_of(int channel) const { return line_of_channel(image_, state_, channel); }
  const Instruction& next_instruction(int core) const {
    return image_.cores[core].instructions[state_.cores[core].instruction];
  }

  Diagnostic no_token(int awaited, Location wait) const {
    const ir::ConfigureTask* task = image_.first_task_of(awaited);
    Note advice{wait, "start a transfer before each wait, and wait for each transfer once"};
    if (task != nullptr && !task->issue_token)
      advice = {task->chain.descriptors.front().where, how_to_wait_for(*task)};
    return {Kind::deadlock,
            wait,
            fmt::format("the sequence waits for {}, where no queued transfer will give a token",
                        channel_name(awaited)),
            {std::move(advice)}};
  }

  RootCause find_cause(User user) {
    std::vector<User>& path = chain_.users;
    while (std::ranges::count(path, user) == 0) {
      path.push_back(user);
      NextStep next = user.core != ir::none ? follow_core(user.core) : follow_channel(user.channel);
      if (auto* cause = std::get_if<RootCause>(&next)) return std::move(*cause);
      user = std::get<User>(next);
    }
    chain_.cycle_start = static_cast<int>(std::ranges::find(path, user) - path.begin());
    return cycle();
  }

  RootCause cycle() const {
    std::vector<std::string> workers;
    Location where = design_.sequence_where;
    for (const User& user : std::span(chain_.users).subspan(chain_.cycle_start)) {
      if (user.core == ir::none) continue;
      if (workers.empty()) where = next_instruction(user.core).source->where;
      workers.push_back(core_name(user.core));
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

  NextStep follow_channel(int id) {
    if (image_.channels[id].kind == PortKind::core) {
      const int core = image_.core_on(image_.channels[id].channel.tile);
      if (core != ir::none) return User{.core = core};
      return RootCause{line_of(id), fmt::format("no worker uses {}", channel_name(id))};
    }
    const EncodedChain* chain = state_.oldest_chain(image_, id);
    if (chain == nullptr) return explain_idle_channel(image_, state_, id);
    const auto& acquire = chain->descriptors[state_.channels[id].descriptor].acquire;
    if (state_.channels[id].remaining == 0 && acquire)
      return follow_lock(acquire->lock, line_of(id));
    return follow_stream(id);
  }

  /// The receivers that a sender's next bytes are for, or the senders with a route to a receiver.
  std::vector<int> peers_of(int id) const {
    const std::vector<Route>& routes = image_.streams[image_.channels[id].stream].routes;
    if (const int route = state_.channels[id].route; route != ir::none)
      return routes[route].receivers;
    std::vector<int> senders;
    for (const Route& route : routes) {
      if (std::ranges::count(route.receivers, id) > 0) senders.push_back(route.sender);
    }
    return senders;
  }

  bool lacks_header(int id) const {
    const auto needs_one = [&](const Route& route) {
      return route.sender == id && route.packet_id;
    };
    return !state_.oldest_chain(image_, id)->descriptors[state_.channels[id].descriptor].packet &&
           std::ranges::any_of(image_.streams[image_.channels[id].stream].routes, needs_one);
  }

  NextStep follow_stream(int id) {
    const std::vector<int> peers = peers_of(id);
    if (peers.empty() && lacks_header(id)) {
      return RootCause{line_of(id),
                       fmt::format("{} sends into packet flows, and its first word is the header "
                                   "of none of them; give the descriptor a packet id",
                                   channel_name(id))};
    }
    if (peers.empty())
      return RootCause{line_of(id),
                       fmt::format("no flow carries the data of {}", channel_name(id))};
    const bool sends = image_.channels[id].sends();
    // A sender waits for a receiver that is not taking bytes, and a receiver for a busy sender.
    const auto found = std::ranges::find_if(peers, [&](int peer) {
      return sends ? state_.channels[peer].remaining == 0 : !state_.channels[peer].is_idle();
    });
    const int peer = found != peers.end() ? *found : peers.front();
    if (const ir::EndId end = image_.channels[peer].end;
        sends && peers.size() > 1 && end != ir::none) {
      waits_.push_back({design_.ends[end].where,
                        fmt::format("'{}' is a broadcast, and this consumer holds the others back",
                                    fifo_name(end))});
    }
    return User{.channel = peer};
  }

  NextStep follow_lock(ir::LockId id, Location waiter) {
    const ir::Lock& lock = design_.locks[id];
    if (lock.role == ir::Lock::Role::free_objects) full_ends_.push_back(lock.end);
    for (const LockUser& use : image_.uses.declared_of_lock(id)) {
      if (use.action != LockUser::Action::release) continue;
      return use.ring != ir::none ? follow_holder(use.user.core, use.ring) : use.user;
    }
    for (int channel = 0; channel < std::ssize(state_.channels); ++channel) {
      if (will_release(channel, id)) return User{.channel = channel};
    }
    if (lock.end == ir::none) {
      return RootCause{waiter,
                       fmt::format("{} is at {}, and nothing releases it",
                                   design_.describe_lock(id), state_.locks[id]),
                       {{lock.where, "it is declared here"}}};
    }
    const ir::FifoEnd& absent = design_.ends[absent_end(lock)];
    return RootCause{absent.where,
                     fmt::format("no worker acquires this {} of '{}'",
                                 absent.is_producer ? "producer" : "consumer", fifo_name(lock.end)),
                     {{absent.where,
                       "acquire and release its objects in a worker that is part of the program"}}};
  }

  /// Descriptors that were written through registers are in the state, and not in the design.
  bool will_release(int channel, ir::LockId lock) const {
    const EncodedChain* chain = state_.oldest_chain(image_, channel);
    return chain != nullptr && std::ranges::any_of(chain->descriptors, [&](const auto& descriptor) {
             return descriptor.release && descriptor.release->lock == lock;
           });
  }

  /// The end that should release a fifo's lock.
  ir::EndId absent_end(const ir::Lock& lock) const {
    const bool is_producer = lock.role == ir::Lock::Role::full_objects;
    if (design_.ends[lock.end].is_producer == is_producer) return lock.end;
    const auto& ends = design_.fifo_of(lock.end).ends;
    return is_producer ? ends.front() : ends.back();
  }

  NextStep follow_holder(int core, int ring) {
    const Bytecode& code = image_.cores[core];
    const CoreState::Ring& own = state_.cores[core].rings[ring];
    const Instruction* acquire = find_instruction(code, Opcode::acquire, ring);
    if (own.held < 1 || acquire == nullptr) return User{.core = core};
    const Location where = acquire->source->where;
    const std::string& fifo = fifo_name(code.rings[ring]);
    if (find_instruction(code, Opcode::release, ring) == nullptr) {
      return RootCause{where,
                       fmt::format("{} acquires '{}' and never releases it", core_name(core), fifo),
                       {{where, "release the object after its last use"}}};
    }
    waits_.push_back(
        {where, fmt::format("{} holds {} of '{}', and has released {} so far", core_name(core),
                            counted(own.held, "object"), fifo, own.released)});
    return User{.core = core};
  }

  NextStep follow_core(int core) {
    const Instruction& in = next_instruction(core);
    const ir::Core& worker = design_.cores[core];
    if (in.code == Opcode::halt) {
      return RootCause{
          worker.where,
          fmt::format("{} has returned", core_name(core)),
          {{worker.where,
            fmt::format("a worker starts once, when the design is loaded, not at each call; {} to "
                        "serve more",
                        how_to_loop(design_, worker))}}};
    }
    if (state_.cores[core].is_parked) return spinning(core);
    if (in.code == Opcode::call && state_.cores[core].awaited != ir::none)
      return follow_kernel(core, in.source->where);
    if (in.code == Opcode::use_lock) return follow_lock_use(core, in);
    return in.code == Opcode::acquire ? follow_acquire(core, in) : spinning(core);
  }

  NextStep follow_acquire(int core, const Instruction& in) {
    const Location where = in.source->where;
    const ir::EndId id = image_.cores[core].rings[in.c];
    const ir::FifoEnd& end = design_.ends[id];
    const CoreState::Ring& ring = state_.cores[core].rings[in.c];
    const std::int64_t buffers = std::ssize(end.ring.buffers);
    if (in.b > buffers) {
      full_ends_.push_back(design_.locks[end.ring.take].end);
      return RootCause{
          where, fmt::format("{} acquires {} of '{}', which has {} there", core_name(core),
                             counted(in.b, "object"), fifo_name(id), counted(buffers, "buffer"))};
    }
    const std::string wanted =
        in.b - ring.held == 1
            ? (end.is_producer ? "a free object" : "an object")
            : counted(in.b - ring.held, end.is_producer ? "free object" : "object");
    const std::int64_t acquired = ring.released + ring.held;
    waits_.push_back({where, fmt::format("{} waits for {} of '{}', and has acquired {} so far",
                                         core_name(core), wanted, fifo_name(id),
                                         acquired == 0 ? "none" : std::to_string(acquired))});
    return follow_lock(end.ring.take, where);
  }

  NextStep follow_lock_use(int core, const Instruction& in) {
    const Location where = in.source->where;
    const std::int64_t value = state_.locks[in.c];
    if (design_.locks[in.c].role != ir::Lock::Role::barrier) {
      waits_.push_back(
          {where, fmt::format("{} waits for {} to reach {}, and it is at {}", core_name(core),
                              design_.describe_lock(in.c), in.b, value)});
      return follow_lock(in.c, where);
    }
    RootCause cause{where, fmt::format("{} waits for a barrier to be {}, and it is {}",
                                       core_name(core), in.b, value)};
    ir::walk(design_.sequence.block, [&](const ir::Op& op) {
      const auto* set = op.as<ir::SetLock>();
      if (set != nullptr && set->lock == in.c)
        cause.advice.push_back(
            {op.where, fmt::format("the sequence sets it to {} here", set->value)});
    });
    cause.advice.push_back({where, fmt::format("set it to {} before the sequence waits", in.b)});
    return cause;
  }

  NextStep follow_kernel(int core, Location where) {
    const CoreState& own = state_.cores[core];
    constexpr std::array reasons = {"to write the cascade", "to read the cascade",
                                    "to write its stream port", "to read its stream port",
                                    "for a lock"};
    waits_.push_back({where, fmt::format("{} waits inside this kernel {}", core_name(core),
                                         reasons[static_cast<int>(own.wait)])});
    if (own.wait == PortWait::lock) return follow_lock(own.awaited, where);
    if (own.wait == PortWait::stream_out || own.wait == PortWait::stream_in)
      return follow_stream(own.awaited);
    return User{.core = own.awaited};
  }

  RootCause spinning(int core) const {
    const int loop = state_.cores[core].endless_loop;
    const Location where = loop != ir::none ? image_.cores[core].instructions[loop].source->where
                                            : design_.cores[core].where;
    return {where,
            fmt::format("{} goes round this loop for ever without passing an object or a lock on",
                        core_name(core)),
            {{where,
              "nothing that it reads there can change any more; end the loop, or acquire and "
              "release inside it"}},
            Kind::no_progress};
  }

  const Image& image_;
  const ir::Design& design_;
  const MachineState& state_;
  WaitChain chain_;
  std::vector<Note> waits_;
  std::vector<ir::EndId> full_ends_;
};

}  // namespace

Deadlock explain_deadlock(const Image& image, const MachineState& state, int awaited,
                          Location wait) {
  return Explainer(image, state).explain(awaited, wait);
}

Diagnostic explain_no_progress(const Image& image, const MachineState& state, int island,
                               double seconds) {
  const ir::Design& design = image.design;
  Diagnostic error{
      Kind::no_progress, design.sequence_where,
      fmt::format("the array has run for {:.0f} s without host memory moving", seconds)};
  for (int core = 0; core < std::ssize(image.cores); ++core) {
    const Instruction& at = image.cores[core].instructions[state.cores[core].instruction];
    if (image.island_of_core[core] != island || at.code == Opcode::halt) continue;
    const Location where = at.source != nullptr ? at.source->where : design.cores[core].where;
    const bool is_running = at.code != Opcode::acquire && at.code != Opcode::use_lock;
    if (is_running || error.notes.empty()) error.where = where;
    error.notes.push_back({where, design.describe(design.cores[core]) + " is here"});
  }
  error.notes.push_back(
      {error.where,
       "if it only needs longer, raise IRONSAND_PATIENCE (seconds; 0 waits for ever)"});
  return error;
}

}  // namespace ironsand::machine
