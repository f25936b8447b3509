#include "export/bundle_files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "core/fail.hpp"

namespace ironsand::bundle {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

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

bool is_plain(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_word_character(c) || c == '.' || c == '/' || c == '-' || c == '+';
  });
}

std::string plain_name(std::string_view name) {
  constexpr std::size_t longest = 80;
  std::string plain(name.substr(0, longest));
  std::ranges::replace_if(plain, std::not_fn(is_word_character), '_');
  return plain.empty() ? "_" : plain;
}

std::string take_name(std::set<std::string>& taken, const std::string& stem,
                      const std::string& suffix) {
  std::string name = stem + suffix;
  for (int number = 1; !taken.insert(name).second; ++number)
    name = fmt::format("{}_{}{}", stem, number, suffix);
  return name;
}

}  // namespace ironsand::bundle
