#include "kernels/objects/several_objects.hpp"

#include <fmt/format.h>

namespace ironsand::user_kernels {
namespace {

constexpr std::string_view object_flag = "-DIRONSAND_OBJECT=";

}  // namespace

KernelSource joined_source(const std::vector<ObjectSource>& sources) {
  if (sources.size() == 1) return {.text = sources[0].text, .flags = sources[0].flags};
  KernelSource joined;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    joined.text += fmt::format("#if IRONSAND_OBJECT == {}\n{}\n#endif\n", i, sources[i].text);
    joined.flags.push_back(fmt::format("{}{}", object_flag, i));
    joined.flags.insert(joined.flags.end(), sources[i].flags.begin(), sources[i].flags.end());
  }
  return joined;
}

std::vector<Unit> objects_of(const Unit& unit) {
  if (unit.flags.empty() || !unit.flags.front().starts_with(object_flag)) return {unit};
  std::vector<Unit> objects;
  for (const std::string& flag : unit.flags) {
    if (flag.starts_with(object_flag)) objects.emplace_back(unit).flags.clear();
    objects.back().flags.push_back(flag);
  }
  return objects;
}

}  // namespace ironsand::user_kernels
