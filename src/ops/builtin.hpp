#pragma once

// Each built-in operator is a file in the folder catalog, and its kernels are in kernels/operators.
// This header has what those files share: a way into the catalog, and a reference for the host.

#include <functional>
#include <string>
#include <utility>

#include "ironsand/ops/elementwise.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// At namespace scope, runs `action` when the library is loaded.
struct AtLoad {
  explicit AtLoad(void (*action)()) { action(); }
};

template <class Definition>
void add_operator(std::string name, std::string summary) {
  add_to_catalog(OperatorClass::of<Definition>(std::move(name), std::move(summary)));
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
