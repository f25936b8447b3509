#include "ironsand/ops/slot.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "ironsand/core/weight_formats.hpp"
#include "ironsand/ops/definition.hpp"

namespace ironsand {
namespace {

bool is_raised(const Field& flag) {
  const FieldValue& value = flag.value();
  return flag.has_value() && value != FieldValue(false) && value != FieldValue(std::int64_t{0});
}

bool is_left_out(const Extent& extent) {
  const Field* param = extent.param();
  return param != nullptr && param->options().optional && !param->has_value();
}

}  // namespace

const Extent& Extent::chosen() const {
  return flag_ != nullptr ? sides_[is_raised(*flag_) ? 1 : 0].chosen() : *this;
}

std::optional<std::int64_t> Extent::length() const {
  if (param() == nullptr) return chosen().length_;
  const auto* length = std::get_if<std::int64_t>(&param()->value());
  return length != nullptr ? std::optional(*length) : std::nullopt;
}

Slot::Slot(OperatorDefinition* owner, std::string name, SlotUse use, std::vector<Extent> extents,
           SlotOptions options)
    : owner_(owner),
      name_(std::move(name)),
      use_(use),
      extents_(std::move(extents)),
      options_(std::move(options)) {
  owner->declared_slots_.push_back(this);
}

bool Slot::exists() const { return options_.when == nullptr || is_raised(*options_.when); }

std::vector<Extent> Slot::extents() const {
  std::vector<Extent> present = extents_;
  std::erase_if(present, is_left_out);
  return present;
}

Type Slot::type() const {
  Type type{options_.dtype.get()};
  for (const Extent& extent : extents()) {
    const auto length = extent.length();
    if (!length) {
      reject<TypeError>(owner_->where(), "{}'s {} is a dimension of {}, so it must be an integer",
                        owner_->name(), extent.param()->name(), name_);
    }
    type.shape.push_back(*length);
  }
  return type;
}

void Slot::infer_from(const Shape& shape) const {
  std::vector<Extent> extents = extents_;
  for (auto extent = extents.begin(); extent != extents.end() && extents.size() > shape.size();) {
    extent = is_left_out(*extent) ? extents.erase(extent) : extent + 1;
  }
  Shape lengths(extents.size(), 1);
  for (std::size_t axis = 0; axis < shape.size() && !lengths.empty(); ++axis) {
    const std::size_t from_end = shape.size() - axis;
    lengths[lengths.size() - std::min(from_end, lengths.size())] *= shape[axis];
  }
  for (std::size_t i = 0; i < extents.size(); ++i) {
    Field* param = extents[i].param();
    const auto known = extents[i].length();
    if (!known) {
      param->assign(lengths[i]);
    } else if (*known != lengths[i]) {
      reject(owner_->where(), "{}'s {} has shape ({}), which has {} where {} is {}", owner_->name(),
             name_, fmt::join(shape, ", "), lengths[i],
             param != nullptr ? param->name() : "its dimension", *known);
    }
  }
}

bool Slot::is_coded() const {
  return options_.coded && (options_.coded->when == nullptr || is_raised(*options_.coded->when));
}

Type Slot::device_type() const {
  Type stored = type();
  if (!is_coded()) return stored;
  if (is_written() || stored.dtype != DType::bf16 || stored.shape.size() < 2) {
    reject<TypeError>(owner_->where(), "{}'s {} is coded, so it must be an input of bfloat16 rows",
                      owner_->name(), name_);
  }
  const std::int64_t capacity = options_.coded->capacity.length().value_or(coded::default_capacity);
  stored.dtype = DType::u8;
  stored.shape.back() = coded::row_bytes(stored.shape.back(), capacity, owner_->where());
  return stored;
}

Tensor Slot::device_form(const Tensor& logical, Location where) const {
  if (!is_coded()) return logical;
  const std::int64_t capacity = options_.coded->capacity.length().value_or(coded::default_capacity);
  return coded::encode_rows(logical.reshape(type().shape, where), capacity, where);
}

Tensor Slot::logical_form(const Tensor& stored, Location where) const {
  if (!is_coded() || stored.dtype() != DType::u8) return stored;
  return coded::decode_rows(stored.reshape(device_type().shape, where), type().shape.back(), where);
}

PerCall::PerCall(OperatorDefinition* owner, std::string name, const Field* bounded)
    : name_(std::move(name)), bounded_(bounded) {
  owner->values_.push_back(this);
}

std::int64_t PerCall::default_value() const {
  const auto* length = bounded_ ? std::get_if<std::int64_t>(&bounded_->value()) : nullptr;
  return length != nullptr ? *length : 0;
}

}  // namespace ironsand
