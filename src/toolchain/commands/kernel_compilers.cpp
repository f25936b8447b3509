// Peano and Chess differ only in how they are told the architecture, and in their own flags.

#include <algorithm>
#include <optional>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "kernels/objects/object_file.hpp"
#include "kernels/objects/whole_source.hpp"
#include "kernels/user/compiler.hpp"
#include "toolchain/commands/commands.hpp"

namespace ironsand::toolchain {
namespace {

namespace fs = std::filesystem;

struct KernelJob {
  std::optional<Architecture> architecture;
  bool is_cxx = true;
  /// From `-x`.
  std::string language = {};
  bool stops_at_object = false, writes_object = true;
  CommandLine sources = {};
  /// Those that change what the source means.
  CommandLine flags = {};
  std::string output = {};

  bool lists_headers = false, adds_phony_rules = false;
  std::string depfile = {}, rule_target = {};
};

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, word) != 0;
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

Architecture architecture_named(std::string_view triple) {
  const std::string_view name = triple.substr(0, triple.find('-'));
  if (name == "aie2" || name == "AIE2") return Architecture::aie2;
  if (name == "aie2p" || name == "AIE2P") return Architecture::aie2p;
  fail(Kind::unsupported, Location::unknown(),
       "kernels for '{}': an NPU is aie2 (NPU1) or aie2p (NPU2)", triple);
}

void read_option_with_value(KernelJob& job, const std::string& name, const std::string& value) {
  if (name == "-o") {
    job.output = value;
  } else if (name == "-target" || name == "--target") {
    job.architecture = architecture_named(value);
  } else if (name == "-x") {
    job.language = value;
  } else if (name == "-MF") {
    job.depfile = value;
  } else if (name == "-MT" || name == "-MQ") {
    job.rule_target = value;
  } else if (name == "-D" || name == "-U") {
    job.flags.push_back(name + value);
  } else if (name == "-I" || name.starts_with("-i")) {
    job.flags.insert(job.flags.end(), {name, value});
  }
}

bool changes_meaning(std::string_view flag) {
  return starts_with_any(flag, {"-I", "-isystem", "-iquote", "-D", "-U", "-fwrapv", "-fconstexpr-",
                                "-ftemplate-depth", "-fbracket-depth"}) ||
         is_one_of(flag,
                   {"-std=c++2b", "-std=c++23", "-std=gnu++2b", "-std=gnu++23", "-fsigned-char",
                    "-fno-signed-char", "-funsigned-char", "-fno-unsigned-char", "-fshort-enums"});
}

/// Warnings, optimisation and the device's back end have no bearing on a virtual NPU.
bool only_tunes_code(std::string_view flag) {
  if (flag.starts_with("-Wp,")) return false;
  return starts_with_any(flag, {"-W", "-O", "-f", "-m", "-g", "-R", "-std=", "--std=", "-Q",
                                "-save-temps", "+"}) ||
         is_one_of(flag, {"-v", "-w", "-d", "-pedantic", "-pipe", "-nostdlib", "--verbose"});
}

void read_command_line(KernelJob& job, std::span<const std::string> words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& flag = *word;
    if (is_one_of(flag, {"-o",         "-target",  "--target", "-x",      "-MF",      "-MT",
                         "-MQ",        "-D",       "-U",       "-I",      "-isystem", "-iquote",
                         "-idirafter", "-include", "-mllvm",   "-Xclang", "+w",       "+P",
                         "+o",         "-C",       "-P",       "-p"})) {
      if (++word == words.end()) reject(Location::unknown(), "{} needs a value", flag);
      read_option_with_value(job, flag, *word);
    } else if (flag.starts_with("--target=")) {
      job.architecture = architecture_named(flag.substr(flag.find('=') + 1));
    } else if (changes_meaning(flag)) {
      job.flags.push_back(flag);
    } else if (starts_with_any(flag, {"-o", "-x"})) {
      read_option_with_value(job, flag.substr(0, 2), flag.substr(2));
    } else if (is_one_of(flag, {"-c", "-emit-llvm", "-fsyntax-only"})) {
      job.stops_at_object = true;
      job.writes_object &= flag != "-fsyntax-only";
    } else if (is_one_of(flag, {"-MD", "-MMD", "-MP"})) {
      (flag == "-MP" ? job.adds_phony_rules : job.lists_headers) = true;
    } else if (flag == "-S" && std::ranges::count(words, "-emit-llvm") == 0) {
      fail(Kind::unsupported, Location::unknown(), "-S: no code for a device is made here");
    } else if (!flag.starts_with('-') && !flag.starts_with('+')) {
      if (!flag.empty()) job.sources.push_back(flag);
    } else if (flag != "-S" && !only_tunes_code(flag)) {
      fail(Kind::unsupported, Location::unknown(), "the option '{}' of a kernel's compiler", flag);
    }
  }
}

