#include "core/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace ironsand {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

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

}  // namespace ironsand
