#pragma once

// This cuts a region into blocks and operations without knowing any operation's own syntax. An
// operation starts at its results or at its dotted name, and runs up to the next one.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mlir/read/cursor.hpp"

namespace ironsand::mlir::reading {

/// One operation of the text. As a cursor, it starts after the operation's name.
class Statement : public Cursor {
 public:
  /// `%name`, or `%name:2` for several values.
  struct Result {
    std::string_view name;
    int count;
  };

  /// `head` is at the operation's name.
  Statement(const Cursor& head, TokenRange rest, std::vector<Result> named, Location line);

  /// Reads a `{...}` of attributes, if one comes next. They are then asked for by name.
  void read_attributes();
  /// A cursor on the attribute's value, if it is given.
  std::optional<Cursor> attribute(std::string_view key);
  Cursor required(std::string_view key);
  std::optional<int> small_attribute(std::string_view key);
  bool flag(std::string_view key, bool otherwise = false);
  /// The names and values of all attributes.
  std::vector<std::pair<std::string, Cursor>> all_attributes();

  /// Steps over the `: types` that end many operations, and repeat what the operands already say.
  void skip_types();
  /// No token may be left, nor an attribute that nobody asked for. One with a dot in its name is a
  /// note of some other tool, and is ignored.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it adds to the base's check.
  void finish() const;

  /// Throws at the operation's name.
  template <class... Args>
  [[noreturn]] void refuse(Kind kind, fmt::format_string<Args...> message, Args&&... args) const {
    head_.fail(kind, message, std::forward<Args>(args)...);
  }
  [[noreturn]] void refuse_unknown() const;

  std::string_view name;
  std::vector<Result> results;
  /// The line that its `loc` names, or else its own.
  Location where;

 private:
  struct Attribute {
    std::string key;
    Cursor start, value;
    bool is_used = false;
  };

  Cursor head_;
  std::vector<Attribute> attributes_;
};

/// `%name : type`. The name is empty where only the type is written.
struct Parameter {
  std::string_view name;
  WrittenType type;
  Cursor start;
};

/// Reads what the parentheses of a function, a sequence or a block hold.
std::vector<Parameter> parameters_of(Cursor list);

struct TextBlock {
  std::string_view label;
  std::vector<Parameter> parameters = {};
  std::vector<Statement> statements = {};
};

/// There is always at least one.
std::vector<TextBlock> blocks_of(Cursor region);
/// For a region that must have only one block.
TextBlock block_of(const Cursor& region);

/// Finds the aliases of the whole text, and returns its other operations.
std::vector<Statement> top_statements(Source& source);

}  // namespace ironsand::mlir::reading
