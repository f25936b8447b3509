#include "core/fail.hpp"
#include "operators.hpp"

namespace ironsand::python {

Tensor tensor_from(nb::handle object) {
  Tensor tensor;
  if (object.is_none() || from_python(object, tensor)) return tensor;
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(object, "order"_a = "C");
  if (!from_python(array, tensor)) {
    reject<TypeError>(caller(), "a {} of dtype {} is not a tensor of numbers in native byte order",
                      nb::inst_name(object).c_str(),
                      nb::cast<std::string>(array.attr("dtype").attr("str")));
  }
  return tensor;
}

std::vector<Tensor> tensors_from(nb::handle objects) {
  std::vector<Tensor> tensors;
  for (const nb::handle object : objects) tensors.push_back(tensor_from(object));
  return tensors;
}

std::optional<Tolerance> tolerance_from(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  Tolerance tolerance;
  const auto read = [&](const char* name, auto& target) {
    if (!nb::try_cast(nb::getattr(object, name, nb::ellipsis()), target)) {
      reject<TypeError>(caller(), "a Tolerance is needed, with a valid {}", name);
    }
  };
  read("rtol", tolerance.rtol);
  read("atol", tolerance.atol);
  read("ulps", tolerance.ulps);
  read("range_frac", tolerance.range_frac);
  read("max_mismatch_frac", tolerance.max_mismatch_frac);
  read("note", tolerance.note);
  if (!object.attr("bound").is_none()) {
    tolerance.bound = nb::cast<ErrorBound>(object.attr("_bound_of_all"));
  }
  return tolerance;
}

nb::object tolerance_to_python(const std::optional<Tolerance>& tolerance) {
  if (!tolerance) return nb::none();
  nb::object bound = nb::none();
  if (tolerance->bound) {
    bound = nb::cpp_function([function = tolerance->bound](const nb::args& inputs) {
      return function(tensors_from(inputs));
    });
  }
  return nb::module_::import_("aie.utils.verify")
      .attr("Tolerance")(tolerance->rtol, tolerance->atol, tolerance->ulps, tolerance->range_frac,
                         tolerance->max_mismatch_frac, tolerance->note, bound);
}

void bind_tolerance(nb::module_& module) {
  module.def("tolerance_kind", [](nb::handle object) {
    const Tolerance tolerance = tolerance_from(object).value_or(Tolerance());
    tolerance.validate(caller());
    return tolerance.kind();
  });
  module.def("default_tolerance",
             [](DType dtype) { return tolerance_to_python(Tolerance::default_for(dtype)); });
  module.def(
      "compare",
      [](nb::handle actual, nb::handle expected, nb::handle tolerance,
         std::optional<int> range_axis, nb::handle bound) {
        const Verdict verdict =
            compare(tensor_from(actual), tensor_from(expected), tolerance_from(tolerance),
                    {range_axis, tensor_from(bound)}, caller());
        return std::tuple(verdict.ok, verdict.n_checked, verdict.n_mismatch, verdict.max_abs_err,
                          verdict.max_ulp_err, verdict.first_bad_index, verdict.detail);
      },
      "actual"_a, "expected"_a, "tolerance"_a.none(), "range_axis"_a.none(), "bound"_a.none());
  module.def("ulp_distances", [](const Tensor& a, const Tensor& b) {
    if (a.type() != b.type()) reject(caller(), "{} is not {}", a.type().text(), b.type().text());
    const auto left = a.values<bf16>(caller()), right = b.values<bf16>(caller());
    Tensor steps = Tensor::zeros({DType::i32, a.shape()});
    std::ranges::transform(left, right, steps.values<std::int32_t>().begin(), ulp_distance);
    return steps;
  });
}

}  // namespace ironsand::python
