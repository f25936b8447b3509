#pragma once

/// @file
/// Ready-made designs for the current device, which apply a function or a kernel to every element
/// of a tensor.

#include <concepts>
#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand::algorithms {

/// Computes one output element from one element of each input. It is traced once, as the body of a
/// loop.
using ElementFunction = std::function<Operand(const std::vector<Value>&)>;

/// What a design applies: a function of elements, such as `[](Value x) { return x + 1; }`, or a
/// kernel. A tile here is the part of a tensor that a core takes at a time.
struct Operation {
  /// Uses a kernel, which is called for each tile as `kernel(inputs..., out, parameters..., tile
  /// size)`.
  Operation(Kernel kernel) : held(std::move(kernel)) {}
  /// Uses a function that takes a vector of `inputs` elements.
  Operation(ElementFunction function, int inputs) : held(std::move(function)), arity(inputs) {}
  /// Uses a function of one element, for a design with one input.
  template <std::invocable<Value> F>
  Operation(F f) : Operation([f](const std::vector<Value>& x) { return f(x[0]); }, 1) {}
  /// Uses a function of two elements, for a design with two inputs.
  template <std::invocable<Value, Value> F>
  Operation(F f) : Operation([f](const std::vector<Value>& x) { return f(x[0], x[1]); }, 2) {}

  /// The kernel or the function that was given.
  std::variant<Kernel, ElementFunction> held;
  int arity = 0;  ///< How many elements the function takes. It is 0 for a kernel.
};

/// A further argument of a kernel. A number is passed as a constant. An array's type adds a tensor
/// to the end of the design's arguments, and every core holds all of that tensor.
using Parameter = std::variant<Type, std::int64_t, double>;

/// How the work is divided among cores, and what else a kernel is passed.
struct TransformOptions {
  /// How many elements a core takes at a time. The tensor's size must be a multiple of this times
  /// the number of cores.
  std::int64_t tile = 16;
  /// What a kernel is passed after its output. A function of elements cannot have any.
  std::vector<Parameter> parameters = {};
  /// False leaves the tile size out of the kernel's arguments.
  bool pass_size = true;
  /// How many cores of each column the parallel forms use, 1 or 2. With 2 there can be no
  /// `parameters`.
  int channels = 1;
};

/// Returns a design that applies `operation` on one core. It is called as `(in, out)`, with two
/// tensors of the type `tensor`.
Design transform(const Operation& operation, const Type& tensor,
                 const TransformOptions& options = {}, Location where = {});
/// Returns a design that combines two tensors element by element on one core. It is called as
/// `(a, b, out)`.
Design transform_binary(const Operation& operation, const Type& tensor,
                        const TransformOptions& options = {}, Location where = {});
/// Returns a design like that of `transform` which uses every column. Each core takes an equal
/// slice of the tensor.
Design transform_parallel(const Operation& operation, const Type& tensor,
                          const TransformOptions& options = {}, Location where = {});
/// Returns a design like that of `transform_binary` which uses every column. Each core takes an
/// equal slice of the tensors.
Design transform_parallel_binary(const Operation& operation, const Type& tensor,
                                 const TransformOptions& options = {}, Location where = {});
/// Returns a design that applies `operation` on one core to a single tensor, which it changes in
/// place.
Design for_each(const Operation& operation, const Type& tensor,
                const TransformOptions& options = {}, Location where = {});

/// Returns a design in which one core calls `kernel(in, out, elements)` on the whole input, which
/// must fit its memory. It is called as `(in, out)`.
Design reduce(const Kernel& kernel, const Type& input, const Type& output, Location where = {});

}  // namespace ironsand::algorithms
