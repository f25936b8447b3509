#include "kernels/user/stand_in.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/user/files.hpp"

namespace ironsand::user_kernels {
namespace {

/// The C and C++ sources in a folder and in those just below it. A large tree is not searched
/// whole.
std::vector<fs::path> sources_near(const fs::path& folder) {
  constexpr int most_entries = 500;
  std::vector<fs::path> sources;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (int seen = 0; !error && entry != fs::recursive_directory_iterator() && seen < most_entries;
       entry.increment(error), ++seen) {
    const fs::path& path = entry->path();
    if (entry.depth() > 0 || path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    }
    const fs::path extension = path.extension();
    if (extension == ".cc" || extension == ".cpp" || extension == ".c") sources.push_back(path);
  }
  std::ranges::sort(sources);
  return sources;
}

/// "mm.cc" is named like "mm.o", and like the "mm_64x64x64.o" that a Makefile would make of it.
bool is_named_like(const fs::path& source, const fs::path& wanted) {
  const std::string stem = wanted.stem();
  return stem == source.stem() || stem.starts_with(source.stem().native() + "_");
}

bool has_c_functions(const fs::path& source) {
  return source.extension() == ".c" ||
         read_file(source).value_or("").find("extern \"C\"") != std::string::npos;
}

/// On a device's machine, such a file is upstream's own kernel as it was installed.
bool is_in_installation(const fs::path& source) {
  fs::path include;
  for (const fs::path& part : source.lexically_normal()) {
    if (part == "aie_kernels") break;
    include /= part;
  }
  std::error_code ignored;
  return fs::equivalent(include / "aie_api", header_directory() / "aie_api", ignored);
}

}  // namespace

std::optional<Diagnostic> doubt_stand_in(const Kernel& kernel) {
  const fs::path named = kernel.source().file;
  // The library's own declarations name no file, or one by upstream's path with nothing before it.
  const bool is_default_object = kernel.source().object_file == kernel.symbol() + ".o";
  const bool is_librarys = named.empty()
                               ? is_default_object && kernel.symbol().starts_with("op_")
                               : *named.begin() == "aie_kernels" || is_library_header(named);
  if (is_librarys || !kernel.where().known()) {
    return std::nullopt;
  }
  const auto warning = [&](const std::string& reason, std::string cure) {
    return Diagnostic{
        Kind::kernel,
        kernel.where(),
        fmt::format("the built-in kernel '{}' runs here, {}", kernel.symbol(), reason),
        {{kernel.where(), std::move(cure)}}};
  };
  if (!named.empty() && !is_in_installation(named)) {
    return warning(fmt::format("because there is no file '{}'", named.string()),
                   "to run a kernel of your own, or upstream's, correct the path of its source");
  }
  const fs::path wanted = named.empty() ? fs::path(kernel.source().object_file) : named;
  for (const fs::path& source : sources_near(fs::absolute(kernel.where().file).parent_path())) {
    if (!is_named_like(source, wanted) || !has_c_functions(source)) continue;
    return warning(fmt::format("and not the one in '{}'", source.string()),
                   "to run that file, give it as the source of an ExternalFunction, with the "
                   "flags that it needs");
  }
  return std::nullopt;
}

}  // namespace ironsand::user_kernels
