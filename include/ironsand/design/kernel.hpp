#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// Where a kernel's code comes from. With neither `file` nor `text`, the symbol is looked for in:
/// another kernel of the design that makes `object_file`; a source file of that stem beside the
/// declaring file, in the working directory or on `IRONSAND_KERNEL_PATH`; the built-in kernels.
struct KernelSource {
  std::string file = {};
  std::string text = {};
  /// The name of the device object. By default, the symbol's with ".o".
  std::string object_file = {};
  std::vector<std::string> include_dirs = {};
  std::vector<std::string> flags = {};
  /// Sets apart, in MLIR, kernels whose sources define the same symbol.
  std::string symbol_prefix = {};

  bool operator==(const KernelSource&) const = default;
};

/// An argument of a kernel call: an array passes as a pointer, and a number takes the declared
/// type.
struct KernelOperand {
  KernelOperand(const Array& array) : held(array) {}
  KernelOperand(const Buffer& buffer, Location where = {}) : held(buffer.array(where)) {}
  template <std::convertible_to<Operand> T>
  KernelOperand(const T& number) : held(Operand(number)) {}

  std::variant<Array, Operand> held;
};

/// A function with C linkage that a worker calls.
class Kernel {
 public:
  Kernel(std::string symbol, std::vector<Type> parameters, KernelSource source = {},
         Location where = {});

  const std::string& symbol() const;
  const std::vector<Type>& parameters() const;
  const KernelSource& source() const;
  Location where() const;

  /// In a worker: `kernel({in, out, 1024})`.
  void operator()(const std::vector<KernelOperand>& arguments, Location where = {}) const;

  /// The same symbol, parameters and source.
  bool operator==(const Kernel& other) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand
