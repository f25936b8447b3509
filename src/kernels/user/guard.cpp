#include "kernels/user/guard.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/fail.hpp"
#include "kernels/user/elf.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::user_kernels {
namespace {

bool may_print(const Library& library) {
  const std::string_view symbols = ElfFile(library.bytes).contents(".dynstr");
  return std::ranges::any_of(std::array{"printf", "puts", "putc", "fwrite"},
                             [&](const char* name) { return symbols.find(name) != symbols.npos; });
}

std::string describe_address(const void* address, const Instance& instance, const Kernel& kernel,
                             const Scalar* arguments) {
  const auto number = reinterpret_cast<std::intptr_t>(address);
  if (number == 0) return "it used a null, wild or misaligned pointer";
  if (number > 0 && number < 4096) return "it used an address just past a null pointer";
  if (instance.borders_heap(address)) return "it ran far outside an array on the heap";
  if (const auto place = os::place_of(address);
      place &&
      number - place->offset == reinterpret_cast<std::uintptr_t>(instance.loaded().base())) {
    return "it ran outside a static array, or wrote to a constant";
  }
  // Tile memory with its guard pages reaches about this far from a buffer.
  constexpr std::intptr_t reach = 48 << 20;
  for (std::size_t i = 0; arguments != nullptr && i < kernel.parameters().size(); ++i) {
    if (kernel.parameters()[i].is_scalar()) continue;
    const std::intptr_t distance = number - reinterpret_cast<std::intptr_t>(arguments[i].pointer);
    if (distance > -reach && distance < reach) {
      return fmt::format("it ran {} an array, and out of the tiles' memory; --sanitize says which",
                         distance < 0 ? "far before the start of" : "far past the end of");
    }
  }
  return fmt::format("it used address {:#x}, which is not its memory",
                     static_cast<std::uintptr_t>(number));
}

std::string describe_cause(const os::Fault& fault, const Instance& instance, const Kernel& kernel,
                           const Scalar* arguments) {
  switch (fault.cause) {
    case os::Fault::Cause::arithmetic:
      return "it divided an integer by zero, or the quotient overflowed";
    case os::Fault::Cause::abort:
      return "it aborted, as on a failed assertion or an overrun of a local array";
    case os::Fault::Cause::bad_call:
      return "it called through a null or wild pointer, or its return address was overwritten";
    case os::Fault::Cause::trap:
      return "it reached a trap or an illegal instruction";
    case os::Fault::Cause::stack_overflow:
      return "it overflowed the host's stack";
    case os::Fault::Cause::stack_overrun:
      return "it ran far past the end of a local array";
    default:
      return describe_address(fault.address, instance, kernel, arguments);
  }
}

Note declaration_note(const Kernel& kernel) {
  return {kernel.where(), fmt::format("'{}' is declared here", kernel.symbol())};
}

}  // namespace

Guard::Guard(const Library& library, double patience_seconds, Location where)
    : instance_(library, where),
      code_(instance_.loaded().code(), patience_seconds),
      prints_(may_print(library)),
      uses_ports_(library.uses_ports) {}

void Guard::initialise(const Callee& callee) {
  core_ = &idle_core_;
  instance_.attach(idle_core_);
  for (const Instance::Initialiser& initialiser : instance_.initialisers()) {
    const auto run_one = [](const void* entry) {
      (*static_cast<const Instance::Initialiser*>(entry))();
    };
    call(callee, run_one, static_cast<const void*>(&initialiser), nullptr);
  }
  clean_up(false);
}

void Guard::run(const Callee& callee, CoreContext& core, const Scalar* arguments) {
  instance_.attach(core);
  core_ = &core;
  machine_ports_ = core.ports;
  if (uses_ports_ && core.ports != nullptr) core.ports = this;
  if (core.marks != nullptr) core.marks->begin_kernel();
  CallPlan::Words room;
  call(callee, callee.entry, callee.plan.words_for(arguments, room), arguments);
}

