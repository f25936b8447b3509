#include "kernels/user/resolve.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/is_cpp.hpp"
#include "kernels/builtin.hpp"
#include "kernels/objects/link_objects.hpp"
#include "kernels/user/stand_in.hpp"
#include "os/environment.hpp"

namespace ironsand::user_kernels {
namespace {

bool has_source(const Kernel& kernel) {
  return !kernel.source().file.empty() || !kernel.source().text.empty();
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

Unit unit_of(const KernelSource& source, const LinkRequest& request) {
  return {source.file.empty() ? fs::path() : fs::absolute(source.file), source.text,
          host_flags(source.include_dirs, source.flags), request.architecture, request.sanitize};
}

std::vector<fs::path> search_folders(const Kernel& kernel) {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    std::error_code ignored;
    const fs::path plain = fs::weakly_canonical(fs::absolute(folder), ignored);
    if (std::ranges::count(folders, plain) == 0) folders.push_back(plain);
  };
  if (kernel.where().known()) add(fs::absolute(kernel.where().file).parent_path());
  add(".");
  for (const std::string& folder : os::split(os::environment("IRONSAND_KERNEL_PATH"), ':'))
    add(folder);
  return folders;
}

/// Whether the Makefile there has a command for Chess, and none for Peano.
bool builds_with_chess(const fs::path& folder) {
  bool has_chess = false;
  for (const std::string& line : os::split(read_file(folder / "Makefile").value_or(""), '\n')) {
    if (!line.starts_with('\t')) continue;
    if (line.find("PEANO") != std::string::npos) return false;
    has_chess |= line.find("xchesscc") != std::string::npos;
  }
  return has_chess;
}

/// The built-in kernel that takes the place of one whose source was not found.
std::optional<LinkedKernel> find_stand_in(const Kernel& kernel, const LinkRequest& request) {
  std::optional<LinkedKernel> builtin = find_builtin_kernel(kernel, request.architecture);
  if (!builtin) return builtin;
  if (auto doubt = doubt_stand_in(kernel)) builtin->warnings.push_back(std::move(*doubt));
  return builtin;
}

Resolution resolve_source(const Kernel& kernel, const LinkRequest& request) {
  const KernelSource& source = kernel.source();
  if (!source.text.empty() || is_file(source.file))
    return SourceFunction{unit_of(source, request), kernel.symbol()};
  const fs::path file = source.file;
  if (std::ranges::count(file.parent_path(), "aie_kernels") == 0) {
    std::string tried = fmt::format("'{}'", fs::absolute(file).string());
    if (is_cpp(kernel.where())) {
      const fs::path beside = fs::absolute(kernel.where().file).parent_path() / file;
      if (beside != fs::absolute(file)) tried += fmt::format(" or '{}'", beside.string());
    }
    fail(Kind::kernel, kernel.where(), "the source of kernel '{}' is missing: no file {}",
         kernel.symbol(), tried);
  }
  if (auto builtin = find_stand_in(kernel, request)) return std::move(*builtin);
  throw Error({Kind::kernel,
               kernel.where(),
               fmt::format("there is no built-in kernel '{}' to stand for upstream's '{}'",
                           kernel.symbol(), source.file),
               {{kernel.where(),
                 "upstream's kernel sources are not installed; give the file's path in a checkout "
                 "of mlir-aie, and it is built like any other"}}});
}

/// A sibling's object has its symbols under the sibling's prefix.
std::string symbol_within(const Kernel& kernel, const Kernel& maker) {
  const std::string& prefix = maker.source().symbol_prefix;
  const bool is_prefixed = !prefix.empty() && kernel.symbol() == prefix + "_" + maker.symbol();
  return is_prefixed ? maker.symbol() : kernel.symbol();
}

}  // namespace

Kernel with_makers_source(const Kernel& kernel, const std::vector<Kernel>& all) {
  if (has_source(kernel)) return kernel;
  const fs::path object = fs::path(kernel.source().object_file).filename();
  for (const Kernel& maker : all) {
    if (has_source(maker) && fs::path(maker.source().object_file).filename() == object)
      return {symbol_within(kernel, maker), kernel.parameters(), maker.source(), kernel.where()};
  }
  return kernel;
}

fs::path search_for_source(const Kernel& kernel) {
  const fs::path object = kernel.source().object_file;
  for (const fs::path& folder : search_folders(kernel)) {
    for (const fs::path& name : {object, object.filename()}) {
      for (const char* extension : {".cc", ".cpp", ".c"}) {
        // An object may be called "k.o" or "k.cc.o".
        fs::path stem = fs::path(name).replace_extension();
        fs::path file = folder / (stem.extension() == extension ? stem : stem += extension);
        if (is_file(file)) return file;
      }
    }
  }
  return {};
}

Resolution resolve(const Kernel& declared, const LinkRequest& request) {
  const Kernel kernel = with_makers_source(declared, request.kernels);
  if (has_source(kernel)) return resolve_source(kernel, request);

  // An object that a Makefile has built knows its flags too.
  if (const auto built = kernel_in_object(kernel, request.architecture, search_folders(kernel)))
    return resolve_source(*built, request);
  if (const fs::path file = search_for_source(kernel); !file.empty()) {
    KernelSource source = kernel.source();
    source.file = file;
    if (builds_with_chess(file.parent_path())) source.flags.emplace_back(chess_flag);
    return SourceFunction{unit_of(source, request), kernel.symbol(), true};
  }

  const fs::path object = kernel.source().object_file;
  if (auto builtin = find_stand_in(kernel, request)) return std::move(*builtin);
  const Location where = kernel.where();
  Diagnostic missing{Kind::kernel, where,
                     fmt::format("no source for kernel '{}': '{}' would be code for the device, "
                                 "which a host cannot run",
                                 kernel.symbol(), object.string())};
  missing.notes.push_back(
      {where, fmt::format("no kernel of this design makes '{}', and no built-in "
                          "kernel is called '{}'",
                          object.string(), kernel.symbol())});
  for (const fs::path& folder : search_folders(kernel)) {
    missing.notes.push_back({where, fmt::format("looked for {0}.cc, {0}.cpp and {0}.c in {1}",
                                                object.stem().string(), folder.string())});
  }
  missing.notes.push_back(
      {where, "put the source there, or add its folder to IRONSAND_KERNEL_PATH"});
  throw Error(std::move(missing));
}

}  // namespace ironsand::user_kernels
