#include <map>
#include <unordered_map>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// The descriptors that a channel draws on. A memory tile gives half to its even channels.
using Bank = std::pair<int, int>;

Bank bank_of(const ir::Design& design, const ir::Channel& channel) {
  const ir::Tile& tile = design.tiles[channel.tile];
  return {tile.position(), tile.kind == TileKind::memory ? channel.index % 2 : 0};
}

std::int64_t bank_size(const ir::Tile& tile) {
  return limits_of(tile.kind).descriptors / (tile.kind == TileKind::memory ? 2 : 1);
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
                       {{task->where, "make the transfer with wait=True"}}});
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

void count_descriptors(const ir::Design& design) {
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
}

}  // namespace ironsand
