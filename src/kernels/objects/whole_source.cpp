#include "kernels/objects/whole_source.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "core/fail.hpp"
#include "kernels/user/resolve.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::size_t max_source_bytes = 32 << 20;
constexpr std::size_t max_include_depth = 200;

/// One line of a file. `directive` is empty unless the line starts with one.
struct TextLine {
  std::string_view text, directive = {}, operand = {};
  /// It starts inside a comment, or continues the line before.
  bool is_inside = false;
};

std::string_view without_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r"), text.size()));
}

std::string_view first_word(std::string_view text) {
  const auto ends = [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; };
  return {text.begin(), std::ranges::find_if(text, ends)};
}

bool ends_in_comment(std::string_view line, bool in_comment) {
  bool in_string = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (in_comment) {
      in_comment = pair != "*/";
      i += in_comment ? 0 : 1;
    } else if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && pair == "//") {
      break;
    } else if (!in_string && pair == "/*") {
      in_comment = true;
      ++i;
    }
  }
  return in_comment;
}

std::vector<TextLine> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<TextLine> lines;
  bool in_comment = false, continues = false;
  while (!text.empty()) {
    TextLine line{text.substr(0, text.find('\n'))};
    text.remove_prefix(std::min(line.text.size() + 1, text.size()));
    line.is_inside = in_comment || continues;
    if (std::string_view rest = without_leading_space(line.text);
        !line.is_inside && rest.starts_with('#')) {
      rest = without_leading_space(rest.substr(1));
      line.directive = first_word(rest);
      line.operand = without_leading_space(rest.substr(line.directive.size()));
    }
    in_comment = ends_in_comment(line.text, in_comment);
    continues = line.text.ends_with('\\') || line.text.ends_with("\\\r");
    lines.push_back(line);
  }
  return lines;
}

bool is_pragma_once(const TextLine& line) {
  return line.directive == "pragma" && first_word(line.operand) == "once";
}

/// Whether one `#ifndef` with its `#define` encloses all the other directives.
bool has_include_guard(std::vector<TextLine> lines) {
  std::erase_if(lines, [](const TextLine& line) { return line.directive.empty(); });
  if (lines.size() < 3 || lines[0].directive != "ifndef" || lines[1].directive != "define" ||
      first_word(lines[0].operand) != first_word(lines[1].operand))
    return false;
  int depth = 0;
  for (const TextLine& line : lines) {
    depth += line.directive.starts_with("if") ? 1 : line.directive == "endif" ? -1 : 0;
    if (depth == 0) return &line == &lines.back();
  }
  return false;
}

/// The name by which Ironsand's own version of the file is included, if it has one.
std::optional<fs::path> own_version_of(const fs::path& file) {
  fs::path name = file.filename();
  if (name.stem() == "lut_based_ops" ||
      (name == "vec_math.h" && std::ranges::count(file, "aie_runtime_lib") != 0))
    return name;
  const std::size_t at = file.native().rfind("/aie_api/");
  if (at == std::string::npos) return std::nullopt;
  fs::path own = file.native().substr(at + 1);
  return fs::exists(header_directory() / own) ? std::optional(own) : std::nullopt;
}

class Inliner {
 public:
  Inliner(const std::vector<std::string>& flags, Location where)
      : flags_(flags), folders_(include_dirs_in(flags)), where_(where) {}

  WholeSource run(const fs::path& file, const std::string& text) && {
    for (std::size_t i = 0; i < flags_.size(); ++i) {
      const std::string& flag = flags_[i];
      const bool has_next = i + 1 < flags_.size();
      if (flag == "-include" && has_next) {
        const std::string& name = flags_[++i];
        if (!include('"' + name + '"', {})) whole_.text += fmt::format("#include \"{}\"\n", name);
      } else if (has_next && !include_dirs_in({flag, ""}).empty()) {
        ++i;
      } else {
        whole_.flags.push_back(flag);
      }
    }
    if (file.empty()) {
      add_text({}, text);
    } else {
      add_file(file);
    }
    if (needs_folders_) {
      if (!file.empty()) whole_.flags.insert(whole_.flags.end(), {"-iquote", file.parent_path()});
      for (const fs::path& folder : folders_)
        whole_.flags.insert(whole_.flags.end(), {"-idirafter", folder});
    }
    if (file.extension() == ".c") whole_.flags.insert(whole_.flags.begin(), {"-xc", "-std=gnu17"});
    return std::move(whole_);
  }

 private:
  /// `"name"` or `<name>` at the start of the operand, or of the macro that a flag makes of it.
  std::string_view header_name(std::string_view operand) {
    const std::string definition = fmt::format("-D{}=", first_word(operand));
    for (const std::string_view flag : flags_) {
      if (flag.starts_with(definition)) operand = flag.substr(definition.size());
    }
    const std::size_t end = operand.find(operand.starts_with('<') ? '>' : '"', 1);
    if ((operand.starts_with('<') || operand.starts_with('"')) && end != std::string_view::npos)
      return operand.substr(0, end + 1);
    needs_folders_ = true;
    return {};
  }

  /// Returns false for a header that is left to the compiler.
  bool include(std::string_view header, const fs::path& beside) {
    if (header.empty()) return false;
    const fs::path name = header.substr(1, header.size() - 2);
    std::vector<fs::path> folders = folders_;
    if (header.starts_with('"')) folders.insert(folders.begin(), beside);
    for (const fs::path& folder : folders) {
      std::error_code ignored;
      if (!fs::is_regular_file(folder / name, ignored)) continue;
      if (is_system_header(folder / name)) return false;
      add_file(folder / name);
      return true;
    }
    return false;
  }

