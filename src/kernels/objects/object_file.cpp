#include "kernels/objects/object_file.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "kernels/user/compiler.hpp"
#include "kernels/user/elf.hpp"
#include "kernels/user/messages.hpp"

namespace ironsand::user_kernels {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ObjectSource, architecture, file, text, flags)

namespace {

constexpr std::string_view source_section = ".ironsand_source";
constexpr std::uintmax_t max_object_bytes = 1 << 30;

/// Compiles one source in a temporary folder, which goes with it.
class ObjectCompiler {
 public:
  explicit ObjectCompiler(ObjectSource source)
      : source_(std::move(source)),
        compiler_(Compiler::find(Location::unknown())),
        folder_(os::make_unique_folder(fs::temp_directory_path() / "ironsand-")) {}
  ~ObjectCompiler() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  ObjectCompiler(const ObjectCompiler&) = delete;
  ObjectCompiler& operator=(const ObjectCompiler&) = delete;

  std::string run() {
    for (const fs::path& program : compiler_.programs()) {
      if (fs::exists(program.parent_path() / "../../bin/aiecc.py")) {
        fail(Kind::kernel, Location::unknown(),
             "CXX names the stand-in for Peano itself; set IRONSAND_CXX to the host's compiler");
      }
    }
    compiler_.examine();
    os::ProgramResult result = compile();
    // The device's compilers know their vector types and intrinsics with no #include.
    if (!result.succeeded && source_.text.find("aie_api/aie.hpp") == std::string::npos) {
      source_.text.insert(0, "#include <aiev2intrin.h>\n");
      result = compile();
    }
    // `v[i]` is what the device's own headers make of it, so that fault is not the host's.
    if (!result.succeeded && result.output.find("vector_elem_") == std::string::npos) {
      if (os::ProgramResult plain = compile("-DIRONSAND_PLAIN_HOST"); plain.succeeded)
        result = std::move(plain);
    }
    if (!result.succeeded) explain(result.output);
    const bool is_for_chess = std::ranges::count(source_.flags, chess_flag) != 0;
    for (const Finding& finding : header_findings(result.output)) {
      if (is_for_chess && finding.deed.find("Peano") != std::string::npos) continue;
      const Location where = finding.where.location_or(Location::unknown());
      Diagnostic refusal{Kind::kernel, where, "this " + finding.deed};
      if (!finding.cure.empty()) refusal.notes.push_back({where, finding.cure});
      throw Error(std::move(refusal));
    }
    return read_file(folder_ / "kernel.o").value_or("");
  }

 private:
  /// Nothing runs this object's code, so it is not optimised.
  os::ProgramResult compile(const std::string& flag = "-O0") const {
    std::string record;
    nlohmann::json::to_cbor(source_, record);
    os::replace_file(folder_ / "record", record);
    os::replace_file(folder_ / "kernel.cc", fmt::format(R"({}
__asm__(".pushsection {}\n.quad {}\n.incbin \"{}\"\n.popsection");
)",
                                                        source_.text, source_section, record.size(),
                                                        (folder_ / "record").string()));
    Unit unit{{}, {}, source_.flags, source_.architecture};
    unit.flags.insert(unit.flags.end(), {"-O0", flag});
    const fs::path object = folder_ / "kernel.o";
    const fs::path output = compiler_.writes_ir() ? folder_ / "kernel.ll" : object;
    os::ProgramResult result = os::run_program(
        compiler_.compile(unit, folder_ / "kernel.cc", output, folder_ / "kernel.d"));
    if (!result.succeeded || output == object) return result;
    const os::ProgramResult finished = os::run_program(compiler_.finish(unit, output, object));
    return finished.succeeded ? result : finished;
  }

  [[noreturn]] void explain(const std::string& output) const {
    const Location where = line_of_first_error(output).location_or(Location::unknown());
    try {
      explain_failure({fs::path(source_.file).filename(), {}, {}, where}, compiler_, output);
    } catch (const Error& error) {
      Diagnostic failure = error.diagnostic();
      std::string& last = failure.notes.back().message;
      last.erase(0, last.find(compiler_.name()));  // A file is not declared anywhere.
      throw Error(std::move(failure));
    }
  }

  ObjectSource source_;
  Compiler compiler_;
  fs::path folder_;
};

