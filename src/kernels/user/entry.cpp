#include "kernels/user/entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "kernels/user/replacements.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::string_view entry_preamble = R"(#include "aie_api/toolchain/support.cpp"

struct WrappedNumber {
  uint16_t bits;
};

template <class T>
static T argument(const uint64_t& word) {
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

)";

std::string c_type_of(const Parameter& parameter) {
  if (parameter.is_pointer()) return "void*";
  if (parameter.form == Parameter::Form::wrapped_number) return "WrappedNumber";
  switch (parameter.dtype) {
    case DType::i1:
      return "bool";
    case DType::bf16:
      return "__bf16";
    case DType::f16:
      return "_Float16";
    case DType::f32:
      return "float";
    case DType::f64:
      return "double";
    default:
      return fmt::format("{}_t", name_of(parameter.dtype));
  }
}

bool is_identifier(std::string_view symbol) {
  return std::ranges::all_of(symbol, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter >= 0x80;
  });
}

/// The function has a name of its own in this source, since the user's may mean something here.
std::string entry_point(const std::string& symbol, const std::vector<Parameter>& parameters) {
  std::vector<std::string> types, arguments;
  for (const Parameter& parameter : parameters) {
    if (parameter.form == Parameter::Form::other) return "";
    types.push_back(c_type_of(parameter));
    arguments.push_back(fmt::format("argument<{}>(words[{}])", types.back(), arguments.size()));
  }
  return fmt::format(
      "void kernel_{0}({1}) asm(\"{0}\");\n"
      "extern \"C\" void {2}(const uint64_t* words) {{\n"
      "  kernel_{0}({3});\n"
      "  ironsand_tell_work(true);\n"
      "}}\n",
      symbol, fmt::join(types, ", "), entry_symbol(symbol), fmt::join(arguments, ", "));
}

}  // namespace

std::string entry_symbol(const std::string& function) { return "ironsand_entry_" + function; }

std::string entry_source(const Unit& unit, const Library& library,
                         const std::vector<ElfFile>& objects) {
  std::string source(entry_preamble);
  for (const auto& [symbol, function] : library.functions) {
    if (!is_identifier(symbol)) continue;
    if (function.is_described) {
      source += entry_point(symbol, function.parameters);
    } else if (const auto assumed = unit.assumed.find(symbol); assumed != unit.assumed.end()) {
      source += entry_point(symbol, assumed->second);
    }
  }
  std::set<std::string_view> undefined;
  for (const ElfFile& object : objects) {
    for (const ElfFile::Symbol& symbol : object.symbols()) {
      if (symbol.is_undefined && std::ranges::count(library.strong_symbols, symbol.name) == 0)
        undefined.insert(symbol.name);
    }
  }
  return source + replacement_source({undefined.begin(), undefined.end()});
}

}  // namespace ironsand::user_kernels
