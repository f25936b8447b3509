#include "kernels/user/ir/wide_long.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include "kernels/user/data_model.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::user_kernels::llvm_ir {
namespace {

/// What the text of one line says, which the IR does not: there, `long` and `int64_t` are one type.
struct Spelling {
  bool has_long = false, has_fixed_64 = false;
  bool measures_long = false, shifts_long_literal = false, casts_to_long_pointer = false;
};

std::vector<std::string> words_of(std::string_view text) {
  text = text.substr(0, text.find("//"));
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_letter(text[i]) && i > 0 && is_letter(text[i - 1])) {
      words.back() += text[i];
    } else if (std::isspace(static_cast<unsigned char>(text[i])) == 0) {
      words.emplace_back(1, text[i]);
    }
  }
  return words;
}

bool is_name(const std::string& word) {
  return !word.empty() && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
}

/// Whether a cast starts at that word, to an alias that may stand for `int64_t`.
bool casts_to_alias(const std::vector<std::string>& words, std::size_t i) {
  const auto is_alias = [](const std::string& word) {
    return is_name(word) && !is_one_of(word, "long unsigned short char float size_t") &&
           !word.starts_with("int") && !word.starts_with("uint");
  };
  if (words[i] == "static_cast") return is_alias(words[i + 2]);
  const bool is_call = i > 0 && is_name(words[i - 1]) && words[i - 1] != "return";
  return words[i] == "(" && !is_call && is_alias(words[i + 1]) && words[i + 2] == ")";
}

Spelling spelling_of(const SourceLine& where) {
  std::vector<std::string> words = words_of(text_of(where));
  const std::size_t count = words.size();
  words.resize(count + 8);
  Spelling spelling;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& word = words[i];
    const bool is_number = std::isdigit(static_cast<unsigned char>(word[0])) != 0;
    const auto ells = is_number ? std::ranges::count(word, 'L') + std::ranges::count(word, 'l') : 0;
    if ((word == "long" && words[i + 1] == "long") || has_fixed_width(word) || ells == 2 ||
        word == "double" || casts_to_alias(words, i)) {
      spelling.has_fixed_64 = true;
    }
    if (word == "long" || (ells == 1 && word.size() < 10)) spelling.has_long = true;
    if (ells == 1 && word.size() < 10 && words[i + 1] == "<" && words[i + 2] == "<" &&
        number_after(words[i + 3], "") >= 32) {
      spelling.shifts_long_literal = true;
    }
    if (word == "long" && i > 0 && words[i - 1] != "long" && words[i + 1] == "*" &&
        is_one_of(words[i + 2], ") >") && words[i + 3] != "&") {
      spelling.casts_to_long_pointer = true;
    }
    if (word == "sizeof" && words[i + 1] == "(") {
      const std::size_t type = i + (words[i + 2] == "unsigned" ? 3 : 2);
      const bool is_word = is_one_of(words[type], "long size_t ptrdiff_t intptr_t uintptr_t");
      spelling.measures_long |=
          (is_word && words[type + 1] == ")") || (words[type + 1] == "*" && words[type + 2] == ")");
    }
  }
  return spelling;
}

bool fits_32_bits(std::int64_t value) { return INT32_MIN <= value && value <= UINT32_MAX; }

/// Whether the low 32 bits of the result depend on the high bits of an operand.
bool uses_high_bits(const Instruction& in) {
  if (in.opcode == "urem") {
    return !std::has_single_bit(static_cast<std::uint64_t>(in.constant().value_or(0)));
  }
  return is_one_of(in.opcode, "lshr ashr sdiv udiv srem icmp sitofp uitofp");
}

class WideLongFinder {
 public:
  WideLongFinder(Module& module, const Procedure& procedure, bool adds_checks)
      : module_(module), procedure_(procedure), adds_checks_(adds_checks) {
    for (const auto& [address, variable] : procedure.variables) {
      const int type = module.link(variable, "type");
      if (is_long(type)) long_variables_.insert(address);
      if (module.field(type, "name").ends_with("intptr_t")) unchecked_.insert(address);
    }
  }

  std::vector<Finding> run() {
    for (const Instruction& in : procedure_.instructions) {
      const Spelling& spelling = spelling_at(in);
      if (spelling.measures_long) note(in, "takes the size of a long or a pointer");
      if (spelling.shifts_long_literal) note(in, "shifts a long by 32 bits or more");
      if (!has(in.text, "i64")) continue;
      if (spelling.casts_to_long_pointer && is_one_of(in.opcode, "load store getelementptr") &&
          in.type() == "i64") {
        note(in, "casts a pointer to one to long");
      }
      follow(in, spelling);
      if (adds_checks_) add_checks(in);
    }
    return std::move(findings_);
  }

 private:
  bool is_long(int type) const {
    for (; type != no_node; type = module_.link(type, "baseType")) {
      const std::string_view name = module_.field(type, "name");
      if (has_fixed_width(name)) return false;
      if (!is_one_of(module_.field(type, "tag"),
                     "DW_TAG_typedef DW_TAG_const_type DW_TAG_volatile_type")) {
        return is_plain_long(name);
      }
    }
    return false;
  }

