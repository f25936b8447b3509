#include "ironsand/design/kernel.hpp"

#include <filesystem>
#include <utility>

#include "core/fail.hpp"
#include "core/is_cpp.hpp"

namespace ironsand {
namespace {

/// A C++ program seldom runs in the folder of its sources, so a file that the working directory
/// lacks is looked for there. Python's are not, because upstream would not find them.
std::string here_or_beside(const std::string& file, Location where) {
  std::error_code ignored;
  if (file.empty() || !is_cpp(where) || std::filesystem::exists(file, ignored)) return file;
  const auto beside = std::filesystem::path(where.file).parent_path() / file;
  return std::filesystem::is_regular_file(beside, ignored) ? beside.string() : file;
}

}  // namespace

struct Kernel::Node {
  std::string symbol;
  std::vector<Type> parameters;
  KernelSource source;
  Location where;
};

Kernel::Kernel(std::string symbol, std::vector<Type> parameters, KernelSource source,
               Location where) {
  if (symbol.empty()) reject(where, "a kernel needs a name");
  if (!source.file.empty() && !source.text.empty()) {
    reject(where, "kernel '{}' has both a source file and source text; give one", symbol);
  }
  source.file = here_or_beside(source.file, where);
  if (source.object_file.empty()) {
    source.object_file =
        (source.symbol_prefix.empty() ? "" : source.symbol_prefix + "_") + symbol + ".o";
  }
  node_ = std::make_shared<const Node>(
      Node{std::move(symbol), std::move(parameters), std::move(source), where});
}

const std::string& Kernel::symbol() const { return node_->symbol; }
const std::vector<Type>& Kernel::parameters() const { return node_->parameters; }
const KernelSource& Kernel::source() const { return node_->source; }
Location Kernel::where() const { return node_->where; }

bool Kernel::operator==(const Kernel& other) const {
  return node_ == other.node_ || (symbol() == other.symbol() && source() == other.source() &&
                                  parameters() == other.parameters());
}

}  // namespace ironsand
