#include "kernels/user/build.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "core/fail.hpp"
#include "kernels/objects/several_objects.hpp"
#include "kernels/user/cache.hpp"
#include "kernels/user/entry.hpp"
#include "kernels/user/inputs.hpp"
#include "kernels/user/inspect.hpp"
#include "kernels/user/ir/study.hpp"
#include "kernels/user/messages.hpp"
#include "kernels/user/reach.hpp"

namespace ironsand::user_kernels {
namespace {

/// Part of the cache's key. It changes with what a build stores, or with how it instruments code.
constexpr int build_format = 4;

/// The steps from one source to its library, in a folder of their own.
class Build {
 public:
  Build(const BuildJob& job, const Compiler& compiler, fs::path source, fs::path folder)
      : unit_(job.unit),
        kernel_(job.kernel),
        compiler_(compiler),
        source_(std::move(source)),
        folder_(std::move(folder)) {}

  Library run() {
    for (const Unit& part : objects_of(unit_)) make_object(part);
    link();
    // The first object has the counted lines, and so goes last.
    for (auto study = studies_.rbegin(); study != studies_.rend(); ++study)
      add_to_library(*study, library_);
    if (is_for_chess()) {
      std::erase_if(library_.findings, [](const Finding& finding) {
        return finding.deed.find("Peano") != std::string::npos;
      });
    }

    library_.inputs.insert(
        library_.inputs.end(),
        {source_, support_source(), support_source().replace_filename("heap.cpp"),
         header_directory() / "ironsand/core/core_context.hpp"});
    std::ranges::sort(library_.inputs);
    library_.inputs.erase(std::ranges::unique(library_.inputs).begin(), library_.inputs.end());
    library_.absent = absent_rivals(library_.inputs, include_dirs_in(unit_.flags));
    return std::move(library_);
  }

 private:
  bool is_for_chess() const { return std::ranges::count(unit_.flags, chess_flag) != 0; }

  Counting counting() const {
    if (std::ranges::count(unit_.flags, "-DIRONSAND_UNCOUNTED") != 0) return Counting::none;
    return unit_.profile ? Counting::by_line : Counting::in_total;
  }

  std::string must_run(const Command& command) const {
    os::ProgramResult result = os::run_program(command);
    if (!result.succeeded) explain_failure(kernel_, compiler_, result.output);
    return std::move(result.output);
  }

  std::string read_elf(const fs::path& file) const {
    std::string bytes = read_file(file).value_or("");
    if (!ElfFile::is_elf(bytes)) explain_failure(kernel_, compiler_, "no 64-bit code was written");
    return bytes;
  }

  void make_object(const Unit& part) {
    const fs::path ir = folder_ / "kernel.ll";
    const fs::path& object = objects_.emplace_back(folder_ / fmt::format("{}.o", objects_.size()));
    compile(part, compiler_.writes_ir() ? ir : object);
    if (compiler_.writes_ir()) {
      studies_.push_back(study_ir(read_file(ir).value_or(""), counting(), unit_.sanitize));
      // A library has one set of counters.
      if (objects_.size() == 1) os::replace_file(ir, studies_[0].instrumented);
      must_run(compiler_.finish(part, ir, object));
    }
    std::ranges::move(parse_depfile(read_file(folder_ / "kernel.d").value_or("")),
                      std::back_inserter(library_.inputs));
  }

  void add_findings(const std::string& output) {
    std::ranges::move(header_findings(output), std::back_inserter(library_.findings));
  }

  void compile(const Unit& part, const fs::path& output) {
    Command command = compiler_.compile(part, source_, output, folder_ / "kernel.d");
    const os::ProgramResult first = os::run_program(command);
    if (first.succeeded) return add_findings(first.output);
    // A kernel that builds only where the headers are less like the device's still runs.
    command.emplace_back("-DIRONSAND_PLAIN_HOST");
    add_findings(must_run(command));
    if (first.output.find("vector_elem_") != std::string::npos) {
      library_.findings.push_back(
          {line_of_first_error(first.output),
           "would not build for the device: v[i] is a reference object there, and not a number",
           "use v.get(i)"});
    }
  }

  void link() {
    std::deque<std::string> bytes;
    std::vector<ElfFile> objects;
    std::deque<DebugInfo> infos;
    for (const fs::path& path : objects_) {
      const ElfFile& object = objects.emplace_back(bytes.emplace_back(read_elf(path)));
      describe_functions(object, infos.emplace_back(object), library_);
    }

    const fs::path entries = folder_ / "entries.cpp";
    const fs::path linked = folder_ / "kernel.so";
    os::replace_file(entries, entry_source(unit_, library_, objects));
    Command command = compiler_.link(unit_, objects_[0], entries, linked);
    command.insert(command.end(), objects_.begin() + 1, objects_.end());
    must_run(command);
    library_.bytes = read_elf(linked);
    // The loader cannot be left in the middle, so they run later, under the kernel's guard.
    hide_initialisers(library_.bytes);
    // Chess has a maths library.
    const std::vector<MathsCall> none;
    for (std::size_t i = 0; i < objects.size(); ++i) {
      const auto* maths = i == 0 && !studies_.empty() ? &studies_[0].maths_calls : nullptr;
      follow_references(objects[i], infos[i], linked, is_for_chess() ? &none : maths, library_);
    }
  }

  const Unit& unit_;
  const Kernel& kernel_;
  const Compiler& compiler_;
  fs::path source_, folder_;
  std::vector<fs::path> objects_;
  std::vector<IrStudy> studies_;
  Library library_;
};

Library build_library(const BuildJob& job) try {
  const auto& [unit, kernel] = job;
  if (!fs::exists(support_source())) {
    fail(Kind::kernel, kernel.where(), "the kernel headers are missing from '{}'; install again",
         header_directory().string());
  }
  Compiler compiler = Compiler::find(kernel.where());
  CacheEntry entry(
      fmt::format("{} {} {} {} {}{}{}", IRONSAND_VERSION, build_format, unit.file.native().size(),
                  unit.text.size(), unit.file.native(), unit.text, compiler.identity(unit)),
      kernel.where());
  if (std::optional<Library> cached = entry.fetch()) return std::move(*cached);

  // Text is kept as a file, for messages and debuggers to point to.
  const fs::path source = unit.file.empty() ? entry.folder() / "source_string.cc" : unit.file;
  if (unit.file.empty() && read_file(source) != unit.text) os::replace_file(source, unit.text);
  compiler.examine();
  Library library = Build(job, compiler, source, entry.begin_build()).run();
  entry.store(library);
  return library;
} catch (const std::system_error& error) {
  fail(Kind::kernel, job.kernel.where(), "cannot keep the build of kernel '{}' in the cache: {}",
       job.kernel.symbol(), error.what());
}

}  // namespace

std::vector<std::shared_ptr<const Library>> build_libraries(const std::vector<BuildJob>& jobs) {
  std::vector<std::shared_ptr<const Library>> libraries(jobs.size());
  std::vector<std::exception_ptr> failures(jobs.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < jobs.size(); i = next++) {
      try {
        libraries[i] = std::make_shared<const Library>(build_library(jobs[i]));
      } catch (...) {
        failures[i] = std::current_exception();
        next = jobs.size();
      }
    }
  };
  {
    const auto threads = std::min<std::size_t>(jobs.size(), std::thread::hardware_concurrency());
    std::vector<std::jthread> others;
    while (others.size() + 1 < threads) others.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return libraries;
}

}  // namespace ironsand::user_kernels
