// The one scan of the cores' code and of the descriptors that fills the table of uses.

#include <algorithm>

#include "compile/image.hpp"

namespace ironsand {
namespace {

class UseFinder {
 public:
  explicit UseFinder(const Image& image) : image_(image), design_(image.design) {}

  Uses find() && {
    for (int core = 0; core < std::ssize(image_.cores); ++core) add_core(core);
    for (int id = 0; id < std::ssize(image_.channels); ++id) {
      const auto& chain = image_.channels[id].started_at_load;
      for (int i = 0; chain && i < std::ssize(chain->descriptors); ++i)
        add_descriptor(id, chain->descriptors[i], i);
      for (const EncodedChain& later : image_.channels[id].queued_at_load) {
        for (const EncodedDescriptor& descriptor : later.descriptors)
          add_descriptor(id, descriptor, ir::none);
      }
    }
    for (const ChannelOperation& operation : image_.channel_operations) {
      if (operation.task == nullptr) continue;
      for (const ir::Descriptor& descriptor : operation.task->chain.descriptors)
        add_descriptor(operation.channel, descriptor, ir::none);
    }
    return {buffers_, locks_, std::move(drained_), !image_.writes_registers};
  }

 private:
  using Action = LockUser::Action;

  void add_core(int core) {
    const User user{.core = core};
    const Bytecode& code = image_.cores[core];
    for (const auto& [reg, buffer] : code.buffer_registers) buffers_.push_back({buffer, user});
    for (int index = 0; index < std::ssize(code.rings); ++index) {
      const ir::Ring& ring = design_.ends[code.rings[index]].ring;
      if (ring.take != ir::none) locks_.push_back({ring.take, user, Action::acquire, index});
      if (ring.give != ir::none) locks_.push_back({ring.give, user, Action::release, index});
      for (int position = 0; position < std::ssize(ring.buffers); ++position)
        buffers_.push_back({ring.buffers[position], user, index, position});
    }
    for (const Instruction& instruction : code.instructions) {
      if (instruction.code != Opcode::use_lock) continue;
      const auto action = static_cast<LockAction>(instruction.a);
      locks_.push_back({instruction.c, user,
                        action == LockAction::release   ? Action::release
                        : action == LockAction::acquire ? Action::acquire
                                                        : Action::watch});
    }
    const ir::Tile& tile = design_.tiles[design_.cores[core].tile];
    for (ir::LockId id = 0; id < std::ssize(design_.locks) && !code.calls.empty(); ++id) {
      const ir::Lock& lock = design_.locks[id];
      if (lock.role == ir::Lock::Role::plain && ir::can_reach(tile, design_.tiles[lock.tile]))
        locks_.push_back({id, user, Action::any});
    }
  }

  /// A task's numbers may not be known yet, so its descriptors are not encoded.
  template <class AnyDescriptor>
  void add_descriptor(int channel, const AnyDescriptor& descriptor, int position) {
    const User user{.channel = channel};
    if (descriptor.buffer != ir::none) {
      buffers_.push_back({descriptor.buffer, user, ir::none, position});
    } else if (!image_.channels[channel].sends() &&
               std::ranges::count(drained_, descriptor.host) == 0) {
      drained_.push_back(descriptor.host);
    }
    if (const auto& use = descriptor.acquire)
      locks_.push_back({use->lock, user, use->exact ? Action::watch : Action::acquire});
    if (const auto& use = descriptor.release) locks_.push_back({use->lock, user, Action::release});
  }

  const Image& image_;
  const ir::Design& design_;
  std::vector<BufferUse> buffers_;
  std::vector<LockUser> locks_;
  std::vector<int> drained_;
};

}  // namespace

void find_uses(Image& image) { image.uses = UseFinder(image).find(); }

}  // namespace ironsand
