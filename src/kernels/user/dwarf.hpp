#pragma once

// Reads the few parts of DWARF debug information that describe a kernel's prototype and variables.
// The tree of entries is kept as it is, and inspect.cpp draws the conclusions.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/user/elf.hpp"

namespace ironsand::user_kernels {

/// The DWARF tags that matter here.
enum class Tag : std::uint16_t {
  none = 0,
  array_type = 0x01,
  class_type = 0x02,
  enumeration_type = 0x04,
  formal_parameter = 0x05,
  lexical_block = 0x0b,
  member = 0x0d,
  pointer_type = 0x0f,
  reference_type = 0x10,
  structure_type = 0x13,
  type_alias = 0x16,
  union_type = 0x17,
  inlined_subroutine = 0x1d,
  subrange_type = 0x21,
  base_type = 0x24,
  const_type = 0x26,
  subprogram = 0x2e,
  variable = 0x34,
  volatile_type = 0x35,
  restrict_type = 0x37,
  call_site = 0x4109,
};

/// A debugging information entry. Other entries are named by offset, and 0 is none.
struct Entry {
  Tag tag{};
  std::string_view name;
  /// Empty if the symbol is `name`.
  std::string_view symbol;
  std::uint64_t type = 0;
  /// The declaration or the abstract instance that this completes.
  std::uint64_t origin = 0;
  std::int64_t bytes = 0;
  std::int64_t count = 0;
  /// Of a member, in its record.
  std::int64_t offset = 0;
  std::int64_t alignment = 0;
  std::uint32_t encoding = 0;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  bool is_declaration = false;
  bool is_vector = false;
  bool has_code = false;
  /// It lies whole in the stack frame.
  bool in_frame = false;
  std::vector<std::uint64_t> children;

  bool is_record() const {
    return tag == Tag::structure_type || tag == Tag::class_type || tag == Tag::union_type;
  }
};

/// What an object file holds, in DWARF 4. Empty if it is in another form.
struct DebugInfo {
  explicit DebugInfo(const ElfFile& object);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;

  /// An empty entry if there is none at that offset.
  const Entry& at(std::uint64_t offset) const;
  std::string file_of(const Entry& entry) const;
  /// The entry that has the name, type and line of one that only completes it.
  const Entry& declaration_of(const Entry& entry) const;
  const Entry& declaration_of(Entry&&) const = delete;
  /// The type without its aliases and qualifiers.
  const Entry& plain(std::uint64_t type) const;

  /// The names in `entries` may point into this.
  std::string section;
  std::unordered_map<std::uint64_t, Entry> entries;
  std::vector<std::string> files;
};

}  // namespace ironsand::user_kernels
