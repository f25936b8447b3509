// This reads a whole text: its module, each device, and each device's cores and sequences.

#include <array>
#include <cctype>
#include <cerrno>
#include <fstream>

#include "core/names.hpp"
#include "design/module.hpp"
#include "design/references.hpp"
#include "design/verify_ir.hpp"
#include "ironsand/design/read_mlir.hpp"
#include "mlir/read/body.hpp"
#include "mlir/read/declarations.hpp"
#include "mlir/write/kernels.hpp"

namespace ironsand::mlir::reading {
namespace {

Device read_device_name(Statement& op) {
  Cursor at = op.group("(");
  const Cursor start = at;
  const std::string name = at.keyword();
  at.finish();
  try {
    return Device::named(name);
  } catch (const Error& unknown) {
    const bool is_real = name.starts_with("xc") || name.starts_with("npu3");
    start.fail(is_real ? Kind::unsupported : Kind::invalid, "{}", unknown.diagnostic().message);
  }
}

std::optional<bool> sync_setting(Statement& op) {
  constexpr std::string_view key = "emit_parameter_sync_preamble";
  return op.attribute(key) ? std::optional(op.flag(key)) : std::nullopt;
}

class DeviceReader {
 public:
  DeviceReader(Statement& op, const MlirReadOptions& options)
      : options_(options),
        context_{
            {read_device_name(op), op.is(TokenKind::symbol) ? op.symbol() : "main", op.where}} {}

  /// `shared` are the module's own declarations, which each device can use.
  ir::Configuration read(Statement& op, std::vector<Statement> shared) && {
    std::vector<Statement> statements = block_of(op.group("{")).statements;
    op.read_attributes();
    if (auto name = op.attribute("sym_name")) design_.name = name->string();
    op.finish();
    for (Statement& own : shared) declare(own);
    std::vector<Statement*> links, bodies;
    for (Statement& own : statements) {
      if (!declare(own)) (own.name.starts_with("aie.objectfifo.") ? links : bodies).push_back(&own);
    }
    for (Statement* own : links) read_user_of_symbols(*own);
    match_given_kernels();
    for (Statement* own : bodies) read_user_of_symbols(*own);
    name_buffers();

    ir::verify_ir(design_);
    for (const ir::Sequence& sequence : sequences_)
      ir::verify_sequence(design_, sequence.body, sequence.where);
    return {std::move(design_), std::move(sequences_)};
  }

 private:
  /// Returns false for an operation that must wait until all symbols are known.
  bool declare(Statement& op) {
    constexpr std::array later = {"aie.core",
                                  "aie.mem",
                                  "aie.memtile_dma",
                                  "aie.shim_dma",
                                  "aie.runtime_sequence",
                                  "aiex.runtime_sequence",
                                  "aie.objectfifo.link",
                                  "aie.objectfifo.allocate"};
    if (std::ranges::find(later, op.name) != later.end()) return false;
    if (op.name == "arith.constant") {
      context_.names.bind_results(op, {read_constant(op)});
      op.finish();
    } else if (op.name != "aie.end" && !read_declaration(context_, op)) {
      op.refuse_unknown();
    }
    return true;
  }

  void read_user_of_symbols(Statement& op) {
    if (op.name == "aie.objectfifo.link") {
      read_link(context_, op);
    } else if (op.name == "aie.objectfifo.allocate") {
      read_delegate(context_, op);
    } else if (op.name == "aie.core") {
      read_core(op);
    } else if (op.name.ends_with("runtime_sequence")) {
      read_sequence(op);
    } else {
      read_dmas(context_, read_owner(context_, op), op);
    }
    op.read_attributes();
    op.finish();
  }

  /// A given kernel stands for the function that printing would call it, or else for its own
  /// symbol.
  void match_given_kernels() {
    if (options_.kernels.empty()) return;
    std::vector<Kernel> declared = std::exchange(design_.kernels, options_.kernels);
    const std::vector<LinkName> printed = link_names(design_);
    design_.kernels = std::move(declared);
    for (const bool as_printed : {true, false}) {
      for (std::size_t i = 0; i < printed.size(); ++i) {
        const Kernel& kernel = options_.kernels[i];
        const auto found =
            context_.functions.find(as_printed ? printed[i].symbol : kernel.symbol());
        if (found == context_.functions.end() || found->second.given || found->second.body)
          continue;
        Function& function = found->second;
        function.given = with_parameters(kernel, function);
        if (std::exchange(function.is_provisional, false))
          design_.kernels[function.kernels.front()] = *function.given;
      }
    }
  }

  /// The text has the last word on a kernel's types, where it gives them.
  static Kernel with_parameters(const Kernel& kernel, const Function& function) {
    std::vector<Type> types;
    for (const Parameter& parameter : function.parameters) {
      const bool is_known = parameter.type.sort == WrittenType::Sort::number ||
                            parameter.type.sort == WrittenType::Sort::array;
      if (!is_known && types.size() >= kernel.parameters().size())
        parameter.start.fail(Kind::signature,
                             "the kernel '{}' that was given has no such parameter",
                             kernel.symbol());
      types.push_back(is_known ? parameter.type.type : kernel.parameters()[types.size()]);
    }
    return {kernel.symbol(), std::move(types), kernel.source(), kernel.where()};
  }

