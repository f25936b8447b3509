// A ring of buffers is guarded if its users form a circle of stages. Each stage acquires one lock,
// uses the next buffer of the ring, and releases the lock that the following stage acquires. While
// the locks hold no more units than the ring has buffers, no two stages can be at the same one.

#include "compile/guarded_buffers.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "design/operands.hpp"

namespace ironsand {
namespace {

using BufferRing = std::vector<ir::BufferId>;

/// How one user passes a buffer on.
struct Handover {
  ir::LockId acquired, released;
  int taken = 0, given = 0;
};

/// Sets an amount that is still 0, and says whether it is the same as before.
bool is_steady(int& known, int amount) {
  if (known == 0) known = amount;
  return amount > 0 && known == amount;
}

bool is_in(const BufferRing& ring, ir::BufferId buffer) {
  return std::ranges::count(ring, buffer) > 0;
}

/// In the order in which they run, or nothing if a ring does not lead back to the first.
std::vector<const EncodedDescriptor*> lap_of(const EncodedChain& chain) {
  std::vector<const EncodedDescriptor*> lap;
  for (int next = 0; next != ir::none && (next != 0 || lap.empty()); next = lap.back()->next) {
    if (lap.size() == chain.descriptors.size()) return {};
    lap.push_back(&chain.descriptors[next]);
  }
  return lap;
}

/// Follows a worker's code, to see that it goes round the ring in order on every path.
class WorkerFollower {
 public:
  WorkerFollower(const ir::Body& body, const BufferRing& ring, Handover& handover)
      : body_(body), ring_(ring), handover_(handover) {}

  bool keeps_order() { return follow(body_.block, 0).has_value(); }

 private:
  /// Twice the position in the ring, and one more while the worker holds that buffer.
  using Phase = std::size_t;

  std::optional<Phase> follow(const ir::Block& block, std::optional<Phase> phase) {
    // Nested loops can take a pass for each phase of each, and giving up is always safe.
    constexpr std::int64_t most_steps = 1 << 18;
    for (auto op = block.begin(); phase && op != block.end(); ++op)
      phase = ++steps_ > most_steps ? std::nullopt : follow(*op, *phase);
    return phase;
  }

  std::optional<Phase> follow(const ir::Op& op, Phase phase) {
    if (const auto* use = op.as<ir::UseLock>()) return follow(*use, phase);
    if (const auto* loop = op.as<ir::For>()) return follow(*loop, phase);
    if (const auto* branch = op.as<ir::If>()) {
      const auto after = follow(branch->then, phase);
      return after == follow(branch->otherwise, phase) ? after : std::nullopt;
    }
    if (op.as<ir::View>() != nullptr || op.as<ir::Reinterpret>() != nullptr) return phase;
    for (const ir::ValueId operand : ir::operands_of(op)) {
      const ir::BufferId buffer = body_.values[operand].buffer;
      if (is_in(ring_, buffer) && (phase % 2 == 0 || buffer != ring_[phase / 2]))
        return std::nullopt;
    }
    return phase;
  }

  std::optional<Phase> follow(const ir::UseLock& use, Phase phase) {
    if (use.lock != handover_.acquired && use.lock != handover_.released) return phase;
    const bool is_in_turn =
        phase % 2 == 0 ? use.lock == handover_.acquired && use.action == LockAction::acquire &&
                             is_steady(handover_.taken, use.amount)
                       : use.lock == handover_.released && use.action == LockAction::release &&
                             is_steady(handover_.given, use.amount);
    return is_in_turn ? std::optional((phase + 1) % (2 * ring_.size())) : std::nullopt;
  }

  std::optional<Phase> follow(const ir::For& loop, Phase phase) {
    const auto &start = body_.values[loop.start].constant, &stop = body_.values[loop.stop].constant,
               &step = body_.values[loop.step].constant;
    if (!start || !stop || !step || loop.proceeds != ir::none)
      return follow(loop.body, phase) == phase ? std::optional(phase) : std::nullopt;
    // Each pass moves on by the same number of phases, so they come round to the first.
    const std::int64_t passes = ir::count_passes(start->integer, stop->integer, step->integer);
    std::vector<Phase> seen = {phase};
    while (std::ssize(seen) <= passes) {
      const auto next = follow(loop.body, seen.back());
      if (!next) return std::nullopt;
      if (*next == phase) return seen[passes % std::ssize(seen)];
      seen.push_back(*next);
    }
    return seen.back();
  }

