#include "kernels/operators/glue.hpp"

namespace ironsand::builtin {

void call_kernel(const std::string& name, const std::vector<KernelOperand>& arguments) {
  std::vector<Type> parameters;
  for (const KernelOperand& argument : arguments) {
    if (const auto* array = std::get_if<Array>(&argument.held)) {
      parameters.push_back(array->type());
    } else {
      const bool is_real = std::holds_alternative<double>(std::get<Operand>(argument.held).held);
      parameters.push_back({is_real ? DType::f32 : DType::i32});
    }
  }
  Kernel("op_" + name, parameters)(arguments);
}

}  // namespace ironsand::builtin
