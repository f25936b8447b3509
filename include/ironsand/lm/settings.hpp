#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand::lm {

/// A JSON object of a model's settings, such as `config.json`. A null counts as not given. Every
/// error names the file and the key.
class Settings {
 public:
  explicit Settings(const std::filesystem::path& path, Location where = {});
  /// From the text of a JSON object. Errors name `source`.
  static Settings parse(std::string_view text, const std::filesystem::path& source,
                        Location where = {});

  const std::filesystem::path& path() const;

  /// With the keys of the JSON object `defaults` that this one does not mention.
  Settings over(std::string_view defaults) const;
  /// The object under `key`, which is empty if it is not given.
  Settings object(const char* key) const;
  bool is_empty() const;
  std::vector<std::string> keys() const;
  bool has(const char* key) const;
  bool has_list(const char* key) const;
  /// The value of `key`, or its item at `index` if it is a list, if that is a plain number. Python
  /// writes an infinity in several ways, and each gives nothing.
  std::optional<double> find_finite(const char* key, std::size_t index = 0) const;

  /// `T` is `bool`, `std::int64_t`, `double` or `std::string`.
  template <class T>
  std::optional<T> find(const char* key) const;
  template <class T>
  std::vector<T> list(const char* key) const;
  /// Throws if it is not given and there is no `fallback`.
  template <class T>
  T get(const char* key, const std::optional<T>& fallback = {}) const {
    if (const std::optional<T> value = find<T>(key)) return *value;
    if (!fallback) refuse("it has no " + std::string(key));
    return *fallback;
  }

  [[noreturn]] void refuse(const std::string& problem) const;
  /// Throws `[unsupported]`.
  [[noreturn]] void not_built(const std::string& what) const;
  /// Throws `[unsupported]` if any of these is given and is not false.
  void forbid(const std::vector<const char*>& keys) const;

 private:
  struct Node;
  explicit Settings(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand::lm
