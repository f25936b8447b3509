#include "graph/fusion/transfers.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::fusion {
namespace {

/// Orders are compared run by run, so a lane of more runs than this stays in memory.
constexpr std::int64_t most_runs = 1 << 14;

void append_ops(ir::Block& target, const ir::Block& source) {
  target.insert(target.end(), source.begin(), source.end());
}

bool is_queueing(const ir::Op& op) { return op.as<ir::ConfigureTask>() || op.as<ir::StartTask>(); }

ir::ValueId task_of(const ir::Op& op) {
  if (const auto* task = op.as<ir::ConfigureTask>()) return task->result;
  if (const auto* start = op.as<ir::StartTask>()) return start->task;
  if (const auto* wait = op.as<ir::AwaitTask>()) return wait->task;
  if (const auto* freed = op.as<ir::FreeTask>()) return freed->task;
  return ir::none;
}

bool moves(const ir::ConfigureTask& task, ir::ValueId host) {
  return std::ranges::count(task.chain.descriptors, host, &ir::Descriptor::host) > 0;
}

void erase_tasks(ir::Block& block, const std::set<ir::ValueId>& tasks) {
  std::erase_if(block, [&](const ir::Op& op) { return tasks.contains(task_of(op)); });
  for (ir::Op& op : block) {
    if (auto* branch = op.as<ir::If>()) erase_tasks(branch->then, tasks);
  }
}

}  // namespace

void Order::append(Run run) {
  length_ += run.length;
  if (!runs_.empty() && runs_.back().offset + runs_.back().length == run.offset) {
    runs_.back().length += run.length;
  } else if (run.length > 0) {
    runs_.push_back(run);
  }
}

void Order::append(const Order& later) {
  for (const Run& run : later.runs_) append(run);
}

Order Order::slice(std::int64_t first, std::int64_t count) const {
  Order part;
  for (auto run = runs_.begin(); run != runs_.end() && part.length_ < count; ++run) {
    if (first < run->length) {
      part.append({run->offset + first, std::min(run->length - first, count - part.length_)});
    }
    first = std::max<std::int64_t>(first - run->length, 0);
  }
  return part;
}

std::int64_t Order::shared_start(const Order& other) const {
  std::int64_t count = 0;
  for (std::size_t i = 0; i < std::min(runs_.size(), other.runs_.size()); ++i) {
    if (runs_[i].offset != other.runs_[i].offset) break;
    count += std::min(runs_[i].length, other.runs_[i].length);
    if (runs_[i].length != other.runs_[i].length) break;
  }
  return count;
}

Transfers::Transfers(std::vector<ir::Block> members,
                     const std::map<ir::ValueId, std::int64_t>& constants)
    : members_(std::move(members)) {
  for (const auto& [id, number] : constants) formulas_[id] = {std::to_string(number), number};
  for (const ir::Block& block : members_) ir::walk(block, [&](const ir::Op& op) { learn(op); });
}

void Transfers::learn(const ir::Op& op) {
  const auto of = [&](ir::ValueId id) { return formula_of({.value = id}); };
  const auto set_number = [&](ir::ValueId id, std::int64_t number) {
    const bool is_small = std::in_range<std::int32_t>(number);
    formulas_[id] = {std::to_string(number), is_small ? std::optional(number) : std::nullopt};
  };
  if (const auto* constant = op.as<ir::Constant>()) {
    set_number(constant->result, constant->value.integer);
  } else if (const auto* cast = op.as<ir::Cast>()) {
    formulas_[cast->result] = of(cast->source);
  } else if (const auto* select = op.as<ir::Select>()) {
    formulas_[select->result] = {fmt::format("({} ? {} : {})", of(select->condition).text,
                                             of(select->if_true).text, of(select->if_false).text)};
  } else if (const auto* binary = op.as<ir::Binary>()) {
    const Formula left = of(binary->left), right = of(binary->right);
    if (left.number && right.number && binary->op == BinaryOp::add) {
      set_number(binary->result, *left.number + *right.number);
    } else if (left.number && right.number && binary->op == BinaryOp::multiply) {
      set_number(binary->result, *left.number * *right.number);
    } else {
      formulas_[binary->result] = {
          fmt::format("({} op{} {})", left.text, static_cast<int>(binary->op), right.text)};
    }
  }
}

Transfers::Formula Transfers::formula_of(ir::Extent extent) const {
  if (extent.is_fixed()) return {std::to_string(extent.constant), extent.constant};
  // A formula that uses a value twice doubles in length, so a long one is only equal to itself.
  constexpr std::size_t longest = 4096;
  const auto known = formulas_.find(extent.value);
  if (known != formulas_.end() && known->second.text.size() <= longest) return known->second;
  return {fmt::format("%{}", extent.value)};
}

std::optional<Transfers::Phases> Transfers::phases_of(const ir::Block& block) {
  Phases phases;
  const ir::Block* inner = &block;
  const auto* branch = block.empty() ? nullptr : block.back().as<ir::If>();
  if (branch != nullptr && branch->otherwise.empty() && branch->results.empty()) {
    phases.before_guard.assign(block.begin(), block.end() - 1);
    phases.guard = {ir::If{branch->condition, {}, {}}, block.back().where};
    inner = &branch->then;
  }
  const auto has_blocks = [](const ir::Op& op) {
    return op.as<ir::For>() || op.as<ir::If>() || op.as<ir::AwaitToken>();
  };
  if (std::ranges::any_of(phases.before_guard, has_blocks) ||
      std::ranges::any_of(phases.before_guard, is_queueing) ||
      std::ranges::any_of(*inner, has_blocks)) {
    return std::nullopt;
  }
  for (const ir::Op& op : *inner) {
    const bool has_waited = !phases.waits.empty() || !phases.frees.empty();
    if (is_queueing(op) && has_waited) return std::nullopt;
    (is_queueing(op)          ? phases.starts
     : op.as<ir::AwaitTask>() ? phases.waits
     : op.as<ir::FreeTask>()  ? phases.frees
     : has_waited             ? phases.cleanup
                              : phases.setup)
        .push_back(op);
  }
  return phases;
}

