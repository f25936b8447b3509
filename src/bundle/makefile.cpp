#include "bundle/makefile.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand::bundle {
namespace {

/// The text as one word of a recipe, with a space before it.
std::string recipe_word(const Word& word, Location where) {
  std::string text = word.is_installed ? " \"$(MLIR_AIE)\"/" : " ";
  std::string bare = word.text;
  std::erase(bare, '=');
  if (is_plain(bare)) return text + word.text;
  text += '\'';
  for (const char c : word.text) {
    if (c == '\n' || c == '\r' || c == '\0') {
      fail(Kind::unsupported, where,
           "exporting {:?}: a Makefile cannot hold its line break or zero", word.text);
    }
    text += c == '\'' ? R"('\'')" : c == '$' ? "$$" : std::string(1, c);
  }
  return text + '\'';
}

std::string object_rule(const std::string& folder, const Object& object, const ir::Design& design) {
  std::string rule = fmt::format("\n{}/{}: Makefile", folder, object.name);
  // Make cannot watch a file with an odd name, so its object is built every time.
  for (const std::string& input : object.inputs) rule += " " + (is_plain(input) ? input : "always");
  rule += fmt::format("\n\t@mkdir -p $(@D)\n\t$(call compile_kernel,{})",
                      design.device.architecture() == Architecture::aie2 ? "aie2" : "aie2p");
  for (const Word& word : object.arguments) rule += recipe_word(word, design.where);
  rule += " -c -o $@\n";
  if (object.renames.empty()) return rule;
  rule += "\t$(AIE_OBJCOPY)";
  for (const auto& [from, to] : object.renames)
    rule += recipe_word({fmt::format("--redefine-sym={}={}", from, to)}, design.where);
  return rule + " $@\n";
}

}  // namespace

std::string design_rules(const std::string& name, const ir::Design& design,
                         const std::vector<Object>& objects,
                         const std::vector<std::string>& compiler_flags) {
  const std::string folder = "build/" + name;
  std::string rules = fmt::format(
      "\nall: {0}/final.xclbin\n\n{0}/final.xclbin: designs/{1}/aie.mlir", folder, name);
  for (const Object& object : objects) rules += fmt::format(" {}/{}", folder, object.name);
  rules += "\n\t@mkdir -p $(@D)\n\tcd $(@D) && $(compile_design)";
  if (design.cores_per_column != Device::cores_per_column)
    rules += fmt::format(" --cores-per-col={}", design.cores_per_column);
  for (const std::string& flag : compiler_flags) rules += recipe_word({flag}, design.where);
  rules += " ../../$<\n";
  for (const Object& object : objects) rules += object_rule(folder, object, design);
  return rules;
}

}  // namespace ironsand::bundle
