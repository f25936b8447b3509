#pragma once

// A cursor walks over some tokens of a source, and reads the pieces that MLIR's operations are made
// of: punctuation, numbers, names and types. Each reading function throws if the text is otherwise.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "core/scalar.hpp"
#include "ironsand/core/tensor.hpp"
#include "mlir/read/source.hpp"

namespace ironsand::mlir::reading {

/// Any type of the text. Only numbers and arrays of fixed shape have a `Type`.
struct WrittenType {
  enum class Sort { number, array, pointer, other };

  Sort sort = Sort::other;
  Type type = {};
};

class Cursor {
 public:
  Cursor(Source& source, TokenRange range) : source_(&source), at_(range.first), end_(range.last) {}

  Source& source() const { return *source_; }
  TokenRange rest() const { return {at_, end_}; }
  const Token& token() const { return (*source_)[at_]; }
  bool is_done() const { return at_ == end_; }
  /// The text of a coming token, which is empty past the end.
  std::string_view peek(std::uint32_t ahead = 0) const {
    return at_ + ahead < end_ ? source_->text_of(at_ + ahead) : std::string_view();
  }
  bool is(TokenKind kind, std::uint32_t ahead = 0) const {
    return at_ + ahead < end_ && (*source_)[at_ + ahead].kind == kind;
  }
  bool is(std::string_view text) const { return peek() == text; }

  /// Steps over one token, or over a bracket and all that it holds.
  void skip();
  /// Steps over a `<...>` if one comes next.
  void skip_angles();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Steps over `name =` if it comes next.
  bool accept_key(std::string_view name);
  std::string_view take(TokenKind kind, std::string_view what);
  /// Steps over the brackets that `opener` starts, and returns a cursor on what they hold.
  Cursor group(std::string_view opener);
  /// There must be nothing left.
  void finish() const;

  /// Calls `read` for each item of a list with commas that fills the cursor.
  template <class Read>
  void each(const Read& read) {
    for (bool more = !is_done(); more; more = accept(",")) read(*this);
    finish();
  }

  /// A number from -2^63 to 2^64 - 1, of which the largest wrap round.
  std::int64_t integer();
  /// The same, and then its `: type` if it has one.
  std::int64_t typed_integer();
  /// An integer that fits an `int`, such as a column or a count.
  int small();
  int typed_small();
  /// A 32-bit word, written with or without a sign, and then its type if it has one.
  std::uint32_t typed_word();
  Scalar literal(DType dtype);
  std::string string();
  /// Without its `@`.
  std::string symbol();
  /// A word, which may be quoted.
  std::string keyword();
  /// The position in `names` of the keyword that comes next.
  int choice(std::span<const std::string_view> names);

  WrittenType any_type();
  DType number_type();
  Type array_type();
  /// Steps over `type, type, ...` or `(type, ...)`, and returns them.
  std::vector<WrittenType> types();
  /// `dense<...>`, for an array of this type.
  Tensor dense(const Type& type);
  /// What the alias that comes next stands for, if one does. It is stepped over.
  std::optional<Cursor> accept_alias();

  template <class... Args>
  [[noreturn]] void fail(Kind kind, fmt::format_string<Args...> message, Args&&... args) const {
    source_->fail(token(), kind, fmt::format(message, std::forward<Args>(args)...));
  }
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  WrittenType type_without_alias();
  WrittenType memref_type();
  std::optional<DType> block_dtype();
  void read_elements(const Tensor& tensor, std::int64_t& count);

  Source* source_;
  std::uint32_t at_, end_;
};

}  // namespace ironsand::mlir::reading
