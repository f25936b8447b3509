// This reads the `memref` dialect. In a core its operations work on arrays of the IR. In a sequence
// they can only pick a part of a host array, or name the words of a block write.

#include "mlir/read/body.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

ValueIds read_indices(BodyReader& reader, Cursor list) {
  ValueIds indices;
  list.each([&](Cursor& at) { indices.push_back(reader.index(at)); });
  return indices;
}

Shape read_fixed_list(BodyReader& reader, Statement& op) {
  Shape numbers;
  op.group("[").each([&](Cursor& at) { numbers.push_back(reader.fixed(at)); });
  return numbers;
}

/// Reads `: source to result`, and returns the result's type.
Type read_result_type(Statement& op) {
  op.read_attributes();
  op.expect(":");
  op.any_type();
  if (!op.accept("into")) op.expect("to");
  return op.array_type();
}

ir::ValueId reinterpreted(BodyReader& reader, const Statement& op, ir::ValueId source,
                          ir::ValueId byte_offset, const Type& type) {
  const ir::ValueInfo whole = reader.info(source);
  if (!whole.is_contiguous())
    op.refuse(Kind::unsupported, "{} that changes the shape of a view with gaps", op.name);
  const ir::ValueId result = reader.new_array(type, whole.buffer, whole.end);
  reader.emit(ir::Reinterpret{result, source, byte_offset});
  return result;
}

ir::ValueId reshaped(BodyReader& reader, const Statement& op, ir::ValueId source,
                     const Type& type) {
  const Type before = reader.info(source).type;
  if (before == type) return source;
  if (before.dtype != type.dtype || before.elements() != type.elements())
    op.refuse(Kind::invalid, "{} cannot make {} of {}", op.name, type_text(type),
              type_text(before));
  const ir::ValueId result =
      reinterpreted(reader, op, source, reader.integer(DType::index, 0), type);
  reader.reshaped_from[result] = source;
  return result;
}

void require_part(const Statement& op, const Type& whole, std::size_t offsets, const Shape& sizes,
                  const Shape& steps) {
  bool fits = offsets == whole.shape.size() && sizes.size() == offsets && steps.size() == offsets;
  for (std::size_t axis = 0; fits && axis < offsets; ++axis) {
    fits = sizes[axis] >= 1 && sizes[axis] <= whole.shape[axis];
    if (steps[axis] != 1 && sizes[axis] != 1)
      op.refuse(Kind::unsupported, "a subview with a stride other than 1");
  }
  if (!fits) op.refuse(Kind::invalid, "this subview is not a part of {}", type_text(whole));
}

void read_subview(BodyReader& reader, Statement& op) {
  const ir::ValueId source = reader.array(op);
  const ValueIds offsets = read_indices(reader, op.group("["));
  const Shape sizes = read_fixed_list(reader, op), steps = read_fixed_list(reader, op);
  const Type type = read_result_type(op);
  ir::ValueInfo part = reader.info(source);
  require_part(op, part.type, offsets.size(), sizes, steps);
  part.type.shape = sizes;
  const ir::ValueId view = reader.new_value(part);
  reader.emit(ir::View{view, source, offsets});

  ValueIds path = {reader.first_mention(part.root)};
  path.insert(path.end(), offsets.begin(), offsets.end());
  if (const auto outer = reader.paths_of_views.find(source); outer != reader.paths_of_views.end())
    path.insert(path.end(), outer->second.begin() + 1, outer->second.end());
  op.source().charge(op.token(), std::ssize(path));
  reader.views[path].push_back(view);
  reader.paths_of_views[view] = std::move(path);
  reader.bind(op, {reshaped(reader, op, view, type)});
}

/// Reads what follows the source of a `reinterpret_cast`, and returns its offset.
ir::Extent read_layout(BodyReader& reader, Statement& op, Type& type) {
  const auto label = [&](std::string_view before, std::string_view word) {
    op.expect(before);
    op.expect(word);
    op.expect(":");
  };
  label("to", "offset");
  const std::vector<ir::Extent> offsets = reader.extents(op.group("["));
  label(",", "sizes");
  const Shape sizes = read_fixed_list(reader, op);
  label(",", "strides");
  const Shape strides = read_fixed_list(reader, op);
  type = read_result_type(op);
  if (offsets.size() != 1 || sizes != type.shape || strides.size() != sizes.size())
    op.refuse(Kind::invalid, "this layout is not that of {}", type_text(type));
  if (!ir::ValueInfo{type, strides}.is_contiguous())
    op.refuse(Kind::unsupported, "a reinterpret_cast whose strides leave gaps");
  return offsets.front();
}

