#include "kernels/user/ir/module.hpp"

#include <algorithm>
#include <charconv>
#include <set>

namespace ironsand::user_kernels::llvm_ir {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// The name that starts at `at` with "%" or "@".
Name name_at(std::string_view text, std::size_t at) {
  const bool is_quoted = text.substr(at + 1).starts_with('"');
  const std::size_t end = is_quoted ? text.find('"', at + 2) + 1 : text.find_first_of(" ,()]", at);
  return text.substr(at, end - at);
}

void add_operands(std::string_view text, std::vector<Name>& operands) {
  for (std::size_t at = text.find('%'); at != nowhere; at = text.find('%', at + 1)) {
    const Name name = name_at(text, at);
    const bool is_type = name.starts_with("%\"") || name.starts_with("%class.") ||
                         name.starts_with("%struct.") || name.starts_with("%union.");
    if (!is_type) operands.push_back(name);
  }
}

/// The function that a call or a definition names.
Name callee_in(std::string_view text) {
  const std::size_t at = text.find('@');
  if (at == nowhere) return {};
  const Name name = name_at(text, at);
  return text.substr(at + name.size()).starts_with('(') ? name.substr(1) : Name();
}

Instruction read_instruction(std::string_view line, std::size_t at) {
  Instruction instruction{at};
  line.remove_prefix(2);
  if (line.starts_with('%')) {
    instruction.result = name_at(line, 0);
    line.remove_prefix(instruction.result.size() + 3);
  }
  for (const std::string_view lead : {"tail ", "musttail ", "notail "}) {
    if (line.starts_with(lead)) line.remove_prefix(lead.size());
  }
  instruction.opcode = line.substr(0, line.find_first_of(" ,"));
  instruction.text = line.substr(std::min(line.size(), instruction.opcode.size() + 1));
  add_operands(instruction.text, instruction.operands);
  if (instruction.opcode == "call") instruction.callee = callee_in(instruction.text);
  instruction.location = static_cast<int>(number_after(line, "!dbg !"));
  return instruction;
}

void find_loops(Procedure& procedure, const std::map<std::string_view, int>& block_starts) {
  std::map<int, Loop> by_head;
  for (int i = 0; i < std::ssize(procedure.instructions); ++i) {
    const Instruction& instruction = procedure.instructions[i];
    if (instruction.opcode != "br") continue;
    for (const Name operand : instruction.operands) {
      const auto target = block_starts.find(operand.substr(1));
      if (target == block_starts.end() || target->second > i) continue;
      Loop& loop = by_head.try_emplace(target->second, Loop{target->second, i}).first->second;
      loop.last = i;
      ++loop.back_edges;
    }
  }
  // An outer loop starts first, so an inner one writes over it.
  for (const auto& [head, loop] : by_head) {
    const int outer = procedure.instructions[head].loop;
    if (outer >= 0) procedure.loops[outer].is_innermost = false;
    for (int i = loop.first; i <= loop.last; ++i) {
      procedure.instructions[i].loop = static_cast<int>(procedure.loops.size());
    }
    procedure.loops.push_back(loop);
  }
}

/// A string in metadata has each awkward byte as a backslash and two hexadecimal digits.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = static_cast<unsigned char>(text[i]);
    if (text.substr(i).starts_with("\\\\")) {
      ++i;
    } else if (text[i] == '\\' && i + 2 < text.size()) {
      std::from_chars(text.data() + i + 1, text.data() + i + 3, byte, 16);
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

}  // namespace

std::int64_t number_after(std::string_view text, std::string_view lead) {
  const std::size_t at = text.find(lead);
  std::int64_t number = -1;
  if (at != nowhere)
    std::from_chars(text.data() + at + lead.size(), text.data() + text.size(), number);
  return number;
}

bool is_one_of(std::string_view word, std::string_view list) {
  for (std::size_t at = 0; at < list.size();) {
    const std::size_t end = std::min(list.find(' ', at), list.size());
    if (list.substr(at, end - at) == word) return true;
    at = end + 1;
  }
  return false;
}

std::string_view Instruction::address() const {
  constexpr std::string_view lead = ", ptr ";
  const std::size_t at = text.find(lead);
  return at != nowhere ? name_at(text, at + lead.size()) : "";
}

std::string_view Instruction::stored() const {
  const std::string_view value = text.substr(0, text.find(", ptr "));
  return value.substr(value.rfind(' ') + 1);
}

std::string_view Instruction::type() const {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" ,"));
    if (word.starts_with('<') || word.starts_with('{') || word.starts_with('[') ||
        word.starts_with('%') ||
        is_one_of(word, "void ptr i1 i8 i16 i32 i64 i128 half bfloat float double x86_fp80")) {
      return word;
    }
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
  }
  return "";
}

std::optional<std::int64_t> Instruction::constant() const {
  const std::string_view value =
      opcode == "store" ? stored() : text.substr(std::min(text.find(", "), text.size() - 2) + 2);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  const bool is_whole = end == value.data() + value.size() || *end == ',';
  return error == std::errc() && is_whole ? std::optional(number) : std::nullopt;
}

