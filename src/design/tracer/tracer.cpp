#include "design/tracer/tracer.hpp"

#include <atomic>
#include <cmath>

#include "core/fail.hpp"
#include "design/conversion.hpp"

namespace ironsand {
namespace {

thread_local Trace* current_trace = nullptr;
std::atomic<std::uint32_t> traces_begun = 0;

}  // namespace

Trace::Trace(Builder& builder, std::optional<Tile> worker)
    : builder_(builder),
      worker_(std::move(worker)),
      outer_(std::exchange(current_trace, this)),
      serial_(++traces_begun),
      frames_{{.id = 0}},
      block_is_open_{true},
      groups_{{.where = Location::unknown(), .is_open = false}} {}

Trace::~Trace() { current_trace = outer_; }

Trace* Trace::active() { return current_trace; }

Trace& Trace::current(std::string_view attempt, Location where) {
  if (current_trace == nullptr) {
    reject<StateError>(where, "{} is possible only in the body of a worker or of the sequence",
                       attempt);
  }
  return *current_trace;
}

Trace& Trace::in_worker(std::string_view attempt, Location where) {
  if (current_trace == nullptr || !current_trace->worker_) {
    reject<StateError>(where, "{} is possible only in the body of a worker", attempt);
  }
  return *current_trace;
}

Trace& Trace::in_sequence(std::string_view attempt, Location where) {
  if (current_trace == nullptr || current_trace->worker_) {
    reject<StateError>(where, "{} is possible only in the body of the runtime sequence", attempt);
  }
  return *current_trace;
}

void Trace::name_value(Traced& traced, ir::ValueInfo info, Location where) {
  if (std::ssize(body_.values) >= max_values) {
    reject(where, "this body has more than {} values; use range_ for a long loop", max_values);
  }
  traced.trace_ = serial_;
  traced.id_ = static_cast<int>(body_.values.size());
  body_.values.push_back(std::move(info));
  block_of_value_.push_back(frames_.back().id);
}

Value Trace::new_value(DType dtype, Location where) {
  Value value;
  value.dtype_ = dtype;
  name_value(value, {.type = {dtype}}, where);
  return value;
}

Array Trace::new_array(ir::ValueInfo info, Location where) {
  const Shape& shape = info.type.shape;
  if (info.strides.empty()) {
    info.strides.assign(shape.size(), 1);
    for (auto axis = std::ssize(shape) - 1; axis > 0; --axis) {
      info.strides[axis - 1] = info.strides[axis] * shape[axis];
    }
  }
  if (info.root == ir::none) info.root = static_cast<int>(body_.values.size());
  Array array;
  array.type_ = info.type;
  name_value(array, std::move(info), where);
  return array;
}

Value Trace::unreadable(DType dtype) {
  Value value;
  value.dtype_ = dtype;
  return value;
}

ir::ValueId Trace::id_of(const Traced& traced, Location where) const {
  if (traced.id_ == ir::none) reject(where, "the sequence cannot read memory; only a worker can");
  if (traced.trace_ != serial_) reject(where, "this value belongs to another worker or sequence");
  const int block = block_of_value_[traced.id_];
  if (block == ir::none)
    reject(where, "a result of a loop or branch can be used only after the whole of it");
  if (!block_is_open_[block]) {
    reject(where,
           "this value was made inside a range_ or if_ that has ended; keep it in a Buffer, or "
           "carry it out of the loop");
  }
  return traced.id_;
}

Value Trace::constant(const Operand& number, DType dtype) {
  if (!is_integer(dtype) && !is_float(dtype)) {
    reject<TypeError>(number.where, "{} is not a type of number", name_of(dtype));
  }
  Scalar scalar{};
  if (const auto* real = std::get_if<double>(&number.held)) {
    if (!is_float(dtype) && *real != std::trunc(*real)) {
      reject(number.where, "{} is not a value of {}", *real, name_of(dtype));
    }
    scalar = convert({.real = *real}, DType::f64, dtype);
  } else {
    scalar = convert({.integer = std::get<std::int64_t>(number.held)}, DType::i64, dtype);
  }
  const Value result = new_value(dtype, number.where);
  body_.values.back().constant = scalar;
  emit({ir::Constant{result.id_, scalar}, number.where});
  return result;
}

ir::ValueId Trace::id_of(const Operand& operand, DType dtype) {
  const auto* value = std::get_if<Value>(&operand.held);
  if (value == nullptr) {
    check_constant(operand, dtype);
    return constant(operand, dtype).id_;
  }
  const ir::ValueId id = id_of(*value, operand.where);
  if (value->dtype() != dtype) {
    reject(operand.where, "this value is {} where {} is needed; cast it", name_of(value->dtype()),
           name_of(dtype));
  }
  return id;
}

ir::ValueId Trace::index_of(const Operand& operand) {
  const auto* value = std::get_if<Value>(&operand.held);
  if (value != nullptr ? is_float(value->dtype()) : std::holds_alternative<double>(operand.held)) {
    reject<TypeError>(operand.where, "an index, bound or size must be an integer");
  }
  return id_of(cast(operand, DType::index), operand.where);
}

ir::Extent Trace::extent_of(const Operand& operand) {
  if (const auto* number = std::get_if<std::int64_t>(&operand.held)) return {*number};
  const auto* value = std::get_if<Value>(&operand.held);
  if (value == nullptr || is_float(value->dtype())) {
    reject<TypeError>(operand.where, "an offset, size or stride must be an integer");
  }
  return {.value = id_of(*value, operand.where)};
}

std::optional<std::vector<ir::ValueId>> Trace::take_back_load(const Value& value) {
  ir::Block& block = frames_.back().block;
  auto* load = block.empty() ? nullptr : block.back().as<ir::Load>();
  if (load == nullptr || value.trace_ != serial_ || load->result != value.id_) return std::nullopt;
  auto indices = std::move(load->indices);
  block.pop_back();
  return indices;
}

void Trace::open_frame(int position, bool is_else, Location where) {
  if (std::ssize(frames_) > max_nesting) {
    reject(where, "loops and branches are nested more than {} deep", max_nesting);
  }
  frames_.push_back({static_cast<int>(block_is_open_.size()), position, is_else});
  block_is_open_.push_back(true);
}

ir::Block Trace::close_frame() {
  block_is_open_[frames_.back().id] = false;
  ir::Block block = std::move(frames_.back().block);
  frames_.pop_back();
  return block;
}

void Trace::reject_unclosed() {
  reject(frames_.size() > 1 ? owner_of_frame().where : Location::unknown(),
         "this range_ or if_ was left early; a traced body cannot break or return out of one");
}

Trace::Loop Trace::begin_loop(const Operand& start, const Operand& stop, const Operand& step,
                              const std::vector<Value>& initial) {
  const Location where = stop.where;
  ir::For op{ir::none, index_of(start), index_of(stop), index_of(step), {}, {}, {}, {}, {}};
  if (const auto fixed = info(op.step).constant; fixed && fixed->integer < 1) {
    reject(where, "the step of a range_ must be positive, not {}", fixed->integer);
  }
  for (const Value& value : initial) op.initial.push_back(id_of(value, where));
  open_frame(static_cast<int>(frames_.back().block.size()), false, where);

  Loop loop{new_value(DType::index, where), {}, {}};
  op.index = loop.index.id_;
  for (const Value& value : initial) {
    op.carried.push_back(loop.carried.emplace_back(new_value(value.dtype(), where)).id_);
    op.results.push_back(loop.results.emplace_back(new_value(value.dtype(), where)).id_);
    block_of_value_.back() = ir::none;
  }
  frames_[frames_.size() - 2].block.push_back({std::move(op), where});
  return loop;
}

void Trace::yield(const std::vector<Operand>& values, Location where) {
  auto* loop = frames_.size() > 1 ? owner_of_frame().as<ir::For>() : nullptr;
  auto* branch = frames_.size() > 1 ? owner_of_frame().as<ir::If>() : nullptr;
  if (loop == nullptr && (branch == nullptr || branch->results.empty())) {
    if (values.empty()) return;
    reject(where, "values can be yielded only directly inside a loop that carries them");
  }
  const std::vector<ir::ValueId>& wanted = loop != nullptr ? loop->carried : branch->results;
  if (values.size() != wanted.size()) {
    reject(where, "the {} {}, and this yields {}",
           loop != nullptr ? "loop carries" : "branch gives", counted(std::ssize(wanted), "value"),
           values.size());
  }
  std::vector<ir::ValueId> ids;
  ids.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ids.push_back(id_of(values[i], info(wanted[i]).type.dtype));
  }
  if (loop != nullptr) {
    loop->yielded = std::move(ids);
  } else {
    (frames_.back().is_else ? branch->else_yielded : branch->then_yielded) = std::move(ids);
  }
}

