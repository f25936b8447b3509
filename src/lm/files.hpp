#pragma once

// A model's files come from strangers, so they may be damaged or enormous.
// This reads them within fixed limits, and names the file in every error.

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/fail.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand::lm {

using Json = nlohmann::json;

constexpr std::int64_t max_json_bytes = 16 << 20;

/// A file, and the line that asked for it.
struct File {
  std::filesystem::path path;
  Location where;

  /// Throws "<path>: <problem>".
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> problem, Args&&... args) const {
    reject(where, "{}: {}", path.string(), fmt::format(problem, std::forward<Args>(args)...));
  }

  /// Its bytes, mapped privately.
  Tensor map() const;
  /// `text`, which is a part of it, as a JSON object.
  Json parse(std::string_view text) const;
  /// The same for text that Python wrote, which may have NaN and Infinity. Each is read as a
  /// string, which matters only if a number is wanted there.
  Json parse_python(std::string_view text) const;
  /// All of the file, read in that way.
  Json json() const;
};

/// A value from a file, fit for a message: as the file spells it, and cut short.
std::string shown_value(const Json& value);

std::string_view text_in(const Tensor& bytes);

/// A name from a file, fit for a message: quoted, escaped and cut short.
std::string quoted_name(std::string_view name);

}  // namespace ironsand::lm
