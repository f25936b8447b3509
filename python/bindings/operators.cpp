#include "operators.hpp"

#include "core/fail.hpp"
#include "ironsand/ops/flm.hpp"

namespace ironsand::python {
namespace {

nb::object field_to_python(const FieldValue& value) {
  if (const auto* pattern = std::get_if<AccessPattern>(&value)) {
    return nb::module_::import_("iron._fields").attr("pattern_of")(pattern->offset, pattern->dims);
  }
  return std::visit(
      []<class T>(const T& held) -> nb::object {
        if constexpr (std::is_same_v<T, std::monostate> || std::is_same_v<T, AccessPattern>) {
          return nb::none();
        } else {
          return nb::cast(held);
        }
      },
      value);
}

/// What a class declares: (name, is a tunable, default, may be given, help) for each field, (name,
/// use) for each operand, and the names of its per-call values.
auto declaration_of(const OperatorClass& kind) {
  const auto blank = kind.draft();
  std::vector<std::tuple<std::string, bool, nb::object, bool, std::string>> fields;
  std::vector<std::pair<std::string, std::string>> operands;
  std::vector<std::string> values;
  for (const Field* field : blank->fields()) {
    fields.emplace_back(field->name(), field->is_tunable(), field_to_python(field->value()),
                        field->options().settable, field->options().help);
  }
  for (const Slot* slot : blank->declared_slots()) {
    operands.emplace_back(slot->name(), !slot->is_written() ? "In"
                                        : slot->is_read()   ? "InOut"
                                                            : "Out");
  }
  for (const PerCall* value : blank->values()) values.push_back(value->name());
  return std::tuple(blank->family(), fields, operands, values);
}

void translate_unresolvable(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Unresolvable& error) {
    const nb::object type = nb::module_::import_("iron._fields").attr("Unresolvable");
    const nb::object exception = type(error.what());
    exception.attr("diagnostic") = error.diagnostic();
    exception.attr("announced") = false;
    PyErr_SetObject(type.ptr(), exception.ptr());
  }
}

}  // namespace

FieldValue field_from(const std::string& name, nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (std::int64_t integer = 0; nb::try_cast(object, integer, false)) return integer;
  if (DType dtype{}; from_python(object, dtype)) return dtype;
  if (nb::hasattr(object, "transformation_dims")) {
    return AccessPattern{nb::cast<std::int64_t>(object.attr("offset")),
                         nb::cast<Dims>(object.attr("transformation_dims"))};
  }
  reject<TypeError>(caller(), "{} cannot be {}", name, nb::repr(object).c_str());
}

Fields fields_from(const nb::dict& fields) {
  Fields converted;
  for (const auto [key, value] : fields) {
    const auto name = nb::cast<std::string>(key);
    converted[name] = field_from(name, value);
  }
  return converted;
}

nb::dict fields_to_python(const Fields& fields) {
  nb::dict converted;
  for (const auto& [name, value] : fields) converted[name.c_str()] = field_to_python(value);
  return converted;
}

Values values_from(const nb::dict& values) {
  Values converted;
  for (const auto [key, value] : values) {
    const auto name = nb::cast<std::string>(key);
    if (PyIndex_Check(value.ptr()) == 0) {
      reject<TypeError>(caller(), "the per-call value {} must be an integer, not {}", name,
                        nb::repr(value).c_str());
    }
    converted[name] = PyNumber_AsSsize_t(value.ptr(), nullptr);  // Which clips, for a range check.
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return converted;
}

Description::Description(const OperatorDefinition& definition, bool with_operands)
    : text(definition.text()), device(definition.device()) {
  for (const Field* field : definition.fields()) fields[field->name()] = field->value();
  for (const PerCall* value : definition.values()) {
    values.emplace_back(value->name(), value->varies(), value->default_value());
  }
  for (const Slot* slot : definition.declared_slots()) {
    if (!with_operands || !slot->exists()) continue;
    const Type type = slot->device_type();
    const auto capacity =
        slot->is_coded() ? slot->options().coded->capacity.length() : std::nullopt;
    operands.emplace_back(slot->name(), slot->is_read(), slot->is_written(), type.dtype, type.shape,
                          slot->type().shape, capacity);
  }
}

void bind_operators(nb::module_& module) {
  nb::register_exception_translator(translate_unresolvable);

  nb::class_<Description>(module, "Description")
      .def_ro("text", &Description::text)
      .def_ro("device", &Description::device)
      .def_prop_ro("fields", [](const Description& self) { return fields_to_python(self.fields); })
      .def_ro("operands", &Description::operands)
      .def_ro("values", &Description::values);

  nb::class_<OperatorClass>(module, "OperatorClass")
      .def_prop_ro("name", &OperatorClass::name)
      .def_prop_ro("summary", &OperatorClass::summary)
      .def("declaration", &declaration_of)
      .def("is_a", &OperatorClass::is_a)
      .def("renamed", [](const OperatorClass& base, std::string name) {
        return OperatorClass(std::move(name), [base] { return base.draft(); }, {}, base);
      });
  module.def("catalog", &catalog);

  nb::class_<Operator>(module, "Operator")
      .def("__init__",
           [](Operator* self, const OperatorClass& kind, const nb::dict& fields) {
             new (self) Operator(kind, fields_from(fields), caller());
           })
      .def_prop_ro("kind", &Operator::kind, nb::rv_policy::copy)
      .def_prop_ro("is_resolved", &Operator::is_resolved)
      .def("given", [](const Operator& self) { return fields_to_python(self.given()); })
      .def_prop_ro("varying", &Operator::varying)
      .def("describe", [](const Operator& self) { return Description(self.definition(), true); })
      .def("replace",
           [](const Operator& self, const nb::dict& changes) {
             return self.replace(fields_from(changes), caller());
           })
      .def("with_varying", &Operator::with_varying)
      .def("resolved", &Operator::resolved, "device"_a.none())
      .def("equals", [](const Operator& self, const Operator& other) { return self == other; })
      .def("operations", [](const Operator& self) { return self.definition().operations(); })
      .def("tolerance", [](const Operator& self) { return tolerance_to_python(self.tolerance()); })
      .def("reference", [](const Operator& self, nb::handle inputs, const nb::dict& values) {
        return self.reference(tensors_from(inputs), values_from(values), caller());
      });

  module.def("pack_b", [](const Operator& projection, const Tensor& matrix) {
    return flm::pack_b(projection, matrix, caller());
  });

  nb::class_<LoadedOperator>(module, "LoadedOperator")
      .def("__init__",
           [](LoadedOperator* self, const Operator& op) {
             run_quietly_released([&] { new (self) LoadedOperator(op); });
           })
      .def("call", [](LoadedOperator& self, nb::handle operands, const nb::dict& given) {
        const std::vector<Tensor> tensors = tensors_from(operands);
        const Values values = values_from(given);
        const Location where = caller();
        return run_quietly_released(
            [&] { return self.call(tensors, values, where).predicted_nanoseconds; });
      });
}

}  // namespace ironsand::python
