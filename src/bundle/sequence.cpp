#include "bundle/sequence.hpp"

#include <deque>
#include <map>
#include <tuple>

#include "core/fail.hpp"
#include "machine/core/arithmetic.hpp"

namespace ironsand::bundle {
namespace {

class SequenceFixer {
 public:
  SequenceFixer(const ir::Body& source, std::span<const Scalar> numbers)
      : source_(source), known_(source.values.size()) {
    for (int id = 0; id < source.parameter_count; ++id) {
      if (source.values[id].type.is_scalar()) {
        known_[id] = numbers[id];
      } else {
        known_[id].integer = fixed_.parameter_count++;
        fixed_.values.push_back(source.values[id]);
        fixed_.values.back().root = static_cast<ir::ValueId>(known_[id].integer);
      }
    }
  }

  ir::Body fix() && {
    run(source_.block);
    return std::move(fixed_);
  }

  void operator()(const ir::Constant& op) { known_[op.result] = op.value; }
  void operator()(const ir::BufferRef& /*op*/) {}
  void operator()(const ir::SetLock& op) { keep(op); }

  void operator()(const ir::Binary& op) {
    const auto result =
        machine::evaluate(op.op, dtype_of(op.left), known_[op.left], known_[op.right]);
    if (!result) reject(where_, "the sequence divides by zero");
    known_[op.result] = *result;
  }

  void operator()(const ir::Cast& op) {
    known_[op.result] = convert(known_[op.source], dtype_of(op.source), dtype_of(op.result));
  }

  void operator()(const ir::Select& op) {
    known_[op.result] = known_[known_[op.condition].integer != 0 ? op.if_true : op.if_false];
  }

  void operator()(const ir::If& op) {
    run(known_[op.condition].integer != 0 ? op.then : op.otherwise);
  }

  void operator()(const ir::For& op) {
    assign(op.carried, op.initial);
    for (std::int64_t& index = known_[op.index].integer = known_[op.start].integer;
         index < known_[op.stop].integer; index += known_[op.step].integer) {
      count_step();
      run(op.body);
      assign(op.carried, op.yielded);
    }
    assign(op.results, op.carried);
  }

  void operator()(ir::WriteParameter op) {
    const ir::ValueId value = new_value(op.value);
    keep(ir::Constant{value, known_[op.value]});
    op.value = value;
    keep(op);
  }

  void operator()(ir::ConfigureTask op) {
    op.chain.runs = fixed(op.chain.runs);
    for (ir::Descriptor& descriptor : op.chain.descriptors) {
      if (descriptor.host != ir::none)
        descriptor.host = static_cast<ir::ValueId>(known_[descriptor.host].integer);
      descriptor.offset = fixed(descriptor.offset);
      descriptor.length = fixed(descriptor.length);
      for (ir::Level& level : descriptor.dims) level = {fixed(level.size), fixed(level.stride)};
    }
    auto& descriptors = op.chain.descriptors;
    const bool ends_empty = descriptors.back().length.constant == 0;
    const bool is_empty = op.chain.runs.constant == 0 || (ends_empty && descriptors.size() == 1);
    if (ends_empty && !is_empty)
      fail(Kind::unsupported, where_, "exporting a chain whose last descriptor moves nothing");
    known_[op.result].integer = std::ssize(tasks_);
    Task& task = tasks_.emplace_back(Task{&channel_of(op.target), op.issue_token});
    if (is_empty) return;
    task.value = op.result = new_value(op.result);
    task.position = fixed_.block.size();
    keep(std::move(op));
  }

  void operator()(const ir::StartTask& op) {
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
  }

  void operator()(const ir::AwaitTask& op) {
    const Task& task = task_in(op.task);
    const Task* giver = take_token(*task.channel).value_or(&task);
    if (giver == nullptr) return;
    const ir::ValueId awaited = task.value != ir::none ? task.value : giver->value;
    if (awaited != ir::none) keep(ir::AwaitTask{awaited});
  }

  void operator()(const ir::AwaitToken& op) {
    if (take_token(channel_of(op.target)) != nullptr) keep(op);
  }

  void operator()(const ir::FreeTask& op) {
    const Task& task = task_in(op.task);
    if (task.channel->unawaited == &task) task.channel->unawaited = nullptr;
    if (task.value != ir::none) keep(ir::FreeTask{task.value});
  }

  template <class Other>
  void operator()(const Other& /*op*/) {
    fail(Kind::unsupported, where_, "exporting a sequence that reads or writes memory itself");
  }

 private:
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

  DType dtype_of(ir::ValueId id) const { return source_.values[id].type.dtype; }
  Task& task_in(ir::ValueId id) {
    const auto position = static_cast<std::size_t>(known_[id].integer);
    if (position >= tasks_.size()) reject(where_, "this value is not a task");
    return tasks_[position];
  }

  ir::Extent fixed(const ir::Extent& extent) const {
    return extent.is_fixed() ? extent : ir::Extent{known_[extent.value].integer};
  }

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
    fixed_.values.push_back({source_.values[like].type});
    return static_cast<ir::ValueId>(fixed_.values.size()) - 1;
  }

  template <class What>
  void keep(What what) {
    constexpr std::size_t most_operations = 1 << 20;
    if (fixed_.block.size() == most_operations)
      fail(Kind::unsupported, where_, "exporting a sequence of over {} operations",
           most_operations);
    fixed_.block.push_back({std::move(what), where_});
  }

  void count_step() {
    constexpr std::int64_t most_passes = 1 << 24;
    if (++passes_ > most_passes)
      fail(Kind::unsupported, where_, "exporting a sequence of over {} passes", most_passes);
  }

  void assign(const std::vector<ir::ValueId>& targets, const std::vector<ir::ValueId>& sources) {
    std::vector<Scalar> values;
    values.reserve(sources.size());
    for (const ir::ValueId source : sources) values.push_back(known_[source]);
    for (std::size_t i = 0; i < values.size(); ++i) known_[targets[i]] = values[i];
  }

  void run(const ir::Block& block) {
    for (const ir::Op& op : block) {
      where_ = op.where;
      std::visit(*this, op.what);
    }
  }

  const ir::Body& source_;
  ir::Body fixed_;
  /// A number's value; a tensor's new position; a task's place in `tasks_`.
  std::vector<Scalar> known_;
  std::deque<Task> tasks_;
  std::map<std::tuple<ir::EndId, ir::TileId, Direction, int>, Channel> channels_;
  std::int64_t passes_ = 0;
  Location where_ = Location::unknown();
};

}  // namespace

ir::Body fixed_sequence(const ir::Design& design, std::span<const Scalar> numbers) {
  return SequenceFixer(design.sequence, numbers).fix();
}

}  // namespace ironsand::bundle
