#pragma once

// A worker's or the sequence's body runs once on the host, and each operation in it adds to the IR.
// `Trace` holds that IR while it grows, and checks that each value is used where it exists.

#include <optional>
#include <string_view>
#include <vector>

#include "design/tracer/builder.hpp"

namespace ironsand {

/// The body that this thread is tracing. It is current for as long as it lives.
class Trace {
 public:
  /// Deeper nesting than this is a runaway recursion in the user's code.
  static constexpr int max_nesting = 64;
  static constexpr int max_values = 1 << 22;

  /// A worker's body if it has a tile, else the sequence.
  Trace(Builder& builder, std::optional<Tile> worker);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  static Trace* active();
  // Each says what was attempted if no such body is being traced.
  static Trace& current(std::string_view attempt, Location where);
  static Trace& in_worker(std::string_view attempt, Location where);
  static Trace& in_sequence(std::string_view attempt, Location where);

  Builder& builder() const { return builder_; }
  const std::optional<Tile>& worker() const { return worker_; }
  const ir::ValueInfo& info(ir::ValueId id) const { return body_.values[id]; }

  Value new_value(DType dtype, Location where);
  /// Dense, unless `info` has strides.
  Array new_array(ir::ValueInfo info, Location where);
  /// A value that is an error to use: what the sequence gets by indexing.
  static Value unreadable(DType dtype);
  /// Checks that `traced` can be used here.
  ir::ValueId id_of(const Traced& traced, Location where) const;
  /// A number takes the dtype, and a value must have it.
  ir::ValueId id_of(const Operand& operand, DType dtype);
  /// Any integer, as an index.
  ir::ValueId index_of(const Operand& operand);
  ir::Extent extent_of(const Operand& operand);
  Value constant(const Operand& number, DType dtype);

  void emit(ir::Op op) { frames_.back().block.push_back(std::move(op)); }
  /// Drops the load of `value` if it is the last operation, and returns its indices.
  std::optional<std::vector<ir::ValueId>> take_back_load(const Value& value);

  struct Loop {
    Value index;
    std::vector<Value> carried, results;
  };
  Loop begin_loop(const Operand& start, const Operand& stop, const Operand& step,
                  const std::vector<Value>& initial);
  /// Gives the values for the innermost loop's next pass, or the results of a side of a branch.
  void yield(const std::vector<Operand>& values, Location where);
  void end_loop(const Value& index);

  /// A branch that has been opened. Its `else` side can follow once it is closed.
  struct Branch {
    int parent_block, position;
    /// These can be used once both sides have ended.
    std::vector<Value> results = {};
  };
  Branch begin_if(const Value& condition, Location where, const std::vector<DType>& results = {});
  void begin_else(const Branch& branch, Location where);
  void end_branch(const Branch& branch);

  // Task groups. Group 0 takes the transfers that name none.
  void open_group(TaskGroup& group, Location where);
  void add_to_group(const std::optional<TaskGroup>& group, const Task& task, bool wait,
                    Location where);
  void finish_group(const TaskGroup& group, Location where);
  std::vector<TaskGroup::Member> release_group(const TaskGroup& group, Location where);
  void finish_groups(bool strict, Location where);

  void set_parameter_count(int count) { body_.parameter_count = count; }
  ir::Body finish();

 private:
  struct Frame {
    int id;
    /// The loop or branch in the parent's block, which receives `block` when it closes.
    int position = ir::none;
    bool is_else = false;
    ir::Block block = {};
  };
  struct Member {
    Task task;
    bool wait;
    Location where;
  };
  struct Group {
    Location where;
    bool is_open = true;
    std::optional<Location> first_use = {};
    std::vector<Member> members = {};
  };

  void name_value(Traced& traced, ir::ValueInfo info, Location where);
  void open_frame(int position, bool is_else, Location where);
  ir::Block close_frame();
  ir::Op& owner_of_frame() { return frames_[frames_.size() - 2].block[frames_.back().position]; }
  [[noreturn]] void reject_unclosed();
  int group_id(const TaskGroup& group, Location where) const;
  void finish_group(int id, Location where);

  Builder& builder_;
  std::optional<Tile> worker_;
  Trace* outer_;
  std::uint32_t serial_;
  ir::Body body_;
  std::vector<Frame> frames_;
  /// A value can be used while the block that defines it is open.
  std::vector<int> block_of_value_;
  std::vector<bool> block_is_open_;
  std::vector<Group> groups_;
};

}  // namespace ironsand