void Guard::call(const Callee& callee, os::GuardedCode::Function function, const void* words,
                 const Scalar* arguments) {
  bool has_returned = false;
  try {
    has_returned = code_.run(function, words);
  } catch (const Error&) {
    clean_up(false);
    throw;
  } catch (const std::exception& exception) {
    clean_up(false);
    throw Error(
        {Kind::crash,
         callee.definition,
         fmt::format("kernel '{}' crashed: a function that it called threw an exception: {}",
                     callee.kernel.symbol(), exception.what()),
         {declaration_note(callee.kernel)}});
  }
  if (has_returned) return clean_up(true);
  Diagnostic diagnostic = describe_fault(callee, arguments);
  clean_up(false);
  throw Error(std::move(diagnostic));
}

void Guard::clean_up(bool has_returned) {
  core_->ports = machine_ports_;
  // Python has a buffer of its own, so this one would otherwise come out last.
  if (prints_) std::fflush(stdout);
  if (has_returned) return;
  // What it counted must not be put down to the next call.
  instance_.attach(idle_core_);
  code_.run(reinterpret_cast<os::GuardedCode::Function>(instance_.address_of("ironsand_drop_work")),
            nullptr);
}

template <class Action>
void Guard::use_ports(const Action& action) {
  code_.leave();
  clean_up(true);
  action(*machine_ports_);
  core_->ports = this;
  code_.enter();
}

void Guard::put_cascade(const void* word) {
  use_ports([&](CorePorts& ports) { ports.put_cascade(word); });
}
void Guard::get_cascade(void* word) {
  use_ports([&](CorePorts& ports) { ports.get_cascade(word); });
}
void Guard::put_stream(std::uint32_t word) {
  use_ports([&](CorePorts& ports) { ports.put_stream(word); });
}
std::uint32_t Guard::get_stream() {
  std::uint32_t word = 0;
  use_ports([&](CorePorts& ports) { word = ports.get_stream(); });
  return word;
}
void Guard::acquire_lock(unsigned id, int amount) {
  use_ports([&](CorePorts& ports) { ports.acquire_lock(id, amount); });
}
void Guard::release_lock(unsigned id, int amount) {
  use_ports([&](CorePorts& ports) { ports.release_lock(id, amount); });
}

Diagnostic Guard::describe_fault(const Callee& callee, const Scalar* arguments) const {
  const os::Fault& fault = code_.fault();
  Location where = Location::unknown();
  for (std::size_t i = 0; i < fault.frame_count && !where.known(); ++i) {
    where = locate_kernel_code(fault.frames[i]);
  }
  if (!where.known()) where = callee.definition;

  const std::string subject =
      fmt::format("{}kernel '{}'", core_ == &idle_core_ ? "the initialiser of a static of " : "",
                  callee.kernel.symbol());
  Diagnostic diagnostic{Kind::no_progress, where, ""};
  if (fault.stop == os::StopReason::interrupt) {
    diagnostic.message = subject + " was interrupted here";
  } else if (fault.stop == os::StopReason::impatience) {
    diagnostic.message = fmt::format("{} has not returned after {:g} s, and was stopped here",
                                     subject, code_.patience_seconds());
    diagnostic.notes.push_back(
        {where, "if it is only slow, set IRONSAND_PATIENCE to more seconds, or to 0 for no limit"});
  } else if (const char* call = std::exchange(core_->unsupported, nullptr)) {
    diagnostic.kind = Kind::unsupported;
    diagnostic.message = fmt::format("{} uses {}, which is not modelled", subject, call);
  } else {
    const char* misuse = std::exchange(core_->misuse, nullptr);
    diagnostic.kind = Kind::crash;
    diagnostic.message = fmt::format(
        "{} crashed: {}", subject,
        misuse != nullptr ? misuse : describe_cause(fault, instance_, callee.kernel, arguments));
  }
  diagnostic.notes.push_back(declaration_note(callee.kernel));
  return diagnostic;
}

}  // namespace ironsand::user_kernels
