#include "lm/files.hpp"

#include <system_error>

#include "os/memory.hpp"

namespace ironsand::lm {
namespace {

constexpr int max_json_depth = 16;
constexpr std::int64_t max_json_values = 1 << 19;

/// A parsed value takes far more memory than its text, so they are counted first.
void require_modest(const File& file, std::string_view text) {
  std::int64_t depth = 0, values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '"') in_string = !in_string;
    if (in_string) {
      i += next == '\\' ? 1 : 0;
      continue;
    }
    const bool opens = next == '{' || next == '[';
    depth += opens ? 1 : next == '}' || next == ']' ? -1 : 0;
    values += opens || next == ',' ? 1 : 0;
    if (depth > max_json_depth) file.refuse("its JSON is nested more than {} deep", max_json_depth);
    if (values > max_json_values) file.refuse("its JSON has more than {} values", max_json_values);
  }
}

constexpr std::string_view special_floats[] = {"NaN", "Infinity", "-Infinity"};

std::string filler_for(std::string_view word) { return std::string(word.size() - 2, '?'); }

/// Puts quotes over the ends of each NaN and Infinity, so that no byte changes its place.
void quote_special_floats(std::string& text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      i += text[i] == '\\' ? 1 : 0;
      continue;
    }
    for (const std::string_view word : special_floats) {
      if (!std::string_view(text).substr(i).starts_with(word)) continue;
      text.replace(i, word.size(), '"' + filler_for(word) + '"');
      i += word.size() - 1;
    }
  }
}

}  // namespace

Tensor File::map() const try {
  const std::filesystem::file_status status = std::filesystem::status(path);
  if (!exists(status))
    throw std::system_error(make_error_code(std::errc::no_such_file_or_directory));
  if (!is_regular_file(status)) refuse("it is not a regular file");
  const auto size = static_cast<std::int64_t>(file_size(path));
  if (size == 0) refuse("it is empty");
  const std::shared_ptr<std::byte> mapping = os::map_file(path, size);
  return Tensor::wrap(mapping.get(), {DType::u8, {size}}, mapping);
} catch (const std::system_error& error) {
  refuse("{}", error.code().message());
}

Json File::parse(std::string_view text) const {
  if (std::ssize(text) > max_json_bytes) {
    refuse("it has {} bytes of JSON, and the limit is {}", text.size(), max_json_bytes);
  }
  require_modest(*this, text);
  try {
    Json parsed = Json::parse(text);
    if (parsed.is_object()) return parsed;
  } catch (const Json::parse_error& error) {
    const std::string_view cause = error.what();
    refuse("its JSON is damaged at byte {}: {}", error.byte,
           quoted_name(cause.substr(cause.find("] ") + 2)));
  } catch (const Json::exception&) {
    refuse("its JSON has a number that is out of range");
  }
  refuse("its JSON is not an object");
}

Json File::parse_python(std::string_view text) const {
  if (std::ssize(text) > max_json_bytes) return parse(text);  // Which refuses it uncopied.
  std::string quoted(text);
  quote_special_floats(quoted);
  return parse(quoted);
}

Json File::json() const { return parse_python(text_in(map())); }

std::string shown_value(const Json& value) {
  if (value.is_structured()) return std::string("an ") + value.type_name();
  for (const std::string_view word : special_floats) {
    if (value == filler_for(word)) return std::string(word);
  }
  return value.dump(-1, ' ', true).substr(0, 60);
}

std::string_view text_in(const Tensor& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.bytes())};
}

std::string quoted_name(std::string_view name) {
  constexpr std::size_t longest = 120;
  return fmt::format("{:?}{}", name.substr(0, longest), name.size() > longest ? "..." : "");
}

}  // namespace ironsand::lm