void read_reinterpret_cast(BodyReader& reader, Statement& op) {
  // Its offset counts from the start of the whole array, whatever view it is given.
  const ir::ValueId root = reader.info(reader.array(op)).root;
  Type type;
  const ir::Extent offset = read_layout(reader, op, type);
  const ir::Extent bytes = reader.combine(BinaryOp::multiply, offset, {size_of(type.dtype)}, op);
  const ir::ValueId start = bytes.is_fixed() ? reader.integer(DType::index, bytes.constant)
                                             : reader.cast(bytes.value, DType::index);
  reader.bind(op, {reinterpreted(reader, op, root, start, type)});
}

void bind_new_buffer(BodyReader& reader, const Statement& op, const Type& type,
                     const Tensor& value) {
  reader.design.buffers.push_back({"", reader.tile, type, op.where, value});
  reader.names.bind_results(
      op, {BufferName{static_cast<ir::BufferId>(reader.design.buffers.size()) - 1}});
}

void read_global(BodyReader& reader, Statement& op) {
  const Global& global = Context::find(reader.context.globals, op, "global");
  op.skip_types();
  if (!reader.is_core()) return reader.names.bind_results(op, {GlobalData{global.value}});
  // Each core's program has its own copy.
  const auto [entry, is_new] =
      reader.buffers_of_globals.try_emplace(&global, std::ssize(reader.design.buffers));
  if (is_new) return bind_new_buffer(reader, op, global.type, global.value);
  reader.names.bind_results(op, {BufferName{entry->second}});
}

void read_host_part(BodyReader& reader, Statement& op) {
  ir::Descriptor memory;
  const Type whole = read_memory(reader, op, memory);
  if (memory.host == ir::none)
    op.refuse(Kind::unsupported, "{} of a tile's buffer outside a core", op.name);
  ir::Extent first = memory.offset;
  Type type;
  if (op.name == "memref.subview") {
    const Shape offsets = read_fixed_list(reader, op), sizes = read_fixed_list(reader, op),
                steps = read_fixed_list(reader, op);
    require_part(op, whole, offsets.size(), sizes, steps);
    const Shape strides = ir::dense_strides(whole.shape);
    if (!ir::ValueInfo{{whole.dtype, sizes}, strides}.is_contiguous())
      op.refuse(Kind::unsupported, "a subview of host memory with gaps");
    for (std::size_t axis = 0; axis < offsets.size(); ++axis)
      first = reader.combine(
          BinaryOp::add, first,
          reader.combine(BinaryOp::multiply, {offsets[axis]}, {strides[axis]}, op), op);
    type = read_result_type(op);
  } else if (op.name == "memref.reinterpret_cast") {
    // Unlike in a core, the device's compiler keeps the offset of a subview here.
    first = reader.combine(BinaryOp::add, first, read_layout(reader, op, type), op);
  } else {
    type = read_result_type(op);
  }
  if (!first.is_fixed()) op.refuse(Kind::unsupported, "a part of host memory at a computed offset");
  const Type& parameter = reader.info(memory.host).type;
  if (type.dtype != whole.dtype || first.constant < 0 ||
      first.constant > parameter.elements() - type.elements())
    op.refuse(Kind::invalid, "{} at element {} is not a part of {}", type_text(type),
              first.constant, type_text(parameter));
  reader.names.bind_results(op, {HostPart{memory.host, first.constant, type}});
}

void read_host_view(BodyReader& reader, Statement& op) {
  ir::Descriptor memory;
  const Type whole = read_memory(reader, op, memory);
  if (memory.host == ir::none)
    op.refuse(Kind::unsupported, "{} of a tile's buffer outside a core", op.name);
  const Shape shift = read_fixed_list(reader, op);
  op.group("[").finish();
  const Type type = read_result_type(op);
  if (shift.size() != 1 || whole.dtype != DType::i8)
    op.refuse(Kind::invalid, "memref.view takes an array of i8 and one byte offset");
  if (shift.front() < 0 || shift.front() > whole.bytes() - type.bytes())
    op.refuse(Kind::invalid, "{} at byte {} is not a part of {}", type_text(type), shift.front(),
              type_text(whole));
  reader.names.bind_results(op,
                            {HostView{memory.host, memory.offset.constant + shift.front(), type}});
}

