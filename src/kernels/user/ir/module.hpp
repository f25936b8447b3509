#pragma once

// Reads the LLVM IR that clang writes before it optimises, in which the user's functions are still
// apart from those of `aie_api`. It keeps only what the studies of a kernel need.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/user/library.hpp"

namespace ironsand::user_kernels::llvm_ir {

using Name = std::string_view;

/// The number of a metadata node, or this for none.
constexpr int no_node = -1;

struct Instruction {
  /// Its index in `Module::lines`.
  std::size_t at;
  /// Such as "%5", or empty.
  Name result;
  std::string_view opcode;
  /// What follows the opcode.
  std::string_view text;
  /// The local names that it uses, labels included.
  std::vector<Name> operands;
  /// Without the "@".
  Name callee;
  int location = no_node;
  int block = 0;
  /// The innermost loop around it, or -1.
  int loop = -1;

  /// Of a load or a store. It starts with "%" unless it is a global or a constant.
  std::string_view address() const;
  /// Of a store.
  std::string_view stored() const;
  /// The type that a load or a call gives, or that a store writes.
  std::string_view type() const;
  /// The last operand of an arithmetic instruction or a comparison, or a store's value, if it is a
  /// literal integer.
  std::optional<std::int64_t> constant() const;
};

/// Clang lays blocks out in source order, so a loop is a range of instructions.
struct Loop {
  int first, last;
  int back_edges = 0;
  bool is_innermost = true;

  bool holds(int index) const { return first <= index && index <= last; }
};

enum class Origin { user, api, system };

struct Procedure {
  Name name;
  Origin origin = Origin::api;
  std::vector<Name> callees;
  // The rest is left empty for a function of `aie_api`.
  std::vector<Instruction> instructions;
  std::vector<Loop> loops;
  /// By result.
  std::unordered_map<Name, int> definitions;
  /// By address, the debug information of each variable of the source.
  std::unordered_map<Name, int> variables;

  /// Null for an argument, a global or a constant.
  const Instruction* definition_of(std::string_view value) const;
};

/// It points into the text that it was made from.
class Module {
 public:
  explicit Module(std::string_view text);

  /// Null unless the module has its body.
  const Procedure* find(Name name) const;
  /// The procedure and all that it can call, each once.
  std::vector<const Procedure*> reached_from(const Procedure& root) const;

  std::string_view node(int number) const;
  /// The value of `key: value` in a node, without quotes. Empty if there is none.
  std::string_view field(int number, std::string_view key) const;
  /// The same for a value that is another node.
  int link(int number, std::string_view key) const;
  /// Of a location, a variable or a function.
  SourceLine line_of(int number) const;

  /// Adds text that `text` will put before a line, or at the end.
  void insert_before(std::size_t line, std::string_view added) { inserted_[line] += added; }
  void append(std::string_view added) { inserted_[lines.size()] += added; }
  std::string text() const;

  std::vector<std::string_view> lines;
  std::map<Name, Procedure> procedures;

 private:
  std::size_t read_procedure(std::size_t at);
  Origin origin_of(int subprogram) const;
  const std::string& file_name(int file) const;

  std::vector<std::string_view> nodes_;
  mutable std::map<int, std::string> file_names_;
  mutable std::map<int, Origin> origins_;
  std::map<std::size_t, std::string> inserted_;
};

/// The number that follows `lead` in `text`, or -1.
std::int64_t number_after(std::string_view text, std::string_view lead);
inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// Whether the word is among those of a list that has a space between each two.
bool is_one_of(std::string_view word, std::string_view list);

}  // namespace ironsand::user_kernels::llvm_ir
