#pragma once

/// @file
/// Kernels, the compiled functions that a worker calls.

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// Where a kernel's code comes from, and how it is built. With neither `file` nor `text`, the
/// symbol is looked for in this order:
/// 1. in another kernel of the design that makes `object_file`;
/// 2. in a source file with that object's stem, which may lie beside the declaring file, in the
/// working directory or on `IRONSAND_KERNEL_PATH`;
/// 3. among the built-in kernels.
struct KernelSource {
  /// The path of the source file. A relative path is also tried beside the file that declares the
  /// kernel.
  std::string file = {};
  /// The source code itself. Only one of `file` and `text` may be given.
  std::string text = {};
  /// The name of the object file that a device links. By default it is the symbol followed by ".o".
  std::string object_file = {};
  /// Further folders in which the source's headers are looked for.
  std::vector<std::string> include_dirs = {};
  /// Further compiler arguments, such as "-DSIZE=64".
  std::vector<std::string> flags = {};
  /// Goes in front of the symbol in MLIR, to tell apart kernels whose sources define the same one.
  std::string symbol_prefix = {};

  /// Two sources are equal if all their fields are. The contents of files are not compared.
  bool operator==(const KernelSource&) const = default;
};

/// An argument of a kernel call. An array is passed as a pointer, and a number takes the type that
/// the kernel declares.
struct KernelOperand {
  /// Passes a fifo's object or a view, which must have no gaps.
  KernelOperand(const Array& array) : held(array) {}
  /// Passes the whole of a buffer.
  KernelOperand(const Buffer& buffer, Location where = {}) : held(buffer.array(where)) {}
  /// Passes a traced value or a plain number.
  template <std::convertible_to<Operand> T>
  KernelOperand(const T& number) : held(Operand(number)) {}

  /// The array or the number that was given.
  std::variant<Array, Operand> held;
};

/// A function with C linkage that a worker calls. It is cheap to copy.
class Kernel {
 public:
  /// Declares the function `symbol` with the types of its parameters. Nothing is built until a
  /// design that uses it is loaded. Throws if the symbol is empty, or if `source` has both a file
  /// and a text.
  Kernel(std::string symbol, std::vector<Type> parameters, KernelSource source = {},
         Location where = {});

  /// Returns the function's name in its source, without any prefix.
  const std::string& symbol() const;
  /// Returns the declared type of each argument, in order.
  const std::vector<Type>& parameters() const;
  /// Returns where its code comes from, with the default object file filled in.
  const KernelSource& source() const;
  /// Returns the line at which it was declared.
  Location where() const;

  /// In a worker, calls the kernel, as in `kernel({in, out, 1024})`. Throws `[signature]` unless
  /// the arguments match the declared types. An array may also be passed for a one-dimensional one
  /// of the same dtype and size.
  void operator()(const std::vector<KernelOperand>& arguments, Location where = {}) const;

  /// Two kernels are equal if they have the same symbol, parameters and source.
  bool operator==(const Kernel& other) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand
