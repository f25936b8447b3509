#include "mlir/write/kernels.hpp"

#include <algorithm>

#include "core/names.hpp"
#include "kernels/operators/twins.hpp"
#include "kernels/user/resolve.hpp"

namespace ironsand::mlir {
namespace {

std::string prefixed_symbol(const Kernel& kernel) {
  const std::string& prefix = kernel.source().symbol_prefix;
  return prefix.empty() ? kernel.symbol() : prefix + "_" + kernel.symbol();
}

}  // namespace

std::set<std::string> symbols_of(const ir::Design& design) {
  std::set<std::string> symbols;
  for (const ir::Fifo& fifo : design.fifos) symbols.insert(fifo.name());
  for (const ir::Buffer& buffer : design.buffers) symbols.insert(buffer.name);
  for (const ir::Lock& lock : design.locks) symbols.insert(lock.name);
  for (const ir::ShimPort& port : design.shim_ports) symbols.insert(port.name);
  return symbols;
}

std::vector<LinkName> link_names(const ir::Design& design, bool plain_objects) {
  std::set<std::string> symbols = symbols_of(design), objects;
  std::vector<LinkName> names;
  for (const Kernel& declared : design.kernels) {
    const Kernel kernel = user_kernels::with_makers_source(declared, design.kernels);
    LinkName name{{}, {}, kernel.symbol(), kernel.source()};
    name.source.symbol_prefix.clear();
    std::error_code ignored;
    const bool has_code =
        !name.source.text.empty() || std::filesystem::exists(name.source.file, ignored);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Kernel& other = design.kernels[i];
      const bool is_same_function =
          names[i].defined_as == name.defined_as && other.parameters() == kernel.parameters();
      // A twin is built for the sizes of one declaration.
      const bool is_alone = !has_code && (builtin::has_twin(name.defined_as) ||
                                          builtin::has_twin(names[i].defined_as));
      if (names[i].source != name.source || (is_alone && !is_same_function)) continue;
      name.object = names[i].object;
      if (is_same_function && prefixed_symbol(other) == prefixed_symbol(declared))
        name.symbol = names[i].symbol;
    }
    if (name.symbol.empty()) name.symbol = take_name(symbols, prefixed_symbol(declared));
    if (name.object.empty()) {
      std::filesystem::path object = name.source.object_file;
      const std::string extension = object.extension();
      name.object = plain_objects ? take_name(objects, plain_name(object.stem().string()), ".o")
                                  : take_name(objects, object.replace_extension(), extension);
    }
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace ironsand::mlir
