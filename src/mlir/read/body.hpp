#pragma once

// A body reader turns the operations of one core or sequence into IR. It holds what all dialects
// share: operands, new values and nested blocks. Each dialect's operations have a file of their
// own.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "mlir/read/context.hpp"

namespace ironsand::mlir::reading {

using ValueIds = std::vector<ir::ValueId>;

class BodyReader {
 public:
  /// With no tile, it reads a sequence or the chains of a tile's DMA.
  BodyReader(Context& device, ir::TileId core_tile, Location line);

  /// Adds a parameter of the sequence.
  void add_parameter(const Parameter& parameter);
  /// Reads one operation that does not end a block.
  void read(Statement& statement);
  /// Reads a block's operations. Returns the one that ends it, unread, or null if there is none.
  Statement* read_all(std::vector<Statement>& statements);
  /// Runs `fill` with a new block and a new scope of names, and returns the block.
  ir::Block nested(const Statement& owner, const std::function<void()>& fill);
  /// The same for text that is read in place, such as a function's body.
  void inlined(const Statement& owner, bool is_isolated, const std::function<void()>& fill);
  ir::Body finish();

  // These read operands.
  ir::ValueId value_of(const Meaning& meaning, const Cursor& at);
  ir::ValueId number(Cursor& at);
  ir::ValueId array(Cursor& at);
  /// `%a, %b`, of which there may be none.
  ValueIds numbers(Cursor& at);
  /// A literal or a value, as an index.
  ir::ValueId index(Cursor& at);
  /// A literal or a value. A value that is a constant counts as a literal.
  ir::Extent extent(Cursor& at);
  std::vector<ir::Extent> extents(Cursor list);
  /// The same, where only a constant will do.
  std::int64_t fixed(Cursor& at);
  int fixed_small(Cursor& at);
  void require_dtype(ir::ValueId id, DType wanted, const Statement& user) const;

  // These add to the body.
  ir::ValueId new_number(DType dtype);
  /// A dense array that is its own root.
  ir::ValueId new_array(const Type& type, ir::BufferId buffer, ir::EndId end);
  ir::ValueId new_value(ir::ValueInfo value);
  template <class What>
  void emit(What what) {
    block_->push_back({std::move(what), where});
  }
  ir::ValueId constant(DType dtype, Scalar value);
  ir::ValueId integer(DType dtype, std::int64_t value) {
    return constant(dtype, {.integer = wrap_to(dtype, value)});
  }
  ir::ValueId cast(ir::ValueId source, DType to);
  ir::ValueId binary(BinaryOp op, ir::ValueId left, ir::ValueId right);
  ir::ValueId unary(ir::UnaryOp op, ir::ValueId source, DType to);
  ir::ValueId select(ir::ValueId condition, ir::ValueId if_true, ir::ValueId if_false);
  /// A sum or product, which is computed by the body only if one side is.
  ir::Extent combine(BinaryOp op, const ir::Extent& left, const ir::Extent& right,
                     const Statement& user);
  void bind(const Statement& statement, const ValueIds& results);

  const ir::ValueInfo& info(ir::ValueId id) const { return body_.values[id]; }
  DType dtype_of(ir::ValueId id) const { return info(id).type.dtype; }
  /// The operation that made a value, if it was a binary one.
  const ir::Binary* binary_that_made(ir::ValueId id) const;
  /// Each mention of a buffer is a value of its own. This gives the same one for all of them.
  ir::ValueId first_mention(ir::ValueId array) const;
  /// Says that an operation of the IR has taken over what this value said. It is then dropped if
  /// nothing else uses it, so that text which was printed and read back prints the same again.
  void absorb(ir::ValueId id) { is_absorbed_[id] = true; }

  bool is_core() const { return tile != ir::none; }

  Context& context;
  ir::Design& design;
  Names& names;
  const ir::TileId tile;
  /// The line of the operation that is being read.
  Location where;
  /// The object that a core's `link_with` names.
  std::string object;
  /// In a sequence: the device that `aiex.configure` has loaded.
  std::string loaded_device;
  /// Views, by their root and then the offsets that lead from each view to its root.
  std::map<ValueIds, ValueIds> views;
  std::unordered_map<ir::ValueId, ValueIds> paths_of_views;
  /// The whole array that each reshaped one was made from.
  std::unordered_map<ir::ValueId, ir::ValueId> reshaped_from;
  /// The buffer that holds each global on this core's tile.
  std::map<const Global*, ir::BufferId> buffers_of_globals;

