#pragma once

// An operator's kernel is written as a plain function, and `host_code` makes it fit a record. Its
// arrays are spans of all that the design declares, and its numbers are `std::int64_t` or `float`.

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

/// What a kernel returns: its steps of one cycle each, which its record's `counted_steps` scales,
/// or nothing if the sizes of its arguments do not agree.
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

/// The function's parameter types give the kernel's roles.
template <class... Args>
HostCode host_code(Cycles (*function)(Args...)) {
  const auto make = [function](const Declaration& declared) -> KernelFunction {
    return [function, declared](CoreContext& core, const Scalar* arguments) {
      const Cycles cycles = [&]<int... I>(std::integer_sequence<int, I...>) {
        return function(argument_as<Args>(declared, arguments, I)...);
      }(std::make_integer_sequence<int, sizeof...(Args)>{});
      if (!cycles) declared.refuse(Kind::out_of_bounds, "is called with sizes that do not agree");
      core.cycles += *cycles;
    };
  };
  return {{role_of_parameter<Args>()...}, make};
}

/// `host_code` for a function that was given to `HWY_EXPORT`.
#define IRONSAND_SIMD_CODE(function) \
  host_code(static_cast<decltype(&HWY_STATIC_DISPATCH(function))>(IRONSAND_DISPATCHER(function)))

/// Whether each of the arrays has at least `count` elements.
template <class... Arrays>
bool all_hold(std::int64_t count, const Arrays&... arrays) {
  return count >= 0 && ((count <= std::ssize(arrays)) && ...);
}

/// In a worker: calls the built-in kernel "op_" + `name`, declaring it from its arguments.
void call_kernel(const std::string& name, const std::vector<KernelOperand>& arguments);

}  // namespace ironsand::builtin
