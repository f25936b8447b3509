#pragma once

// What a built-in operator's file needs, so that it can hold its kernels too. A file with Highway
// kernels is named *_simd.cpp; arithmetic_simd.cpp is one to follow.

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ironsand/ops/elementwise.hpp"
#include "ironsand/ops/operator.hpp"
#include "kernels/registry.hpp"

namespace ironsand {

template <class Definition>
void add_operator(std::string name, std::string summary) {
  add_to_catalog(OperatorClass::of<Definition>(std::move(name), std::move(summary)));
}

namespace line_kernel_detail {

template <class T>
builtin::Role role_of() {
  if constexpr (std::is_pointer_v<T>) {
    return std::is_const_v<std::remove_pointer_t<T>> ? builtin::Role::in : builtin::Role::out;
  } else {
    return std::is_integral_v<T> ? builtin::Role::integer : builtin::Role::real;
  }
}

template <class T>
T unpack(const builtin::Declaration& declared, const Scalar* arguments, int index,
         std::int64_t count) {
  if constexpr (std::is_pointer_v<T>) {
    return declared.array<std::remove_pointer_t<T>>(arguments, index, count);
  } else if constexpr (std::is_integral_v<T>) {
    return count;
  } else {
    return static_cast<T>(arguments[index].real);
  }
}

}  // namespace line_kernel_detail

/// Adds a kernel for `Elementwise::call_builtin`: it takes a pointer to each line, const for an
/// input, then the number of elements in each, then floats.
template <class... Args>
void add_line_kernel(std::string symbol, void (*function)(Args...)) {
  using namespace line_kernel_detail;
  const auto make = [function](const builtin::Declaration& declared) -> KernelFunction {
    return [function, declared](CoreContext& core, const Scalar* arguments) {
      const std::int64_t count = builtin::int_of(arguments[(std::is_pointer_v<Args> + ...)]);
      [&]<int... I>(std::integer_sequence<int, I...>) {
        function(unpack<Args>(declared, arguments, I, count)...);
      }(std::make_integer_sequence<int, sizeof...(Args)>{});
      constexpr std::int64_t elements_a_cycle = 16;
      core.cycles += count / elements_a_cycle;
    };
  };
  builtin::registry().add(std::move(symbol), {{role_of<Args>()...}, make});
}

/// A reference for the elementwise families: `y[i] = function(x[i], other[i])` rounded to bf16,
/// where `other` may be one row.
void map_on_host(const Tensor& y, const Tensor& x, const Tensor& other,
                 const std::function<double(double, double)>& function);
inline void map_on_host(const Tensor& y, const Tensor& x,
                        const std::function<double(double)>& function) {
  map_on_host(y, x, x, [&](double value, double) { return function(value); });
}

}  // namespace ironsand