std::string Transfers::guard_of(const Phases& phases) const {
  return phases.guard ? formula_of({.value = phases.guard->as<ir::If>()->condition}).text : "";
}

void Transfers::require_one_group(const std::vector<std::string>& names) const {
  std::string first_guard;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const std::optional<Phases> phases = phases_of(members_[i]);
    if (!phases) {
      reject(Location::unknown(), "the transfers of {} are not one task group", names[i]);
    }
    if (i == 0) first_guard = guard_of(*phases);
    if (guard_of(*phases) != first_guard) {
      reject(Location::unknown(), "{} and {} do not follow one bound in equal rounds", names[0],
             names[i]);
    }
  }
}

void Transfers::add_visits(Lane& lane, const ir::Chain& chain, const std::string& name) const {
  const ir::Descriptor& descriptor = chain.descriptors.front();
  if (chain.descriptors.size() > 1 || descriptor.packet || descriptor.iteration) {
    reject(descriptor.where, "{} is moved by a chain, in packets or with an iteration", name);
  }
  bool is_fixed = true;
  const auto read = [&](ir::Extent extent) {
    const Formula own = formula_of(extent);
    lane.formula += own.text + ";";
    is_fixed = is_fixed && own.number;
    return own.number.value_or(0);
  };
  const std::int64_t offset = read(descriptor.offset), length = read(descriptor.length);
  const std::int64_t passes = read(chain.runs);
  Dims dims;
  for (const ir::Level& level : descriptor.dims) {
    dims.push_back({read(level.size), read(level.stride)});
  }
  if (!is_fixed) {
    lane.formula += "?";
    return;
  }
  if (dims.empty()) dims = {{1, 0}, {length, 1}};
  const Dim inner = dims.back();
  const std::int64_t run = inner.stride == 1 ? inner.size : 1;
  AccessPattern starts{offset, dims};
  starts.dims.back().size /= std::max<std::int64_t>(run, 1);
  if (passes != dims.front().size || starts.elements() * run != passes * length ||
      starts.elements() + std::ssize(lane.order.runs()) > most_runs) {
    reject(descriptor.where, "the pattern of {} repeats, stops short or has over {} runs", name,
           most_runs);
  }
  for (const std::int64_t start : starts.offsets()) lane.order.append({start, run});
}

std::vector<Lane> Transfers::lanes_of(ir::ValueId host, const std::string& name) const {
  std::vector<Lane> lanes;
  std::set<ir::EndId> carrying_others;
  for (const ir::Block& block : members_) {
    ir::walk(block, [&](const ir::Op& op) {
      const auto* task = op.as<ir::ConfigureTask>();
      if (task == nullptr) return;
      if (!moves(*task, host)) return void(carrying_others.insert(task->target.end));
      auto lane = std::ranges::find(lanes, task->target.end, &Lane::end);
      if (lane == lanes.end()) lane = lanes.insert(lane, {task->target.end});
      add_visits(*lane, task->chain, name);
    });
  }
  if (lanes.empty()) reject(Location::unknown(), "no stream carries {}", name);
  for (Lane& lane : lanes) {
    if (carrying_others.contains(lane.end)) {
      reject(Location::unknown(), "{} shares its stream with another operand", name);
    }
    if (lane.formula.find('?') == std::string::npos) {
      lane.formula.clear();
    } else {
      lane.order = {};
    }
  }
  return lanes;
}

void Transfers::drop(ir::ValueId host) {
  for (ir::Block& block : members_) {
    std::set<ir::ValueId> tasks;
    ir::walk(block, [&](const ir::Op& op) {
      const auto* task = op.as<ir::ConfigureTask>();
      if (task != nullptr && moves(*task, host)) tasks.insert(task->result);
    });
    erase_tasks(block, tasks);
  }
}

ir::Block Transfers::in_turn() const {
  ir::Block all;
  for (const ir::Block& block : members_) append_ops(all, block);
  return all;
}

ir::Block Transfers::at_once() const {
  std::vector<std::optional<Phases>> members;
  members.reserve(members_.size());
  for (const ir::Block& block : members_) members.push_back(phases_of(block));
  const bool share_a_guard = std::ranges::all_of(members, [&](const std::optional<Phases>& own) {
    return own && members.front() && guard_of(*own) == guard_of(*members.front());
  });
  ir::Block whole, others;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (members[i] && (share_a_guard || !members[i]->guard)) {
      append_ops(whole, members[i]->before_guard);
    } else {
      append_ops(others, members_[i]);
      members[i].reset();
    }
  }

  // Every runtime parameter is written before anything moves, since a member's input may now come
  // from another's transfer.
  ir::Block inner;
  for (const auto phase :
       {&Phases::setup, &Phases::starts, &Phases::waits, &Phases::frees, &Phases::cleanup}) {
    if (phase == &Phases::waits) append_ops(inner, others);
    for (const std::optional<Phases>& own : members) {
      if (own) append_ops(inner, (*own).*phase);
    }
  }
  if (share_a_guard && members.front()->guard) {
    whole.push_back(*members.front()->guard);
    whole.back().as<ir::If>()->then = std::move(inner);
  } else {
    append_ops(whole, inner);
  }
  return whole;
}

}  // namespace ironsand::fusion
