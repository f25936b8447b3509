#include "machine/check/kernel_fit.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "kernels/user/built_kernel.hpp"
#include "os/shared_library.hpp"

namespace ironsand::machine {
namespace {

using user_kernels::BuiltKernel;
using user_kernels::StaticData;

constexpr std::int64_t program_memory_bytes = 16 << 10;
/// Upstream's allocator refuses a stack that reaches into the second bank.
constexpr std::int64_t largest_stack_bytes = 16 << 10;

/// About the fewest bytes of a core's code that do what the instruction does.
std::int64_t program_bytes_of(const Instruction& instruction, const Bytecode& code) {
  switch (instruction.code) {
    case Opcode::acquire:
    case Opcode::release:
    case Opcode::use_lock:
      return 8;
    case Opcode::call:
      return 6 + 4 * std::ssize(code.calls[instruction.imm].arguments);
    case Opcode::copy:
    case Opcode::add:
    case Opcode::subtract:
    case Opcode::multiply:
    case Opcode::binary:
    case Opcode::select:
    case Opcode::load:
    case Opcode::store:
    case Opcode::next_pass:
    case Opcode::jump_unless:
      return 4;
    default:
      return 0;
  }
}

/// The checks of one core.
class CoreFit {
 public:
  CoreFit(const Image& image, std::size_t core, const std::vector<LinkedKernel>& linked,
          std::vector<Diagnostic>& warnings)
      : design_(image.design),
        worker_(design_.cores[core]),
        code_(image.cores[core]),
        stack_(worker_.stack_bytes.value_or(default_stack_bytes)),
        warnings_(warnings) {
    for (std::size_t i = 0; i < linked.size(); ++i) {
      if (linked[i].built)
        kernels_.push_back({design_.kernels[code_.kernels[i]], *linked[i].built});
    }
  }

  void check() {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      check_stack(kernels_[i]);
      for (std::size_t j = 0; j < i; ++j) check_symbols(kernels_[j], kernels_[i]);
    }
    check_data();
    check_program();
  }

 private:
  struct UsersKernel {
    const Kernel& kernel;
    const BuiltKernel& built;

    std::string object() const {
      return std::filesystem::path(kernel.source().object_file).filename();
    }
  };

  void check_stack(const UsersKernel& own) {
    const user_kernels::Demand& arrays = own.built.function.local_arrays;
    const user_kernels::Demand& spills = own.built.function.spills;
    const std::int64_t bytes = arrays.bytes + spills.bytes;
    if (bytes <= stack_) return;
    const bool is_spills = spills.bytes > arrays.bytes;
    const char* what = spills.bytes == 0 ? "local arrays"
                       : arrays.bytes == 0
                           ? "vectors that do not fit the registers"
                           : "local arrays and vectors that do not fit the registers";
    const std::string other_cure =
        is_spills ? "keep fewer vectors live at once" : "pass the array as a Buffer";
    const std::int64_t wanted = std::min(bytes + default_stack_bytes, largest_stack_bytes);
    warnings_.push_back(
        {Kind::stack,
         (is_spills ? spills : arrays).where.location_or(own.kernel.where()),
         fmt::format("kernel '{}' keeps about {} bytes of {}, and the stack of {} has {}",
                     own.kernel.symbol(), bytes, what, design_.describe(worker_), stack_),
         {{own.kernel.where(),
           "this is an estimate from the host build; on a device an overflow runs into the buffers "
           "after the stack"},
          {worker_.where,
           bytes < wanted
               ? fmt::format("give the worker a stack_size of {}, or {}", wanted, other_cure)
               : fmt::format(
                     "with the default allocation, a stack can have at most {} bytes, so {}",
                     largest_stack_bytes, other_cure)}}});
  }

  void check_symbols(const UsersKernel& first, const UsersKernel& second) {
    // A prefix is there to set the symbols of an object apart.
    if (first.object() == second.object() || is_prefixed(first) || is_prefixed(second)) return;
    const user_kernels::Library& library = *second.built.library;
    const auto twice =
        std::ranges::find_first_of(library.strong_symbols, first.built.library->strong_symbols);
    if (twice == library.strong_symbols.end()) return;
    const auto function = library.functions.find(*twice);
    const Location declared = second.kernel.where();
    warnings_.push_back(
        {Kind::kernel,
         function != library.functions.end() ? function->second.where.location_or(declared)
                                             : declared,
         fmt::format("{} would not link for the device: '{}' is defined in both '{}' and '{}'",
                     design_.describe(worker_), os::demangled(*twice), first.object(),
                     second.object()),
         {{first.kernel.where(),
           fmt::format("kernel '{}' brings in '{}'", first.kernel.symbol(), first.object())},
          {declared,
           first.built.library == second.built.library
               ? fmt::format(
                     "one object has both kernels; declare this one as Kernel(\"{}\", \"{}\", ...)",
                     second.kernel.symbol(), first.object())
               : fmt::format("kernel '{}' brings in '{}'; make what they share static or inline",
                             second.kernel.symbol(), second.object())}}});
  }

  bool is_prefixed(const UsersKernel& own) const {
    return std::ranges::any_of(design_.kernels, [&](const Kernel& other) {
      return !other.source().symbol_prefix.empty() &&
             other.source().object_file == own.kernel.source().object_file;
    });
  }

