#include "kernels/link.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "kernels/user/build.hpp"
#include "kernels/user/built_kernel.hpp"
#include "kernels/user/entry.hpp"
#include "kernels/user/guard.hpp"
#include "kernels/user/profile.hpp"
#include "kernels/user/resolve.hpp"

namespace ironsand {
namespace user_kernels {
namespace {

const Function& find_function(const Library& library, const SourceFunction& wanted,
                              Location where) {
  const auto found = library.functions.find(wanted.symbol);
  if (found != library.functions.end()) return found->second;

  const std::string source =
      wanted.unit.file.empty() ? "its source text" : wanted.unit.file.string();
  Diagnostic missing{Kind::kernel, where,
                     fmt::format("kernel '{}' is not defined in {}", wanted.symbol, source)};
  std::vector<std::string> present;
  for (const auto& [symbol, function] : library.functions) {
    if (!symbol.starts_with("_Z")) {
      present.push_back(symbol);
    } else if (const std::string name = os::demangled(symbol);
               name.starts_with(wanted.symbol + "(")) {
      missing.notes.push_back(
          {where, fmt::format("'{}' has C++ linkage; declare it extern \"C\"", name)});
    }
  }
  missing.notes.push_back({where, present.empty()
                                      ? "with these flags it defines no extern \"C\" function"
                                      : fmt::format("it defines: {}", fmt::join(present, ", "))});
  throw Error(std::move(missing));
}

void add_warnings(const Kernel& kernel, const std::vector<Finding>& findings,
                  std::vector<Diagnostic>& warnings) {
  for (const Finding& finding : findings) {
    const Location where = finding.where.location_or(kernel.where());
    Diagnostic warning{Kind::kernel, where,
                       fmt::format("kernel '{}' {}", kernel.symbol(), finding.deed)};
    if (!finding.cure.empty()) warning.notes.push_back({where, finding.cure});
    warnings.push_back(std::move(warning));
  }
}

std::function<bool()> displacement_of(const Kernel& kernel, const SourceFunction& source) {
  if (!source.was_searched_for) return {};
  return [kernel, file = source.unit.file] {
    const fs::path now = search_for_source(kernel);
    return !now.empty() && now != file;
  };
}

/// Resolves and builds the kernels that are called, then gives each core its own instances.
class Linker {
 public:
  explicit Linker(const LinkRequest& request) : request_(request) {
    const bool is_profiled = ProfileRequest::is_any_active() && !request.owner.expired();
    std::vector<BuildJob> jobs;
    for (const std::vector<int>& calls : request.calls) {
      for (const int index : calls) {
        if (called_.contains(index)) continue;
        const Kernel& kernel = request.kernels.at(index);
        Called& called = called_.emplace(index, Called{resolve(kernel, request)}).first->second;
        auto* source = std::get_if<SourceFunction>(&called.resolution);
        if (source == nullptr) continue;
        source->unit.profile = is_profiled;
        called.library = std::ranges::find(jobs, source->unit, &BuildJob::unit) - jobs.begin();
        if (called.library == jobs.size()) jobs.push_back({source->unit, kernel});
      }
    }
    if (jobs.empty()) return;
    libraries_ = build_libraries(jobs);
    if (assume_prototypes(jobs)) libraries_ = build_libraries(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      inputs_.push_back(std::make_shared<InputWatch>(libraries_[i], jobs[i].unit));
    }
  }

  std::vector<LinkedKernel> link_core(const std::vector<int>& calls) {
    std::vector<std::shared_ptr<Guard>> guards(libraries_.size());
    std::vector<LinkedKernel> linked;
    for (const int index : calls) {
      Called& called = called_.at(index);
      const auto* builtin = std::get_if<LinkedKernel>(&called.resolution);
      linked.push_back(builtin != nullptr
                           ? *builtin
                           : link_source(request_.kernels[index], called, guards[called.library]));
    }
    return linked;
  }

 private:
  struct Called {
    Resolution resolution;
    std::size_t library = 0;
    std::optional<CallPlan> plan = {};
  };

