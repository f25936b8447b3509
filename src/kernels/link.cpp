#include "kernels/link.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "kernels/user/build.hpp"
#include "kernels/user/guard.hpp"
#include "kernels/user/resolve.hpp"

namespace ironsand {
namespace user_kernels {
namespace {

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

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
    } else if (const std::string name = demangled(symbol); name.starts_with(wanted.symbol + "(")) {
      missing.notes.push_back(
          {where, fmt::format("'{}' has C++ linkage; declare it extern \"C\"", name)});
    }
  }
  missing.notes.push_back({where, present.empty()
                                      ? "with these flags it defines no extern \"C\" function"
                                      : fmt::format("it defines: {}", fmt::join(present, ", "))});
  throw Error(std::move(missing));
}

/// Resolves and builds the kernels that are called, then gives each core its own instances.
class Linker {
 public:
  explicit Linker(const LinkRequest& request) : request_(request) {
    std::vector<BuildJob> jobs;
    for (const std::vector<int>& calls : request.calls) {
      for (const int index : calls) {
        if (called_.contains(index)) continue;
        const Kernel& kernel = request.kernels.at(index);
        Called& called = called_.emplace(index, Called{resolve(kernel, request)}).first->second;
        const auto* source = std::get_if<SourceFunction>(&called.resolution);
        if (source == nullptr) continue;
        called.library = std::ranges::find(jobs, source->unit, &BuildJob::unit) - jobs.begin();
        if (called.library == jobs.size()) jobs.push_back({source->unit, kernel});
      }
    }
    if (!jobs.empty()) libraries_ = build_libraries(jobs);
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

  LinkedKernel link_source(const Kernel& kernel, Called& called, std::shared_ptr<Guard>& guard) {
    const auto& source = std::get<SourceFunction>(called.resolution);
    const Library& library = *libraries_[called.library];
    const Function& function = find_function(library, source, kernel.where());
    if (!called.plan) called.plan.emplace(kernel, function);
    if (!guard) guard = std::make_shared<Guard>(library, request_.patience_seconds, kernel.where());

    const Location definition =
        function.line != 0 ? Location::at(function.file, function.line) : kernel.where();
    const Callee callee{kernel, definition, guard->instance().address_of(source.symbol),
                        *called.plan, library.uses_ports};
    return {
        .call = [guard, callee](CoreContext& core,
                                const Scalar* arguments) { guard->run(callee, core, arguments); },
        .stack_bytes = function.stack_bytes,
        .stack_user = Location::at(function.stack_file, function.stack_line),
        .may_block = library.uses_ports,
        .inputs = {library.inputs.begin(), library.inputs.end()}};
  }

  const LinkRequest& request_;
  std::map<int, Called> called_;
  std::vector<std::shared_ptr<const Library>> libraries_;
};

}  // namespace
}  // namespace user_kernels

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
  } catch (const std::filesystem::filesystem_error& error) {
    fail(Kind::kernel, Location::unknown(), "cannot build kernels: {}", error.what());
  }
}

}  // namespace ironsand