  /// Adds a note for each fifo and buffer on the core's tile, and returns their bytes.
  std::int64_t itemise_buffers(std::vector<Note>& notes) const {
    std::int64_t total = 0;
    std::map<ir::EndId, std::int64_t> fifos;
    for (ir::BufferId id = 0; id < std::ssize(design_.buffers); ++id) {
      const ir::Buffer& buffer = design_.buffers[id];
      if (design_.tiles[buffer.tile].position() != design_.tiles[worker_.tile].position()) continue;
      total += buffer.type.bytes();
      if (buffer.end != ir::none) {
        fifos[buffer.end] += buffer.type.bytes();
      } else {
        notes.push_back({buffer.where, fmt::format("{} takes {} bytes", design_.describe_buffer(id),
                                                   buffer.type.bytes())});
      }
    }
    for (const auto& [end, bytes] : fifos) {
      const ir::Fifo& fifo = design_.fifo_of(end);
      notes.push_back({fifo.where, fmt::format("fifo '{}' takes {} bytes", fifo.name(), bytes)});
    }
    return total;
  }

  void check_data() {
    std::vector<std::pair<const StaticData*, const Kernel*>> statics;
    std::set<std::pair<const void*, std::string>> seen;
    std::int64_t static_bytes = 0;
    for (const UsersKernel& own : kernels_) {
      for (const StaticData& data : own.built.function.statics) {
        if (!seen.emplace(own.built.library.get(), data.name).second) continue;
        statics.emplace_back(&data, &own.kernel);
        static_bytes += data.bytes;
      }
    }
    if (statics.empty()) return;
    std::ranges::stable_sort(statics, {}, [](const auto& entry) { return -entry.first->bytes; });
    constexpr std::size_t most_listed = 8;
    statics.resize(std::min(statics.size(), most_listed));
    std::vector<Note> notes;
    notes.reserve(statics.size());
    for (const auto& [data, kernel] : statics) {
      notes.push_back({data->where.location_or(kernel->where()),
                       fmt::format("'{}' of kernel '{}' takes {} bytes", data->name,
                                   kernel->symbol(), data->bytes)});
    }
    const std::int64_t total = static_bytes + itemise_buffers(notes) + stack_;
    const std::int64_t capacity = limits_of(design_.tiles[worker_.tile].kind).memory_bytes;
    // A device's compiler may lay out or drop a little of the static data in another way.
    if (total - static_bytes / 32 <= capacity) return;
    const Location where = notes.front().where;
    notes.push_back({worker_.where, fmt::format("the stack takes {} bytes", stack_)});
    notes.push_back({where,
                     "statics and constant tables share the core's memory with its buffers; "
                     "shrink them, or stream the data through a fifo"});
    warnings_.push_back({Kind::memory, where,
                         fmt::format("{} needs an estimated {} bytes, {} of them for its kernels' "
                                     "static data, and a core has {}",
                                     design_.describe(worker_), total, static_bytes, capacity),
                         std::move(notes)});
  }

  /// The line of the body that takes the most program memory.
  Note largest_line() const {
    std::map<std::pair<const char*, std::uint32_t>, std::int64_t> by_line;
    for (const Instruction& in : code_.instructions) {
      if (in.source == nullptr) continue;
      by_line[{in.source->where.file, in.source->where.line}] += program_bytes_of(in, code_);
    }
    const auto [file, line] = std::ranges::max_element(by_line, {}, [](const auto& entry) {
                                return entry.second;
                              })->first;
    return {
        line != 0 ? Location::at(file, line) : worker_.where,
        "a loop of the host language is written out pass by pass; range_ in Python, or range in "
        "C++, makes a loop on the core"};
  }

  void check_program() {
    std::int64_t body_bytes = 0;
    for (const Instruction& in : code_.instructions) body_bytes += program_bytes_of(in, code_);
    // Kernels of one source may share most of their code, so only the largest of each is counted.
    std::map<const void*, const UsersKernel*> largest;
    const auto bytes_of = [](const UsersKernel* own) { return own->built.function.program.bytes; };
    for (const UsersKernel& own : kernels_) {
      const UsersKernel*& known = largest[own.built.library.get()];
      if (known == nullptr || bytes_of(&own) > bytes_of(known)) known = &own;
    }
    std::int64_t total = body_bytes;
    for (const auto& [library, own] : largest) total += bytes_of(own);
    if (total <= program_memory_bytes + program_memory_bytes / 4) return;

    std::vector<Note> notes = {
        {worker_.where, fmt::format("its body takes about {} bytes", body_bytes)}};
    std::optional<Note> cure;
    std::int64_t most = body_bytes;
    for (const UsersKernel& own : kernels_) {
      if (largest.at(own.built.library.get()) != &own) continue;
      notes.push_back({own.kernel.where(), fmt::format("kernel '{}' takes about {} bytes",
                                                       own.kernel.symbol(), bytes_of(&own))});
      if (bytes_of(&own) <= most) continue;
      most = bytes_of(&own);
      cure = {own.built.function.program.where.location_or(own.kernel.where()),
              "unroll less, or give some of the kernels to another worker"};
    }
    notes.push_back(cure ? *cure : largest_line());
    const Location where = notes.back().where;
    warnings_.push_back(
        {Kind::memory, where,
         fmt::format(
             "the program of {} takes an estimated {} bytes or more, and a core has {} for it",
             design_.describe(worker_), total, program_memory_bytes),
         std::move(notes)});
  }

  const ir::Design& design_;
  const ir::Core& worker_;
  const Bytecode& code_;
  const std::int64_t stack_;
  std::vector<UsersKernel> kernels_;
  std::vector<Diagnostic>& warnings_;
};

}  // namespace

std::vector<Diagnostic> check_kernel_fit(const Image& image,
                                         const std::vector<std::vector<LinkedKernel>>& kernels) {
  std::vector<Diagnostic> warnings;
  for (std::size_t core = 0; core < kernels.size(); ++core) {
    for (const LinkedKernel& kernel : kernels[core]) {
      warnings.insert(warnings.end(), kernel.warnings.begin(), kernel.warnings.end());
    }
    CoreFit(image, core, kernels[core], warnings).check();
  }
  return warnings;
}

}  // namespace ironsand::machine
