#pragma once

// This is MLIR's syntax, apart from any design. It spells literals and types, and prints a tree of
// operations with a name for each value.

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/core/tensor.hpp"
#include "ironsand/design/dma.hpp"

namespace ironsand::mlir {

std::string string_text(std::string_view text);
/// `@name`, quoted if it must be.
std::string symbol(std::string_view name);
std::string type_text(DType dtype);
std::string type_text(const Type& type);
std::string number_text(DType dtype, Scalar value);
/// `dense<...>`.
std::string dense_text(const Tensor& tensor);
/// ` {a = 1, b}`, or nothing for none.
std::string attributes_text(std::vector<std::string> attributes);

std::string_view direction_text(Direction direction);
std::string i32_attribute(std::string_view name, std::int64_t value);
std::string packet_text(const Packet& packet);
std::string padding_text(const std::vector<Pad>& padding);

/// Stands for a value in an operation's text until `Printer::print` gives it its name.
using Name = std::string;

struct Operation;

struct Region {
  /// For a region after the first, what comes before it, such as " else".
  std::string introduction = {};
  std::vector<Name> arguments = {};
  std::vector<Operation> operations;  // clang takes no initializer while the type is incomplete
};

struct Operation {
  std::vector<Name> results;
  std::string text;
  std::vector<Region> regions = {};
  std::string after_regions = {};
  Location where = Location::unknown();
};

/// Names values as MLIR's own printer does, so that its output and ours can be compared as text.
class Printer {
 public:
  /// With no hint, the value gets a number.
  Name new_name(std::string hint = {});
  std::string print(const Operation& root, int depth);

  /// Ends each operation whose line is known with a `loc`.
  bool prints_locations = false;

 private:
  struct Scope {
    int next_number = 0, next_argument = 0, next_suffix = 0;
    std::vector<std::string> taken = {};
  };

  void print(const Operation& operation, const Scope& scope, int depth, std::string& out);
  void name_region(const Region& region, Scope& scope);
  std::string expand(std::string_view text) const;

  std::vector<std::string> names_;
  /// In the regions that are open.
  std::unordered_set<std::string> taken_;
};

}  // namespace ironsand::mlir
