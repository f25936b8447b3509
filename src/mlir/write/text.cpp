#include "mlir/write/text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

#include "core/fail.hpp"

namespace ironsand::mlir {
namespace {

/// Brackets the number of a value. Users' text cannot hold it, since `string_text` escapes it.
constexpr char name_mark = '\x01';

bool is_bare(std::string_view name) {
  const auto is_name_character = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_' || c == '$' || c == '.');
  };
  return !name.empty() &&
         (std::isalpha(static_cast<unsigned char>(name[0])) != 0 || name[0] == '_') &&
         std::ranges::all_of(name, is_name_character);
}

std::size_t number_of(const Name& name) { return std::stoul(name.substr(1)); }

void append_elements(const Tensor& tensor, std::size_t axis, std::int64_t& next, std::string& out) {
  if (axis == tensor.shape().size()) {
    out +=
        number_text(tensor.dtype(),
                    load_scalar(tensor.dtype(), tensor.data() + next++ * size_of(tensor.dtype())));
    return;
  }
  out += '[';
  for (std::int64_t i = 0; i < tensor.shape()[axis]; ++i) {
    if (i > 0) out += ", ";
    append_elements(tensor, axis + 1, next, out);
  }
  out += ']';
}

}  // namespace

std::string string_text(std::string_view text) {
  std::string out = "\"";
  for (const unsigned char c : text) {
    if (c < 32 || c > 126 || c == '"' || c == '\\') {
      out += fmt::format("\\{:02X}", c);
    } else {
      out += static_cast<char>(c);
    }
  }
  return out + '"';
}

std::string symbol(std::string_view name) {
  return "@" + (is_bare(name) ? std::string(name) : string_text(name));
}

std::string type_text(DType dtype) {
  if (dtype == DType::i1) return "i1";
  if (dtype == DType::index) return "index";
  if (dtype == DType::bf16) return "bf16";
  if (!is_integer(dtype) && !is_float(dtype))
    return fmt::format("!aiex.bfp<\"{}\">", name_of(dtype));
  return fmt::format("{}{}",
                     is_float(dtype)      ? "f"
                     : is_unsigned(dtype) ? "ui"
                                          : "i",
                     8 * size_of(dtype));
}

std::string type_text(const Type& type) {
  if (type.is_scalar()) return type_text(type.dtype);
  return fmt::format("memref<{}x{}>", fmt::join(type.shape, "x"), type_text(type.dtype));
}

std::string number_text(DType dtype, Scalar value) {
  if (dtype == DType::i1) return value.integer != 0 ? "true" : "false";
  if (is_unsigned(dtype)) return std::to_string(static_cast<std::uint64_t>(value.integer));
  if (!is_float(dtype)) return std::to_string(value.integer);
  if (!std::isfinite(value.real)) {
    std::uint64_t bits = 0;
    store_scalar(dtype, reinterpret_cast<std::byte*>(&bits), value);
    return fmt::format("0x{:0{}X}", bits, 2 * size_of(dtype));
  }
  const std::string brief = fmt::format("{:.6e}", value.real);
  return round_to(dtype, std::strtod(brief.c_str(), nullptr)) == value.real
             ? brief
             : fmt::format("{:.17e}", value.real);
}

std::string dense_text(const Tensor& tensor) {
  const std::int64_t element = size_of(tensor.dtype());
  const bool is_splat =
      std::equal(tensor.data() + element, tensor.data() + tensor.bytes(), tensor.data());
  std::string out = "dense<";
  std::int64_t next = 0;
  append_elements(tensor, is_splat ? tensor.shape().size() : 0, next, out);
  return out + '>';
}

std::string attributes_text(std::vector<std::string> attributes) {
  std::ranges::sort(attributes);
  return attributes.empty() ? "" : fmt::format(" {{{}}}", fmt::join(attributes, ", "));
}

std::string_view direction_text(Direction direction) {
  return direction == Direction::send ? "MM2S" : "S2MM";
}

std::string i32_attribute(std::string_view name, std::int64_t value) {
  return fmt::format("{} = {} : i32", name, value);
}

std::string packet_text(const Packet& packet) {
  return fmt::format("<pkt_type = {}, pkt_id = {}>", packet.type, packet.id);
}

std::string padding_text(const std::vector<Pad>& padding) {
  std::vector<std::string> parts;
  parts.reserve(padding.size());
  for (const Pad& pad : padding)
    parts.push_back(
        fmt::format("<const_pad_before = {}, const_pad_after = {}>", pad.before, pad.after));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

Name Printer::new_name(std::string hint) {
  names_.push_back(is_bare(hint) || hint.starts_with("c-") ? std::move(hint) : "");
  return fmt::format("{0}{1}{0}", name_mark, names_.size() - 1);
}

void Printer::name_region(const Region& region, Scope& scope) {
  for (const Name& argument : region.arguments)
    names_[number_of(argument)] = fmt::format("arg{}", scope.next_argument++);
  for (const Operation& operation : region.operations) {
    if (operation.results.empty()) continue;
    std::string& first = names_[number_of(operation.results.front())];
    if (first.empty()) {
      const int number = scope.next_number++;
      for (std::size_t i = 0; i < operation.results.size(); ++i) {
        names_[number_of(operation.results[i])] = operation.results.size() == 1
                                                      ? std::to_string(number)
                                                      : fmt::format("{}#{}", number, i);
      }
      continue;
    }
    for (const std::string hint = first; !taken_.insert(first).second;)
      first = fmt::format("{}_{}", hint, scope.next_suffix++);
    scope.taken.push_back(first);
  }
}

std::string Printer::expand(std::string_view text) const {
  std::string out;
  for (std::size_t open = 0; (open = text.find(name_mark)) != std::string_view::npos;) {
    const std::size_t close = text.find(name_mark, open + 1);
    out.append(text.substr(0, open))
        .append("%")
        .append(names_[number_of(Name(text.substr(open, close - open)))]);
    text.remove_prefix(close + 1);
  }
  return out.append(text);
}

void Printer::print(const Operation& operation, const Scope& outer, int depth, std::string& out) {
  const bool is_label = operation.text.starts_with('^');
  out.append(2 * static_cast<std::size_t>(is_label ? depth - 1 : depth), ' ');
  if (!operation.results.empty()) {
    const std::string first = expand(operation.results.front());
    out += first.substr(0, first.find('#'));
    out += operation.results.size() > 1 ? fmt::format(":{} = ", operation.results.size()) : " = ";
  }
  if (operation.regions.empty()) out += expand(operation.text);
  for (const Region& region : operation.regions) {
    Scope scope{outer.next_number, outer.next_argument, outer.next_suffix};
    name_region(region, scope);
    out += &region == operation.regions.data() ? expand(operation.text) : region.introduction;
    out += " {\n";
    for (const Operation& inner : region.operations) print(inner, scope, depth + 1, out);
    out.append(2 * static_cast<std::size_t>(depth), ' ') += '}';
    for (const std::string& name : scope.taken) taken_.erase(name);
  }
  out += operation.after_regions;
  if (prints_locations && !is_label && operation.where.known())
    out += fmt::format(" loc({}:{}:0)", string_text(operation.where.file), operation.where.line);
  out += '\n';
}

std::string Printer::print(const Operation& root, int depth) {
  std::string out;
  print(root, {}, depth, out);
  return out;
}

}  // namespace ironsand::mlir
