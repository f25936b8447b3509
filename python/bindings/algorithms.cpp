#include "ironsand/algorithms/rows.hpp"
#include "ironsand/algorithms/transform.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

using algorithms::Operation;
using TransformFunction = Design (*)(const Operation&, const Type&,
                                     const algorithms::TransformOptions&, Location);

Operation operation_from(nb::handle function, int inputs, Location where) {
  if (nb::isinstance<Kernel>(function)) return nb::cast<Kernel>(function);
  return {[function, where](const std::vector<Value>& elements) {
            return to_operand(function(*nb::tuple(nb::cast(elements, nb::rv_policy::copy))), where);
          },
          inputs};
}

algorithms::Parameter parameter_from(nb::handle object, Location where) {
  if (Type type; nb::try_cast(object, type) && !type.is_scalar()) return type;
  const Operand number = to_operand(object, where);
  if (const auto* real = std::get_if<double>(&number.held)) return *real;
  if (const auto* whole = std::get_if<std::int64_t>(&number.held)) return *whole;
  throw TypeError({Kind::invalid, where, "a parameter is a number or an array's type"});
}

void bind_transform(nb::module_& module, const char* name, TransformFunction build, int inputs) {
  module.def(name, [=](nb::handle function, const Type& tensor, const nb::list& parameters,
                       std::int64_t tile, int channels, bool pass_size) {
    const Location where = caller();
    algorithms::TransformOptions options = {
        .tile = tile, .pass_size = pass_size, .channels = channels};
    for (const nb::handle each : parameters)
      options.parameters.push_back(parameter_from(each, where));
    return build(operation_from(function, inputs, where), tensor, options, where);
  });
}

using OptionalEnd = std::optional<FifoEnd>;
using OptionalArray = std::optional<Array>;

}  // namespace

void bind_algorithms(nb::module_& module) {
  bind_transform(module, "transform", algorithms::transform, 1);
  bind_transform(module, "transform_binary", algorithms::transform_binary, 2);
  bind_transform(module, "transform_parallel", algorithms::transform_parallel, 1);
  bind_transform(module, "transform_parallel_binary", algorithms::transform_parallel_binary, 2);
  bind_transform(module, "for_each", algorithms::for_each, 1);
  module.def("reduce", [](const Kernel& kernel, const Type& input, const Type& output) {
    return algorithms::reduce(kernel, input, output, caller());
  });

  // The bodies take their arrays by value, since Python may keep them.
  module.def(
      "row_at_a_time",
      [](const FifoEnd& in, const FifoEnd& out, const OptionalEnd& skip, const OptionalEnd& weights,
         nb::handle rows,
         const std::function<nb::object(Array, Array, OptionalArray, OptionalArray)>& body) {
        const Location where = caller();
        algorithms::row_at_a_time(
            {in, out, skip, weights}, to_operand(rows, where),
            [&](const algorithms::Row& row) { body(row.in, row.out, row.skip, row.weights); },
            where);
      },
      "source"_a, "target"_a, "skip"_a.none(), "weights"_a.none(), "rows"_a, "body"_a);
  module.def(
      "sliding_3row",
      [](const FifoEnd& in, const FifoEnd& out, const OptionalEnd& weights, nb::handle rows,
         const std::function<nb::object(Array, Array, Array, Array, OptionalArray, int)>& body) {
        const Location where = caller();
        algorithms::sliding_3row(
            {.in = in, .out = out, .weights = weights}, to_operand(rows, where),
            [&](const algorithms::RowWindow& at) {
              body(at.above, at.row.in, at.below, at.row.out, at.row.weights,
                   static_cast<int>(at.border));
            },
            where);
      },
      "source"_a, "target"_a, "weights"_a.none(), "rows"_a, "body"_a);
}

}  // namespace ironsand::python
