#include <algorithm>
#include <bit>

#include "kernels/user/dwarf.hpp"
#include "kernels/user/library.hpp"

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
  explicit Inspector(std::string_view image) : info_(image) {
    for (const auto& [offset, entry] : info_.entries) {
      if (entry.tag != Tag::subprogram || entry.is_declaration) continue;
      const Entry& first = declaration_of(entry);
      if (entry.has_code) bodies_[&first] = &entry;
      // Without the mangled name, it has C linkage.
      if (!first.is_mangled && !entry.is_mangled) by_symbol_[first.name] = &first;
    }
  }

  Function describe(const std::string& symbol) {
    Function function;
    const auto found = by_symbol_.find(symbol);
    if (found == by_symbol_.end()) return function;
    const Entry& declaration = *found->second;
    function.file = info_.file_of(declaration);
    function.line = declaration.line;
    function.parameters.emplace();
    for (const std::uint64_t child : declaration.children) {
      const Entry& entry = info_.at(child);
      if (entry.tag == Tag::formal_parameter) function.parameters->push_back(classify(entry.type));
    }
    const StackUse use = stack_of_function(declaration);
    function.stack_bytes = use.bytes;
    if (use.largest != nullptr) {
      function.stack_file = info_.file_of(*use.largest);
      function.stack_line = use.largest->line;
    }
    return function;
  }

 private:
  const Entry& declaration_of(const Entry& entry) const {
    return entry.origin != 0 ? declaration_of(info_.at(entry.origin)) : entry;
  }
  const Entry& declaration_of(Entry&&) const = delete;

  /// The type without its aliases and qualifiers.
  const Entry& plain(std::uint64_t type) const {
    const Entry& entry = info_.at(type);
    const bool is_wrapper = entry.tag == Tag::type_alias || entry.tag == Tag::const_type ||
                            entry.tag == Tag::volatile_type || entry.tag == Tag::restrict_type ||
                            (entry.tag == Tag::enumeration_type && entry.type != 0);
    return is_wrapper ? plain(entry.type) : entry;
  }

  static bool is_record(const Entry& type) {
    return type.tag == Tag::structure_type || type.tag == Tag::class_type ||
           type.tag == Tag::union_type;
  }

  Parameter classify(std::uint64_t offset) const {
    using enum Parameter::Form;
    constexpr std::uint32_t boolean = 2, floating = 4, signed_integer = 5, signed_character = 6;
    const Entry& type = plain(offset);
    if (type.tag == Tag::pointer_type || type.tag == Tag::reference_type) return {pointer};
    if (is_record(type) && type.name == "bfloat16") return {wrapped_number, DType::bf16};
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
    return is_record(type) && type.bytes >= 16 && is_library_header(info_.file_of(type)) &&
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
    if (!is_record(type) || is_register(type)) return false;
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
      const Entry& declaration = declaration_of(entry);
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

  DebugInfo info_;
  std::map<std::string_view, const Entry*> by_symbol_;
  std::map<const Entry*, const Entry*> bodies_;
  std::map<const Entry*, StackUse> stacks_;
};

}  // namespace

void inspect(Library& library) {
  Inspector inspector(library.bytes);
  for (const std::string& symbol : exported_functions(library.bytes)) {
    if (symbol == "ironsand_ports") {
      library.uses_ports = true;
    } else if (!symbol.starts_with("ironsand_") && !symbol.starts_with("__trunc")) {
      library.functions[symbol] = inspector.describe(symbol);
    }
  }
}

}  // namespace ironsand::user_kernels
