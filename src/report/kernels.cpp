#include "report/kernels.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "kernels/user/profile.hpp"

namespace ironsand::reporting {
namespace {

using user_kernels::KernelProfile;
using user_kernels::SourceLine;
using user_kernels::Work;

constexpr std::size_t most_kernels = 4;
constexpr std::size_t most_busy_lines = 60;
constexpr std::uint32_t context_lines = 2;
constexpr std::size_t longest_source_line = 200;

/// The parts of a core that run side by side, and the cycles for which each is busy.
struct UnitCycles {
  const char* name;
  double cycles;
};

std::array<UnitCycles, 5> by_unit(const Work& work) {
  const auto of = [&](WorkUnit unit) {
    return static_cast<double>(work.by_unit[static_cast<int>(unit)]);
  };
  // Products share their slot with all other vector arithmetic, and there are two ports for loads.
  return {{{of(WorkUnit::products) >= of(WorkUnit::vector) ? "products" : "vector arithmetic",
            of(WorkUnit::products) + of(WorkUnit::vector)},
           {"loads", of(WorkUnit::loads) / 2},
           {"stores", of(WorkUnit::stores)},
           {"shuffles", of(WorkUnit::shuffles)},
           {"scalar", of(WorkUnit::scalar)}}};
}

UnitCycles busiest_unit(const Work& work) {
  return std::ranges::max(by_unit(work), {}, &UnitCycles::cycles);
}

/// The busiest lines, each with a few lines around it.
std::set<SourceLine> lines_to_show(const KernelProfile& profile) {
  std::vector<std::pair<double, SourceLine>> busy;
  for (const auto& [where, work] : profile.lines) {
    if (where.line != 0) busy.emplace_back(-busiest_unit(work).cycles, where);
  }
  std::ranges::sort(busy);
  busy.resize(std::min(busy.size(), most_busy_lines));
  std::set<SourceLine> shown;
  for (const auto& [cycles, where] : busy) {
    const std::uint32_t first = std::max(where.line, context_lines + 1) - context_lines;
    for (std::uint32_t line = first; line <= where.line + context_lines; ++line) {
      shown.insert({where.file, line});
    }
  }
  return shown;
}

std::vector<std::string> source_lines(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line.substr(0, std::min(line.find('\r'), longest_source_line)));
  }
  return lines;
}

Json lines_data(const KernelProfile& profile) {
  Json lines = Json::array();
  const auto add = [&](const SourceLine& where, const std::string& text) {
    Json line = {{"file", where.file}, {"line", where.line}, {"text", text}};
    if (const auto work = profile.lines.find(where); work != profile.lines.end()) {
      const UnitCycles unit = busiest_unit(work->second);
      line.update(
          {{"unit", unit.name}, {"cycles", unit.cycles / static_cast<double>(profile.calls)}});
    }
    lines.push_back(std::move(line));
  };
  std::map<std::string, std::vector<std::string>> files;
  for (const SourceLine& where : lines_to_show(profile)) {
    const auto [file, is_new] = files.try_emplace(where.file);
    if (is_new) file->second = source_lines(where.file);
    const bool has_text = where.line <= file->second.size();
    if (has_text || profile.lines.contains(where))
      add(where, has_text ? file->second[where.line - 1] : "");
  }
  if (profile.lines.contains({})) add({}, "(in library code)");
  return lines;
}

Json kernel_data(const KernelProfile& profile) {
  Work total;
  for (const auto& [where, work] : profile.lines) total += work;
  const auto calls = static_cast<double>(profile.calls);
  Json units = Json::array();
  double vector_cycles = 0;
  for (const UnitCycles& unit : by_unit(total)) {
    units.push_back({{"name", unit.name}, {"cycles", unit.cycles / calls}});
    if (units.size() < by_unit(total).size()) vector_cycles = std::max(vector_cycles, unit.cycles);
  }
  // Scalar work hides behind vector work only where they are in one loop.
  const auto alone = static_cast<double>(total.scalar_alone);
  const double beside = by_unit(total).back().cycles - alone;
  const double whole = std::max(vector_cycles, beside) + alone;
  return {{"name", profile.kernel.symbol()},
          {"where", line_of(profile.kernel.where())},
          {"calls", profile.calls},
          {"cycles", static_cast<double>(profile.cycles) / calls},
          {"vectorShare", whole > 0 ? vector_cycles / whole : 0},
          {"boundBy", busiest_unit(total).name},
          {"units", std::move(units)},
          {"lines", lines_data(profile)}};
}

}  // namespace

Json kernels_data(const Image& image) {
  Json kernels = Json::array();
  for (const KernelProfile& profile : user_kernels::profiles_of(&image)) {
    if (!profile.lines.empty() && kernels.size() < most_kernels)
      kernels.push_back(kernel_data(profile));
  }
  return kernels;
}

}  // namespace ironsand::reporting