  /// Whether every way to this point of the text has passed through the file already.
  bool was_included(const fs::path& file) {
    return std::ranges::any_of(guarded_[file], [&](const std::vector<int>& earlier) {
      return std::ranges::mismatch(earlier, branches_).in1 == earlier.end();
    });
  }

  void add_file(const fs::path& given) {
    const fs::path file = fs::canonical(given);
    if (const auto own = own_version_of(file)) {
      whole_.text += fmt::format("#include <{}>\n", own->string());
      return;
    }
    if (was_included(file)) return;
    // A file that includes itself under a condition can only be left to the compiler.
    if (std::ranges::count(open_, file) != 0) {
      whole_.text += fmt::format("#include \"{}\"\n", file.string());
      return;
    }
    const std::optional<std::string> text = read_file(file);
    if (!text) fail(Kind::kernel, where_, "cannot read '{}'", file.string());
    if (whole_.text.size() + text->size() > max_source_bytes || open_.size() == max_include_depth) {
      fail(Kind::kernel, where_,
           "with '{}', a kernel and its own headers pass {} MiB or {} levels of #include",
           file.string(), max_source_bytes >> 20, max_include_depth);
    }
    if (std::ranges::count(whole_.files, file) == 0) whole_.files.push_back(file);
    open_.push_back(file);
    add_text(file, *text);
    open_.pop_back();
  }

  void mark_line(const fs::path& file, std::size_t line) {
    if (file.empty() && whole_.files.empty()) return;
    whole_.text += fmt::format("#line {} \"", line);
    for (const char letter : file.empty() ? "source_string.cc" : file.native()) {
      if (letter == '"' || letter == '\\' || letter == '\n') whole_.text += '\\';
      whole_.text += letter == '\n' ? 'n' : letter;
    }
    whole_.text += "\"\n";
  }

  void add_text(const fs::path& file, std::string_view text) {
    const std::vector<TextLine> lines = lines_of(text);
    const bool is_once = std::ranges::any_of(lines, is_pragma_once);
    const bool has_guard = has_include_guard(lines);
    if (is_once || has_guard) guarded_[file].push_back(branches_);
    if (is_once)
      whole_.text += fmt::format("#ifndef ONCE_{0}\n#define ONCE_{0}\n", digest_of(file.native()));
    needs_folders_ |= text.find("__has_include(\"") != std::string_view::npos;

    const std::size_t outer = branches_.size();
    bool is_at_guard = has_guard, is_line_lost = true;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const TextLine& line = lines[i];
      if (!line.is_inside && std::exchange(is_line_lost, false)) mark_line(file, i + 1);
      std::string_view kept = is_pragma_once(line) ? "" : line.text;
      if (line.directive == "include" && include(header_name(line.operand), file.parent_path())) {
        mark_line(file, i + 1);
        kept = ends_in_comment(line.text, false) ? "/*" : "";
      } else if (line.directive.starts_with("if")) {
        if (!std::exchange(is_at_guard, false)) branches_.push_back(++branch_count_);
      } else if (line.directive.starts_with("el") || line.directive == "endif") {
        // The compiler skips the `#line` directives of a branch that it does not take.
        is_line_lost = true;
        if (branches_.size() > outer) branches_.pop_back();
        if (line.directive != "endif") branches_.push_back(++branch_count_);
      }
      whole_.text.append(kept).push_back('\n');
    }
    branches_.resize(outer);
    whole_.text += is_once ? "\n#endif\n" : "\n";
  }

  const std::vector<std::string>& flags_;
  const std::vector<fs::path> folders_;
  Location where_;
  WholeSource whole_;
  std::vector<fs::path> open_;
  /// The branches of conditions that are open, each with a number of its own.
  std::vector<int> branches_;
  int branch_count_ = 0;
  /// For a file that counts only once, the branches that were open wherever it was put.
  std::map<fs::path, std::vector<std::vector<int>>> guarded_;
  /// A macro names a header, so only the compiler can find it.
  bool needs_folders_ = false;
};

}  // namespace

WholeSource whole_source(const fs::path& file, const std::string& text,
                         const std::vector<std::string>& flags, Location where) {
  return Inliner(flags, where).run(file, text);
}

void embed_kernel_sources(ir::Design& design) {
  const LinkRequest request{design.device.architecture(), design.kernels, {}};
  std::vector<bool> is_called(design.kernels.size());
  for (const ir::Core& core : design.cores) {
    ir::walk(core.body.block, [&](const ir::Op& op) {
      if (const auto* call = op.as<ir::Call>()) is_called[call->kernel] = true;
    });
  }
  for (std::size_t i = 0; i < design.kernels.size(); ++i) {
    Kernel& kernel = design.kernels[i];
    if (!is_called[i]) continue;
    const Resolution resolution = resolve(kernel, request);
    const auto* function = std::get_if<SourceFunction>(&resolution);
    if (function == nullptr) continue;
    const Unit& unit = function->unit;
    KernelSource source{.text = unit.text,
                        .object_file = kernel.source().object_file,
                        .flags = unit.flags,
                        .symbol_prefix = kernel.source().symbol_prefix};
    if (!unit.file.empty() || !include_dirs_in(unit.flags).empty()) {
      WholeSource whole = whole_source(unit.file, unit.text, unit.flags, kernel.where());
      source.text = std::move(whole.text);
      source.flags = std::move(whole.flags);
    }
    kernel = {function->symbol, kernel.parameters(), std::move(source), kernel.where()};
  }
}

}  // namespace ironsand::user_kernels
