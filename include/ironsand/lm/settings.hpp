#pragma once

/// @file
/// Reads the JSON files of a model's folder, with errors that name the file and the key.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand::lm {

/// A JSON object of a model's settings, such as `config.json`. A key whose value is null counts as
/// not given. Every error names the file and the key.
class Settings {
 public:
  /// Reads a file. Throws unless it holds a JSON object of at most 16 MiB and 16 levels.
  explicit Settings(const std::filesystem::path& path, Location where = {});
  /// Reads the text of a JSON object. Errors give `source` as the file's name.
  static Settings parse(std::string_view text, const std::filesystem::path& source,
                        Location where = {});

  /// Returns the file that errors name.
  const std::filesystem::path& path() const;

  /// Returns these settings together with the keys of the JSON object `defaults` that they do not
  /// mention.
  Settings over(std::string_view defaults) const;
  /// Returns the object under `key`, or an empty one if that is not given. Throws if the value is
  /// not an object.
  Settings object(const char* key) const;
  /// Returns true if the object has no keys at all.
  bool is_empty() const;
  /// Returns the name of every key, including those whose value is null.
  std::vector<std::string> keys() const;
  /// Returns whether `key` is present with a value other than null.
  bool has(const char* key) const;
  /// Returns whether the value of `key` is a JSON array.
  bool has_list(const char* key) const;
  /// Returns the value of `key`, or its item at `index` if it is a list, provided that it is a
  /// plain number. Python writes an infinity in several ways, and each of them gives nothing.
  std::optional<double> find_finite(const char* key, std::size_t index = 0) const;

  /// Returns the value of `key`, or nothing if it is not given. `T` is `bool`, `std::int64_t`,
  /// `double` or `std::string`. Throws if the value has another type.
  template <class T>
  std::optional<T> find(const char* key) const;
  /// Returns the items of the array under `key`. Throws unless there is one and every item is a
  /// `T`.
  template <class T>
  std::vector<T> list(const char* key) const;
  /// Returns the value of `key` as `find` does, or else `fallback`. Throws if there is neither.
  template <class T>
  T get(const char* key, const std::optional<T>& fallback = {}) const {
    if (const std::optional<T> value = find<T>(key)) return *value;
    if (!fallback) refuse("it has no " + std::string(key));
    return *fallback;
  }

  /// Throws an error that gives the file's name and then `problem`.
  [[noreturn]] void refuse(const std::string& problem) const;
  /// Throws `[unsupported]`, saying that the file asks for `what` and that Ironsand does not have
  /// it.
  [[noreturn]] void not_built(const std::string& what) const;
  /// Throws `[unsupported]` if any of these keys is given and is not false.
  void forbid(const std::vector<const char*>& keys) const;

 private:
  struct Node;
  explicit Settings(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand::lm