  const ir::Body& body_;
  const BufferRing& ring_;
  Handover& handover_;
  std::int64_t steps_ = 0;
};

class GuardFinder {
 public:
  explicit GuardFinder(const Image& image) : image_(image), design_(image.design) {
    ir::walk(design_.sequence.block, [&](const ir::Op& op) {
      if (const auto* set = op.as<ir::SetLock>()) set_locks_.insert(set->lock);
      if (const auto* task = op.as<ir::ConfigureTask>()) add_locks_of(task->chain);
    });
    for (const ChannelImage& channel : image.channels) {
      for (const EncodedChain& chain : channel.queued_at_load) add_locks_of(chain);
    }
  }

  /// The buffers that a channel goes round under this lock, if they are guarded.
  BufferRing guarded_ring(int channel, ir::LockId first) {
    ring_.clear();
    users_.clear();
    for (const EncodedDescriptor* own : lap_of(*image_.channels[channel].started_at_load)) {
      if (own->acquire && own->acquire->lock == first && !is_in(ring_, own->buffer))
        ring_.push_back(own->buffer);
    }
    return !ring_.empty() && forms_circle(first) && has_no_other_users() ? ring_ : BufferRing();
  }

 private:
  template <class Chain>
  void add_locks_of(const Chain& chain) {
    for (const auto& own : chain.descriptors) {
      if (own.acquire) set_locks_.insert(own.acquire->lock);
      if (own.release) set_locks_.insert(own.release->lock);
    }
  }

  /// Nothing if anyone else could change or watch the lock.
  std::vector<User> users_of(ir::LockId lock, LockUser::Action action) const {
    if (set_locks_.contains(lock) || design_.locks[lock].role != ir::Lock::Role::plain) return {};
    std::vector<User> users;
    for (const LockUser& use : image_.uses.declared_of_lock(lock)) {
      if (use.action == LockUser::Action::watch) return {};
      if (use.action == action && std::ranges::count(users, use.user) == 0)
        users.push_back(use.user);
    }
    return users;
  }

  bool forms_circle(ir::LockId first) {
    int unit = 0, locks_with_units = 0, units = 0;
    bool has_shared_stage = false;
    ir::LockId lock = first;
    do {
      const std::vector<User> stage = users_of(lock, LockUser::Action::acquire);
      if (stage.empty() || (stage.size() > 1 && !can_share_stage(stage))) return false;
      Handover whole{lock, ir::none};
      for (const User& user : stage) {
        const auto own =
            user.core != ir::none ? worker_handover(user, lock) : channel_handover(user, lock);
        if (!own || std::ranges::count(users_, user) > 0 ||
            (whole.released != ir::none && whole.released != own->released))
          return false;
        users_.push_back(user);
        whole = {lock, own->released, whole.taken + own->taken, whole.given + own->given};
      }
      if (!is_steady(unit, whole.taken) || whole.given != unit ||
          !std::ranges::is_permutation(stage, users_of(whole.released, LockUser::Action::release)))
        return false;
      has_shared_stage |= stage.size() > 1;
      units += design_.locks[lock].initial_value;
      locks_with_units += design_.locks[lock].initial_value > 0 ? 1 : 0;
      lock = whole.released;
    } while (lock != first);
    return locks_with_units == 1 && units <= unit * std::ssize(ring_) &&
           (!has_shared_stage || units == unit);
  }