  /// A function that the debug information lacks gets an entry point of its declared types.
  /// Returns whether there is any.
  bool assume_prototypes(std::vector<BuildJob>& jobs) const {
    bool has_assumed = false;
    for (const auto& [index, called] : called_) {
      const auto* source = std::get_if<SourceFunction>(&called.resolution);
      const Kernel& kernel = request_.kernels[index];
      if (source == nullptr ||
          find_function(*libraries_[called.library], *source, kernel.where()).is_described) {
        continue;
      }
      jobs[called.library].unit.assumed[source->symbol] = declared_parameters(kernel);
      has_assumed = true;
    }
    return has_assumed;
  }

  LinkedKernel link_source(const Kernel& kernel, Called& called, std::shared_ptr<Guard>& guard) {
    const auto& source = std::get<SourceFunction>(called.resolution);
    const std::shared_ptr<const Library>& library = libraries_[called.library];
    const Function& function = find_function(*library, source, kernel.where());
    LinkedKernel linked{
        .may_block = library->uses_ports,
        .built = std::make_shared<BuiltKernel>(BuiltKernel{
            library, function, inputs_[called.library], displacement_of(kernel, source)})};
    if (!called.plan) {
      linked.warnings = called.plan.emplace(kernel, function).warnings();
      add_warnings(kernel, library->findings, linked.warnings);
      add_warnings(kernel, function.findings, linked.warnings);
    }

    const bool is_new = !guard;
    if (is_new)
      guard = std::make_shared<Guard>(*library, request_.patience_seconds, kernel.where());
    void* entry = guard->instance().address_of(entry_symbol(source.symbol));
    if (entry == nullptr) {
      fail(Kind::kernel, kernel.where(), "kernel '{}' has no name that C allows", kernel.symbol());
    }
    const Callee callee{kernel, function.where.location_or(kernel.where()),
                        reinterpret_cast<os::GuardedCode::Function>(entry), *called.plan};
    if (is_new) guard->initialise(callee);
    linked.call = [guard, callee](CoreContext& core, const Scalar* arguments) {
      guard->run(callee, core, arguments);
    };
    if (!source.unit.profile) return linked;

    const auto profiler = Profiler::make(request_.owner, kernel, library, guard->instance());
    linked.call = [profiler, call = linked.call](CoreContext& core, const Scalar* arguments) {
      const std::uint64_t before = core.cycles;
      profiler->begin();
      call(core, arguments);
      profiler->end(core.cycles - before);
    };
    return linked;
  }

  const LinkRequest& request_;
  std::map<int, Called> called_;
  std::vector<std::shared_ptr<const Library>> libraries_;
  std::vector<std::shared_ptr<InputWatch>> inputs_;
};

}  // namespace
}  // namespace user_kernels

KernelSources::KernelSources(const std::vector<std::vector<LinkedKernel>>& cores) {
  for (const std::vector<LinkedKernel>& kernels : cores) {
    for (const LinkedKernel& kernel : kernels) {
      const auto has_same_inputs = [&](const auto& other) {
        return other->inputs == kernel.built->inputs;
      };
      if (kernel.built && std::ranges::none_of(built_, has_same_inputs))
        built_.push_back(kernel.built);
    }
  }
}

bool KernelSources::are_current() const {
  return std::ranges::all_of(built_, [](const auto& built) {
    return built->inputs->is_current() && !(built->is_displaced && built->is_displaced());
  });
}

std::string build_kernel_library(const Kernel& kernel, Architecture architecture) {
  const auto resolution = user_kernels::resolve(kernel, {architecture, {kernel}, {}});
  const auto* source = std::get_if<user_kernels::SourceFunction>(&resolution);
  if (source == nullptr)
    reject(kernel.where(), "kernel '{}' is built in, and has no source to build", kernel.symbol());
  return user_kernels::build_libraries({{source->unit, kernel}}).front()->path;
}

std::vector<std::vector<LinkedKernel>> link_kernels(const LinkRequest& request) {
  try {
    user_kernels::Linker linker(request);
    std::vector<std::vector<LinkedKernel>> cores;
    cores.reserve(request.calls.size());
    for (const std::vector<int>& calls : request.calls) cores.push_back(linker.link_core(calls));
    return cores;
  } catch (const std::system_error& error) {
    fail(Kind::kernel, Location::unknown(), "cannot build kernels: {}", error.what());
  }
}

}  // namespace ironsand
