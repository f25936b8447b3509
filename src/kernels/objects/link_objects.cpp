#include "kernels/objects/link_objects.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "kernels/objects/object_file.hpp"
#include "kernels/objects/several_objects.hpp"
#include "os/shared_library.hpp"

namespace ironsand::user_kernels {
namespace {

using Objects = std::vector<const ObjectFile*>;

std::string_view architecture_text(Architecture architecture) {
  return architecture == Architecture::aie2 ? "aie2" : "aie2p";
}

/// Whether the C or C++ library, or the source that is linked with every kernel, defines it.
bool is_runtime_symbol(const std::string& symbol) {
  static const char in_this_library = 0;
  // A search of this library goes on through the system's, on which it depends.
  static const auto& own = *new os::SharedLibrary(os::place_of(&in_this_library).value().library);
  return symbol.starts_with("__") || symbol.starts_with("ironsand_") ||
         symbol.starts_with("_GLOBAL_") || own.address_of(symbol) != nullptr;
}

std::optional<fs::path> find_object(const Kernel& kernel, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    const fs::path path = folder / kernel.source().object_file;
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) return fs::canonical(path);
  }
  return std::nullopt;
}

/// The objects of one core, and which of them defines each symbol.
class CoreLink {
 public:
  CoreLink(Objects given, const std::vector<Kernel>& kernels, Location where)
      : given_(std::move(given)), where_(where) {
    for (const ObjectFile* object : given_) {
      if (!object->is_member) add(*object);
    }
    for (const Kernel& kernel : kernels) take_member_for(kernel.symbol());
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t next = 0; next < linked_.size(); ++next) {
      for (const std::string& symbol : linked_[next]->undefined) take_member_for(symbol);
    }
    for (const Kernel& kernel : kernels) reach(kernel.symbol());
  }

  Kernel with_source(const Kernel& kernel) const {
    const ObjectFile* own = definer_of(kernel.symbol());
    if (own == nullptr) return built_in(kernel);
    const std::string& symbol = own->defined.at(kernel.symbol()).name_in_source;
    const Objects group = group_of(*own);
    std::vector<ObjectSource> sources;
    for (const ObjectFile* object : group) {
      sources.insert(sources.end(), object->sources.begin(), object->sources.end());
      // A device's linker drops the functions that nothing calls, with what they lack.
      for (const std::string& name : object->undefined) {
        if (definer_of(name) == nullptr && !reached_.contains(name) && !is_runtime_symbol(name))
          sources.back().text += fmt::format("\n__asm__(\".weak {}\");\n", name);
      }
    }
    KernelSource source = joined_source(sources);
    source.object_file = group.front()->name;
    if (symbol != kernel.symbol())
      source.symbol_prefix = kernel.symbol().substr(0, kernel.symbol().rfind("_" + symbol));
    return {symbol, kernel.parameters(), std::move(source), kernel.where()};
  }

 private:
  const ObjectFile* definer_of(const std::string& symbol) const {
    const auto found = definers_.find(symbol);
    return found != definers_.end() ? found->second : nullptr;
  }

  void add(const ObjectFile& object) {
    linked_.push_back(&object);
    for (const auto& [symbol, definition] : object.defined) {
      const auto [entry, is_new] = definers_.try_emplace(symbol, &object);
      if (is_new || !definition.is_strong) continue;
      if (entry->second->defined.at(symbol).is_strong) {
        fail(Kind::kernel, where_, "this core does not link: '{}' is defined in both '{}' and '{}'",
             os::demangled(symbol), entry->second->name, object.name);
      }
      entry->second = &object;
    }
  }

  void take_member_for(const std::string& symbol) {
    for (const ObjectFile* object : given_) {
      if (!definers_.contains(symbol) && object->defined.contains(symbol)) add(*object);
    }
  }

  void reach(const std::string& root) {
    for (std::vector<std::string> left = {root}; !left.empty();) {
      const std::string symbol = std::move(left.back());
      left.pop_back();
      const ObjectFile* object = definer_of(symbol);
      if (!reached_.insert(symbol).second || object == nullptr) continue;
      for (const std::string& need : object->needs_of(symbol)) left.push_back(need);
    }
  }

  bool uses(const ObjectFile& user, const ObjectFile& other) const {
    return std::ranges::any_of(user.undefined, [&](const std::string& symbol) {
      if (definer_of(symbol) != &other) return false;
      if (other.defined.at(symbol).name_in_source != symbol)
        fail(Kind::unsupported, where_, "a call from '{}' to the renamed symbol '{}'", user.name,
             symbol);
      return true;
    });
  }

  /// Objects that use each other's symbols are built into one library, so that they share statics.
  Objects group_of(const ObjectFile& first) const {
    Objects group = {&first};
    for (std::size_t next = 0; next < group.size(); ++next) {
      for (const ObjectFile* other : linked_) {
        if (std::ranges::count(group, other) == 0 &&
            (uses(*group[next], *other) || uses(*other, *group[next])))
          group.push_back(other);
      }
    }
    std::ranges::sort(group, {}, &ObjectFile::name);
    return group;
  }

  /// The kernel as it is declared when its source is one of upstream's, which are not installed.
  Kernel built_in(const Kernel& kernel) const {
    const ObjectSource* missing = nullptr;
    std::vector<std::string> present;
    const std::string named = fs::path(kernel.source().object_file).filename();
    for (const ObjectFile* object : given_) {
      if (object->name != named && !object->name.starts_with(named + "(")) continue;
      for (const ObjectSource& source : object->sources) {
        // Of an archive's members, the one that is named like the kernel has its flags.
        const bool is_alike =
            kernel.symbol().find(fs::path(source.file).stem()) != std::string::npos;
        if (source.text.empty() && (missing == nullptr || is_alike)) missing = &source;
      }
      for (const auto& [symbol, definition] : object->defined) {
        if (definition.is_strong) present.push_back(os::demangled(symbol));
      }
    }
    if (missing != nullptr) {
      const fs::path file = missing->file;
      return {kernel.symbol(),
              kernel.parameters(),
              {.file = "aie_kernels" / file.parent_path().filename() / file.filename(),
               .object_file = named,
               .flags = missing->flags},
              kernel.where()};
    }
    const bool is_cxx = std::ranges::any_of(
        present, [&](const std::string& name) { return name.starts_with(kernel.symbol() + "("); });
    throw Error({Kind::kernel,
                 kernel.where(),
                 fmt::format("kernel '{}' is not defined in '{}'", kernel.symbol(), named),
                 {{kernel.where(),
                   is_cxx            ? "it has C++ linkage there; declare it extern \"C\""
                   : present.empty() ? "with its flags, that object defines nothing"
                                     : fmt::format("it defines: {}", fmt::join(present, ", "))}}});
  }

  Objects given_, linked_;
  Location where_;
  std::map<std::string, const ObjectFile*> definers_;
  std::set<std::string> reached_;
};

