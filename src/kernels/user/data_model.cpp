#include "kernels/user/data_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/allocate.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::int64_t device_word_bytes = 4;

}  // namespace

bool has_fixed_width(std::string_view alias) {
  return alias.ends_with("64_t") || alias.ends_with("intmax_t");
}

bool is_plain_long(std::string_view name) {
  return name == "long" || name == "long int" || name == "unsigned long" ||
         name == "long unsigned int";
}

DataModel::DataModel(const DebugInfo& info) : info_(info) {
  for (const auto& [offset, entry] : info.entries) {
    if (entry.tag != Tag::variable && entry.tag != Tag::member) continue;
    const Entry* type = &info.plain(entry.type);
    while (type->tag == Tag::array_type) type = &info.plain(type->type);
    if (type->is_record()) instantiated_.insert(type);
  }
}

DataModel::Layout DataModel::device_layout(std::uint64_t type) const {
  const Entry& entry = info_.at(type);
  if (entry.tag == Tag::pointer_type || entry.tag == Tag::reference_type ||
      (entry.tag == Tag::base_type && is_plain_long(entry.name))) {
    return {device_word_bytes, true};
  }
  if (entry.tag == Tag::type_alias && has_fixed_width(entry.name)) return {8};
  if (&info_.plain(type) != &entry) return device_layout(entry.type);
  if (entry.tag == Tag::array_type) {
    Layout layout = device_layout(entry.type);
    for (const std::uint64_t extent : entry.children) layout.bytes *= info_.at(extent).count;
    return layout;
  }
  if (!entry.is_record() || is_library_header(info_.file_of(entry))) {
    return {entry.bytes};
  }
  // The host's own offsets show where it has padded to 8, so packing needs no rule here.
  Layout whole{entry.bytes};
  std::int64_t host_end = 0;
  for (const std::uint64_t child : entry.children) {
    const Entry& member = info_.at(child);
    if (member.tag != Tag::member || member.is_declaration) continue;
    const Layout part = device_layout(member.type);
    const Entry& plain = info_.plain(member.type);
    const bool is_padded = plain.tag == Tag::base_type && plain.bytes == 8 &&
                           member.alignment == 0 && host_end > 0 &&
                           member.offset - round_up(host_end, device_word_bytes) == 4;
    whole.differs = whole.differs || part.differs || is_padded;
    host_end = member.offset + part.bytes;
  }
  return whole;
}

void DataModel::check_pointer(const Entry& variable, bool is_argument,
                              std::vector<Finding>& findings) const {
  const Entry& pointer = info_.plain(variable.type);
  if (pointer.tag != Tag::pointer_type && pointer.tag != Tag::reference_type) return;
  const Entry& target = info_.plain(pointer.type);
  // Any other pointer may be to the kernel's own data, whose layout does not matter.
  const bool is_over_buffer =
      is_argument || (target.is_record() && !instantiated_.contains(&target));
  const SourceLine where{info_.file_of(variable), variable.line};
  if (!is_over_buffer || variable.line == 0 || is_library_header(where.file) ||
      !device_layout(pointer.type).differs) {
    return;
  }
  const Finding finding{
      where,
      fmt::format("reads its data through '{}', which points to {}", variable.name,
                  target.is_record() ? "a struct that has another layout on the device"
                                     : "elements that have 8 bytes here and 4 on the device"),
      "a core's long, size_t and pointers have 4 bytes, and its int64_t and double are aligned to "
      "4; use types of fixed width, with the widest members first"};
  if (std::ranges::count(findings, finding) == 0) findings.push_back(finding);
}

void DataModel::check_scope(const Entry& scope, bool is_kernel,
                            std::vector<Finding>& findings) const {
  for (const std::uint64_t child : scope.children) {
    const Entry& entry = info_.at(child);
    if (entry.tag == Tag::variable || (entry.tag == Tag::formal_parameter && is_kernel)) {
      check_pointer(info_.declaration_of(entry), entry.tag != Tag::variable, findings);
    } else if (entry.tag == Tag::lexical_block || entry.tag == Tag::inlined_subroutine) {
      check_scope(entry, false, findings);
    }
  }
}

std::vector<Finding> DataModel::check(const Entry& function) const {
  std::vector<Finding> findings;
  check_scope(function, true, findings);
  return findings;
}

}  // namespace ironsand::user_kernels
