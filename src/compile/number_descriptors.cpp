#include <map>
#include <unordered_map>

#include "compile/advice.hpp"
#include "compile/passes.hpp"
#include "core/fail.hpp"
#include "device/descriptor_numbers.hpp"

namespace ironsand {
namespace {

/// The descriptors that a channel draws on: the tile's position, and the first number.
using Bank = std::pair<int, int>;

DescriptorRange range_of(const ir::Design& design, const ir::Channel& channel) {
  return {design.tiles[channel.tile].kind, channel.index};
}

Bank bank_of(const ir::Design& design, const ir::Channel& channel) {
  return {design.tiles[channel.tile].position(), range_of(design, channel).first};
}

std::int64_t bank_size(const ir::Tile& tile) { return DescriptorRange(tile.kind, 0).count; }

/// Drops a number that the channel does not have, so that the design can run with another.
void check_number(const ir::Design& design, const ir::Channel& channel, ir::Descriptor& descriptor,
                  std::vector<Diagnostic>& warnings) {
  const DescriptorRange range = range_of(design, channel);
  if (!descriptor.number || range.contains(*descriptor.number)) return;
  warnings.push_back(
      {Kind::descriptor, descriptor.where,
       fmt::format("this descriptor has number {}, and {} can use {} to {}", *descriptor.number,
                   design.describe(channel), range.first, range.first + range.count - 1)});
  descriptor.number.reset();
}

/// Numbers that the user gave come first, and the others get the lowest that are free.
void number_loaded_chains(ir::Design& design, std::vector<Diagnostic>& warnings) {
  std::vector<DescriptorSet> taken(design.device.columns() * Device::rows);
  for (ir::Dma& dma : design.dmas) {
    const ir::Tile& tile = design.tiles[dma.channel.tile];
    for (ir::Descriptor& descriptor : dma.chain.descriptors) {
      check_number(design, dma.channel, descriptor, warnings);
      if (!descriptor.number) continue;
      const DescriptorSet own = only_descriptor(*descriptor.number);
      if ((taken[tile.position()] & own) != 0) {
        warnings.push_back({Kind::descriptor,
                            descriptor.where,
                            fmt::format("two descriptors of {} {} have number {}",
                                        name_of(tile.kind), tile.text(), *descriptor.number),
                            {{descriptor.where, "give this one another number, or none"}}});
        descriptor.number.reset();
      }
      taken[tile.position()] |= own;
    }
  }
  for (ir::Dma& dma : design.dmas) {
    DescriptorSet& own = taken[design.tiles[dma.channel.tile].position()];
    const DescriptorRange range = range_of(design, dma.channel);
    for (ir::Descriptor& descriptor : dma.chain.descriptors) {
      if (!descriptor.number) descriptor.number = range.lowest_free(own);
      own |= only_descriptor(*descriptor.number);
    }
  }
}

Diagnostic out_of_descriptors(const ir::Design& design, const ir::Dma& last, std::int64_t needed) {
  const ir::Tile& tile = design.tiles[last.channel.tile];
  const Bank bank = bank_of(design, last.channel);
  const std::string half =
      tile.kind != TileKind::memory
          ? ""
          : fmt::format("the {} channels of ", bank.second == 0 ? "even" : "odd");
  Diagnostic error{Kind::descriptor, last.where,
                   fmt::format("{}{} {} must hold {} buffer descriptors, and there are {}", half,
                               name_of(tile.kind), tile.text(), needed, bank_size(tile))};
  for (const ir::Dma& dma : design.dmas) {
    if (bank_of(design, dma.channel) != bank) continue;
    error.notes.push_back(
        {dma.where,
         fmt::format("{} takes {}",
                     dma.end != ir::none ? fmt::format("fifo '{}'", design.fifo_of(dma.end).name())
                                         : "this chain",
                     dma.chain.descriptors.size())});
  }
  error.notes.push_back({error.where,
                         "a fifo takes one for each buffer, branch and repeat; lower a depth, or "
                         "use fewer branches"});
  return error;
}

/// Follows the sequence in program order, taking each loop's body once.
class TaskLifetimes {
 public:
  TaskLifetimes(const ir::Design& design, std::map<Bank, std::int64_t> used)
      : design_(design), used_(std::move(used)) {}

