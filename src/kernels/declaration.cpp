#include "kernels/declaration.hpp"

#include <charconv>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::builtin {

Declaration::Declaration(Kernel kernel, Architecture architecture)
    : kernel_(std::move(kernel)), architecture_(architecture) {
  for (const Type& parameter : kernel_.parameters()) bytes_.push_back(parameter.bytes());
}

std::optional<std::string_view> Declaration::definition(std::string_view name) const {
  std::optional<std::string_view> last;
  bool follows_d = false;
  for (std::string_view flag : kernel_.source().flags) {
    if (!std::exchange(follows_d, flag == "-D")) {
      if (!flag.starts_with("-D")) continue;
      flag.remove_prefix(2);
    }
    const std::size_t equals = flag.find('=');
    if (flag.substr(0, equals) != name) continue;
    last = equals == std::string_view::npos ? "1" : flag.substr(equals + 1);
  }
  return last;
}

std::optional<std::int64_t> Declaration::number(std::string_view name) const {
  constexpr std::int64_t largest = 1 << 24;
  const auto text = definition(name);
  if (!text) return std::nullopt;
  std::int64_t value = 0;
  const char *start = text->data(), *end = start + text->size();
  const auto [stop, error] = std::from_chars(start, end, value);
  if (error != std::errc() || stop != end || value < 0 || value > largest) {
    refuse(Kind::signature,
           fmt::format("needs a whole number from 0 to {} in -D{}={}", largest, name, *text));
  }
  return value;
}

std::int64_t Declaration::required_size(std::string_view name) const {
  const std::int64_t size = number(name).value_or(0);
  if (size < 1) refuse(Kind::signature, fmt::format("needs -D{} with a value of at least 1", name));
  return size;
}

std::int64_t Declaration::required_integer(std::string_view name) const {
  const std::string_view text = definition(name).value_or("");
  const bool is_hexadecimal = text.starts_with("0x");
  const char *start = text.data() + (is_hexadecimal ? 2 : 0), *end = text.data() + text.size();
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(start, end, value, is_hexadecimal ? 16 : 10);
  if (error != std::errc() || stop != end)
    refuse(Kind::signature, fmt::format("needs -D{} with an integer value", name));
  return value;
}

int Declaration::bit_width() const {
  const std::int64_t width = number("BIT_WIDTH").value_or(8 * size_of(type(0).dtype));
  return width == 8 || width == 16 ? static_cast<int>(width) : 32;
}

void Declaration::refuse(Kind kind, std::string_view problem) const {
  fail(kind, kernel_.where(), "built-in kernel '{}' {}", kernel_.symbol(), problem);
}

void Declaration::too_small(int parameter, std::int64_t count, DType dtype) const {
  refuse(Kind::signature, fmt::format("uses {} {} of argument {}, which is declared as {}", count,
                                      name_of(dtype), parameter + 1, type(parameter).text()));
}

void Declaration::overrun(int parameter, std::int64_t count, DType dtype) const {
  refuse(Kind::out_of_bounds,
         fmt::format("is called to use {} {} of argument {}, which is declared as {}", count,
                     name_of(dtype), parameter + 1, type(parameter).text()));
}

}  // namespace ironsand::builtin