  void read_core(Statement& op) {
    const ir::TileId tile = read_owner(context_, op);
    const Cursor region = op.group("{");
    op.read_attributes();
    const Names::Scope scope(context_.names);
    BodyReader reader(context_, tile, op.where);
    if (auto given = op.attribute("link_with")) reader.object = given->string();
    // The device's compiler works this list out from the functions, which still name their objects.
    if (auto files = op.attribute("link_files"); files && reader.object.empty()) {
      if (Cursor list = files->group("["); !list.is_done()) reader.object = list.string();
    }
    for (const char* key : {"link_merge_files", "dynamic_objfifo_lowering"}) op.attribute(key);
    read_blocks(reader, region, op);
    ir::Core core{"", tile, op.small_attribute("stack_size"), reader.finish(), op.where};
    core.body.starts_with_sync = sync_setting(op);
    if (op.attribute("elf_file") && core.body.block.empty())
      op.refuse(Kind::unsupported, "a core whose program is an ELF file built for a device");
    if (!op.results.empty() &&
        std::isdigit(static_cast<unsigned char>(op.results.front().name[1])) == 0)
      core.name = op.results.front().name.substr(1);
    design_.cores.push_back(std::move(core));
  }

  void read_sequence(Statement& op) {
    const std::string name = op.is(TokenKind::symbol) ? op.symbol() : "sequence";
    if (!sequence_names_.insert(name).second)
      op.refuse(Kind::invalid, "two sequences are called '{:.60}'", name);
    const Names::Scope scope(context_.names);
    BodyReader reader(context_, ir::none, op.where);
    for (const Parameter& parameter : parameters_of(op.group("("))) reader.add_parameter(parameter);
    if (op.accept("attributes")) op.read_attributes();
    read_blocks(reader, op.group("{"), op);
    sequences_.push_back({name, reader.finish(), op.where});
    sequences_.back().body.starts_with_sync = sync_setting(op);
  }

  /// Messages and printed text need a name for every buffer.
  void name_buffers() {
    std::set<std::string> taken = symbols_of(design_);
    for (ir::BufferId id = 0; id < std::ssize(design_.buffers); ++id) {
      std::string& name = design_.buffers[id].name;
      if (!name.empty()) continue;
      const std::string hint(context_.name_hints[id]);
      const bool is_usable =
          !hint.empty() && std::isdigit(static_cast<unsigned char>(hint[0])) == 0;
      name = take_name(taken, is_usable ? hint : fmt::format("_anonymous{}", id));
    }
  }

  const MlirReadOptions& options_;
  Context context_;
  ir::Design& design_ = context_.design;
  std::vector<ir::Sequence> sequences_;
  std::set<std::string> sequence_names_;
};

/// Opens `module { ... }`, which text may also leave out.
std::vector<Statement> module_statements(Source& source) {
  std::vector<Statement> statements;
  for (Statement& op : top_statements(source)) {
    if (op.name != "module" && op.name != "builtin.module") {
      statements.push_back(std::move(op));
      continue;
    }
    if (op.is(TokenKind::symbol)) op.skip();
    if (op.accept("attributes")) op.group("{");
    for (Statement& inner : block_of(op.group("{")).statements)
      statements.push_back(std::move(inner));
    op.finish();
  }
  return statements;
}

ir::Module read_module(std::string_view text, const MlirReadOptions& options) {
  Source source(text, options.file);
  std::vector<Statement> devices, shared;
  std::int64_t shared_tokens = 0;
  for (Statement& op : module_statements(source)) {
    if (op.name == "aie.device") {
      devices.push_back(std::move(op));
    } else if (op.name == "func.func" || op.name == "memref.global" ||
               op.name == "arith.constant" || op.name == "aiex.scratchpad_parameter") {
      shared_tokens += 1 + op.rest().last - op.rest().first;
      shared.push_back(std::move(op));
    } else if (op.name == "aie.tile") {
      op.refuse(Kind::unsupported, "a design outside an aie.device");
    } else {
      op.refuse_unknown();
    }
  }
  if (devices.empty()) reject(Location::at(options.file, 1), "the text has no aie.device");
  ir::Module module;
  for (Statement& op : devices) {
    source.charge(op.token(), shared_tokens);
    module.devices.push_back(DeviceReader(op, options).read(op, shared));
  }
  ir::check_references(module);
  ir::share_scratchpad(module);
  return module;
}

}  // namespace
}  // namespace ironsand::mlir::reading

namespace ironsand {

Module read_mlir(std::string_view text, const MlirReadOptions& options) {
  return Module(std::make_shared<const ir::Module>(mlir::reading::read_module(text, options)));
}

Module read_mlir_file(const std::filesystem::path& path, const std::vector<Kernel>& kernels,
                      Location where) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> piece{};
  // One piece past the limit is enough for the text to be refused.
  while (file && text.size() <= mlir::reading::max_text_bytes)
    text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (!file.is_open() || file.bad())
    reject(where, "cannot read {}: {}", path.string(), std::generic_category().message(errno));
  return read_mlir(text, {path.string(), kernels});
}

}  // namespace ironsand
