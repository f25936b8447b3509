#include "kernels/user/inspect.hpp"

#include <algorithm>
#include <bit>

#include "kernels/user/data_model.hpp"

namespace ironsand::user_kernels {
namespace {

struct StackUse {
  std::int64_t bytes = 0;
  std::int64_t largest_bytes = 0;
  const Entry* largest = nullptr;

  void add(const StackUse& other) {
    bytes += other.bytes;
    if (other.largest_bytes <= largest_bytes) return;
    largest_bytes = other.largest_bytes;
    largest = other.largest;
  }
};

/// Reads prototypes and local arrays from the debug information.
class Inspector {
 public:
  explicit Inspector(const DebugInfo& info) : info_(info), data_model_(info) {
    for (const auto& [offset, entry] : info_.entries) {
      if (entry.tag != Tag::subprogram || entry.is_declaration) continue;
      const Entry& first = info_.declaration_of(entry);
      if (entry.has_code) bodies_[&first] = &entry;
      const std::string_view symbol = first.symbol.empty() ? entry.symbol : first.symbol;
      by_symbol_[symbol.empty() ? first.name : symbol] = &first;
    }
  }

  Function describe(std::string_view symbol) {
    Function function;
    const auto found = by_symbol_.find(symbol);
    if (found == by_symbol_.end()) return function;
    const Entry& declaration = *found->second;
    function.is_described = true;
    function.where = {info_.file_of(declaration), declaration.line};
    for (const std::uint64_t child : declaration.children) {
      const Entry& entry = info_.at(child);
      if (entry.tag == Tag::formal_parameter) function.parameters.push_back(classify(entry.type));
    }
    if (const StackUse use = stack_of_function(declaration); use.largest != nullptr) {
      function.local_arrays = {use.bytes, {info_.file_of(*use.largest), use.largest->line}};
    }
    const auto body = bodies_.find(&declaration);
    function.findings = data_model_.check(body != bodies_.end() ? *body->second : declaration);
    return function;
  }

 private:
  const Entry& plain(std::uint64_t type) const { return info_.plain(type); }

  Parameter classify(std::uint64_t offset) const {
    using enum Parameter::Form;
    constexpr std::uint32_t boolean = 2, floating = 4, signed_integer = 5, signed_character = 6;
    const Entry& type = plain(offset);
    if (type.tag == Tag::pointer_type || type.tag == Tag::reference_type) {
      const Parameter element = classify(type.type);
      const bool has_numbers = element.form == number || element.form == wrapped_number;
      return {has_numbers ? pointer_to_numbers : pointer, element.dtype};
    }
    if (type.is_record() && type.name == "bfloat16") return {wrapped_number, DType::bf16};
    if (type.tag != Tag::base_type || type.bytes > 8) return {other};
    if (type.encoding == boolean) return {number, DType::i1};
    if (type.encoding == floating) {
      if (type.bytes == 2) return {number, type.name == "_Float16" ? DType::f16 : DType::bf16};
      return {number, type.bytes == 4 ? DType::f32 : DType::f64};
    }
    const bool is_signed = type.encoding == signed_integer || type.encoding == signed_character;
    const int smallest = static_cast<int>(is_signed ? DType::i8 : DType::u8);
    return {number, static_cast<DType>(smallest + std::countr_zero<std::uint64_t>(type.bytes))};
  }

  std::int64_t bytes_of(const Entry& type) const {
    if (type.tag == Tag::pointer_type) return 4;  // As on the device.
    if (type.tag != Tag::array_type) return type.bytes;
    std::int64_t bytes = bytes_of(plain(type.type));
    for (const std::uint64_t extent : type.children) bytes *= info_.at(extent).count;
    return bytes;
  }

  bool is_register(const Entry& type) const {
    if (type.tag == Tag::array_type) return is_register(plain(type.type));
    // Smaller ones are complex numbers and the like.
    return type.is_record() && type.bytes >= 16 && is_library_header(info_.file_of(type)) &&
           !type.name.starts_with("array<");
  }

  /// Not vectors or accumulators, nor an array of them that the device can keep in registers.
  bool holds_array(const Entry& type) const {
    constexpr std::int64_t register_file_bytes = 1280;
    if (type.tag == Tag::array_type) {
      const bool fits_registers =
          is_register(plain(type.type)) && bytes_of(type) <= register_file_bytes;
      return !type.is_vector && !fits_registers;
    }
    if (!type.is_record() || is_register(type)) return false;
    return std::ranges::any_of(type.children, [&](std::uint64_t child) {
      const Entry& member = info_.at(child);
      return member.tag == Tag::member && !member.is_declaration && holds_array(plain(member.type));
    });
  }

  StackUse stack_of_function(const Entry& declaration) {
    const auto body = bodies_.find(&declaration);
    if (body == bodies_.end()) return {};
    // Entered before it is known, so that recursion counts once.
    if (const auto [known, is_new] = stacks_.try_emplace(&declaration); !is_new) {
      return known->second;
    }
    return stacks_[&declaration] = stack_of_scope(*body->second);
  }

  StackUse stack_of_scope(const Entry& scope) {
    StackUse own;
    StackUse deepest;
    for (const std::uint64_t child : scope.children) {
      const Entry& entry = info_.at(child);
      const Entry& declaration = info_.declaration_of(entry);
      StackUse inner;
      if (entry.tag == Tag::variable && entry.in_frame) {
        const Entry& type = plain(declaration.type);
        if (holds_array(type) && !is_library_header(info_.file_of(declaration))) {
          own.add({bytes_of(type), bytes_of(type), &declaration});
        }
      } else if (entry.tag == Tag::lexical_block || entry.tag == Tag::inlined_subroutine) {
        inner = stack_of_scope(entry);
      } else if (entry.tag == Tag::call_site) {
        inner = stack_of_function(declaration);
      }
      if (inner.bytes > deepest.bytes) deepest = inner;
    }
    own.add(deepest);
    return own;
  }

  const DebugInfo& info_;
  DataModel data_model_;
  std::map<std::string_view, const Entry*> by_symbol_;
  std::map<const Entry*, const Entry*> bodies_;
  std::map<const Entry*, StackUse> stacks_;
};

}  // namespace

void describe_functions(const ElfFile& object, const DebugInfo& info, Library& library) {
  Inspector inspector(info);
  for (const ElfFile::Symbol& symbol : object.symbols()) {
    if (symbol.name == "ironsand_ports" && symbol.is_exported) library.uses_ports = true;
    if (symbol.name.starts_with("ironsand_") || symbol.name.starts_with("__trunc")) continue;
    if (symbol.is_strong) library.strong_symbols.emplace_back(symbol.name);
    if (!symbol.is_function || !symbol.is_exported) continue;
    // An inline function of C++ is exported too, but is never a kernel.
    const bool may_be_kernel = symbol.is_strong || !symbol.name.starts_with("_Z");
    library.functions[std::string(symbol.name)] =
        may_be_kernel ? inspector.describe(symbol.name) : Function();
  }
}

}  // namespace ironsand::user_kernels