/// For an operation that gives its operand back, or only promises something about it.
void pass_on(BodyReader& reader, Statement& op) {
  const Meaning meaning = reader.names.read(op);
  while (!op.is_done()) op.skip();
  reader.names.bind_results(op, {meaning});
}

}  // namespace

void read_access(BodyReader& reader, Statement& op,
                 const std::function<ValueIds(const Cursor&)>& read_indices) {
  const bool stores = op.name.ends_with("store");
  const ir::ValueId stored = stores ? reader.number(op) : ir::none;
  if (stores) op.expect(",");
  const ir::ValueId array = reader.array(op);
  ValueIds indices = read_indices(op.group("["));
  op.read_attributes();
  op.skip_types();
  const Type type = reader.info(array).type;
  if (indices.size() != type.shape.size())
    op.refuse(Kind::invalid, "{} has {}, and this gives {}", type_text(type),
              counted(std::ssize(type.shape), "dimension"), indices.size());
  if (stores) {
    reader.require_dtype(stored, type.dtype, op);
    return reader.emit(ir::Store{stored, array, std::move(indices)});
  }
  if (!ir::is_in(ir::Domain::numbers, type.dtype))
    op.refuse(Kind::unsupported, "loading a block of {}, which only a kernel can use",
              name_of(type.dtype));
  const ir::ValueId loaded = reader.new_number(type.dtype);
  reader.emit(ir::Load{loaded, array, std::move(indices)});
  reader.bind(op, {loaded});
}

void read_memref(BodyReader& reader, Statement& op) {
  const std::string_view name = op.name;
  if (name == "memref.get_global") return read_global(reader, op);
  if (name == "memref.assume_alignment" || name == "memref.dealloc" ||
      name == "memref.memory_space_cast")
    return pass_on(reader, op);
  if (!reader.is_core()) {
    if (name == "memref.view") return read_host_view(reader, op);
    if (name != "memref.subview" && name != "memref.reinterpret_cast" && name != "memref.cast")
      op.refuse_unknown();
    return read_host_part(reader, op);
  }
  if (name == "memref.load" || name == "memref.store") {
    read_access(reader, op, [&](const Cursor& list) { return read_indices(reader, list); });
  } else if (name == "memref.copy") {
    const ir::ValueId source = reader.array(op);
    op.expect(",");
    const ir::ValueId target = reader.array(op);
    read_result_type(op);
    if (reader.info(source).type != reader.info(target).type)
      op.refuse(Kind::invalid, "cannot copy {} to {}", type_text(reader.info(source).type),
                type_text(reader.info(target).type));
    reader.emit(ir::Copy{source, target});
  } else if (name == "memref.subview") {
    read_subview(reader, op);
  } else if (name == "memref.reinterpret_cast") {
    read_reinterpret_cast(reader, op);
  } else if (name == "memref.view") {
    const ir::ValueId source = reader.array(op);
    const ValueIds shift = read_indices(reader, op.group("["));
    op.group("[").finish();
    if (shift.size() != 1) op.refuse(Kind::invalid, "memref.view takes one byte offset");
    reader.bind(op, {reinterpreted(reader, op, source, shift.front(), read_result_type(op))});
  } else if (name == "memref.collapse_shape" || name == "memref.expand_shape") {
    const ir::ValueId source = reader.array(op);
    // The result's type says all that the groups of dimensions do.
    op.group("[");
    if (op.accept("output_shape")) op.group("[");
    reader.bind(op, {reshaped(reader, op, source, read_result_type(op))});
  } else if (name == "memref.alloc" || name == "memref.alloca") {
    op.group("(").finish();
    op.read_attributes();
    op.attribute("alignment");
    op.expect(":");
    bind_new_buffer(reader, op, op.array_type(), {});
  } else if (name == "memref.extract_aligned_pointer_as_index") {
    reader.names.bind_results(op, {Address{reader.info(reader.array(op)).root, {}}});
    op.skip_types();
    op.expect("->");
    op.expect("index");
  } else if (name == "memref.cast" || name == "llvm.inttoptr") {
    pass_on(reader, op);
  } else {
    op.refuse_unknown();
  }
}

}  // namespace ironsand::mlir::reading