  const Spelling& spelling_at(const Instruction& in) {
    const SourceLine where = module_.line_of(in.location);
    const auto [known, is_new] = spellings_.try_emplace(where);
    if (is_new && where.line != 0) known->second = spelling_of(where);
    return known->second;
  }

  /// Whether it is a 32-bit element of an array, made wider.
  bool is_widened_element(const Instruction& in) const {
    if (!is_one_of(in.opcode, "sext zext") || in.type() != "i32" || in.operands.empty())
      return false;
    const Instruction* load = procedure_.definition_of(in.operands.front());
    return load != nullptr && load->opcode == "load" &&
           !procedure_.variables.contains(load->address());
  }

  /// The text is read once from the top, which is enough to follow a sum into its shift.
  void follow(const Instruction& in, const Spelling& spelling) {
    const auto any_in = [&](const std::set<Name>& names) {
      return std::ranges::any_of(in.operands, [&](Name name) { return names.contains(name); });
    };
    if (in.opcode == "store") {
      if (!long_variables_.contains(in.address())) return;
      const std::int64_t value = in.constant().value_or(0);
      const bool is_limit = value == INT64_MAX || value == INT64_MIN;  // As LONG_MAX is on both.
      if (!is_limit && !fits_32_bits(value)) note(in, "keeps more than 32 bits in a long");
      for (std::set<Name>* kind : {&elements_, &products_}) {
        if (kind->contains(in.stored())) kind->insert(in.address());
      }
      return;
    }
    if (is_widened_element(in) || (in.opcode == "load" && any_in(elements_)))
      elements_.insert(in.result);
    const bool is_cast = is_one_of(in.opcode, "sext zext ptrtoint") && spelling.has_long;
    const bool is_fixed = spelling.has_fixed_64 || any_in(fixed_) ||
                          (in.opcode == "load" && !long_variables_.contains(in.address()));
    if (in.result.empty()) return;
    if (is_fixed) {
      fixed_.insert(in.result);
      return;
    }
    if (!is_cast && !any_in(longs_) && !any_in(long_variables_)) return;
    longs_.insert(in.result);
    if (any_in(products_) || (in.opcode == "mul" && any_in(elements_) && !in.constant())) {
      products_.insert(in.result);
    }
    if (is_one_of(in.opcode, "shl lshr ashr") && in.constant().value_or(0) >= 32) {
      note(in, "shifts a long by 32 bits or more");
    } else if (is_one_of(in.opcode, "lshr ashr sdiv udiv") && any_in(products_)) {
      note(in, "uses the high bits of a product of 32-bit elements, made in a long");
    }
  }

  /// Has the running kernel test each long whose high bits the instruction uses.
  void add_checks(const Instruction& in) {
    const bool is_store = in.opcode == "store";
    const bool is_unchecked =
        is_one_of(in.opcode, "ptrtoint call") ||
        (!is_store && !fits_32_bits(in.constant().value_or(0))) ||
        std::ranges::any_of(in.operands, [&](Name name) { return unchecked_.contains(name); });
    if (is_unchecked) {
      if (const Name name = is_store ? in.address() : in.result; !name.empty())
        unchecked_.insert(name);
      return;
    }
    if (in.type() != "i64" || !uses_high_bits(in) || in.location == no_node ||
        has_finding_at(module_.line_of(in.location))) {
      return;
    }
    const bool is_signed = in.opcode == "icmp" ? in.text.starts_with('s')
                                               : is_one_of(in.opcode, "ashr sdiv srem sitofp");
    for (const Name operand : in.operands) {
      if (!longs_.contains(operand)) continue;
      module_.insert_before(
          in.at, fmt::format("  call void @ironsand_check_long(i64 {}, i32 {:d}), !dbg !{}\n",
                             operand, is_signed, in.location));
    }
  }

  bool has_finding_at(const SourceLine& where) const {
    return std::ranges::any_of(findings_, [&](const Finding& each) { return each.where == where; });
  }

  void note(const Instruction& in, const std::string& deed) {
    const Finding finding{module_.line_of(in.location),
                          deed + ", which has 64 bits here and 32 on the device",
                          "use int64_t or int32_t, whichever is meant"};
    if (!has_finding_at(finding.where)) findings_.push_back(finding);
  }

  Module& module_;
  const Procedure& procedure_;
  bool adds_checks_;
  std::map<SourceLine, Spelling> spellings_;
  std::set<Name> long_variables_;
  /// Values by their type on the device, and those that come of 32-bit elements.
  std::set<Name> longs_, fixed_, elements_, products_;
  /// Addresses, which are large only here, and values that may be no longs after all.
  std::set<Name> unchecked_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_wide_longs(Module& module, const Procedure& procedure, bool adds_checks) {
  return WideLongFinder(module, procedure, adds_checks).run();
}

}  // namespace ironsand::user_kernels::llvm_ir
