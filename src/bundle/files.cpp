#include "bundle/files.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "core/fail.hpp"

namespace ironsand::bundle {

std::string_view shipped_text(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {
#include "shipped_files.inc"
  };
  return files.at(name);
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush())
    reject(Location::unknown(), "cannot write '{}': {}", path.string(), std::strerror(errno));
}

}  // namespace ironsand::bundle
