// A worker that reads a scratchpad parameter gets a buffer for it, and waits at a lock until the
// sequence has filled that. A transfer adds its parameter to its offset.

#include <algorithm>
#include <map>
#include <utility>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Rewrites a body, an operation at a time.
class BodyRewriter {
 public:
  explicit BodyRewriter(ir::Body& body) : body_(body) {}

  /// `replace` may add operations before one, and returns whether it stands for that one.
  template <class Replace>
  void rewrite(ir::Block& block, const Replace& replace) {
    for (ir::Op& op : std::exchange(block, {})) {
      if (auto* loop = op.as<ir::For>()) rewrite(loop->body, replace);
      if (auto* branch = op.as<ir::If>()) {
        rewrite(branch->then, replace);
        rewrite(branch->otherwise, replace);
      }
      out_ = &block;
      where_ = op.where;
      if (!replace(op)) block.push_back(std::move(op));
    }
  }

  template <class What>
  void emit(What what) {
    out_->push_back({std::move(what), where_});
  }

  ir::ValueId new_value(ir::ValueInfo info) {
    body_.values.push_back(std::move(info));
    return static_cast<ir::ValueId>(body_.values.size()) - 1;
  }

  /// Adds an operation whose first field is a new number, and returns that.
  template <class What, class... Fields>
  ir::ValueId compute(DType dtype, const Fields&... fields) {
    const ir::ValueId result = new_value({{dtype, {}}});
    emit(What{result, fields...});
    return result;
  }

  ir::ValueId constant(DType dtype, std::int64_t number) {
    const ir::ValueId result = compute<ir::Constant>(dtype, Scalar{.integer = number});
    body_.values[result].constant = Scalar{.integer = number};
    return result;
  }

 private:
  ir::Body& body_;
  ir::Block* out_ = nullptr;
  Location where_ = Location::unknown();
};

class ScratchpadLowering {
 public:
  explicit ScratchpadLowering(ir::Design& design) : design_(design) {}

  void lower_core(ir::Core& core) {
    std::map<int, ir::BufferId> own;
    BodyRewriter body(core.body);
    body.rewrite(core.body.block, [&](const ir::Op& op) {
      const auto* read = op.as<ir::ReadScratchpad>();
      if (read == nullptr) return false;
      if (!own.contains(read->parameter)) own[read->parameter] = add_buffer(core, read->parameter);
      load_parameter(body, *read, own[read->parameter]);
      return true;
    });
    if (!core.body.starts_with_sync.value_or(!own.empty())) return;
    locks_.push_back(static_cast<ir::LockId>(design_.locks.size()));
    design_.locks.push_back(
        {.name = "", .tile = core.tile, .where = core.where, .role = ir::Lock::Role::barrier});
    core.body.block.insert(core.body.block.begin(),
                           {ir::UseLock{locks_.back(), LockAction::acquire_exact, 1}, core.where});
  }

  void lower_sequence() {
    ir::Body& sequence = design_.sequence;
    bool has_sync = false;
    ir::walk(sequence.block, [&](const ir::Op& op) { has_sync |= !!op.as<ir::SyncScratchpad>(); });
    if (sequence.starts_with_sync.value_or(!has_sync && !copies_.empty())) {
      // A design that is to start afresh at each call first loads itself.
      const auto* load =
          sequence.block.empty() ? nullptr : sequence.block.front().as<ir::LoadDevice>();
      const bool restarts = load != nullptr && load->always && load->name == design_.name;
      sequence.block.insert(sequence.block.begin() + (restarts ? 1 : 0),
                            {ir::SyncScratchpad{}, design_.sequence_where});
    }
    BodyRewriter body(sequence);
    body.rewrite(sequence.block, [&](ir::Op& op) {
      if (auto* task = op.as<ir::ConfigureTask>()) {
        for (ir::Descriptor& descriptor : task->chain.descriptors) add_offset(body, descriptor);
      }
      if (op.as<ir::SyncScratchpad>() == nullptr) return false;
      for (const auto& [parameter, buffer] : copies_)
        body.emit(
            ir::WriteParameter{buffer, 0, body.compute<ir::ReadScratchpad>(DType::i32, parameter)});
      for (const ir::LockId lock : locks_) body.emit(ir::SetLock{lock, 1});
      return true;
    });
  }

 private:
  ir::BufferId add_buffer(const ir::Core& core, int parameter) {
    const ir::ScratchpadParameter& declared = design_.scratchpad[parameter];
    const auto id = static_cast<ir::BufferId>(design_.buffers.size());
    // The firmware writes two words.
    design_.buffers.push_back({.name = fmt::format("__param_{}_{}", declared.name, copies_.size()),
                               .tile = core.tile,
                               .type = {DType::u32, {2}},
                               .where = declared.where,
                               .is_parameter = true});
    copies_.emplace_back(parameter, id);
    return id;
  }

  void load_parameter(BodyRewriter& body, const ir::ReadScratchpad& read, ir::BufferId buffer) {
    const ir::ValueId zero = body.constant(DType::index, 0);
    const ir::ValueId array = body.new_value(
        {.type = design_.buffers[buffer].type, .strides = {1}, .buffer = buffer, .root = zero + 1});
    body.emit(ir::BufferRef{array, buffer});
    const ir::ValueId word = body.compute<ir::Load>(DType::u32, array, std::vector{zero});
    const ir::ValueId bits =
        body.compute<ir::Binary>(DType::u32, BinaryOp::shift_right, word,
                                 body.constant(DType::u32, ir::ScratchpadParameter::cleared_bits));
    if (design_.scratchpad[read.parameter].dtype != DType::bf16)
      return body.emit(ir::Cast{read.result, bits});
    body.emit(ir::Unary{read.result, UnaryOp::bitcast, body.compute<ir::Cast>(DType::i16, bits)});
  }

  static void add_offset(BodyRewriter& body, ir::Descriptor& descriptor) {
    if (descriptor.offset_parameter == ir::none) return;
    const ir::ValueId word = body.compute<ir::ReadScratchpad>(
        DType::i32, std::exchange(descriptor.offset_parameter, ir::none));
    const ir::ValueId start = descriptor.offset.is_fixed()
                                  ? body.constant(DType::i64, descriptor.offset.constant)
                                  : body.compute<ir::Cast>(DType::i64, descriptor.offset.value);
    descriptor.offset = {.value =
                             body.compute<ir::Binary>(DType::i64, BinaryOp::add, start,
                                                      body.compute<ir::Cast>(DType::i64, word))};
  }

  ir::Design& design_;
  /// Each parameter that a worker reads, with that worker's buffer for it.
  std::vector<std::pair<int, ir::BufferId>> copies_;
  std::vector<ir::LockId> locks_;
};

}  // namespace

void lower_scratchpad(ir::Design& design) {
  ScratchpadLowering lowering(design);
  for (ir::Core& core : design.cores) lowering.lower_core(core);
  lowering.lower_sequence();
}

}  // namespace ironsand
