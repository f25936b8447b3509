#include "mlir/read/cursor.hpp"

#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "design/arithmetic.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

template <class Number>
bool parse_whole(std::string_view digits, Number& number, int base = 10) {
  const char *start = digits.data(), *end = start + digits.size();
  const auto [stop, error] = std::from_chars(start, end, number, base);
  return error == std::errc() && stop == end;
}

std::string unquoted(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    unsigned char byte = 0;
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (parse_whole(quoted.substr(i + 1, 2), byte, 16)) {
      text += static_cast<char>(byte);
      i += 2;
    } else {
      const char escaped = quoted[++i];
      text += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped;
    }
  }
  return text;
}

std::optional<DType> number_dtype(std::string_view name) {
  static const auto spellings = [] {
    std::array<std::string, detail::dtype_rows.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = type_text(static_cast<DType>(i));
    return all;
  }();
  if (name.starts_with("si")) name.remove_prefix(1);
  const auto* const found = std::ranges::find(spellings, name);
  if (found == spellings.end()) return std::nullopt;
  return static_cast<DType>(found - spellings.begin());
}

}  // namespace

void Cursor::skip() {
  if (!is_done()) at_ = std::max(at_, token().partner) + 1;
}

void Cursor::skip_angles() {
  if (!accept("<")) return;
  for (int depth = 1; depth > 0; skip()) {
    if (is_done()) fail_expecting("'>'");
    depth += is("<") ? 1 : is(">") ? -1 : 0;
  }
}

