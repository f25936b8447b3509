#pragma once

// Reads the sections, symbols and relocations of the 64-bit ELF files that a kernel's build makes.
// Every member throws `std::out_of_range` on a file that is cut short.

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ironsand::user_kernels {

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::size_t at = 0) : bytes_(bytes), at_(at) {}

  std::size_t position() const { return at_; }
  std::string_view take(std::size_t count) {
    const std::string_view part = bytes_.substr(at_, count);
    if (part.size() != count) throw std::out_of_range("section");
    at_ += count;
    return part;
  }
  template <class T>
  T read() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = read<std::uint8_t>();
      if (shift < 64) value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }
  std::string_view text() {
    const std::string_view part = take(bytes_.find('\0', at_) - at_);
    ++at_;
    return part;
  }

 private:
  std::string_view bytes_;
  std::size_t at_;
};

/// It points into the bytes that it was made from.
class ElfFile {
 public:
  struct Relocation {
    std::uint64_t offset;
    std::uint32_t symbol;
    std::uint32_t type;
    std::int64_t addend;
  };
  struct Section {
    std::string_view name;
    std::uint64_t address, offset, bytes;
    bool is_code;
    /// A variable or a table, and not a pool of the compiler's own constants.
    bool is_data;
    /// Those that apply to it, in an object file.
    std::vector<Relocation> relocations = {};
  };
  struct Symbol {
    std::string_view name;
    /// 0 if it is not defined in a section of this file.
    std::uint32_t section;
    std::uint64_t value;
    bool is_undefined, is_function, is_variable;
    bool is_exported, is_strong;
  };

  static bool is_elf(std::string_view image) { return image.starts_with("\177ELF\2"); }
  explicit ElfFile(std::string_view image);

  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// Null if there is none of that name.
  const Section* find_section(std::string_view name) const;
  /// Empty if there is none of that name.
  std::string_view contents(std::string_view section) const;
  /// The same for a section of an object's debug information, with its offsets filled in.
  std::string relocated_contents(std::string_view section) const;

 private:
  std::string_view image_;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
};

/// Changes a shared library so that the loader runs neither its initialisers nor its finalisers.
/// The initialisers are still listed in its section `.init_array`.
void hide_initialisers(std::string& image);

}  // namespace ironsand::user_kernels
