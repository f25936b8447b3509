#include <algorithm>

#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {

TaskGroup::TaskGroup(Location where) {
  Trace::in_sequence("making a task group", where).open_group(*this, where);
}

void TaskGroup::finish(Location where) const {
  Trace::in_sequence("finishing a task group", where).finish_group(*this, where);
}

void TaskGroup::add(const Member& member, Location where) const {
  Trace::in_sequence("adding to a task group", where)
      .add_to_group(*this, member.task, member.wait, where);
}

std::vector<TaskGroup::Member> TaskGroup::release(Location where) const {
  return Trace::in_sequence("carrying a task group", where).release_group(*this, where);
}

std::vector<TaskGroup::Member> Trace::release_group(const TaskGroup& group, Location where) {
  Group& entry = groups_[group_id(group, where)];
  entry.is_open = false;
  std::vector<TaskGroup::Member> members;
  for (const Member& member : std::exchange(entry.members, {})) {
    members.push_back({member.task, member.wait});
  }
  return members;
}

void Trace::open_group(TaskGroup& group, Location where) {
  group.trace_ = serial_;
  group.id_ = static_cast<int>(groups_.size());
  groups_.push_back({where});
}

int Trace::group_id(const TaskGroup& group, Location where) const {
  if (group.trace_ != serial_) reject(where, "this task group belongs to another sequence");
  return group.id_;
}

void Trace::add_to_group(const std::optional<TaskGroup>& group, const Task& task, bool wait,
                         Location where) {
  if (task.handle().trace_ != serial_) reject(where, "this task belongs to another sequence");
  Group& entry = groups_[group ? group_id(*group, where) : 0];
  if (!entry.first_use) entry.first_use = where;
  entry.members.push_back({task, wait, where});
}

void Trace::finish_group(const TaskGroup& group, Location where) {
  finish_group(group_id(group, where), where);
}

void Trace::finish_group(int id, Location where) {
  groups_[id].is_open = false;
  const std::vector<Member> members = std::exchange(groups_[id].members, {});
  for (const Member& member : members) {
    const int block = block_of_value_[member.task.handle().id_];
    if (block != ir::none && !block_is_open_[block]) {
      reject<StateError>(member.where,
                         "this transfer is inside a range_ or if_, so it needs a task group that "
                         "is finished inside it too");
    }
    if (member.wait) member.task.await(where);
  }
  for (const Member& member : members) member.task.free(where);
}

void Trace::finish_groups(bool strict, Location where) {
  const auto named = std::next(groups_.begin());
  const auto open =
      std::find_if(named, groups_.end(), [](const Group& group) { return group.is_open; });
  if (open != groups_.end()) reject<StateError>(open->where, "this task group is never finished");
  const auto used =
      std::find_if(named, groups_.end(), [](const Group& group) { return group.first_use; });
  if (strict && groups_[0].first_use && used != groups_.end()) {
    throw StateError(
        {Kind::invalid,
         *groups_[0].first_use,
         "this transfer has no task group, and others have one",
         {{*used->first_use, "give every transfer a group, or turn off strict_task_groups"}}});
  }
  finish_group(0, where);
}

}  // namespace ironsand
