#include "mlir/read/source.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand::mlir::reading {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex_digit(char c) { return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f'); }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '$' || c == '.'; }
bool is_in_value_name(char c) { return is_in_word(c) || c == '-'; }

/// Finds where each token ends.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// Returns false at the end of the text.
  bool skip_blanks() {
    while (at < text_.size()) {
      if (peek() == '/' && peek(1) == '/') {
        at = std::min(text_.find('\n', at), text_.size());
      } else if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
        line += text_[at++] == '\n' ? 1 : 0;
      } else {
        return true;
      }
    }
    return false;
  }

  /// Returns `end` for what is no token.
  TokenKind scan() {
    const char first = peek();
    if (is_digit(first)) return scan_number();
    if (first == '"') return skip_string() ? TokenKind::string : TokenKind::end;
    ++at;
    if (is_letter(first)) {
      skip(is_in_word);
      return TokenKind::word;
    }
    switch (first) {
      case '%':
        if (!skip(is_in_value_name)) return TokenKind::end;
        if (peek() == '#' && is_digit(peek(1))) {
          ++at;
          skip(is_digit);
        }
        return TokenKind::value;
      case '@':
        return (peek() == '"' ? skip_string() : skip(is_in_word)) ? TokenKind::symbol
                                                                  : TokenKind::end;
      case '^':
        return skip(is_in_value_name) ? TokenKind::label : TokenKind::end;
      case '#':
        return skip(is_in_word) ? TokenKind::attribute : TokenKind::end;
      case '!':
        return skip(is_in_word) ? TokenKind::type : TokenKind::end;
      case '-':
        if (peek() == '>') ++at;
        return TokenKind::punctuation;
      default:
        return std::string_view("()[]{}<>,:=?*+|").find(first) != std::string_view::npos
                   ? TokenKind::punctuation
                   : TokenKind::end;
    }
  }

  std::size_t at = 0;
  std::uint32_t line = 1;

 private:
  char peek(std::size_t ahead = 0) const {
    return at + ahead < text_.size() ? text_[at + ahead] : '\0';
  }

  /// Returns whether there was anything to skip.
  bool skip(bool (*belongs)(char)) {
    const std::size_t start = at;
    while (belongs(peek())) ++at;
    return at > start;
  }

  bool skip_string() {
    for (++at; at < text_.size() && peek() != '\n'; ++at) {
      if (peek() == '\\' && (peek(1) == '"' || peek(1) == '\\')) {
        ++at;
      } else if (peek() == '"') {
        ++at;
        return true;
      }
    }
    return false;
  }

  TokenKind scan_number() {
    if (peek() == '0' && peek(1) == 'x' && is_hex_digit(peek(2))) {
      at += 2;
      skip(is_hex_digit);
      return TokenKind::number;
    }
    skip(is_digit);
    if (peek() != '.') return TokenKind::number;
    ++at;
    skip(is_digit);
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      at += 1 + sign;
      skip(is_digit);
    }
    return TokenKind::number;
  }

  std::string_view text_;
};

}  // namespace

Source::Source(std::string_view text, std::string_view file)
    : text_(text), file_(Location::at(file, 1)) {
  if (text_.size() > max_text_bytes)
    ironsand::fail(Kind::unsupported, file_, "MLIR text of more than {} MiB", max_text_bytes >> 20);
  if (text_.starts_with("ML\xEFR"))
    ironsand::fail(Kind::unsupported, file_, "MLIR bytecode; give the module as text");
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  cut_into_tokens();
  work_left_ = (1 << 22) + 16 * std::ssize(tokens_);
}

void Source::cut_into_tokens() {
  constexpr std::string_view openers = "([{", closers = ")]}";
  Scanner scanner(text_);
  std::vector<std::size_t> open;
  while (scanner.skip_blanks()) {
    const auto start = static_cast<std::uint32_t>(scanner.at);
    const TokenKind kind = scanner.scan();
    const Token token{kind, start, static_cast<std::uint32_t>(scanner.at) - start, scanner.line};
    const char first = text_[start];
    if (kind == TokenKind::end) {
      if (text_[start + (first == '@' && token.length > 1 ? 1 : 0)] == '"')
        fail(token, Kind::invalid, "this string is not closed on its line");
      fail(token, Kind::invalid,
           first > ' ' && first < 127
               ? fmt::format("a stray '{}'", first)
               : fmt::format("the byte {:#04x} cannot stand here; the text must be UTF-8",
                             static_cast<unsigned char>(first)));
    }
    if (kind == TokenKind::punctuation && openers.find(first) != std::string_view::npos) {
      if (open.size() == max_open_brackets)
        fail(token, Kind::unsupported,
             fmt::format("brackets nested more than {} deep", max_open_brackets));
      open.push_back(tokens_.size());
    } else if (const std::size_t pair = closers.find(first); pair != std::string_view::npos) {
      if (open.empty()) fail(token, Kind::invalid, fmt::format("this '{}' closes nothing", first));
      Token& opener = tokens_[open.back()];
      if (text_[opener.offset] != openers[pair])
        fail(token, Kind::invalid,
             fmt::format("this '{}' does not close the '{}' of line {}", first,
                         text_[opener.offset], opener.line));
      opener.partner = static_cast<std::uint32_t>(tokens_.size());
      open.pop_back();
    }
    tokens_.push_back(token);
  }
  if (!open.empty()) {
    const Token& opener = tokens_[open.back()];
    fail(opener, Kind::invalid, fmt::format("this '{}' is never closed", text_[opener.offset]));
  }
  tokens_.push_back({TokenKind::end, static_cast<std::uint32_t>(text_.size()), 0, scanner.line});
}

Location Source::where(const Token& token) const {
  Location place = file_;
  place.line = token.line;
  return place;
}

void Source::fail(const Token& token, Kind kind, std::string_view message) const {
  const std::size_t line_start = text_.substr(0, token.offset).rfind('\n') + 1;
  ironsand::fail(kind, where(token), "column {}: {}", token.offset - line_start + 1, message);
}

void Source::charge(const Token& token, std::int64_t work) {
  work_left_ -= work;
  if (work_left_ < 0)
    fail(token, Kind::unsupported,
         "text that expands to more than 16 times its length, through calls, aliases, chains or "
         "constants");
}

}  // namespace ironsand::mlir::reading
