#include "kernels/user/reach.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "kernels/user/device_library.hpp"
#include "kernels/user/locate.hpp"
#include "os/shared_library.hpp"

namespace ironsand::user_kernels {
namespace {

/// A place in the object that refers to something.
struct Reference {
  std::uint32_t section = 0;
  std::uint64_t offset = 0;
};

/// Whether the line names the function, as the user would call it.
bool names_function(const SourceLine& where, std::string_view symbol) {
  const std::string text = text_of(where);
  for (const std::string_view name : {symbol, symbol.substr(0, symbol.size() - 1)}) {
    const std::size_t at = text.find(std::string(name) + "(");
    if (at != std::string::npos && (at == 0 || text[at - 1] != ':' ||
                                    std::string_view(text).substr(0, at).ends_with("std::"))) {
      return at == 0 || (std::isalpha(static_cast<unsigned char>(text[at - 1])) == 0);
    }
  }
  return false;
}

class ReferenceWalker {
 public:
  ReferenceWalker(const ElfFile& object, const DebugInfo& info, const fs::path& linked,
                  const std::vector<MathsCall>* maths, const Library& library)
      : object_(object), info_(info), linked_(linked), maths_(maths), library_(library) {
    for (const ElfFile::Symbol& symbol : object.symbols()) {
      if (symbol.is_function || symbol.is_variable) owners_.emplace(symbol.section, &symbol);
      if (symbol.name.starts_with(maths_label)) labels_.push_back(&symbol);
    }
    const ElfFile linked_file(library.bytes);
    for (const ElfFile::Symbol& symbol : linked_file.symbols()) {
      if (symbol.is_function) addresses_[symbol.name] = symbol.value;
    }
  }

  void describe(const ElfFile::Symbol& root, Function& function) {
    reached_from_ = {{root.section, {}}};
    std::vector<std::uint32_t> queue = {root.section};
    for (std::uint32_t i = 0; i < object_.sections().size(); ++i) {
      if (!object_.sections()[i].name.starts_with(".init_array")) continue;
      reached_from_[i] = {};
      queue.push_back(i);
    }
    std::map<SourceLine, std::vector<std::string>> missing;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const std::uint32_t section = queue[next];
      if (object_.sections()[section].is_data) add_data(section, function);
      for (const ElfFile::Relocation& relocation : object_.sections()[section].relocations) {
        const ElfFile::Symbol& symbol = object_.symbols().at(relocation.symbol);
        const Reference from{section, relocation.offset};
        if (symbol.section != 0) {
          if (reached_from_.emplace(symbol.section, from).second) queue.push_back(symbol.section);
        } else if (std::ranges::count(library_.strong_symbols, symbol.name) != 0) {
          continue;  // Another object of the library has it.
        } else if (symbol.is_undefined && is_missing_otherwise(symbol.name)) {
          missing[users_line(from, function)].emplace_back(symbol.name);
        } else if (maths_ == nullptr && is_missing_maths(symbol.name)) {
          // Only the text can tell the user's own call from one that `aie_api` makes for the host.
          const SourceLine where = users_line(from, function);
          if (names_function(where, symbol.name)) missing[where].emplace_back(symbol.name);
        }
      }
    }
    for (const ElfFile::Symbol* label : labels_) {
      const MathsCall* call = reached_from_.contains(label->section) ? call_at(*label) : nullptr;
      if (call != nullptr) missing[call->where].push_back(call->symbol);
    }
    for (const auto& [where, symbols] : missing) {
      function.findings.push_back(missing_calls(where, symbols));
    }
  }

 private:
  /// Null if the optimiser computed the result.
  const MathsCall* call_at(const ElfFile::Symbol& label) const {
    const std::string_view rest = label.name.substr(maths_label.size());
    std::size_t index = 0;
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), index).ptr;
    const bool is_made = rest.substr(end - rest.data()).starts_with(".0.");
    return is_made && maths_ != nullptr && index < maths_->size() ? &(*maths_)[index] : nullptr;
  }

  /// The user's line at the reference, or else at the nearest call that leads to it.
  SourceLine users_line(Reference from, const Function& function) {
    for (; from.section != 0; from = reached_from_.at(from.section)) {
      const auto owner = owners_.find(from.section);
      if (owner == owners_.end() || !addresses_.contains(owner->second->name)) continue;
      const std::uint64_t address =
          addresses_.at(owner->second->name) - owner->second->value + from.offset;
      const auto [known, is_new] = lines_.try_emplace(address);
      if (is_new) known->second = users_lines(linked_, {address}).front();
      if (known->second.line != 0) return known->second;
    }
    return function.where;
  }

  void add_data(std::uint32_t index, Function& function) const {
    const ElfFile::Section& section = object_.sections()[index];
    const auto owner = owners_.find(index);
    // The host's compiler keeps its own constants here, such as the lanes of a shuffle.
    if (section.name == ".rodata" && owner == owners_.end()) return;
    // The table of a local array has no symbol, and its section's name ends with the array's.
    const std::string symbol(owner != owners_.end() ? owner->second->name : section.name);
    std::string name = os::demangled(symbol);
    constexpr std::uint64_t least_bytes = 32;
    if (section.bytes < least_bytes || name.find("ironsand") != std::string::npos ||
        name.starts_with("aie::") || symbol.find("N3aie") != std::string::npos) {
      return;
    }
    while (!name.empty() && name.find_last_of('.') != std::string::npos &&
           name.find_first_not_of("0123456789", name.rfind('.') + 1) == std::string::npos) {
      name.resize(name.rfind('.'));  // Compilers number the names that would clash.
    }
    const std::string plain_name = name.substr(name.find_last_of(".:") + 1);
    StaticData data{owner != owners_.end() ? name : plain_name,
                    static_cast<std::int64_t>(section.bytes), function.where};
    std::uint64_t first = UINT64_MAX;
    for (const auto& [offset, entry] : info_.entries) {
      if (entry.tag != Tag::variable || entry.name != plain_name || offset > first) continue;
      if (is_library_header(info_.file_of(entry))) continue;
      first = offset;
      data.where = {info_.file_of(entry), entry.line};
    }
    function.statics.push_back(std::move(data));
  }

  const ElfFile& object_;
  const DebugInfo& info_;
  const fs::path& linked_;
  const std::vector<MathsCall>* maths_;
  const Library& library_;
  /// By section, the function or variable that it holds.
  std::map<std::uint32_t, const ElfFile::Symbol*> owners_;
  std::vector<const ElfFile::Symbol*> labels_;
  /// Of the functions in the linked library.
  std::map<std::string_view, std::uint64_t> addresses_;
  std::map<std::uint64_t, SourceLine> lines_;
  /// By section, for the function that is being described.
  std::map<std::uint32_t, Reference> reached_from_;
};

}  // namespace

void follow_references(const ElfFile& object, const DebugInfo& info, const fs::path& linked,
                       const std::vector<MathsCall>* maths, Library& library) {
  ReferenceWalker walker(object, info, linked, maths, library);
  for (const ElfFile::Symbol& symbol : object.symbols()) {
    const auto function = library.functions.find(std::string(symbol.name));
    if (!symbol.is_undefined && function != library.functions.end() &&
        function->second.is_described) {
      walker.describe(symbol, function->second);
    }
  }
}

}  // namespace ironsand::user_kernels