void read_symbols(const ElfFile& elf, ObjectFile& object) {
  for (const ElfFile::Symbol& symbol : elf.symbols()) {
    const std::string name(symbol.name);
    if (symbol.is_undefined && !name.empty()) object.undefined.insert(name);
    if (symbol.section == 0 || !symbol.is_exported || name.starts_with("ironsand_") ||
        name.starts_with("__trunc"))
      continue;
    // Each function has a section of its name, which `objcopy` leaves as it was.
    constexpr std::string_view code = ".text.";
    const std::string_view section = elf.sections().at(symbol.section).name;
    const bool is_named = symbol.is_function && section.starts_with(code);
    object.defined[name] = {is_named ? std::string(section.substr(code.size())) : name,
                            symbol.is_strong, symbol.section};
  }
  for (const ElfFile::Section& section : elf.sections()) {
    ObjectFile::Section& own = object.sections.emplace_back();
    if (section.name.starts_with(".debug")) continue;
    for (const ElfFile::Relocation& relocation : section.relocations) {
      const ElfFile::Symbol& symbol = elf.symbols().at(relocation.symbol);
      if (symbol.is_undefined) own.undefined_used.emplace(symbol.name);
      if (symbol.section != 0) own.sections_used.insert(symbol.section);
    }
  }
}

ObjectFile parse_object(std::string_view bytes, const std::string& name, Location where) {
  constexpr std::string_view cure = "build it again inside `ironsand shell`";
  if (bytes.starts_with("\177ELF\1") || bytes.starts_with("BC\xC0\xDE") ||
      bytes.starts_with("; ModuleID"))
    fail(Kind::unsupported, where, "'{}' was built for a real device; {}", name, cure);
  if (!ElfFile::is_elf(bytes)) fail(Kind::kernel, where, "'{}' is not an object file", name);
  const ElfFile elf(bytes);
  const std::string_view records = elf.contents(source_section);
  if (records.empty())
    fail(Kind::kernel, where, "'{}' was built by neither Peano nor Chess; {}", name, cure);
  ObjectFile object{name};
  for (ByteReader reader(records); reader.position() < records.size();) {
    object.sources.push_back(
        nlohmann::json::from_cbor(reader.take(reader.read<std::uint64_t>())).get<ObjectSource>());
  }
  read_symbols(elf, object);
  return object;
}

std::size_t decimal_at(std::string_view text) {
  std::size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    throw std::out_of_range("number");
  return number;
}

/// Each member follows a header of 60 characters, which has its name first and its size at 48.
std::vector<ObjectFile> parse_archive(std::string_view bytes, const std::string& name,
                                      Location where) {
  std::vector<ObjectFile> members;
  std::string_view long_names;
  for (ByteReader reader(bytes, bytes.find('\n') + 1); reader.position() < bytes.size();) {
    const std::string_view header = reader.take(60);
    const std::string_view contents = reader.take(decimal_at(header.substr(48, 10)));
    if (reader.position() % 2 != 0 && reader.position() < bytes.size()) reader.take(1);
    if (header.starts_with("// ")) long_names = contents;
    if (header.starts_with("// ") || header.starts_with("/ ")) continue;
    const std::string_view member =
        header.starts_with('/') ? long_names.substr(decimal_at(header.substr(1, 15))) : header;
    members.push_back(parse_object(
        contents, fmt::format("{}({})", name, member.substr(0, member.find('/'))), where));
    members.back().is_member = true;
  }
  return members;
}

}  // namespace

std::set<std::string> ObjectFile::needs_of(const std::string& symbol) const {
  std::set<std::string> needs;
  std::vector<std::uint32_t> queue = {defined.at(symbol).section};
  std::set<std::uint32_t> seen(queue.begin(), queue.end());
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Section& section = sections.at(queue[next]);
    needs.insert(section.undefined_used.begin(), section.undefined_used.end());
    for (const std::uint32_t used : section.sections_used) {
      if (seen.insert(used).second) queue.push_back(used);
    }
  }
  return needs;
}

std::string compile_object(ObjectSource source) { return ObjectCompiler(std::move(source)).run(); }

bool holds_own_objects(const fs::path& path) {
  return read_file(path).value_or("").find(source_section) != std::string::npos;
}

std::vector<ObjectFile> read_objects(const fs::path& path, Location where) {
  const std::string name = path.filename();
  if (std::error_code error; fs::file_size(path, error) > max_object_bytes && !error)
    fail(Kind::kernel, where, "'{}' is larger than 1 GiB", name);
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) fail(Kind::kernel, where, "cannot read '{}'", path.string());
  if (bytes->starts_with("!<thin>")) fail(Kind::unsupported, where, "the thin archive '{}'", name);
  try {
    if (bytes->starts_with("!<arch>\n")) return parse_archive(*bytes, name, where);
    return {parse_object(*bytes, name, where)};
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    fail(Kind::kernel, where, "'{}' is damaged; build it again", name);
  }
}

}  // namespace ironsand::user_kernels
