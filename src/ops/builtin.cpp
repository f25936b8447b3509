#include "ops/builtin.hpp"

#include "core/scalar.hpp"

namespace ironsand {

void map_on_host(const Tensor& y, const Tensor& x, const Tensor& other,
                 const std::function<double(double, double)>& function) {
  const auto read = [](const Tensor& tensor, std::int64_t i) -> double {
    return tensor.dtype() == DType::bf16 ? reinterpret_cast<const bf16*>(tensor.data())[i]
                                         : tensor.at(i);
  };
  const std::span<bf16> results = y.values<bf16>();
  for (std::int64_t start = 0; start < y.elements(); start += other.elements()) {
    for (std::int64_t i = 0; i < other.elements(); ++i) {
      if ((start + i) % 65536 == 65535) OperatorDefinition::check_interrupt();
      const double exact = function(read(x, start + i), read(other, i));
      results[start + i] = bf16(static_cast<float>(round_to(DType::bf16, exact)));
    }
  }
}

}  // namespace ironsand
