#include "ironsand/lm/settings.hpp"

#include <cmath>

#include "lm/files.hpp"

namespace ironsand::lm {
namespace {

template <class T>
T setting_as(const File& file, const std::string& name, const Json& value) {
  const auto require = [&](bool is_right, const char* sort) {
    if (!is_right) file.refuse("{} must be {}, not {}", name, sort, shown_value(value));
  };
  if constexpr (std::is_same_v<T, bool>) require(value.is_boolean(), "true or false");
  if constexpr (std::is_same_v<T, double>) require(value.is_number(), "a number");
  if constexpr (std::is_same_v<T, std::string>) require(value.is_string(), "a string");
  if constexpr (std::is_same_v<T, std::int64_t>) {
    // Some tools write 64 as 64.0.
    const double number = value.is_number() ? value.get<double>() : 0.5;
    require(number == std::trunc(number) && std::abs(number) < 0x1p53, "an integer");
  }
  return value.get<T>();
}

}  // namespace

struct Settings::Node {
  File file;
  Json values;
};

Settings::Settings(const std::filesystem::path& path, Location where) {
  const File file{path, where};
  node_ = std::make_shared<const Node>(Node{file, file.json()});
}

Settings Settings::parse(std::string_view text, const std::filesystem::path& source,
                         Location where) {
  const File file{source, where};
  return Settings(std::make_shared<const Node>(Node{file, file.parse_python(text)}));
}

const std::filesystem::path& Settings::path() const { return node_->file.path; }

Settings Settings::over(std::string_view defaults) const {
  Json values = File{"a family's defaults", node_->file.where}.parse(defaults);
  values.update(node_->values);
  return Settings(std::make_shared<const Node>(Node{node_->file, std::move(values)}));
}

Settings Settings::object(const char* key) const {
  Json values = has(key) ? node_->values[key] : Json::object();
  if (!values.is_object()) node_->file.refuse("{} must be an object", key);
  return Settings(std::make_shared<const Node>(Node{node_->file, std::move(values)}));
}

bool Settings::is_empty() const { return node_->values.empty(); }

std::vector<std::string> Settings::keys() const {
  std::vector<std::string> names;
  names.reserve(node_->values.size());
  for (const auto& item : node_->values.items()) names.push_back(item.key());
  return names;
}

std::optional<double> Settings::find_finite(const char* key, std::size_t index) const {
  if (!has(key)) return std::nullopt;
  const Json& value = node_->values[key];
  const Json& item = value.is_array() && index < value.size() ? value[index] : value;
  return item.is_number() ? std::optional(item.get<double>()) : std::nullopt;
}

bool Settings::has(const char* key) const {
  return node_->values.contains(key) && !node_->values[key].is_null();
}

bool Settings::has_list(const char* key) const { return has(key) && node_->values[key].is_array(); }

template <class T>
std::optional<T> Settings::find(const char* key) const {
  if (!has(key)) return std::nullopt;
  return setting_as<T>(node_->file, key, node_->values[key]);
}

template <class T>
std::vector<T> Settings::list(const char* key) const {
  if (!has_list(key)) node_->file.refuse("{} must be a list", key);
  std::vector<T> items;
  for (const Json& item : node_->values[key]) {
    items.push_back(setting_as<T>(node_->file, fmt::format("{}[{}]", key, items.size()), item));
  }
  return items;
}

template std::optional<bool> Settings::find(const char*) const;
template std::optional<std::int64_t> Settings::find(const char*) const;
template std::optional<double> Settings::find(const char*) const;
template std::optional<std::string> Settings::find(const char*) const;
template std::vector<bool> Settings::list(const char*) const;
template std::vector<std::int64_t> Settings::list(const char*) const;
template std::vector<double> Settings::list(const char*) const;
template std::vector<std::string> Settings::list(const char*) const;

void Settings::refuse(const std::string& problem) const { node_->file.refuse("{}", problem); }

void Settings::not_built(const std::string& what) const {
  fail(Kind::unsupported, node_->file.where, "{}: {} is not built", node_->file.path.string(),
       what);
}

void Settings::forbid(const std::vector<const char*>& keys) const {
  for (const char* key : keys) {
    if (has(key) && node_->values[key] != false) not_built(key);
  }
}

}  // namespace ironsand::lm
