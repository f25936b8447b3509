#include "kernels/operators/twins.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/fail.hpp"
#include "kernels/builtin.hpp"

namespace ironsand::builtin {
namespace {

const Twin* find_twin(std::string_view symbol) {
  const auto found = registry().records().find(symbol);
  return found == registry().records().end() ? nullptr : std::get_if<Twin>(&found->second.source);
}

std::string c_type_of(const Type& type) {
  if (!type.is_scalar()) return "void*";
  if (type.dtype == DType::f32) return "float";
  if (type.dtype == DType::f64) return "double";
  if (type.dtype == DType::i1) return "bool";
  if (type.dtype == DType::index) return "int32_t";
  return fmt::format("{}{}", name_of(type.dtype), is_integer(type.dtype) ? "_t" : "");
}

}  // namespace

std::string_view twin_text(std::string_view header) {
  static const std::map<std::string_view, std::string_view> files = {
#include "twin_files.inc"
  };
  return files.at(header);
}

bool has_twin(std::string_view symbol) { return find_twin(symbol) != nullptr; }

std::string twin_source(const Kernel& kernel, std::string_view name) {
  const Twin* twin = find_twin(kernel.symbol());
  if (twin == nullptr)
    fail(Kind::unsupported, kernel.where(), "kernel '{}' has no twin to export", kernel.symbol());
  std::vector<std::string> parameters, arguments;
  for (const Type& type : kernel.parameters()) {
    const std::string own = fmt::format("a{}", parameters.size());
    parameters.push_back(c_type_of(type) + " " + own);
    arguments.push_back(type.is_scalar() ? own : fmt::format("{{{}, {}}}", own, type.bytes()));
  }
  return fmt::format(
      "#include \"twins/{}.h\"\n\nextern \"C\" void {}({}) {{\n  twin::{}({});\n}}\n", twin->header,
      name, fmt::join(parameters, ", "), twin->function, fmt::join(arguments, ", "));
}

std::vector<std::string> twin_headers(std::string_view source) {
  constexpr std::string_view directive = "#include \"";
  std::vector<std::string> headers;
  for (std::size_t at = 0; (at = source.find(directive, at)) != std::string_view::npos;) {
    at += directive.size();
    const std::filesystem::path named = source.substr(at, source.find('"', at) - at);
    headers.push_back("twins/" + named.filename().string());
    std::ranges::move(twin_headers(twin_text(headers.back())), std::back_inserter(headers));
  }
  return headers;
}

}  // namespace ironsand::builtin
