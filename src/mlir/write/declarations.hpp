#pragma once

// A module declares its tiles, buffers, locks and kernels before the bodies that use them.
// This holds their MLIR names while the bodies are printed.

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "design/ir.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir {

/// The design being printed, and the names of what it declares.
struct Declarations {
  const ir::Design& design;
  Printer printer = {};
  std::vector<Name> tiles = {}, buffers = {}, locks = {};
  std::vector<std::string> kernels = {};
  /// By kernel symbol and position. Some call passes a view there, whose offset a memref would lose
  /// on its way to C.
  std::set<std::pair<std::string, std::size_t>> pointer_parameters = {};
  /// Every symbol that is taken.
  std::set<std::string> symbols = {};
  /// The constants that hold the words of block writes, and the declarations not yet printed.
  std::map<std::vector<std::uint32_t>, std::string> globals = {};
  std::vector<std::string> new_globals = {};

  /// The symbol of a constant that holds these words.
  std::string global_of(const std::vector<std::uint32_t>& words);
  /// The types of a kernel's parameters.
  std::string signature_of(ir::KernelId kernel) const;
};

}  // namespace ironsand::mlir
