#include "bundle/object.hpp"

#include <algorithm>
#include <map>

#include "bundle/upstream.hpp"
#include "core/fail.hpp"
#include "kernels/operators/twins.hpp"
#include "kernels/user/build.hpp"
#include "kernels/user/resolve.hpp"

namespace ironsand::bundle {
namespace {

using user_kernels::SourceFunction;

/// A kernel that is called, under its name in its source.
struct Member {
  Kernel kernel;
  std::string symbol;
  user_kernels::Resolution resolution;
};

fs::path normal_path(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path way = path.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

/// Copies of a user's files, which lie as the originals do so that their includes still work.
class Mirror {
 public:
  Mirror(std::set<fs::path> files, fs::path folder)
      : files_(std::move(files)), folder_(std::move(folder)) {
    if (!files_.empty()) top_ = files_.begin()->parent_path();
    for (const fs::path& file : files_) reach(file.parent_path());
  }

  /// Makes the mirror wide enough for a folder, before anything is placed.
  void reach(const fs::path& folder) {
    while (!top_.empty() && !is_inside(folder, top_)) top_ = top_.parent_path();
  }

  bool holds(const fs::path& file) const { return files_.contains(file); }
  bool reaches(const fs::path& path) const { return !top_.empty() && is_inside(path, top_); }
  const std::set<fs::path>& files() const { return files_; }
  fs::path place_of(const fs::path& path) const {
    return (folder_ / path.lexically_relative(top_)).lexically_normal();
  }

  /// The text of a file at `place`, in which whole paths of the originals lead to the copies.
  std::string relocated(std::string text, const fs::path& place) const {
    for (const fs::path& file : files_) {
      const std::string whole = '"' + file.string() + '"';
      const std::string local =
          '"' + place_of(file).lexically_relative(place.parent_path()).string() + '"';
      for (std::size_t at = 0; (at = text.find(whole, at)) != std::string::npos; at += local.size())
        text.replace(at, whole.size(), local);
    }
    return text;
  }

 private:
  std::set<fs::path> files_;
  fs::path folder_, top_;
};

class ObjectWriter {
 public:
  ObjectWriter(const std::string& name, std::vector<Member> members, Architecture architecture,
               fs::path root, const fs::path& folder)
      : object_{name},
        members_(std::move(members)),
        architecture_(architecture),
        root_(std::move(root)),
        stem_(folder / fs::path(name).stem()) {}

  Object write() && {
    const Member& first = members_.front();
    if (const auto* function = std::get_if<SourceFunction>(&first.resolution)) {
      add_users_source(function->unit);
    } else {
      add_flags(Mirror({}, {}));
      builtin::has_twin(first.kernel.symbol()) ? add_twin() : add_upstream_sources();
    }
    name_functions();
    if (is_c_) add({"-x", "c", "-std=gnu17"});
    if (sources_.size() == 1 && own_text_.empty()) {
      object_.arguments.push_back(sources_.front());
    } else {
      add({write_own_source()});
    }
    return std::move(object_);
  }

 private:
  const Kernel& kernel() const { return members_.front().kernel; }

  void add(const std::vector<std::string>& words) {
    for (const std::string& word : words) object_.arguments.push_back({word});
  }

  void search_installed(const std::string& folder) {
    add({"-I"});
    object_.arguments.push_back({folder, true});
  }

  void write_input(const fs::path& place, std::string_view text) {
    write_file(root_ / place, text);
    if (std::ranges::count(object_.inputs, place.string()) == 0) object_.inputs.push_back(place);
  }

  void add_tables(bool with_definitions) {
    const std::string folder =
        architecture_ == Architecture::aie2 ? "aie_runtime_lib/AIE2" : "aie_runtime_lib/AIE2P";
    search_installed(folder);
    if (with_definitions) own_text_ += "#include <lut_based_ops.cpp>\n";
  }

  /// The declared flags, with each path in them led to its copy. A folder that gave no file goes.
  void add_flags(const Mirror& mirror) {
    const auto add_path = [&](const std::string& flag, const std::string& given) {
      const fs::path path = normal_path(given.empty() ? "." : given);
      if (flag == "-include") {
        add({flag, mirror.holds(path) ? mirror.place_of(path).string() : given});
      } else if (mirror.reaches(path)) {
        fs::create_directories(root_ / mirror.place_of(path));
        add({flag, mirror.place_of(path)});
      }
    };
    const KernelSource& source = kernel().source();
    for (const std::string& folder : source.include_dirs) add_path("-I", folder);
    constexpr std::string_view with_path[] = {"-I", "-isystem", "-iquote", "-idirafter",
                                              "-include"};
    for (auto flag = source.flags.begin(); flag != source.flags.end(); ++flag) {
      const auto* name =
          std::ranges::find_if(with_path, [&](auto each) { return flag->starts_with(each); });
      if (name == std::end(with_path)) {
        if (!flag->empty()) add({*flag});
      } else if (*flag == *name && flag + 1 != source.flags.end()) {
        add_path(std::string(*name), *++flag);
      } else {
        add_path(std::string(*name), flag->substr(name->size()));
      }
    }
  }

  void add_users_source(const user_kernels::Unit& unit) {
    const auto library = user_kernels::build_libraries({{unit, kernel()}}).front();
    std::set<fs::path> files, provided;
    for (const fs::path& input : library->inputs) {
      const fs::path file = normal_path(input);
      if (is_inside(fs::weakly_canonical(file), user_kernels::header_directory())) {
        provided.insert(file.filename());
      } else if (!user_kernels::is_library_header(file) && fs::is_regular_file(file) &&
                 (unit.text.empty() || file.filename() != "source_string.cc")) {
        files.insert(file);
      }
    }
    if (!unit.file.empty()) files.insert(normal_path(unit.file));
    Mirror mirror(files, stem_);
    for (const fs::path& given : user_kernels::include_dirs_in(unit.flags)) {
      const fs::path folder = normal_path(given);
      // An include may also lead out of its folder, by "..".
      const fs::path above = folder.parent_path();
      if (std::ranges::any_of(files, [&](const fs::path& file) { return is_inside(file, above); }))
        mirror.reach(folder);
    }
    for (const fs::path& file : mirror.files()) {
      const auto text = user_kernels::read_file(file);
      if (!text) fail(Kind::kernel, kernel().where(), "cannot read '{}'", file.string());
      write_input(mirror.place_of(file), mirror.relocated(*text, mirror.place_of(file)));
    }
    const fs::path source =
        unit.file.empty() ? fs::path(stem_) += ".cc" : mirror.place_of(normal_path(unit.file));
    if (unit.file.empty()) write_input(source, mirror.relocated(unit.text, source));
    sources_.push_back({source});
    is_c_ = source.extension() == ".c";
    add_flags(mirror);

    // Ironsand has these headers on every kernel's path, and upstream has not.
    if (provided.contains("aie_kernel_utils.h")) {
      search_installed("include/aie_kernels");
      search_installed("include/aie_kernels/aie2");
    }
    if (provided.contains("lut_based_ops.h")) add_tables(!provided.contains("lut_based_ops.cpp"));
  }

  void add_twin() {
    own_text_ = builtin::twin_source(kernel(), kernel().symbol());
    for (const std::string& header : builtin::twin_headers(own_text_))
      write_input(header, builtin::twin_text(header));
    add({"-I", "."});
  }

  void add_upstream_sources() {
    std::set<std::string> files, flags;
    bool needs_tables = false;
    for (const Member& member : members_) {
      const UpstreamBuild build = upstream_build(member.kernel, architecture_);
      files.insert(build.file);
      flags.insert(build.flags.begin(), build.flags.end());
      needs_tables |= build.needs_tables;
    }
    files.erase("");
    if (files.empty()) {
      fail(Kind::unsupported, kernel().where(),
           "exporting built-in kernel '{}' without the product that shares its object file",
           kernel().symbol());
    }
    for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
      const std::string name = flag->substr(0, flag->find('=') + 1);
      if (std::next(flag) != flags.end() && std::next(flag)->starts_with(name)) {
        fail(Kind::unsupported, kernel().where(),
             "exporting built-in kernels that share '{}' and need both {} and {}; give each an "
             "object file of its own",
             kernel().source().object_file, *flag, *std::next(flag));
      }
      add({*flag});
    }
    for (const std::string& file : files) sources_.push_back({"include/" + file, true});
    if (needs_tables) add_tables(true);
  }

  /// A function that the MLIR knows by several names gets an alias for each further one.
  void name_functions() {
    std::set<std::string> functions, symbols;
    for (const Member& member : members_) {
      if (!symbols.insert(member.symbol).second) continue;
      std::string function = member.kernel.symbol();
      if (!functions.insert(function).second) {
        const std::string alias = fmt::format("ironsand_alias_{}", symbols.size());
        own_text_ += fmt::format("{}void {}(void) __attribute__((alias(\"{}\")));\n",
                                 is_c_ ? "" : "extern \"C\" ", alias, function);
        function = alias;
      }
      if (function != member.symbol) object_.renames.emplace_back(function, member.symbol);
    }
  }

  /// The sources come in by the command line, since not every path can be written in an include.
  std::string write_own_source() {
    for (const Word& source : sources_) {
      add({"-include"});
      object_.arguments.push_back(source);
    }
    const fs::path place = fs::path(stem_) += sources_.empty() ? ".cc" : ".link.cc";
    write_input(place, own_text_);
    return place;
  }

  Object object_;
  std::vector<Member> members_;
  Architecture architecture_;
  fs::path root_;
  /// In the bundle, the object's sources start with this.
  fs::path stem_;
  std::vector<Word> sources_;
  /// What follows the sources.
  std::string own_text_;
  bool is_c_ = false;
};

}  // namespace

std::vector<Object> write_objects(const ir::Design& design,
                                  const std::vector<mlir::LinkName>& names, const fs::path& root,
                                  const fs::path& folder) {
  std::set<int> called;
  for (const ir::Core& core : design.cores) {
    ir::walk(core.body.block, [&](const ir::Op& op) {
      if (const auto* call = op.as<ir::Call>()) called.insert(call->kernel);
    });
  }
  const LinkRequest request{design.device.architecture(), design.kernels, {}};
  std::map<std::string, std::vector<Member>> members;
  for (const int index : called) {
    const Kernel& declared = design.kernels[index];
    members[names[index].object].push_back(
        {user_kernels::with_makers_source(declared, design.kernels), names[index].symbol,
         user_kernels::resolve(declared, request)});
  }
  std::vector<Object> objects;
  objects.reserve(members.size());
  for (auto& [name, own] : members)
    objects.push_back(
        ObjectWriter(name, std::move(own), request.architecture, root, folder).write());
  return objects;
}

}  // namespace ironsand::bundle
