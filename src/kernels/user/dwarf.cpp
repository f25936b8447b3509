#include "kernels/user/dwarf.hpp"

#include <stdexcept>

#include "kernels/user/files.hpp"

namespace ironsand::user_kernels {
namespace {

struct Abbreviation {
  Tag tag{};
  bool has_children = false;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes_and_forms;
};

std::unordered_map<std::uint64_t, Abbreviation> read_abbreviations(ByteReader reader) {
  std::unordered_map<std::uint64_t, Abbreviation> table;
  while (const std::uint64_t code = reader.varint()) {
    Abbreviation& abbreviation = table[code];
    abbreviation.tag = static_cast<Tag>(reader.varint());
    abbreviation.has_children = reader.read<std::uint8_t>() != 0;
    while (const std::uint64_t attribute = reader.varint()) {
      abbreviation.attributes_and_forms.emplace_back(attribute, reader.varint());
    }
    reader.varint();
  }
  return table;
}

struct AttributeValue {
  std::uint64_t number = 0;
  std::string_view bytes = {};
  bool is_constant = false;
};

AttributeValue read_value(ByteReader& in, std::uint64_t form, std::string_view strings) {
  switch (form) {
    case 0x0b:  // data1
      return {in.read<std::uint8_t>(), {}, true};
    case 0x05:  // data2
      return {in.read<std::uint16_t>(), {}, true};
    case 0x06:  // data4
      return {in.read<std::uint32_t>(), {}, true};
    case 0x07:  // data8
      return {in.read<std::uint64_t>(), {}, true};
    case 0x0d:  // sdata
    case 0x0f:  // udata
      return {in.varint(), {}, true};
    case 0x0c:  // flag
      return {in.read<std::uint8_t>()};
    case 0x19:  // flag_present
      return {1};
    case 0x10:  // ref_addr
    case 0x13:  // ref4
    case 0x17:  // sec_offset
      return {in.read<std::uint32_t>()};
    case 0x01:  // addr
    case 0x20:  // ref_sig8
      return {in.read<std::uint64_t>()};
    case 0x08:  // string
      return {0, in.text()};
    case 0x0e:  // strp
      return {0, ByteReader(strings, in.read<std::uint32_t>()).text()};
    case 0x0a:  // block1
      return {0, in.take(in.read<std::uint8_t>())};
    case 0x03:  // block2
      return {0, in.take(in.read<std::uint16_t>())};
    case 0x04:  // block4
      return {0, in.take(in.read<std::uint32_t>())};
    case 0x09:  // block
    case 0x18:  // exprloc
      return {0, in.take(in.varint())};
    default:
      throw std::out_of_range("form");
  }
}

/// Whether a location is a register plus an offset, and no more.
bool is_frame_address(std::string_view expression) {
  if (expression.empty()) return false;
  ByteReader reader(expression);
  const auto operation = reader.read<std::uint8_t>();
  if (operation != 0x91 && (operation < 0x70 || operation > 0x8f)) return false;  // fbreg, breg
  reader.varint();
  return reader.position() == expression.size();
}

void set_attribute(Entry& entry, std::uint64_t attribute, const AttributeValue& value) {
  const auto number = static_cast<std::int64_t>(value.number);
  // clang-format off
  switch (attribute) {
    case 0x02: entry.in_frame = is_frame_address(value.bytes); break;   // location
    case 0x03: entry.name = value.bytes; break;
    case 0x0b: entry.bytes = number; break;                             // byte_size
    case 0x11: case 0x55: entry.has_code = true; break;                 // low_pc, ranges
    case 0x2f: entry.count = value.is_constant ? number + 1 : 0; break; // upper_bound
    case 0x31: case 0x47: entry.origin = value.number; break;           // and specification
    case 0x37: entry.count = value.is_constant ? number : 0; break;
    case 0x38: entry.offset = number; break;                            // data_member_location
    case 0x3a: entry.file = number; break;
    case 0x3b: entry.line = number; break;
    case 0x3c: entry.is_declaration = true; break;
    case 0x3e: entry.encoding = number; break;
    case 0x49: entry.type = value.number; break;
    case 0x6e: entry.symbol = value.bytes; break;                       // linkage_name
    case 0x88: entry.alignment = number; break;
    case 0x2107: entry.is_vector = true; break;
    default: break;
  }
  // clang-format on
}

/// The file table at the head of a line program. Files count from 1.
std::vector<std::string> read_file_names(ByteReader reader, const fs::path& working_directory) {
  reader.take(4);
  if (reader.read<std::uint16_t>() == 4) reader.take(1);
  reader.take(8);
  reader.take(reader.read<std::uint8_t>() - 1U);
  std::vector<fs::path> folders = {working_directory};
  for (auto name = reader.text(); !name.empty(); name = reader.text()) {
    folders.push_back(working_directory / name);
  }
  std::vector<std::string> files = {""};
  for (auto name = reader.text(); !name.empty(); name = reader.text()) {
    files.push_back((folders.at(reader.varint()) / name).lexically_normal());
    reader.varint();
    reader.varint();
  }
  return files;
}

void read_unit(const ElfFile& object, DebugInfo& info) {
  constexpr std::uint64_t compilation_directory = 0x1b;
  const std::string_view strings = object.contents(".debug_str");
  ByteReader reader(info.section);
  const std::size_t end = reader.read<std::uint32_t>() + 4;
  if (reader.read<std::uint16_t>() != 4) return;
  const auto abbreviations = read_abbreviations(
      ByteReader(object.contents(".debug_abbrev"), reader.read<std::uint32_t>()));
  reader.take(1);

  fs::path working_directory;
  std::vector<Entry*> parents;
  while (reader.position() < end) {
    const std::uint64_t offset = reader.position();
    const std::uint64_t code = reader.varint();
    if (code == 0) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    const Abbreviation& abbreviation = abbreviations.at(code);
    Entry& entry = info.entries[offset];
    entry.tag = abbreviation.tag;
    for (const auto& [attribute, form] : abbreviation.attributes_and_forms) {
      const AttributeValue value = read_value(reader, form, strings);
      if (attribute == compilation_directory) working_directory = value.bytes;
      set_attribute(entry, attribute, value);
    }
    if (!parents.empty()) parents.back()->children.push_back(offset);
    if (abbreviation.has_children) parents.push_back(&entry);
  }
  info.files = read_file_names(ByteReader(object.contents(".debug_line")), working_directory);
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& object) : section(object.relocated_contents(".debug_info")) {
  try {
    read_unit(object, *this);
  } catch (const std::out_of_range&) {
    // Kernels still run, called by their declared types and with no stack estimate.
    entries.clear();
  }
}

const Entry& DebugInfo::at(std::uint64_t offset) const {
  static const Entry none;
  const auto found = entries.find(offset);
  return found != entries.end() ? found->second : none;
}

const Entry& DebugInfo::declaration_of(const Entry& entry) const {
  return entry.origin != 0 ? declaration_of(at(entry.origin)) : entry;
}

const Entry& DebugInfo::plain(std::uint64_t type) const {
  const Entry& entry = at(type);
  const bool is_wrapper = entry.tag == Tag::type_alias || entry.tag == Tag::const_type ||
                          entry.tag == Tag::volatile_type || entry.tag == Tag::restrict_type ||
                          (entry.tag == Tag::enumeration_type && entry.type != 0);
  return is_wrapper ? plain(entry.type) : entry;
}

std::string DebugInfo::file_of(const Entry& entry) const {
  return entry.file < files.size() ? files[entry.file] : "";
}

}  // namespace ironsand::user_kernels