  void follow(const ir::Block& block) {
    for (const ir::Op& op : block) {
      if (const auto* configure = op.as<ir::ConfigureTask>()) {
        take(*configure, op.where);
      } else if (const auto* await = op.as<ir::AwaitTask>()) {
        Live* task = find(await->task);
        if (task != nullptr && !task->op->issue_token) {
          throw Error({Kind::invalid,
                       op.where,
                       "this waits for a transfer that gives no token",
                       {{task->where, how_to_wait_for(*task->op)}}});
        }
        give_back(task);
      } else if (const auto* free = op.as<ir::FreeTask>()) {
        Live* task = find(free->task);
        if (task != nullptr && std::exchange(task->freed, true) && branch_depth_ == 0) {
          reject(op.where, "this transfer is freed twice");
        }
        give_back(task);
      } else if (const auto* loop = op.as<ir::For>()) {
        alias(loop->carried, loop->initial);
        follow(loop->body);
        alias(loop->results, loop->yielded);
      } else if (const auto* branch = op.as<ir::If>()) {
        ++branch_depth_;
        follow(branch->then);
        follow(branch->otherwise);
        --branch_depth_;
      }
    }
  }

 private:
  struct Live {
    const ir::ConfigureTask* op;
    Location where;
    bool holds = true;
    bool freed = false;
  };

  Live* find(ir::ValueId value) {
    const auto known = task_of_.find(value);
    return known == task_of_.end() ? nullptr : &tasks_[known->second];
  }

  void alias(const std::vector<ir::ValueId>& names, const std::vector<ir::ValueId>& values) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (task_of_.contains(values[i])) task_of_[names[i]] = task_of_[values[i]];
    }
  }

  void take(const ir::ConfigureTask& op, Location where) {
    const ir::Tile& tile = design_.tiles[op.target.channel->tile];
    std::int64_t& used = used_[bank_of(design_, *op.target.channel)];
    used += std::ssize(op.chain.descriptors);
    if (used > bank_size(tile)) {
      throw Error({Kind::descriptor,
                   where,
                   fmt::format("this transfer needs descriptor number {} of {} {}, which has {}",
                               used, name_of(tile.kind), tile.text(), bank_size(tile)),
                   {{where,
                     "a transfer keeps its descriptor until it is awaited or freed; put "
                     "earlier ones in a task group and finish it first"}}});
    }
    task_of_[op.result] = tasks_.size();
    tasks_.push_back({&op, where});
  }

  void give_back(Live* task) {
    if (task == nullptr || !std::exchange(task->holds, false)) return;
    used_[bank_of(design_, *task->op->target.channel)] -= std::ssize(task->op->chain.descriptors);
  }

  const ir::Design& design_;
  std::map<Bank, std::int64_t> used_;
  std::unordered_map<ir::ValueId, std::size_t> task_of_;
  std::vector<Live> tasks_;
  int branch_depth_ = 0;
};

}  // namespace

void number_descriptors(ir::Design& design, std::vector<Diagnostic>& warnings) {
  std::map<Bank, std::int64_t> used;
  for (const ir::Dma& dma : design.dmas) {
    used[bank_of(design, dma.channel)] += std::ssize(dma.chain.descriptors);
  }
  for (const ir::Dma& dma : design.dmas) {
    const std::int64_t needed = used[bank_of(design, dma.channel)];
    if (needed > bank_size(design.tiles[dma.channel.tile])) {
      throw Error(out_of_descriptors(design, dma, needed));
    }
  }
  TaskLifetimes(design, std::move(used)).follow(design.sequence.block);

  number_loaded_chains(design, warnings);
  ir::walk(design.sequence.block, [&](ir::Op& op) {
    if (auto* task = op.as<ir::ConfigureTask>()) {
      for (ir::Descriptor& descriptor : task->chain.descriptors)
        check_number(design, *task->target.channel, descriptor, warnings);
    }
  });
}

}  // namespace ironsand