/// Reads each file once.
class ObjectFinder {
 public:
  ObjectFinder(Architecture architecture, const std::vector<fs::path>& folders)
      : architecture_(architecture), folders_(folders) {}

  Objects objects_of(const std::vector<Kernel>& kernels) {
    Objects objects;
    for (const Kernel& kernel : kernels) {
      for (const ObjectFile& object : read(kernel)) {
        if (std::ranges::count(objects, &object) == 0) objects.push_back(&object);
      }
    }
    return objects;
  }

 private:
  const std::vector<ObjectFile>& read(const Kernel& kernel) {
    const Location where = kernel.where();
    const std::optional<fs::path> path = find_object(kernel, folders_);
    if (!path) {
      Diagnostic missing{Kind::kernel, where,
                         fmt::format("there is no object '{}' for kernel '{}'",
                                     kernel.source().object_file, kernel.symbol())};
      for (const fs::path& folder : folders_)
        missing.notes.push_back({where, "looked in " + folder.string()});
      throw Error(std::move(missing));
    }
    if (!files_.contains(*path)) files_[*path] = read_objects(*path, where);
    for (const ObjectFile& object : files_[*path]) {
      for (const ObjectSource& source : object.sources) {
        if (source.architecture == architecture_) continue;
        fail(Kind::kernel, where, "'{}' was built for {}, and this design is for {}", object.name,
             architecture_text(source.architecture), architecture_text(architecture_));
      }
    }
    return files_[*path];
  }

  Architecture architecture_;
  const std::vector<fs::path>& folders_;
  std::map<fs::path, std::vector<ObjectFile>> files_;
};

bool lacks_source(const Kernel& kernel) {
  return kernel.source().file.empty() && kernel.source().text.empty();
}

}  // namespace

std::vector<Diagnostic> link_objects(ir::Design& design, const std::vector<fs::path>& folders) {
  const std::vector<Kernel> declared = design.kernels;
  ObjectFinder finder(design.device.architecture(), folders);
  std::vector<Diagnostic> warnings;
  // By the kernels that a core calls, what each becomes. Other company may give it other objects.
  std::map<std::set<ir::KernelId>, std::map<ir::KernelId, ir::KernelId>> linked;
  for (ir::Core& core : design.cores) {
    std::set<ir::KernelId> called;
    std::vector<ir::Call*> calls;
    ir::walk(core.body.block, [&](ir::Op& op) {
      auto* call = op.as<ir::Call>();
      if (call == nullptr || !lacks_source(declared[call->kernel])) return;
      called.insert(call->kernel);
      calls.push_back(call);
    });
    const auto [entry, is_new] = linked.try_emplace(called);
    if (is_new) {
      std::vector<Kernel> kernels;
      kernels.reserve(called.size());
      for (const ir::KernelId id : called) kernels.push_back(declared[id]);
      const CoreLink link(finder.objects_of(kernels), kernels, core.where);
      for (const ir::KernelId id : called) {
        const Kernel kernel = link.with_source(declared[id]);
        if (lacks_source(design.kernels[id])) {
          design.kernels[id] = kernel;
          if (kernel.source().text.empty()) {
            warnings.push_back(
                {Kind::kernel,
                 kernel.where(),
                 fmt::format("the built-in kernel '{}' stands in for '{}', which is missing",
                             kernel.symbol(), kernel.source().file),
                 {{kernel.where(),
                   "to run upstream's own, compile the file in a checkout of mlir-aie"}},
                 Severity::warning});
          }
        }
        const auto same = std::ranges::find(design.kernels, kernel);
        entry->second[id] = static_cast<ir::KernelId>(same - design.kernels.begin());
        if (same == design.kernels.end()) design.kernels.push_back(kernel);
      }
    }
    for (ir::Call* call : calls) call->kernel = entry->second.at(call->kernel);
  }
  return warnings;
}

std::optional<Kernel> kernel_in_object(const Kernel& kernel, Architecture architecture,
                                       const std::vector<fs::path>& folders) {
  const std::optional<fs::path> path = find_object(kernel, folders);
  if (!path || !holds_own_objects(*path)) return std::nullopt;
  ObjectFinder finder(architecture, folders);
  return CoreLink(finder.objects_of({kernel}), {kernel}, kernel.where()).with_source(kernel);
}

}  // namespace ironsand::user_kernels
