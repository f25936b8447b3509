// Traced values, arrays and control flow.

#include "design/tracer/tracer.hpp"

#include "core/fail.hpp"
#include "ironsand/design/control_flow.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

void bind_binary(nb::class_<Value>& value, const std::string& name, BinaryOp op,
                 bool has_reflection) {
  const auto method = [op](bool reflected) {
    return [op, reflected](const Value& self, nb::handle other) {
      const Location where = caller();
      const Operand own(self, where);
      const Operand operand = to_operand(other, where);
      return reflected ? apply(op, operand, own) : apply(op, own, operand);
    };
  };
  value.def(("__" + name + "__").c_str(), method(false));
  if (has_reflection) value.def(("__r" + name + "__").c_str(), method(true));
}

void bind_value(nb::module_& module) {
  nb::class_<Value> value(module, "Value",
                          "A number that exists only when the design runs. Python's operators on "
                          "it add operations to the body that is being traced. Python's own `if` "
                          "and `range` cannot use it; use `if_` and `range_`.");
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, BinaryOp>>{{"add", BinaryOp::add},
                                                               {"sub", BinaryOp::subtract},
                                                               {"mul", BinaryOp::multiply},
                                                               {"truediv", BinaryOp::divide},
                                                               {"floordiv", BinaryOp::floor_divide},
                                                               {"mod", BinaryOp::remainder},
                                                               {"and", BinaryOp::bit_and},
                                                               {"or", BinaryOp::bit_or},
                                                               {"xor", BinaryOp::bit_xor},
                                                               {"lshift", BinaryOp::shift_left},
                                                               {"rshift", BinaryOp::shift_right},
                                                               {"eq", BinaryOp::equal},
                                                               {"ne", BinaryOp::not_equal},
                                                               {"lt", BinaryOp::less},
                                                               {"le", BinaryOp::less_equal},
                                                               {"gt", BinaryOp::greater},
                                                               {"ge", BinaryOp::greater_equal}}) {
    bind_binary(value, name, op, !ir::is_comparison(op));
  }
  const auto refuse_python_use = [](const Value&) -> bool {
    reject<TypeError>(caller(),
                      "a traced value has no value while the design is built, so Python's if, and, "
                      "min, range and indexing cannot use it; use if_, range_ or a Buffer");
  };
  value.def("__bool__", refuse_python_use)
      .def("__index__", refuse_python_use)
      .def("__neg__", [](const Value& self) { return apply(UnaryOp::negate, self, caller()); })
      .def("__abs__", [](const Value& self) { return apply(UnaryOp::absolute, self, caller()); })
      .def("__hash__", [](nb::handle self) { return reinterpret_cast<std::intptr_t>(self.ptr()); })
      .def("__repr__",
           [](const Value& self) { return fmt::format("<traced {}>", name_of(self.dtype())); })
      .def_prop_ro("dtype", &Value::dtype, "The NumPy type of the number.")
      .def_prop_ro("type", &Value::dtype, "The same as `dtype`, under the name that MLIR uses.");
  // NumPy's numbers then leave `number * value` to us.
  value.attr("__array_ufunc__") = nb::none();

  module.def("cast", [](nb::handle operand, DType dtype) {
    return cast(to_operand(operand, caller()), dtype);
  });
  nb::enum_<UnaryOp> unary(module, "UnaryOp");
  for (std::size_t i = 0; i < ir::unary_rows.size(); ++i) {
    unary.value(std::string(ir::unary_rows[i].name).c_str(), static_cast<UnaryOp>(i));
  }
  module.def("unary", [](UnaryOp op, const Value& value) { return apply(op, value, caller()); });
  module.def("bitcast",
             [](const Value& value, DType dtype) { return bitcast(value, dtype, caller()); });
  module.def("extremum", [](nb::handle a, nb::handle b, bool largest) {
    const Location where = caller();
    return apply(largest ? BinaryOp::maximum : BinaryOp::minimum, to_operand(a, where),
                 to_operand(b, where));
  });
  module.def(
      "select",
      [](const Value& condition, nb::handle a, nb::handle b) {
        const Location where = caller();
        return select(condition, to_operand(a, where), to_operand(b, where));
      },
      "Takes a traced condition and two numbers. Returns the first where the condition holds, and "
      "otherwise the second.");
}