std::string make_word(const fs::path& path) {
  std::string word;
  for (const char letter : path.native()) {
    if (letter == ' ' || letter == '#' || letter == '$') word += letter == '$' ? '$' : '\\';
    word += letter;
  }
  return word;
}

void write_depfile(const KernelJob& job, const fs::path& object,
                   const std::vector<fs::path>& files) {
  const auto print = [&](std::ostream& out) {
    out << (job.rule_target.empty() ? make_word(object) : job.rule_target) << ':';
    for (const fs::path& file : files) out << " \\\n  " << make_word(file);
    out << '\n';
    for (std::size_t i = 1; job.adds_phony_rules && i < files.size(); ++i)
      out << make_word(files[i]) << ":\n";
  };
  write_file(job.depfile.empty() ? fs::path(object).replace_extension(".d") : fs::path(job.depfile),
             print, Location::unknown());
}

void compile_source(const KernelJob& job, const fs::path& given) {
  const fs::path file = fs::absolute(given);
  user_kernels::WholeSource whole{.flags = user_kernels::host_flags({}, job.flags)};
  if (fs::is_regular_file(file)) {
    whole = user_kernels::whole_source(file, "", whole.flags, Location::unknown());
    const bool is_c =
        job.language.empty() ? file.extension() == ".c" && !job.is_cxx : job.language == "c";
    std::erase_if(whole.flags,
                  [](const auto& flag) { return is_one_of(flag, {"-xc", "-std=gnu17"}); });
    if (is_c) whole.flags.insert(whole.flags.end(), {"-xc", "-std=gnu17"});
  } else if (std::ranges::count(file, "aie_kernels") == 0) {
    // Upstream's own kernels are not installed, and aiecc looks for each among the built-in ones.
    fail(Kind::kernel, Location::unknown(), "there is no source file '{}'", given.string());
  }
  const std::string bytes =
      user_kernels::compile_object({*job.architecture, file, whole.text, whole.flags});
  if (!job.writes_object) return;
  const fs::path object =
      job.output.empty() ? file.filename().replace_extension(".o") : fs::path(job.output);
  write_file(object, [&](std::ostream& out) { out << bytes; }, Location::unknown());
  if (job.lists_headers) write_depfile(job, object, whole.files);
}

void compile_sources(KernelJob job, std::span<const std::string> words) {
  if (std::ranges::count(words, "--help") != 0) {
    fmt::print(
        "Builds a kernel's object for Ironsand's aiecc. It takes -c, -o, -I, -D, -U, -include,\n"
        "-MD and their kin, and ignores the flags that only tune a device's code.\n");
    return;
  }
  read_command_line(job, words);
  const Location nowhere = Location::unknown();
  if (job.sources.empty()) reject(nowhere, "the kernel's compiler was given no source file");
  if (!job.architecture)
    reject(nowhere, "give --target=aie2-none-unknown-elf or --target=aie2p-none-unknown-elf");
  if (!job.stops_at_object)
    fail(Kind::unsupported, nowhere,
         "linking a core's program by hand; give -c, and let aiecc link");
  if (job.sources.size() > 1 && !job.output.empty())
    reject(nowhere, "-o names one object, and there are {} sources", job.sources.size());
  for (const std::string& source : job.sources) compile_source(job, source);
}

}  // namespace

void peano(const CommandLine& words, bool is_cxx) { compile_sources({.is_cxx = is_cxx}, words); }

void chess(const CommandLine& words) {
  if (words.empty() || words[0] == "--help") return compile_sources({}, words);
  compile_sources({.architecture = architecture_named(words[0]),
                   .is_cxx = false,
                   .flags = {user_kernels::chess_flag}},
                  std::span(words).subspan(1));
}

}  // namespace ironsand::toolchain
