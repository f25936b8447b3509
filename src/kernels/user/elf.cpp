#include "kernels/user/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>

namespace ironsand::user_kernels {
namespace {

template <class Entry>
std::vector<Entry> read_table(std::string_view image, std::size_t offset, std::size_t bytes) {
  std::vector<Entry> entries;
  for (ByteReader reader(image, offset); reader.position() < offset + bytes;) {
    entries.push_back(reader.read<Entry>());
  }
  return entries;
}

ElfFile::Symbol symbol_from(const Elf64_Sym& symbol, std::string_view name) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  const int binding = ELF64_ST_BIND(symbol.st_info);
  const bool is_defined = symbol.st_shndx != SHN_UNDEF;
  const int visibility = ELF64_ST_VISIBILITY(symbol.st_other);
  return {.name = name,
          .section = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0U,
          .value = symbol.st_value,
          .is_undefined = !is_defined && !name.empty(),
          .is_function = type == STT_FUNC,
          .is_variable = type == STT_OBJECT,
          .is_exported = is_defined && binding != STB_LOCAL && visibility != STV_HIDDEN,
          .is_strong = is_defined && binding == STB_GLOBAL};
}

}  // namespace

ElfFile::ElfFile(std::string_view image) : image_(image) {
  const auto header = ByteReader(image).read<Elf64_Ehdr>();
  const auto headers =
      read_table<Elf64_Shdr>(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto name_at = [&](std::size_t table, std::size_t offset) {
    return ByteReader(image, headers.at(table).sh_offset + offset).text();
  };
  for (const Elf64_Shdr& section : headers) {
    const bool is_stored = section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOBITS;
    sections_.push_back(
        {name_at(header.e_shstrndx, section.sh_name), section.sh_addr, section.sh_offset,
         section.sh_size, (section.sh_flags & SHF_EXECINSTR) != 0,
         is_stored && (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_MERGE)) == SHF_ALLOC});
  }
  for (const Elf64_Shdr& section : headers) {
    if (section.sh_type == SHT_SYMTAB) {
      for (const auto& symbol : read_table<Elf64_Sym>(image, section.sh_offset, section.sh_size)) {
        symbols_.push_back(symbol_from(symbol, name_at(section.sh_link, symbol.st_name)));
      }
    } else if (section.sh_type == SHT_RELA && header.e_type == ET_REL) {
      for (const auto& entry : read_table<Elf64_Rela>(image, section.sh_offset, section.sh_size)) {
        sections_.at(section.sh_info)
            .relocations.push_back(
                {entry.r_offset, static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info)),
                 static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)), entry.r_addend});
      }
    }
  }
}

const ElfFile::Section* ElfFile::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? &*found : nullptr;
}

std::string_view ElfFile::contents(std::string_view section) const {
  const Section* found = find_section(section);
  return found != nullptr ? image_.substr(found->offset, found->bytes) : "";
}

std::string ElfFile::relocated_contents(std::string_view section) const {
  const Section* found = find_section(section);
  if (found == nullptr) return "";
  std::string bytes(contents(section));
  for (const Relocation& relocation : found->relocations) {
    // Offsets into other sections have 32 bits. The wider ones are addresses, which nothing reads.
    if (relocation.type != R_X86_64_32 && relocation.type != R_AARCH64_ABS32) continue;
    const auto value =
        static_cast<std::uint32_t>(symbols_.at(relocation.symbol).value + relocation.addend);
    bytes.replace(relocation.offset, sizeof value, reinterpret_cast<const char*>(&value),
                  sizeof value);
  }
  return bytes;
}

void hide_initialisers(std::string& image) {
  const ElfFile file(image);
  const ElfFile::Section* dynamic = file.find_section(".dynamic");
  if (dynamic == nullptr) return;
  std::size_t at = dynamic->offset;
  for (const Elf64_Dyn& entry : read_table<Elf64_Dyn>(image, at, dynamic->bytes)) {
    if (entry.d_tag == DT_INIT_ARRAYSZ || entry.d_tag == DT_FINI_ARRAYSZ) {
      std::fill_n(&image[at + offsetof(Elf64_Dyn, d_un)], sizeof entry.d_un, '\0');
    }
    at += sizeof entry;
  }
}

}  // namespace ironsand::user_kernels
