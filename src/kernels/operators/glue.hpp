#pragma once

// Kernels as plain functions. An array is a span of all that the design declares, const for an
// input; the other parameters are `std::int64_t` and `float`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/registry.hpp"

namespace ironsand::builtin {

template <class T>
using Read = std::span<const T>;
template <class T>
using Written = std::span<T>;
/// Read and then written.
template <class T>
struct Updated : std::span<T> {
  using std::span<T>::span;
};

/// What a kernel returns: the cycles that it is predicted to take, or nothing if the sizes of its
/// arguments do not agree.
using Cycles = std::optional<std::int64_t>;

/// What a core gets through in a cycle.
constexpr std::int64_t elements_per_cycle = 16, products_per_cycle = 64;

template <class T>
Role role_of_parameter() {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::is_integral_v<T> ? Role::integer : Role::real;
  } else if constexpr (std::is_const_v<typename T::element_type>) {
    return Role::in;
  } else {
    return std::is_same_v<T, Updated<typename T::element_type>> ? Role::inout : Role::out;
  }
}

template <class T>
T argument_as(const Declaration& declared, const Scalar* arguments, int index) {
  if constexpr (std::is_integral_v<T>) {
    return int_of(arguments[index]);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(arguments[index].real);
  } else {
    using Element = typename T::element_type;
    return T(pointer_to<Element>(arguments[index]), declared.capacity<Element>(index));
  }
}

template <class... Args>
void add_kernel(const std::string& name, Cycles (*function)(Args...)) {
  const auto make = [function](const Declaration& declared) -> KernelFunction {
    return [function, declared](CoreContext& core, const Scalar* arguments) {
      const Cycles cycles = [&]<int... I>(std::integer_sequence<int, I...>) {
        return function(argument_as<Args>(declared, arguments, I)...);
      }(std::make_integer_sequence<int, sizeof...(Args)>{});
      if (!cycles) declared.refuse(Kind::out_of_bounds, "is called with sizes that do not agree");
      core.cycles += *cycles;
    };
  };
  registry().add("op_" + name, {{role_of_parameter<Args>()...}, make});
}

/// Exports a Highway function, and adds it as the kernel of its name when the library loads.
#define IRONSAND_SIMD_KERNEL(function)                                              \
  HWY_EXPORT(function);                                                             \
  const bool added_##function =                                                     \
      (add_kernel(#function, static_cast<decltype(&HWY_STATIC_DISPATCH(function))>( \
                                 IRONSAND_DISPATCHER(function))),                   \
       true)

/// In a worker: calls a kernel that `add_kernel` added, declaring it from its arguments.
void call_kernel(const std::string& name, const std::vector<KernelOperand>& arguments);

}  // namespace ironsand::builtin
