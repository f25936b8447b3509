#pragma once

// This keeps the MLIR names and types of a body's values while it is printed. It also prints the
// conversions between them, which MLIR spells out where the IR does not.

#include <map>

#include "core/fail.hpp"
#include "mlir/spellings.hpp"
#include "mlir/write/declarations.hpp"

namespace ironsand::mlir {

using ir::signless;

class ValueWriter {
 protected:
  ValueWriter(Declarations& declared, const ir::Body& body)
      : declared_(declared), design_(declared.design), body_(body), names_(body.values.size()) {}

  const ir::ValueInfo& info(ir::ValueId id) const { return body_.values[id]; }
  DType dtype_of(ir::ValueId id) const { return info(id).type.dtype; }

  std::string type_of(ir::ValueId id) const {
    const ir::ValueInfo& value = info(id);
    if (value.type.is_scalar()) return type_text(signless(value.type.dtype));
    std::string text = type_text(value.type);
    if (value.root != id)
      text.insert(text.size() - 1,
                  fmt::format(", strided<[{}], offset: ?>", fmt::join(value.strides, ", ")));
    return text;
  }

  std::string list(const std::vector<ir::ValueId>& ids) const {
    std::vector<std::string_view> names;
    names.reserve(ids.size());
    for (const ir::ValueId id : ids) names.emplace_back(names_[id]);
    return fmt::format("{}", fmt::join(names, ", "));
  }

  void emit(std::string text) {
    out_->push_back({.results = {}, .text = std::move(text), .where = where_});
  }

  Name emit_value(std::string text, std::string hint = {}) {
    Name name = declared_.printer.new_name(std::move(hint));
    out_->push_back({.results = {name}, .text = std::move(text), .where = where_});
    return name;
  }

  void define(ir::ValueId id, std::string text) { names_[id] = emit_value(std::move(text)); }

  Name constant(DType dtype, Scalar value) {
    if (is_integer(dtype)) value.integer = wrap_to(dtype, value.integer);
    const std::string number = number_text(dtype, value);
    if (dtype == DType::i1) return emit_value("arith.constant " + number, number);
    const std::string hint =
        is_float(dtype) ? "cst"
                        : "c" + number + (dtype == DType::index ? "" : "_" + type_text(dtype));
    return emit_value(fmt::format("arith.constant {} : {}", number, type_text(dtype)), hint);
  }

  Name retyped(const Name& value, DType from, DType to) {
    if (from == to) return value;
    return emit_value(fmt::format("builtin.unrealized_conversion_cast {} : {} to {}", value,
                                  type_text(from), type_text(to)));
  }

  Name as_declared(ir::ValueId id) {
    return retyped(names_[id], signless(dtype_of(id)), dtype_of(id));
  }

  Name converted(const Name& value, DType from, DType to) {
    if (signless(from) == signless(to)) return value;
    const bool via_i32 =
        (from == DType::index && is_float(to)) || (to == DType::index && is_float(from));
    if (via_i32) return converted(converted(value, from, DType::i32), DType::i32, to);
    if (is_float(from) && is_float(to) && size_of(from) == size_of(to))
      return converted(converted(value, from, DType::f32), DType::f32, to);
    const bool zero_extends = is_unsigned(from) || from == DType::i1;
    const bool widens = from == DType::i1 || size_of(to) > size_of(from);
    std::string_view op = widens ? (zero_extends ? "extui" : "extsi") : "trunci";
    if (from == DType::index || to == DType::index)
      op = zero_extends ? "index_castui" : "index_cast";
    if (is_float(to)) op = zero_extends ? "uitofp" : "sitofp";
    if (is_float(from))
      op = is_float(to) ? (widens ? "extf" : "truncf") : (is_unsigned(to) ? "fptoui" : "fptosi");
    return emit_value(fmt::format("arith.{} {} : {} to {}", op, value, type_text(signless(from)),
                                  type_text(signless(to))));
  }

  Name as_pointer(ir::ValueId id) {
    const ir::ValueInfo& array = info(id);
    Name address =
        emit_value(fmt::format("memref.extract_aligned_pointer_as_index {} : {} -> index",
                               names_[array.root], type_of(array.root)));
    for (; views_.contains(id); id = views_[id]->source) {
      for (std::size_t axis = 0; axis < array.strides.size(); ++axis) {
        const Name step =
            constant(DType::index, {.integer = array.strides[axis] * size_of(array.type.dtype)});
        const Name bytes = emit_value(
            fmt::format("arith.muli {}, {} : index", names_[views_[id]->offsets[axis]], step));
        address = emit_value(fmt::format("arith.addi {}, {} : index", address, bytes));
      }
    }
    return emit_value(fmt::format("llvm.inttoptr {} : i32 to !llvm.ptr",
                                  converted(address, DType::index, DType::i32)));
  }

  Name as_parameter(ir::ValueId id, const Type& declared) {
    const ir::ValueInfo& array = info(id);
    if (array.type == declared) return names_[id];
    Shape axes(array.type.shape.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      axes[axis] = static_cast<std::int64_t>(axis);
    return emit_value(fmt::format("memref.collapse_shape {} [[{}]] : {} into {}", names_[id],
                                  fmt::join(axes, ", "), type_of(id), type_text(declared)),
                      "collapse_shape");
  }

  Declarations& declared_;
  const ir::Design& design_;
  const ir::Body& body_;
  std::vector<Name> names_;
  std::map<ir::ValueId, const ir::View*> views_;
  /// Where operations go.
  std::vector<Operation>* out_ = nullptr;
  /// The user's line of the operation that is being printed.
  Location where_ = Location::unknown();
};

}  // namespace ironsand::mlir
