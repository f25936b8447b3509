#include "runtime/split_at_loads.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "design/module.hpp"
#include "machine/rules/sequence_walker.hpp"
#include "machine/schedule/scheduler.hpp"

namespace ironsand {
namespace {

/// Runs the sequence's loops and arithmetic, and writes out each operation with its numbers.
class SequenceUnroller final : private machine::SequenceWalker {
 public:
  explicit SequenceUnroller(const Image& image) : SequenceWalker(image.design, image.sequence) {}

  std::vector<SequenceStep> unroll(std::span<const Scalar> numbers) && {
    begin(numbers);
    walk();
    return std::move(steps_);
  }

 private:
  struct Task {
    ir::Op op;
    /// The stretch that it was last configured in.
    std::size_t step;
  };

  bool perform(const ir::LoadDevice& op) override { return add_step(&op); }

  bool perform(const ir::RunSequence& op) override {
    InnerRun run{&op, {}};
    for (const ir::RunSequence::Argument& argument : op.arguments)
      run.numbers.push_back(registers_[argument.value]);
    return add_step(std::move(run));
  }

  bool perform(const ir::SetLock& op) override { return keep(op); }
  bool perform(const ir::AwaitToken& op) override { return keep(op); }
  bool perform(const ir::WriteBlock& op) override { return keep(op); }
  bool perform(const ir::ControlPacket& op) override { return keep(op); }
  bool perform(const ir::UpdateFromScratchpad& op) override { return keep(op); }

  bool perform(const ir::WriteRegister& op) override {
    return keep(ir::WriteRegister{op.at, fixed(op.value), fixed(op.mask)});
  }

  bool perform(const ir::PatchAddress& op) override {
    return keep(ir::PatchAddress{op.at, op.argument, fixed(op.offset)});
  }

  bool perform(const ir::PushQueue& op) override {
    return keep(ir::PushQueue{op.column, op.row, op.direction, op.channel, fixed(op.descriptor),
                              fixed(op.repeats), op.issue_token});
  }

  bool perform(const ir::WriteParameter& op) override {
    return keep(ir::WriteParameter{op.buffer, op.index, constant_like(op.value)});
  }

  bool perform(const ir::ConfigureTask& op) override {
    ir::ConfigureTask own = op;
    own.chain.runs = fixed(own.chain.runs);
    for (ir::Descriptor& descriptor : own.chain.descriptors) {
      descriptor.offset = fixed(descriptor.offset);
      descriptor.length = fixed(descriptor.length);
      for (ir::Level& level : descriptor.dims) level = {fixed(level.size), fixed(level.stride)};
    }
    name_task(op.result);
    configure(tasks_.emplace_back(Task{{std::move(own), where()}, 0}), op);
    return true;
  }

  bool perform(const ir::StartTask& op) override {
    const Task& task = tasks_[task_named(op.task)];
    if (!is_in_this_stretch(task))
      fail(Kind::unsupported, where(),
           "starting a task that was configured before a load or a run");
    return keep(ir::StartTask{task.op.as<ir::ConfigureTask>()->result});
  }

  bool perform(const ir::AwaitTask& op) override {
    const Task& task = tasks_[task_named(op.task)];
    const auto& own = *task.op.as<ir::ConfigureTask>();
    return is_in_this_stretch(task) ? keep(ir::AwaitTask{own.result})
                                    : keep(ir::AwaitToken{own.target});
  }

  bool perform(const ir::FreeTask& op) override {
    const Task& task = tasks_[task_named(op.task)];
    return !is_in_this_stretch(task) || keep(ir::FreeTask{task.op.as<ir::ConfigureTask>()->result});
  }

  void print(const Instruction& instruction) override { print_as("the sequence", instruction); }
  void poll() override { machine::poll_interrupt(); }

  void configure(Task& task, const ir::ConfigureTask& declared) {
    auto& own = *task.op.as<ir::ConfigureTask>();
    // Only a number that is computed may come out as nothing to move.
    const auto keep_computed = [&](ir::Extent& extent, const ir::Extent& source) {
      if (extent.constant == 0 && !source.is_fixed())
        extent = {.value = constant_like(source.value)};
    };
    keep_computed(own.chain.runs, declared.chain.runs);
    keep_computed(own.chain.descriptors.back().length, declared.chain.descriptors.back().length);
    own.result = new_value(declared.result);
    task.step = steps_.size();
    keep(own);
  }

  bool is_in_this_stretch(const Task& task) const { return task.step == steps_.size(); }
  ir::Extent fixed(const ir::Extent& extent) const { return {value_of(extent)}; }

  ir::Body& stretch() {
    if (steps_.empty() || !std::holds_alternative<ir::Body>(steps_.back().what)) {
      const auto parameters = std::span(body_.values).first(body_.parameter_count);
      add_step(ir::Body{{parameters.begin(), parameters.end()}, body_.parameter_count, {}});
    }
    return std::get<ir::Body>(steps_.back().what);
  }

  ir::ValueId new_value(ir::ValueId like) {
    stretch().values.push_back({body_.values[like].type});
    return static_cast<ir::ValueId>(stretch().values.size()) - 1;
  }

  ir::ValueId constant_like(ir::ValueId value) {
    const ir::ValueId result = new_value(value);
    keep(ir::Constant{result, registers_[value]});
    return result;
  }

  void count_operation() {
    constexpr std::int64_t most = 1 << 20;
    if (++operations_ > most)
      fail(Kind::unsupported, where(), "a sequence of over {} operations that loads devices", most);
  }

  template <class What>
  bool keep(What what) {
    count_operation();
    stretch().block.push_back({std::move(what), where()});
    return true;
  }

  template <class What>
  bool add_step(What what) {
    count_operation();
    steps_.push_back({std::move(what), where()});
    return true;
  }

  std::vector<SequenceStep> steps_;
  std::vector<Task> tasks_;
  std::int64_t operations_ = 0;
};

}  // namespace

SplitSequence split_at_loads(const Image& image, std::span<const Scalar> numbers) {
  // Most sequences load only at their start, and the rest of those can keep its loops.
  SplitSequence split;
  ir::Body rest = image.design.sequence;
  rest.block.clear();
  bool has_begun = false;
  for (const ir::Op& op : image.design.sequence.block) {
    if (const auto* load = op.as<ir::LoadDevice>(); load != nullptr && !has_begun) {
      split.steps.push_back({load, op.where});
    } else {
      has_begun |= op.as<ir::Constant>() == nullptr;
      rest.block.push_back(op);
    }
  }
  if (ir::reconfigures(rest)) {
    const auto parameters = std::span(rest.values).first(rest.parameter_count);
    const bool has_numbers =
        !image.design.scratchpad.empty() ||
        std::ranges::any_of(parameters, &Type::is_scalar, &ir::ValueInfo::type);
    return {SequenceUnroller(image).unroll(numbers), has_numbers, !image.sequence.prints.empty()};
  }
  if (has_begun || split.steps.empty())
    split.steps.push_back({std::move(rest), image.design.sequence_where});
  return split;
}

}  // namespace ironsand