  /// Channels may split one buffer's units among them, as a split or a join on a memory tile does.
  /// Each is sure of its share only if there is one buffer, and if it waits for nothing else.
  bool can_share_stage(const std::vector<User>& stage) const {
    std::vector<const EncodedDescriptor*> written;
    for (const User& user : stage) {
      if (user.core != ir::none || ring_.size() != 1) return false;
      const ChannelImage& channel = image_.channels[user.channel];
      if (channel.started_at_load->descriptors.size() != 1) return false;
      const EncodedDescriptor& own = channel.started_at_load->descriptors.front();
      const auto meets = [&](const EncodedDescriptor* other) {
        return own.offset < other->reach && other->offset < own.reach;
      };
      if (channel.sends() != image_.channels[stage.front().channel].sends() ||
          std::ranges::any_of(written, meets))
        return false;
      if (!channel.sends()) written.push_back(&own);
    }
    return true;
  }

  std::optional<Handover> channel_handover(const User& user, ir::LockId lock) const {
    const auto lap = lap_of(*image_.channels[user.channel].started_at_load);
    const auto takes_lock = [&](const EncodedDescriptor* own) {
      return own->acquire && own->acquire->lock == lock;
    };
    const auto first = std::ranges::find_if(lap, takes_lock);
    if (first == lap.end() || !(*first)->release) return std::nullopt;
    Handover handover{lock, (*first)->release->lock};
    std::size_t count = 0;
    for (const EncodedDescriptor* own : lap) {
      const bool gives_lock = own->release && own->release->lock == handover.released;
      if (!takes_lock(own) && !gives_lock && !is_in(ring_, own->buffer)) continue;
      if (!takes_lock(own) || !gives_lock || own->buffer != ring_[count++ % ring_.size()] ||
          !is_steady(handover.taken, own->acquire->amount) ||
          !is_steady(handover.given, own->release->amount))
        return std::nullopt;
    }
    return count % ring_.size() == 0 ? std::optional(handover) : std::nullopt;
  }

  /// A worker releases many locks, of which the ring's is one that another user of it acquires.
  std::optional<Handover> worker_handover(const User& user, ir::LockId lock) const {
    const auto uses_ring = [&](const User& other) {
      return other != user && std::ranges::count(image_.uses.declared_of_buffer(ring_.front()),
                                                 other, &BufferUse::user) > 0;
    };
    std::set<ir::LockId> tried;
    for (const Instruction& in : image_.cores[user.core].instructions) {
      if (in.code != Opcode::use_lock || static_cast<LockAction>(in.a) != LockAction::release ||
          !tried.insert(in.c).second ||
          std::ranges::none_of(users_of(in.c, LockUser::Action::acquire), uses_ring))
        continue;
      Handover handover{lock, in.c};
      if (WorkerFollower(design_.cores[user.core].body, ring_, handover).keeps_order())
        return handover;
    }
    return std::nullopt;
  }

  bool has_no_other_users() const {
    const auto is_in_circle = [&](const BufferUse& use) {
      return std::ranges::count(users_, use.user) > 0 &&
             (use.user.core != ir::none || use.position != ir::none);
    };
    return std::ranges::all_of(ring_, [&](ir::BufferId id) {
      return !design_.buffers[id].is_parameter &&
             std::ranges::all_of(image_.uses.declared_of_buffer(id), is_in_circle);
    });
  }

  const Image& image_;
  const ir::Design& design_;
  /// Those that the sequence or a queued task changes.
  std::set<ir::LockId> set_locks_;
  BufferRing ring_;
  std::vector<User> users_;
};

}  // namespace

std::vector<bool> find_guarded_buffers(const Image& image) {
  std::vector<bool> is_guarded(image.design.buffers.size());
  if (!image.uses.is_known()) return is_guarded;
  std::optional<GuardFinder> finder;
  std::set<ir::LockId> tried;
  for (int channel = 0; channel < std::ssize(image.channels); ++channel) {
    const ChannelImage& own = image.channels[channel];
    if (own.end != ir::none || !own.started_at_load) continue;
    if (!finder) finder.emplace(image);
    for (const EncodedDescriptor& descriptor : own.started_at_load->descriptors) {
      if (!descriptor.acquire || is_guarded[descriptor.buffer] ||
          !tried.insert(descriptor.acquire->lock).second)
        continue;
      for (const ir::BufferId id : finder->guarded_ring(channel, descriptor.acquire->lock))
        is_guarded[id] = true;
    }
  }
  return is_guarded;
}

}  // namespace ironsand
