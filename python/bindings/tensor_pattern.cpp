#include "ironsand/design/tensor_pattern.hpp"

#include "core/fail.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

/// An integer or a traced value. NumPy would take a bool or an array as a mask or a list of
/// indices, which no strided walk can follow.
Operand pattern_number(nb::handle object, Location where) {
  const bool is_integer = nb::isinstance<Value>(object) || nb::hasattr(object, "_traced") ||
                          (PyIndex_Check(object.ptr()) != 0 && !nb::isinstance<nb::bool_>(object));
  if (const auto number = is_integer ? try_operand(object, where) : std::nullopt) return *number;
  reject<TypeError>(where, "an access pattern needs an integer here, not {}",
                    nb::inst_name(object).c_str());
}

std::vector<Operand> pattern_numbers(nb::handle objects, Location where) {
  std::vector<Operand> numbers;
  for (const nb::handle object : objects) numbers.push_back(pattern_number(object, where));
  return numbers;
}

TensorPattern::Index pattern_index(nb::handle key, Location where) {
  if (key.is_none()) return TensorPattern::NewAxis{};
  if (key.is(nb::ellipsis())) return TensorPattern::Ellipsis{};
  if (!nb::isinstance<nb::slice>(key)) return pattern_number(key, where);
  const auto part = [&](const char* name) {
    const nb::object given = key.attr(name);
    return given.is_none() ? std::nullopt : std::optional(pattern_number(given, where));
  };
  const Operand step = part("step").value_or(1);
  if (!std::holds_alternative<std::int64_t>(step.held)) {
    reject<TypeError>(where, "a slice's step must be a fixed integer");
  }
  return TensorPattern::Slice{part("start"), part("stop"), std::get<std::int64_t>(step.held)};
}

nb::object number_object(const Operand& number) {
  return std::visit([](const auto& held) { return nb::cast(held, nb::rv_policy::copy); },
                    number.held);
}

}  // namespace

void bind_tensor_pattern(nb::module_& module) {
  using Self = const TensorPattern&;
  nb::class_<TensorPattern>(module, "TensorPattern")
      .def("__init__",
           [](TensorPattern* self, nb::handle tensor, nb::handle offset, nb::handle sizes,
              nb::handle strides) {
             const Location where = caller();
             const std::vector<Operand> size_list = pattern_numbers(sizes, where);
             const std::vector<Operand> stride_list = pattern_numbers(strides, where);
             if (size_list.size() != stride_list.size()) {
               reject(where, "a pattern has {} sizes and {} strides", size_list.size(),
                      stride_list.size());
             }
             std::vector<TracedDim> dims;
             dims.reserve(size_list.size());
             for (std::size_t i = 0; i < size_list.size(); ++i) {
               dims.push_back({size_list[i], stride_list[i]});
             }
             new (self) TensorPattern(pattern_numbers(tensor, where), pattern_number(offset, where),
                                      dims, where);
           })
      .def_static("full",
                  [](nb::handle tensor) {
                    const Location where = caller();
                    return TensorPattern::full(pattern_numbers(tensor, where), where);
                  })
      .def("numbers",
           [](Self self) {
             nb::list tensor, sizes, strides;
             for (const Operand& extent : self.tensor()) tensor.append(number_object(extent));
             for (const auto& [size, stride] : self.dims()) {
               sizes.append(number_object(size));
               strides.append(number_object(stride));
             }
             return nb::make_tuple(tensor, number_object(self.offset()), sizes, strides);
           })
      .def_prop_ro("padding",
                   [](Self self) {
                     std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
                     pairs.reserve(self.padding().size());
                     for (const Pad& pad : self.padding())
                       pairs.emplace_back(pad.before, pad.after);
                     return pairs;
                   })
      .def_prop_ro("is_fixed", &TensorPattern::is_fixed)
      .def_prop_ro("elements", [](Self self) { return number_object(self.elements()); })
      .def("at",
           [](Self self, const nb::tuple& keys) {
             const Location where = caller();
             std::vector<TensorPattern::Index> indices;
             for (const nb::handle key : keys) indices.push_back(pattern_index(key, where));
             return self.at(indices, where);
           })
      .def("permute",
           [](Self self, const std::vector<int>& axes) { return self.permute(axes, caller()); })
      .def("transposed", [](Self self) { return self.transposed(caller()); })
      .def("split",
           [](Self self, int dim, nb::handle inner) {
             const Location where = caller();
             return self.split(dim, pattern_number(inner, where), where);
           })
      .def("merge", [](Self self, int dim) { return self.merge(dim, caller()); })
      .def("coalesce", [](Self self) { return self.coalesce(caller()); })
      .def("repeat",
           [](Self self, nb::handle count) {
             const Location where = caller();
             return self.repeat(pattern_number(count, where), where);
           })
      .def("tile",
           [](Self self, nb::handle tile) {
             const Location where = caller();
             return self.tile(pattern_numbers(tile, where), where);
           })
      .def("partition",
           [](Self self, nb::handle parts, int dim) {
             const Location where = caller();
             return self.partition(pattern_number(parts, where), dim, where);
           })
      .def("inverse", [](Self self) { return self.inverse(caller()); })
      .def("pad",
           [](Self self, const std::vector<std::pair<std::int64_t, std::int64_t>>& pairs) {
             std::vector<Pad> padding;
             padding.reserve(pairs.size());
             for (const auto& [before, after] : pairs) padding.push_back({before, after});
             return self.pad(padding, caller());
           })
      .def("for_transfer", [](Self self) { return self.for_transfer(caller()); })
      .def("stream_indices", [](Self self) { return self.stream_indices(caller()); });
}

}  // namespace ironsand::python