/// What a subscript picks: one element, or else a view that keeps the rank.
struct Selection {
  std::vector<Operand> starts;
  Shape shape;
  bool is_element = true;
};

Selection parse_subscript(const Array& array, nb::handle key, Location where) {
  const Shape& whole = array.type().shape;
  const nb::tuple parts =
      nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  Selection selection;
  const auto take_all = [&](std::size_t until) {
    for (; selection.shape.size() < until; selection.is_element = false) {
      selection.starts.emplace_back(0, where);
      selection.shape.push_back(whole[selection.shape.size()]);
    }
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const nb::object part = parts[i];
    const std::size_t axis = selection.shape.size();
    if (part.is(nb::ellipsis())) {
      take_all(whole.size() - std::min(whole.size(), parts.size() - i - 1));
    } else if (axis == whole.size()) {
      reject<IndexError>(where, "{} has fewer dimensions than this has indices",
                         array.type().text());
    } else if (nb::isinstance<nb::slice>(part)) {
      const auto [start, stop, step, length] = nb::borrow<nb::slice>(part).compute(whole[axis]);
      if (step != 1) fail(Kind::unsupported, where, "a slice with a step is not supported");
      selection.starts.emplace_back(start, where);
      selection.shape.push_back(static_cast<std::int64_t>(length));
      selection.is_element = false;
    } else {
      selection.starts.push_back(to_operand(part, where));
      selection.shape.push_back(1);
    }
  }
  take_all(whole.size());
  return selection;
}

void bind_array(nb::module_& module) {
  nb::class_<Array>(module, "Array",
                    "Memory that a traced body reads and writes, such as an object that `acquire` "
                    "returns. An index for every axis gives one element, and slices give a view.")
      .def_prop_ro(
          "shape", [](const Array& self) { return nb::tuple(nb::cast(self.type().shape)); },
          "The length of each axis, as a tuple.")
      .def_prop_ro(
          "dtype", [](const Array& self) { return self.type().dtype; },
          "The NumPy type of one element.")
      .def_prop_ro("type", &Array::type,
                   "The shape and the element type together, as an `np.ndarray[...]` type.")
      .def("__repr__",
           [](const Array& self) { return fmt::format("<traced {}>", self.type().text()); })
      .def(
          "reshape",
          [](const Array& self, Shape shape) { return self.reshape(std::move(shape), caller()); },
          "Returns a view of the same elements in another shape. The array must have no gaps.")
      .def(
          "reinterpret",
          [](const Array& self, const Type& type, nb::handle byte_offset) {
            const Location where = caller();
            return self.reinterpret(type, to_operand(byte_offset, where), where);
          },
          "Takes an array type and an offset in bytes, and returns a view of the bytes from there "
          "on as that type. The array must have no gaps.")
      .def(
          "view",
          [](const Array& self, nb::handle offsets, Shape shape) {
            const Location where = caller();
            return self.view(to_operands(offsets, where), std::move(shape), where);
          },
          "Takes an offset for each axis and a shape, and returns a view of that block.")
      .def("__iter__",
           [](const Array&) {
             reject<TypeError>(caller(), "traced memory cannot be iterated or unpacked; index it");
           })
      .def(
          "__getitem__",
          [](const Array& self, nb::handle key) -> nb::object {
            const Location where = caller();
            const Selection picked = parse_subscript(self, key, where);
            if (picked.is_element) return nb::cast(Value(self.at(picked.starts, where)));
            return nb::cast(picked.shape == self.type().shape && nb::isinstance<nb::slice>(key)
                                ? self
                                : self.view(picked.starts, picked.shape, where));
          },
          nb::sig("def __getitem__(self, key: object, /) -> typing.Any"))
      .def("__setitem__", [](const Array& self, nb::handle key, nb::handle value) {
        const Location where = caller();
        const Selection picked = parse_subscript(self, key, where);
        if (picked.is_element) {
          self.at(picked.starts, where) = to_operand(value, where);
        } else if (nb::isinstance<Array>(value)) {
          self.view(picked.starts, picked.shape, where).assign(nb::cast<Array>(value), where);
        } else {
          reject(where,
                 "a part of {} can be assigned only memory of the same shape; index every "
                 "dimension to store a number",
                 self.type().text());
        }
      });
}

