#include "lm/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace ironsand::lm {
namespace {

constexpr int max_json_depth = 16;
constexpr std::int64_t max_json_values = 1 << 19;

/// A parsed value takes far more memory than its text, so they are counted first.
void require_modest(const File& file, std::string_view text) {
  std::int64_t depth = 0, values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '"') in_string = !in_string;
    if (in_string) {
      i += next == '\\' ? 1 : 0;
      continue;
    }
    const bool opens = next == '{' || next == '[';
    depth += opens ? 1 : next == '}' || next == ']' ? -1 : 0;
    values += opens || next == ',' ? 1 : 0;
    if (depth > max_json_depth) file.refuse("its JSON is nested more than {} deep", max_json_depth);
    if (values > max_json_values) file.refuse("its JSON has more than {} values", max_json_values);
  }
}

/// Puts quotes over the ends of each NaN and Infinity, so that no byte changes its place.
void quote_special_floats(std::string& text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      i += text[i] == '\\' ? 1 : 0;
      continue;
    }
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!std::string_view(text).substr(i).starts_with(word)) continue;
      text.replace(i, word.size(), '"' + std::string(word.size() - 2, '?') + '"');
      i += word.size() - 1;
    }
  }
}

}  // namespace

Tensor File::map() const {
  const auto refuse_errno = [&] { refuse("{}", std::generic_category().message(errno)); };
  // Opening a pipe would otherwise wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) refuse_errno();
  struct Closer {
    ~Closer() { close(descriptor); }
    int descriptor;
  } const closer{descriptor};
  struct stat status{};
  if (fstat(descriptor, &status) != 0) refuse_errno();
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  if (status.st_size == 0) refuse("it is empty");
  const std::int64_t size = status.st_size;
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  if (start == MAP_FAILED) refuse_errno();
  const std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });
  return Tensor::wrap(start, {DType::u8, {size}}, mapping);
}

Json File::parse(std::string_view text) const {
  if (std::ssize(text) > max_json_bytes) {
    refuse("it has {} bytes of JSON, and the limit is {}", text.size(), max_json_bytes);
  }
  require_modest(*this, text);
  try {
    Json parsed = Json::parse(text);
    if (parsed.is_object()) return parsed;
  } catch (const Json::parse_error& error) {
    const std::string_view cause = error.what();
    refuse("its JSON is damaged at byte {}: {}", error.byte,
           quoted_name(cause.substr(cause.find("] ") + 2)));
  } catch (const Json::exception&) {
    refuse("its JSON has a number that is out of range");
  }
  refuse("its JSON is not an object");
}

Json File::json() const {
  const Tensor bytes = map();
  if (bytes.bytes() > max_json_bytes) return parse(text_in(bytes));  // Which refuses it uncopied.
  std::string text(text_in(bytes));
  quote_special_floats(text);
  return parse(text);
}

std::string_view text_in(const Tensor& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.bytes())};
}

std::string quoted_name(std::string_view name) {
  constexpr std::size_t longest = 120;
  return fmt::format("{:?}{}", name.substr(0, longest), name.size() > longest ? "..." : "");
}

}  // namespace ironsand::lm
