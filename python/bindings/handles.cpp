// What a graph's body computes with: expressions, handles and steps.

#include <algorithm>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "ironsand/graph/array_functions.hpp"
#include "ironsand/graph/functional.hpp"
#include "ironsand/ops/q4.hpp"
#include "operators.hpp"

namespace ironsand::python {
namespace {

using PythonSlice = std::tuple<std::optional<Expression>, std::optional<Expression>, std::int64_t>;
using PythonTerm = std::variant<Handle, double>;

Keywords keywords_from(const nb::dict& given) {
  Keywords keywords;
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    if (nb::isinstance<Handle>(value)) {
      keywords.emplace(name, nb::cast<Handle>(value));
    } else if (nb::isinstance<Expression>(value)) {
      keywords.emplace(name, nb::cast<Expression>(value));
    } else {
      keywords.emplace(name, field_from(name, value));
    }
  }
  return keywords;
}

Term term_from(const PythonTerm& term) {
  return std::visit([](const auto& held) { return Term(held, caller()); }, term);
}

void bind_expression(nb::module_& module) {
  using Binary = Expression (*)(const Expression&, const Expression&);
  nb::class_<Expression> expression(
      module, "Expression",
      "An integer that is known only when the graph is called. A body gets one for each per-call "
      "value, and can compute with `+`, `-`, `*`, `//` and `%`, but cannot compare it.");
  expression.def(nb::init_implicit<std::int64_t>())
      .def_prop_ro("name", &Expression::name,
                   "The per-call value that it depends on. It is empty for a constant.")
      .def_prop_ro("constant", &Expression::constant,
                   "The integer that the expression always is, or None if it depends on a call.")
      .def("evaluate", &Expression::evaluate,
           "Takes a dict of per-call values by name, and returns the integer for such a call.")
      .def("__repr__", &Expression::text)
      .def("__neg__", [](const Expression& self) { return -self; })
      .def(
          "clamp",
          [](const Expression& self, std::optional<std::int64_t> low,
             std::optional<std::int64_t> high) { return clamp(self, low, high); },
          "low"_a.none(), "high"_a.none(),
          "Returns the expression kept from `low` to `high`. None leaves that side open.");
  const std::pair<std::string, Binary> operations[] = {
      {"add", [](const Expression& a, const Expression& b) { return a + b; }},
      {"sub", [](const Expression& a, const Expression& b) { return a - b; }},
      {"mul", [](const Expression& a, const Expression& b) { return a * b; }},
      {"floordiv", [](const Expression& a, const Expression& b) { return a / b; }},
      {"mod", [](const Expression& a, const Expression& b) { return a % b; }},
  };
  for (const auto& [name, function] : operations) {
    expression.def(("__" + name + "__").c_str(), function, nb::is_operator());
    expression.def(
        ("__r" + name + "__").c_str(),
        [function = function](const Expression& b, const Expression& a) { return function(a, b); },
        nb::is_operator());
  }
  // Python would otherwise take one side of `if position == 0:` for every call, in silence.
  const auto refuse = [](const Expression& self, const nb::args&) -> bool {
    reject<TypeError>(caller(),
                      "{} is known only when the graph is called, so a body cannot test it",
                      self.text());
  };
  for (const char* name :
       {"__bool__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}) {
    expression.def(name, refuse);
  }
}

void bind_handle(nb::module_& module) {
  nb::class_<Handle>(module, "Handle")
      .def(nb::init<>())
      .def_prop_rw(
          "name", &Handle::name,
          [](const Handle& self, std::string name) { self.storage()->name = std::move(name); })
      .def_prop_ro("role", [](const Handle& self) { return name_of(self.role()); })
      .def_prop_ro("dtype", &Handle::dtype)
      .def_prop_ro("shape", &Handle::shape)
      .def_prop_ro("bounds", &Handle::bounds, nb::rv_policy::copy)
      .def_prop_ro("host", [](const Handle& self) { return self.storage()->host; })
      .def("__repr__", &Handle::text)
      .def("index",
           [](const Handle& self, const std::vector<std::variant<PythonSlice, Expression>>& given) {
             std::vector<Subscript> subscripts;
             for (const auto& subscript : given) {
               if (const auto* slice = std::get_if<PythonSlice>(&subscript)) {
                 subscripts.emplace_back(
                     Slice{std::get<0>(*slice), std::get<1>(*slice), std::get<2>(*slice)});
               } else {
                 subscripts.emplace_back(std::get<Expression>(subscript));
               }
             }
             return self.index(subscripts, caller());
           })
      .def("rows", [](const Handle& self, const Handle& ids) { return self.rows(ids, caller()); })
      .def("reshape",
           [](const Handle& self, const Shape& shape) { return self.reshape(shape, caller()); })
      .def("broadcast_to", [](const Handle& self,
                              const Shape& shape) { return self.broadcast_to(shape, caller()); })
      .def("transpose", [](const Handle& self,
                           const std::vector<int>& axes) { return self.transpose(axes, caller()); })
      .def("at", [](const Handle& self, std::int64_t offset, const Dims& dims) {
        return self.at({offset, dims}, caller());
      });
  module.def("weight",
             [](nb::handle values) { return weight(tensor_from(values), "weight", caller()); });
  module.def("state", [](DType dtype, const Shape& shape) {
    return state({dtype, shape}, "state", caller());
  });
}

void bind_array_functions(nb::module_& module) {
  module.def("reduce", [](const std::string& name, const Handle& x, const std::vector<int>& axes,
                          bool keepdims) {
    const Over over{axes, keepdims};
    if (name == "sum") return sum(x, over, caller());
    return name == "mean" ? mean(x, over, caller()) : max(x, over, caller());
  });
  module.def("exp", [](const Handle& x) { return exp(x, caller()); });
  module.def("sqrt", [](const Handle& x) { return sqrt(x, caller()); });
  module.def("astype", [](const Handle& x, DType dtype) { return astype(x, dtype, caller()); });
  module.def("concatenate", [](const std::vector<Handle>& parts, int axis) {
    return concatenate(parts, axis, caller());
  });
}

void bind_q4(nb::module_& module) {
  module.def("quantize_q4",
             [](nb::handle matrix) { return quantize_q4(tensor_from(matrix), caller()); });
  module.def("dequantize_q4", [](nb::handle blocks, std::int64_t rows, std::int64_t columns) {
    return dequantize_q4(tensor_from(blocks), rows, columns, caller());
  });
  module.def("linear_q4", [](const Handle& x, const Handle& blocks, std::int64_t outputs,
                             const Handle& bias, const nb::dict& keywords) {
    return linear_q4(x, blocks, outputs, bias, keywords_from(keywords), caller());
  });
}

}  // namespace

void bind_handles(nb::module_& module) {
  bind_expression(module);
  bind_handle(module);
  bind_array_functions(module);
  bind_q4(module);

  module.def("is_recording", &is_recording);
  module.def("step", [](const std::variant<OperatorClass*, Operator*>& what,
                        const std::vector<Handle>& operands, const nb::dict& keywords) {
    const std::vector<Handle> written = std::visit(
        [&](const auto* op) { return step_all(*op, operands, keywords_from(keywords), caller()); },
        what);
    // Either every destination was given, or none was.
    const auto slots =
        Recorder::current("a step", caller()).recording.steps.back().op.definition().slots();
    const auto is_out = [](const Slot* slot) { return slot->use() == SlotUse::out; };
    const auto is_given = [&](const Handle& handle) {
      return std::ranges::count(operands, handle.storage(), &Handle::storage) > 0;
    };
    const bool has_destinations =
        std::ranges::any_of(slots, is_out) && std::ranges::all_of(written, is_given);
    return std::pair(written, has_destinations);
  });
  module.def("on_host", [](const std::function<void(const std::vector<Tensor>&)>& action,
                           const std::vector<Handle>& reads, const std::vector<Handle>& writes) {
    on_host(action, reads, writes, caller());
  });
  module.def("arithmetic",
             [](const std::string& sign, const PythonTerm& left, const PythonTerm& right) {
               const Term a = term_from(left), b = term_from(right);
               if (sign == "**") return power(a, b);
               return sign == "+" ? a + b : sign == "-" ? a - b : sign == "*" ? a * b : a / b;
             });
  module.def("update",
             [](const Handle& target, const std::function<Handle(const Handle&)>& change) {
               update(target, change, caller());
             });
  module.def("matmul", [](const Handle& a, const Handle& b) { return matmul(a, b, caller()); });
  module.def("linear", [](const Handle& x, const Handle& weight, const Handle& bias,
                          const nb::dict& keywords) {
    return linear(x, weight, bias, keywords_from(keywords), caller());
  });
  module.def(
      "rms_norm",
      [](const Handle& x, const Handle& weight, std::optional<double> epsilon) {
        return rms_norm(x, weight, epsilon, caller());
      },
      "x"_a, "weight"_a, "epsilon"_a.none());
  module.def("layer_norm",
             [](const Handle& x, const Handle& weight, const Handle& bias, double epsilon) {
               return layer_norm(x, weight, bias, epsilon, caller());
             });
}

}  // namespace ironsand::python