void Trace::end_loop(const Value& index) {
  auto* loop = frames_.size() > 1 ? owner_of_frame().as<ir::For>() : nullptr;
  if (loop == nullptr || loop->index != index.id_) reject_unclosed();
  if (loop->yielded.size() != loop->carried.size()) {
    reject(owner_of_frame().where,
           "this loop carries values, so its body must yield the next ones");
  }
  loop->body = close_frame();
  for (const ir::ValueId result : loop->results) block_of_value_[result] = frames_.back().id;
}

Trace::Branch Trace::begin_if(const Value& condition, Location where,
                              const std::vector<DType>& results) {
  if (condition.dtype() != DType::i1) {
    reject<TypeError>(where, "a condition must be a comparison, not a value of {}",
                      name_of(condition.dtype()));
  }
  Branch branch{frames_.back().id, static_cast<int>(frames_.back().block.size())};
  ir::If op{id_of(condition, where), {}, {}};
  for (const DType dtype : results) {
    op.results.push_back(branch.results.emplace_back(new_value(dtype, where)).id_);
    block_of_value_.back() = ir::none;
  }
  emit({std::move(op), where});
  open_frame(branch.position, false, where);
  return branch;
}

void Trace::begin_else(const Branch& branch, Location where) {
  const ir::Block& block = frames_.back().block;
  if (frames_.back().id != branch.parent_block || branch.position + 1 != std::ssize(block) ||
      block.back().as<ir::If>() == nullptr) {
    reject(where, "an else_ must come directly after its if_, at the same level");
  }
  open_frame(branch.position, true, where);
}

void Trace::end_branch(const Branch& branch) {
  if (frames_.size() < 2 || frames_[frames_.size() - 2].id != branch.parent_block ||
      frames_.back().position != branch.position) {
    reject_unclosed();
  }
  auto* op = owner_of_frame().as<ir::If>();
  const bool is_else = frames_.back().is_else;
  if ((is_else ? op->else_yielded : op->then_yielded).size() != op->results.size()) {
    reject(owner_of_frame().where, "this branch has results, so each side must yield them");
  }
  (is_else ? op->otherwise : op->then) = close_frame();
  if (!is_else) return;
  for (const ir::ValueId result : op->results) block_of_value_[result] = frames_.back().id;
}

ir::Body Trace::finish() {
  if (frames_.size() > 1) reject_unclosed();
  body_.block = close_frame();
  ir::walk(body_.block, [](const ir::Op& op) {
    const auto* branch = op.as<ir::If>();
    if (branch != nullptr && branch->else_yielded.size() != branch->results.size()) {
      reject(op.where, "this branch has results, so it needs an else side that yields them");
    }
  });
  return std::move(body_);
}

}  // namespace ironsand