 private:
  void drop_absorbed(ir::Block& block, std::vector<int>& uses);

  ir::Body body_;
  ir::Block* block_ = &body_.block;
  std::vector<bool> is_absorbed_;
  std::unordered_map<ir::ValueId, ir::Binary> binaries_;
  std::map<ir::BufferId, ir::ValueId> mentioned_;
  std::map<ir::ValueId, ir::ValueId> first_mentions_;
  int depth_ = 0, inlined_depth_ = 0;
};

// Each of these reads one operation of its dialect, or refuses it by name.
void read_affine(BodyReader& reader, Statement& op);
void read_aie(BodyReader& reader, Statement& op);
void read_aiex(BodyReader& reader, Statement& op);
void read_arith(BodyReader& reader, Statement& op);
void read_func(BodyReader& reader, Statement& op);
void read_memref(BodyReader& reader, Statement& op);
void read_npu(BodyReader& reader, Statement& op);
void read_scf(BodyReader& reader, Statement& op);

/// Reads a region whose blocks branch to each other. Returns what its `return` gives.
std::vector<Meaning> read_blocks(BodyReader& reader, const Cursor& region, const Statement& owner);

/// Reads the rest of an `scf.for` or `affine.for`, from its `iter_args` on, and adds the loop.
void read_loop(BodyReader& reader, Statement& op, std::string_view counter, const ValueIds& bounds);

/// What a block yields must have the types of the values that it is for.
void require_like(const BodyReader& reader, const ValueIds& given, const ValueIds& models,
                  const Statement& op);
/// Adds a branch whose sides have been read, and returns its results.
ValueIds add_branch(BodyReader& reader, const Statement& op, ir::If branch);

/// What the first part of a loop's pass decides.
struct LoopTest {
  ir::ValueId proceeds;
  /// The loop's results, if this pass is its last.
  ValueIds results;
};
/// Adds a loop that tests in the middle of each pass, and returns its results. `test` reads the
/// first part from the carried values. `rest` reads the second, and returns the next ones.
ValueIds add_while(BodyReader& reader, const Statement& op, const ValueIds& initial,
                   const std::function<LoopTest(const ValueIds&)>& test,
                   const std::function<ValueIds()>& rest);
/// A loop over all indices, with a carried value for each of `initial`. Its body is still empty.
ir::For open_ended_loop(BodyReader& reader, const ValueIds& initial);

/// Reads `aie.mem`, `aie.memtile_dma` or `aie.shim_dma`, from its region on.
void read_dmas(Context& context, ir::TileId tile, Statement& op);
/// The descriptors of a task's region, or of an `aie.bd_chain`.
std::vector<ir::Descriptor> read_task_chain(BodyReader& reader, const Cursor& region,
                                            const Statement& owner);
/// Reads the memory of a descriptor. Returns its type, and sets the offset to where it starts.
Type read_memory(BodyReader& reader, Cursor& at, ir::Descriptor& descriptor);

/// Reads a load or a store. `read_indices` reads what its square brackets hold.
void read_access(BodyReader& reader, Statement& op,
                 const std::function<ValueIds(const Cursor&)>& read_indices);

/// Reads the `(%a, %b)` of a call, and binds the parameters of a body that is read in its place.
std::vector<Meaning> read_arguments(BodyReader& reader, Statement& op, const Function& function);
void bind_arguments(BodyReader& reader, const Statement& op, const Function& function,
                    const std::vector<Meaning>& arguments);

/// Whether a load's `expand_mode` makes it one that the firmware never skips.
bool loads_always(Statement& op);
ir::UseLock read_use_lock(BodyReader& reader, Statement& op);
/// The value of an `arith.constant`.
OuterConstant read_constant(Statement& op);

}  // namespace ironsand::mlir::reading
