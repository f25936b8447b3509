#pragma once

// Whole designs for the current device, which apply a function to every element of a tensor.

#include <concepts>
#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand::algorithms {

/// Traced once. It gets one element of each input.
using ElementFunction = std::function<Operand(const std::vector<Value>&)>;

/// A function of elements, such as `[](Value x) { return x + 1; }`, or a kernel, which is called
/// for each tile as `kernel(inputs..., out, parameters..., tile size)`.
struct Operation {
  Operation(Kernel kernel) : held(std::move(kernel)) {}
  Operation(ElementFunction function, int inputs) : held(std::move(function)), arity(inputs) {}
  template <std::invocable<Value> F>
  Operation(F f) : Operation([f](const std::vector<Value>& x) { return f(x[0]); }, 1) {}
  template <std::invocable<Value, Value> F>
  Operation(F f) : Operation([f](const std::vector<Value>& x) { return f(x[0], x[1]); }, 2) {}

  std::variant<Kernel, ElementFunction> held;
  int arity = 0;  ///< Of a function.
};

/// A further argument of a kernel. A number is a constant. An array's type adds a tensor to the end
/// of the design's arguments, and every core holds all of it.
using Parameter = std::variant<Type, std::int64_t, double>;

struct TransformOptions {
  /// Elements that a core takes at a time.
  std::int64_t tile = 16;
  std::vector<Parameter> parameters = {};
  /// False leaves the tile size out of the kernel's arguments.
  bool pass_size = true;
  /// Of the parallel forms: cores in each column, 1 or 2.
  int channels = 1;
};

/// Called as `(in, out)`, on one core.
Design transform(const Operation& operation, const Type& tensor,
                 const TransformOptions& options = {}, Location where = {});
/// Called as `(a, b, out)`.
Design transform_binary(const Operation& operation, const Type& tensor,
                        const TransformOptions& options = {}, Location where = {});
/// The same on every column, each core taking one slice.
Design transform_parallel(const Operation& operation, const Type& tensor,
                          const TransformOptions& options = {}, Location where = {});
Design transform_parallel_binary(const Operation& operation, const Type& tensor,
                                 const TransformOptions& options = {}, Location where = {});
/// Called with one tensor, which it changes in place.
Design for_each(const Operation& operation, const Type& tensor,
                const TransformOptions& options = {}, Location where = {});

/// Called as `(in, out)`. One core calls `kernel(in, out, elements)` on the whole input.
Design reduce(const Kernel& kernel, const Type& input, const Type& output, Location where = {});

}  // namespace ironsand::algorithms
