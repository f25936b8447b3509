#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand {
namespace {

/// An array also passes for a flat one of the same elements.
bool can_pass(const Type& given, const Type& declared) {
  return given == declared || (declared.shape.size() == 1 && given.dtype == declared.dtype &&
                               given.elements() == declared.elements());
}

}  // namespace

void Kernel::operator()(const std::vector<KernelOperand>& arguments, Location where) const {
  const auto refuse = [&](std::string message) {
    throw Error(
        {Kind::signature, where, std::move(message), {{this->where(), "it is declared here"}}});
  };
  if (arguments.size() != parameters().size()) {
    refuse(fmt::format("kernel '{}' expects {}, and this call has {}", symbol(),
                       counted(std::ssize(parameters()), "argument"), arguments.size()));
  }
  Trace& trace = Trace::in_worker("calling a kernel", where);
  ir::Call call{trace.builder().id_of(*this), {}};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = parameters()[i];
    const auto refuse_argument = [&](std::string_view given) {
      refuse(fmt::format("argument {} of kernel '{}' is declared {}, and this call passes {}",
                         i + 1, symbol(), declared.text(), given));
    };
    if (const auto* array = std::get_if<Array>(&arguments[i].held)) {
      call.arguments.push_back(trace.id_of(*array, where));
      if (!can_pass(array->type(), declared)) refuse_argument(array->type().text());
      if (!trace.info(call.arguments.back()).is_contiguous()) refuse_argument("a view with gaps");
      continue;
    }
    Operand number = std::get<Operand>(arguments[i].held);
    number.where = where;
    const auto* value = std::get_if<Value>(&number.held);
    if (!declared.is_scalar()) refuse_argument("a number");
    if (value != nullptr && value->dtype() != declared.dtype && value->dtype() != DType::index) {
      refuse_argument(name_of(value->dtype()));
    }
    call.arguments.push_back(trace.id_of(cast(number, declared.dtype), where));
  }
  trace.emit({std::move(call), where});
}

}  // namespace ironsand
