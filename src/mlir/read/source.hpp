#pragma once

// A source is MLIR text cut into tokens. Each opening bracket knows the one that closes it, so the
// reader can step over a whole region at once and come back to it later.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand::mlir::reading {

constexpr std::size_t max_text_bytes = 64 << 20;
constexpr std::size_t max_open_brackets = 256;

enum class TokenKind : std::uint8_t {
  word,         ///< `aie.tile`, `i32`, `to`
  value,        ///< `%name`, `%name#1`
  symbol,       ///< `@name`, `@"name"`
  label,        ///< `^bb1`
  attribute,    ///< `#aie.packet_info`, `#map`
  type,         ///< `!aie.objectfifo`
  number,       ///< Without its sign.
  string,       ///< With its quotes.
  punctuation,  ///< One character, or `->`.
  end,
};

struct Token {
  TokenKind kind;
  std::uint32_t offset, length, line;
  /// For `(`, `[` and `{`: the position of the token that closes it.
  std::uint32_t partner = 0;
};

/// The tokens from `first` up to, and without, `last`.
struct TokenRange {
  std::uint32_t first, last;
};

class Source {
 public:
  /// The text must outlive the source.
  Source(std::string_view text, std::string_view file);

  const Token& operator[](std::uint32_t position) const { return tokens_[position]; }
  TokenRange whole() const { return {0, static_cast<std::uint32_t>(tokens_.size()) - 1}; }
  std::string_view text_of(std::uint32_t position) const {
    return text_.substr(tokens_[position].offset, tokens_[position].length);
  }
  Location where(const Token& token) const;
  /// The message is given the token's column.
  [[noreturn]] void fail(const Token& token, Kind kind, std::string_view message) const;

  /// Counts work that the length of the text does not pay for, such as reading a function again for
  /// each call. It throws once the total is out of proportion to that length.
  void charge(const Token& token, std::int64_t work);

  /// What `#name = ...` and `!name = ...` stand for.
  std::unordered_map<std::string_view, TokenRange> aliases;

 private:
  void cut_into_tokens();

  std::string_view text_;
  Location file_;
  std::vector<Token> tokens_;
  std::int64_t work_left_ = 0;
};

}  // namespace ironsand::mlir::reading