const Instruction* Procedure::definition_of(std::string_view value) const {
  const auto found = definitions.find(value);
  return found != definitions.end() ? &instructions[found->second] : nullptr;
}

Module::Module(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    lines.push_back(line);
    const std::int64_t number = line.starts_with('!') ? number_after(line, "!") : -1;
    if (number < 0) continue;
    if (number >= std::ssize(nodes_)) nodes_.resize(number + 1);
    nodes_[number] = line.substr(line.find('=') + 2);
  }
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].starts_with("define ")) at = read_procedure(at);
  }
}

std::size_t Module::read_procedure(std::size_t at) {
  const Name name = callee_in(lines[at]);
  Procedure& procedure = procedures[name];
  procedure.name = name;
  procedure.origin = origin_of(static_cast<int>(number_after(lines[at], "!dbg !")));
  std::map<std::string_view, int> block_starts;
  int block = 0;
  for (++at; at < lines.size() && lines[at] != "}"; ++at) {
    const std::string_view line = lines[at];
    if (const Name callee = callee_in(line); !callee.empty()) procedure.callees.push_back(callee);
    if (procedure.origin == Origin::api || line.empty()) continue;
    const int count = static_cast<int>(procedure.instructions.size());
    if (has(line, "#dbg_") || has(line, "@llvm.dbg.")) {
      const std::size_t address = line.find("ptr %");
      if (address == nowhere) continue;
      procedure.variables[name_at(line, address + 4)] =
          static_cast<int>(number_after(line.substr(address), "!"));
    } else if (!line.starts_with(' ')) {
      block_starts[line.substr(0, line.find(':'))] = count;
      ++block;
    } else if (!line.starts_with("    ") && !line.starts_with("  ]")) {  // These continue a switch.
      Instruction& instruction = procedure.instructions.emplace_back(read_instruction(line, at));
      instruction.block = block;
      if (!instruction.result.empty()) procedure.definitions[instruction.result] = count;
    }
  }
  find_loops(procedure, block_starts);
  return at;
}

Origin Module::origin_of(int subprogram) const {
  // Most of `aie_api` has no debug information, so that its work counts as the user's line.
  const int file = link(subprogram, "file");
  if (file == no_node) return Origin::api;
  const auto [known, is_new] = origins_.try_emplace(file);
  if (is_new) {
    const std::string& name = file_name(file);
    known->second = !is_library_header(name) ? Origin::user
                    : is_system_header(name) ? Origin::system
                                             : Origin::api;
  }
  return known->second;
}

const Procedure* Module::find(Name name) const {
  const auto found = procedures.find(name);
  return found != procedures.end() ? &found->second : nullptr;
}

std::vector<const Procedure*> Module::reached_from(const Procedure& root) const {
  std::vector<const Procedure*> reached = {&root};
  std::set<const Procedure*> seen = {&root};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Name name : reached[next]->callees) {
      const Procedure* callee = find(name);
      if (callee != nullptr && seen.insert(callee).second) reached.push_back(callee);
    }
  }
  return reached;
}

std::string_view Module::node(int number) const {
  return number >= 0 && number < std::ssize(nodes_) ? nodes_[number] : "";
}

std::string_view Module::field(int number, std::string_view key) const {
  const std::string_view text = node(number);
  for (std::size_t at = text.find(key); at != nowhere; at = text.find(key, at + 1)) {
    if (at == 0 || (text[at - 1] != ' ' && text[at - 1] != '(')) continue;
    if (!text.substr(at + key.size()).starts_with(": ")) continue;
    const std::string_view value = text.substr(at + key.size() + 2);
    if (value.starts_with('"')) return value.substr(1, value.find('"', 1) - 1);
    return value.substr(0, value.find_first_of(",)"));
  }
  return "";
}

int Module::link(int number, std::string_view key) const {
  return static_cast<int>(number_after(field(number, key), "!"));
}

const std::string& Module::file_name(int file) const {
  const auto [known, is_new] = file_names_.try_emplace(file);
  if (is_new) {
    known->second =
        (fs::path(unescaped(field(file, "directory"))) / unescaped(field(file, "filename")))
            .lexically_normal();
  }
  return known->second;
}

SourceLine Module::line_of(int number) const {
  const std::int64_t line = number_after(field(number, "line"), "");
  const int file =
      link(number, "file") != no_node ? link(number, "file") : link(link(number, "scope"), "file");
  if (line <= 0 || file == no_node) return {};
  return {file_name(file), static_cast<std::uint32_t>(line)};
}

std::string Module::text() const {
  std::string whole;
  auto added = inserted_.begin();
  for (std::size_t at = 0; at <= lines.size(); ++at) {
    if (added != inserted_.end() && added->first == at) whole += (added++)->second;
    if (at < lines.size()) whole.append(lines[at]).push_back('\n');
  }
  return whole;
}

}  // namespace ironsand::user_kernels::llvm_ir