bool Cursor::accept(std::string_view text) {
  if (!is(text)) return false;
  ++at_;
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

bool Cursor::accept_key(std::string_view name) {
  if (!accept(name)) return false;
  expect("=");
  return true;
}

std::string_view Cursor::take(TokenKind kind, std::string_view what) {
  if (!is(kind)) fail_expecting(what);
  return source_->text_of(at_++);
}

Cursor Cursor::group(std::string_view opener) {
  if (!is(opener)) fail_expecting(fmt::format("'{}'", opener));
  const Cursor inside(*source_, {at_ + 1, token().partner});
  skip();
  return inside;
}

void Cursor::finish() const {
  if (!is_done()) fail(Kind::invalid, "'{:.40}' is not expected here", peek());
}

void Cursor::fail_expecting(std::string_view what) const {
  if (token().kind == TokenKind::end) fail(Kind::invalid, "expected {}, and the text ends", what);
  fail(Kind::invalid, "expected {}, not '{:.40}'", what, source_->text_of(at_));
}

std::int64_t Cursor::integer() {
  const Cursor start = *this;
  const bool is_negative = accept("-");
  const std::string_view digits = take(TokenKind::number, "an integer");
  std::uint64_t size = 0;
  if (!(digits.starts_with("0x") ? parse_whole(digits.substr(2), size, 16)
                                 : parse_whole(digits, size)) ||
      (is_negative && size > std::uint64_t{1} << 63))
    start.fail(Kind::invalid, "'{:.40}' is not an integer of 64 bits", digits);
  return static_cast<std::int64_t>(is_negative ? -size : size);
}

std::int64_t Cursor::typed_integer() {
  const std::int64_t number = integer();
  if (accept(":")) number_type();
  return number;
}

int Cursor::small() {
  const Cursor start = *this;
  const std::int64_t number = integer();
  if (!std::in_range<int>(number)) start.fail(Kind::invalid, "{} does not fit 32 bits", number);
  return static_cast<int>(number);
}

int Cursor::typed_small() {
  const int number = small();
  if (accept(":")) number_type();
  return number;
}

std::uint32_t Cursor::typed_word() {
  const auto word = static_cast<std::uint32_t>(literal(DType::u32).integer);
  if (accept(":")) number_type();
  return word;
}

Scalar Cursor::literal(DType dtype) {
  const Cursor start = *this;
  if (!ir::is_in(ir::Domain::numbers, dtype))
    fail(Kind::unsupported, "a literal of {}", name_of(dtype));
  if (dtype == DType::i1 && (is("true") || is("false")))
    return {.integer = keyword() == "true" ? 1 : 0};
  if (is_integer(dtype)) {
    // A signless integer may be written with or without a sign.
    const std::int64_t number = integer();
    if (wrap_to(ir::signless(dtype), number) != number &&
        wrap_to(ir::as_unsigned(dtype), number) != number && (dtype != DType::i1 || number != -1))
      start.fail(Kind::invalid, "{} does not fit {}", number, type_text(dtype));
    return {.integer = wrap_to(dtype, number)};
  }
  if (peek().starts_with("0x")) {
    const std::int64_t bits = integer();
    return load_scalar(dtype, reinterpret_cast<const std::byte*>(&bits));
  }
  const double sign = accept("-") ? -1 : 1;
  const std::string digits(take(TokenKind::number, "a number"));
  return {.real = round_to(dtype, sign * std::strtod(digits.c_str(), nullptr))};
}

std::string Cursor::string() { return unquoted(take(TokenKind::string, "a string")); }

std::string Cursor::symbol() {
  const std::string_view name = take(TokenKind::symbol, "a symbol").substr(1);
  return name.starts_with('"') ? unquoted(name) : std::string(name);
}

std::string Cursor::keyword() {
  return is(TokenKind::string) ? string() : std::string(take(TokenKind::word, "a keyword"));
}

int Cursor::choice(std::span<const std::string_view> names) {
  const Cursor start = *this;
  const auto found =
      std::ranges::find(names, is(TokenKind::string) || is(TokenKind::word) ? keyword() : "?");
  if (found == names.end()) start.fail_expecting(fmt::format("{}", fmt::join(names, " or ")));
  return static_cast<int>(found - names.begin());
}

std::optional<Cursor> Cursor::accept_alias() {
  const auto found = source_->aliases.find(peek());
  if (found == source_->aliases.end()) return std::nullopt;
  source_->charge(token(), found->second.last - found->second.first);
  ++at_;
  return Cursor(*source_, found->second);
}

std::optional<DType> Cursor::block_dtype() {
  if (!accept("!aiex.bfp")) return std::nullopt;
  expect("<");
  const Cursor start = *this;
  const auto dtype = dtype_named(string());
  if (!dtype || ir::is_in(ir::Domain::numbers, *dtype))
    start.fail(Kind::unsupported, "the block format {:.40}", start.peek());
  expect(">");
  return dtype;
}

/// Tokens do not end where extents do, as in `4x8xi32`, so this joins them and cuts them again.
WrittenType Cursor::memref_type() {
  Cursor inside = *this;
  skip_angles();
  inside.expect("<");
  std::string joined;
  for (; inside.is(TokenKind::number) || inside.is(TokenKind::word); inside.skip())
    joined += inside.peek();
  Type type;
  std::string_view rest = joined;
  while (!rest.empty() && rest[0] >= '0' && rest[0] <= '9') {
    const std::size_t cut = rest.find('x');
    if (cut == std::string_view::npos ||
        !parse_whole(rest.substr(0, cut), type.shape.emplace_back()))
      inside.fail(Kind::invalid, "'{:.40}' is not a shape and a type", joined);
    rest.remove_prefix(cut + 1);
  }
  const auto dtype = rest.empty() ? inside.block_dtype() : number_dtype(rest);
  if (!dtype || type.shape.empty()) return {};
  constexpr std::size_t max_rank = 64;
  double elements = 1;
  for (const std::int64_t extent : type.shape)
    elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  if (type.shape.size() > max_rank || elements > max_elements)
    inside.fail(Kind::unsupported, "an array of more than {} dimensions or 2^48 elements",
                max_rank);
  type.dtype = *dtype;
  return {WrittenType::Sort::array, std::move(type)};
}

WrittenType Cursor::type_without_alias() {
  const std::string_view name =
      take(is(TokenKind::type) ? TokenKind::type : TokenKind::word, "a type");
  if (name == "memref" || name == "tensor") return memref_type();
  skip_angles();
  if (name == "!llvm.ptr") return {WrittenType::Sort::pointer};
  if (const auto dtype = number_dtype(name)) return {WrittenType::Sort::number, {*dtype}};
  return {};
}

WrittenType Cursor::any_type() {
  auto alias = accept_alias();
  return alias ? alias->type_without_alias() : type_without_alias();
}

DType Cursor::number_type() {
  const Cursor start = *this;
  const WrittenType written = any_type();
  if (written.sort != WrittenType::Sort::number)
    start.fail(Kind::unsupported,
               "a value of type '{:.40}' here; only integers, floats and indices are computed with",
               start.peek());
  return written.type.dtype;
}

Type Cursor::array_type() {
  const Cursor start = *this;
  WrittenType written = any_type();
  if (written.sort != WrittenType::Sort::array)
    start.fail(Kind::unsupported,
               "this type; a memref of numbers, with fixed extents, is needed here");
  return std::move(written.type);
}

std::vector<WrittenType> Cursor::types() {
  std::vector<WrittenType> all;
  if (is("(")) {
    group("(").each([&](Cursor& item) { all.push_back(item.any_type()); });
    return all;
  }
  for (bool more = true; more; more = accept(",")) all.push_back(any_type());
  return all;
}

void Cursor::read_elements(const Tensor& tensor, std::int64_t& count) {
  if (is("[")) return group("[").each([&](Cursor& item) { item.read_elements(tensor, count); });
  if (count == tensor.elements())
    fail(Kind::invalid, "{} has only {}", type_text(tensor.type()), counted(count, "element"));
  store_scalar(tensor.dtype(), tensor.data() + count * size_of(tensor.dtype()),
               literal(tensor.dtype()));
  ++count;
}

Tensor Cursor::dense(const Type& type) {
  const Cursor start = *this;
  expect("dense");
  expect("<");
  // One number can fill a whole array, so its size is no measure of the text's.
  source_->charge(token(), type.bytes() / 16);
  Tensor tensor = Tensor::zeros(type);
  const bool is_list = is("[");
  std::int64_t bytes = 0;
  if (is(TokenKind::string)) {
    const std::string hex = string();
    bytes = std::ssize(hex) / 2 - 1;
    bool is_sound = hex.starts_with("0x") && hex.size() % 2 == 0 && bytes <= tensor.bytes();
    for (std::int64_t i = 0; is_sound && i < bytes; ++i)
      is_sound = parse_whole(std::string_view(hex).substr(2 + 2 * i, 2),
                             reinterpret_cast<unsigned char&>(tensor.data()[i]), 16);
    if (!is_sound)
      start.fail(Kind::invalid, "this is not the {} of {} in hexadecimal",
                 counted(tensor.bytes(), "byte"), type_text(type));
  } else {
    std::int64_t count = 0;
    read_elements(tensor, count);
    bytes = count * size_of(type.dtype);
  }
  if (!is_list && bytes == size_of(type.dtype)) {
    for (std::int64_t at = bytes; at < tensor.bytes(); at += bytes)
      std::memcpy(tensor.data() + at, tensor.data(), bytes);
  } else if (bytes != tensor.bytes()) {
    start.fail(Kind::invalid, "{} has {}, and this gives {}", type_text(type),
               counted(type.elements(), "element"), bytes / size_of(type.dtype));
  }
  expect(">");
  return tensor;
}

}  // namespace ironsand::mlir::reading
