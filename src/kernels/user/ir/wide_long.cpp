#include "kernels/user/ir/wide_long.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "kernels/user/data_model.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::user_kernels::llvm_ir {
namespace {

/// What the text of one line says, which the IR does not: there, `long` and `int64_t` are one type.
struct Spelling {
  bool has_long = false, has_fixed_64 = false;
  bool measures_long = false, shifts_long_literal = false;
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
        word == "double") {
      spelling.has_fixed_64 = true;
    }
    if (word == "long" || (ells == 1 && word.size() < 10)) spelling.has_long = true;
    if (ells == 1 && word.size() < 10 && words[i + 1] == "<" && words[i + 2] == "<" &&
        number_after(words[i + 3], "") >= 32) {
      spelling.shifts_long_literal = true;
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

class WideLongFinder {
 public:
  WideLongFinder(const Module& module, const Procedure& procedure)
      : module_(module), procedure_(procedure) {
    for (const auto& [address, variable] : procedure.variables) {
      if (is_long(module.link(variable, "type"))) long_variables_.insert(address);
    }
  }

  std::vector<Finding> run() {
    for (const Instruction& in : procedure_.instructions) {
      const Spelling& spelling = spelling_at(in);
      if (spelling.measures_long) note(in, "takes the size of a long or a pointer");
      if (spelling.shifts_long_literal) note(in, "shifts a long by 32 bits or more");
      if (has(in.text, "i64")) follow(in, spelling);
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
      if (value > UINT32_MAX || value < INT32_MIN) note(in, "keeps more than 32 bits in a long");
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

  void note(const Instruction& in, const std::string& deed) {
    const Finding finding{module_.line_of(in.location),
                          deed + ", which has 64 bits here and 32 on the device",
                          "use int64_t or int32_t, whichever is meant"};
    const auto is_same_line = [&](const Finding& other) { return other.where == finding.where; };
    if (std::ranges::none_of(findings_, is_same_line)) findings_.push_back(finding);
  }

  const Module& module_;
  const Procedure& procedure_;
  std::map<SourceLine, Spelling> spellings_;
  std::set<Name> long_variables_;
  /// Values by their type on the device, and those that come of 32-bit elements.
  std::set<Name> longs_, fixed_, elements_, products_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_wide_longs(const Module& module, const Procedure& procedure) {
  return WideLongFinder(module, procedure).run();
}

}  // namespace ironsand::user_kernels::llvm_ir