void bind_control_flow(nb::module_& module) {
  nb::class_<Trace::Loop>(module, "Loop")
      .def("__init__",
           [](Trace::Loop* self, nb::handle start, nb::handle stop, nb::handle step,
              const std::vector<Value>& initial) {
             const Location where = caller();
             new (self)
                 Trace::Loop(Trace::current("range_", where)
                                 .begin_loop(to_operand(start, where), to_operand(stop, where),
                                             to_operand(step, where), initial));
           })
      .def_prop_ro(
          "index", [](const Trace::Loop& self) { return self.index; }, nb::rv_policy::move)
      .def_prop_ro(
          "carried", [](const Trace::Loop& self) { return self.carried; }, nb::rv_policy::move)
      .def_prop_ro(
          "results", [](const Trace::Loop& self) { return self.results; }, nb::rv_policy::move)
      .def("end", [](const Trace::Loop& self) {
        Trace::current("range_", caller()).end_loop(self.index);
      });
  module.def("yield_values", [](nb::handle values) {
    const Location where = caller();
    Trace::current("yield_", where).yield(to_operands(values, where), where);
  });

  nb::class_<Trace::Branch>(module, "Branch",
                            "A branch on the device, which `if_` gives and `else_` takes.")
      .def(
          "__init__",
          [](Trace::Branch* self, nb::handle condition, const std::vector<DType>& results) {
            const Location where = caller();
            const Operand operand = to_operand(condition, where);
            const auto* value = std::get_if<Value>(&operand.held);
            new (self)
                Trace::Branch(Trace::current("if_", where)
                                  .begin_if(value != nullptr ? *value : cast(operand, DType::i1),
                                            where, results));
          },
          "condition"_a, "results"_a = std::vector<DType>())
      .def_prop_ro(
          "results", [](const Trace::Branch& self) { return self.results; }, nb::rv_policy::move)
      .def("begin_else",
           [](const Trace::Branch& self) {
             Trace::current("else_", caller()).begin_else(self, caller());
           })
      .def("end",
           [](const Trace::Branch& self) { Trace::current("if_", caller()).end_branch(self); });
  module.def("require_that", [](const Value& condition, std::string message) {
    require_that(condition, std::move(message), caller());
  });
  module.def("require_sequence",
             [](std::string_view attempt) { Trace::in_sequence(attempt, caller()); });
  module.def("traced_worker",
             [] { return Trace::active() != nullptr ? Trace::active()->worker() : std::nullopt; });
}

}  // namespace

std::optional<Operand> try_operand(nb::handle object, Location where) {
  if (nb::isinstance<Value>(object)) return Operand(nb::cast<Value>(object), where);
  if (nb::hasattr(object, "__len__")) return std::nullopt;
  if (PyIndex_Check(object.ptr()) != 0) {
    const nb::object integer = nb::steal(PyNumber_Index(object.ptr()));
    if (!integer.is_valid()) throw nb::python_error();
    if (std::int64_t number = 0; nb::try_cast(integer, number)) return Operand(number, where);
    if (std::uint64_t number = 0; nb::try_cast(integer, number)) return Operand(number, where);
    reject(where, "{} does not fit 64 bits", nb::str(integer).c_str());
  }
  if (nb::hasattr(object, "__float__")) return Operand(nb::cast<double>(nb::float_(object)), where);
  // A `DispatchTime` parameter that the sequence's body has captured.
  if (nb::hasattr(object, "_traced"))
    return Operand(nb::cast<Value>(object.attr("_traced")()), where);
  return std::nullopt;
}

Operand to_operand(nb::handle object, Location where) {
  if (auto operand = try_operand(object, where)) return *operand;
  reject<TypeError>(where, "a number or a traced value is needed here, not {}",
                    nb::inst_name(object).c_str());
}

std::vector<Operand> to_operands(nb::handle objects, Location where) {
  std::vector<Operand> operands;
  for (const nb::handle object : objects) operands.push_back(to_operand(object, where));
  return operands;
}

void bind_trace(nb::module_& module) {
  bind_value(module);
  bind_array(module);
  bind_control_flow(module);
}

}  // namespace ironsand::python
