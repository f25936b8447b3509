#include "bundle/sequence.hpp"

#include <deque>
#include <map>
#include <tuple>

#include "core/fail.hpp"
#include "machine/rules/sequence_walker.hpp"

namespace ironsand::bundle {
namespace {

class SequenceFixer final : private machine::SequenceWalker {
 public:
  SequenceFixer(const ir::Design& design, const Bytecode& code)
      : SequenceWalker(design, code), new_position_(body_.parameter_count, ir::none) {
    for (int id = 0; id < body_.parameter_count; ++id) {
      if (body_.values[id].type.is_scalar()) continue;
      new_position_[id] = fixed_.parameter_count++;
      fixed_.values.emplace_back(body_.values[id]).root = new_position_[id];
    }
  }

  ir::Body fix(std::span<const Scalar> numbers) && {
    begin(numbers);
    walk();
    return std::move(fixed_);
  }

 private:
  bool perform(const ir::SetLock& op) override {
    keep(op);
    return true;
  }

  bool perform(const ir::WriteRegister& op) override {
    keep(ir::WriteRegister{op.at, fixed(op.value), fixed(op.mask)});
    return true;
  }

  bool perform(const ir::WriteBlock& op) override {
    keep(op);
    return true;
  }

  bool perform(const ir::PatchAddress& op) override {
    // A host may pass buffers after those that the sequence declares.
    const int argument = op.argument < body_.parameter_count
                             ? new_position_[op.argument]
                             : op.argument - body_.parameter_count + fixed_.parameter_count;
    keep(ir::PatchAddress{op.at, argument, fixed(op.offset)});
    return true;
  }

  bool perform(const ir::PushQueue& op) override {
    keep(ir::PushQueue{op.column, op.row, op.direction, op.channel, fixed(op.descriptor),
                       fixed(op.repeats), op.issue_token});
    return true;
  }

  bool perform(const ir::WriteParameter& op) override {
    const ir::ValueId value = new_value(op.value);
    keep(ir::Constant{value, registers_[op.value]});
    keep(ir::WriteParameter{op.buffer, op.index, value});
    return true;
  }

  bool perform(const ir::ConfigureTask& declared) override {
    ir::ConfigureTask op = declared;
    op.chain.runs = fixed(op.chain.runs);
    for (ir::Descriptor& descriptor : op.chain.descriptors) {
      if (descriptor.host != ir::none) descriptor.host = new_position_[descriptor.host];
      descriptor.offset = fixed(descriptor.offset);
      descriptor.length = fixed(descriptor.length);
      for (ir::Level& level : descriptor.dims) level = {fixed(level.size), fixed(level.stride)};
    }
    auto& descriptors = op.chain.descriptors;
    const bool ends_empty = descriptors.back().length.constant == 0;
    const bool is_empty = op.chain.runs.constant == 0 || (ends_empty && descriptors.size() == 1);
    if (ends_empty && !is_empty)
      fail(Kind::unsupported, where(), "exporting a chain whose last descriptor moves nothing");
    name_task(op.result);
    Task& task = tasks_.emplace_back(Task{&channel_of(op.target), op.issue_token});
    if (is_empty) return true;
    task.value = op.result = new_value(op.result);
    task.position = fixed_.block.size();
    keep(std::move(op));
    return true;
  }

  bool perform(const ir::StartTask& op) override {
    Task& task = task_in(op.task);
    Channel& channel = *task.channel;
    if (task.value != ir::none) {
      keep(ir::StartTask{task.value});
      channel.unawaited = task.issues_token ? nullptr : &task;
      if (task.issues_token) channel.tokens.push_back(&task);
    } else if (task.issues_token) {
      // A device has no empty transfer. Its token said that those before it were done, so the last
      // of them gives one instead, unless it does already.
      Task* giver = std::exchange(channel.unawaited, nullptr);
      if (giver != nullptr)
        fixed_.block[giver->position].as<ir::ConfigureTask>()->issue_token = true;
      channel.tokens.push_back(giver);
    }
    return true;
  }

  bool perform(const ir::AwaitTask& op) override {
    const Task& task = task_in(op.task);
    const Task* giver = take_token(*task.channel).value_or(&task);
    if (giver == nullptr) return true;
    const ir::ValueId awaited = task.value != ir::none ? task.value : giver->value;
    if (awaited != ir::none) keep(ir::AwaitTask{awaited});
    return true;
  }

  bool perform(const ir::AwaitToken& op) override {
    if (take_token(channel_of(op.target)) != nullptr) keep(op);
    return true;
  }

  bool perform(const ir::FreeTask& op) override {
    const Task& task = task_in(op.task);
    if (task.channel->unawaited == &task) task.channel->unawaited = nullptr;
    if (task.value != ir::none) keep(ir::FreeTask{task.value});
    return true;
  }

  void poll() override {
    constexpr std::int64_t most_passes = 1 << 24;
    if ((passes_ += passes_between_polls) > most_passes)
      fail(Kind::unsupported, design_.sequence_where, "exporting a sequence of over {} passes",
           most_passes);
  }

  struct Task;
  struct Channel {
    /// Who gives each token that is still to be taken; null if none needs to.
    std::deque<const Task*> tokens;
    /// The last task that was started, if it gives no token.
    Task* unawaited = nullptr;
  };
  struct Task {
    Channel* channel;
    bool issues_token;
    /// None for a task that moves nothing.
    ir::ValueId value = ir::none;
    std::size_t position = 0;
  };

  Task& task_in(ir::ValueId id) { return tasks_[task_named(id)]; }

  ir::Extent fixed(const ir::Extent& extent) const { return {value_of(extent)}; }

  Channel& channel_of(const ir::TaskTarget& target) {
    const ir::Channel own = target.channel.value_or(ir::Channel{ir::none, {}, 0});
    return channels_[{target.end, own.tile, own.direction, own.index}];
  }

  /// Nothing if the token is of an earlier call.
  static std::optional<const Task*> take_token(Channel& channel) {
    if (channel.tokens.empty()) return std::nullopt;
    const Task* giver = channel.tokens.front();
    channel.tokens.pop_front();
    return giver;
  }

  ir::ValueId new_value(ir::ValueId like) {
    fixed_.values.push_back({body_.values[like].type});
    return static_cast<ir::ValueId>(fixed_.values.size()) - 1;
  }

  template <class What>
  void keep(What what) {
    constexpr std::size_t most_operations = 1 << 20;
    if (fixed_.block.size() == most_operations)
      fail(Kind::unsupported, where(), "exporting a sequence of over {} operations",
           most_operations);
    fixed_.block.push_back({std::move(what), where()});
  }

  ir::Body fixed_;
  /// By parameter: a tensor's position once the numbers are left out.
  std::vector<ir::ValueId> new_position_;
  std::deque<Task> tasks_;
  std::map<std::tuple<ir::EndId, ir::TileId, Direction, int>, Channel> channels_;
  std::int64_t passes_ = 0;
};

}  // namespace

ir::Body fixed_sequence(const ir::Design& design, std::span<const Scalar> numbers) {
  const Bytecode code = generate_bytecode(design.sequence);
  return SequenceFixer(design, code).fix(numbers);
}

}  // namespace ironsand::bundle
