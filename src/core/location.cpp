#include "ironsand/core/location.hpp"

#include <functional>
#include <mutex>
#include <set>

namespace ironsand {

Location Location::at(std::string_view file, std::uint32_t line) {
  // Never destroyed: diagnostics may be printed while the process exits.
  static auto& names = *new std::set<std::string, std::less<>>;
  static std::mutex mutex;
  const std::lock_guard guard(mutex);
  auto name = names.find(file);
  if (name == names.end()) name = names.emplace(file).first;
  return {name->c_str(), line};
}

std::string Location::text() const {
  return known() ? std::string(file) + ":" + std::to_string(line) : "ironsand";
}

bool Location::operator==(const Location& other) const {
  return line == other.line && std::string_view(file) == other.file;
}

}  // namespace ironsand
