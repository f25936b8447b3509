#include "kernels/registry.hpp"

#include <stdexcept>
#include <utility>

#include "core/fail.hpp"
#include "kernels/simd/processor.hpp"
#include "kernels/simd/simd.hpp"

namespace ironsand::builtin {
namespace {

Access access_of(Role role) {
  switch (role) {
    case Role::in:
      return Access::read;
    case Role::out:
      return Access::write;
    case Role::inout:
      return Access::update;
    default:
      return Access::none;
  }
}

void check_role(const Declaration& declaration, int parameter, Role role) {
  const Type& type = declaration.type(parameter);
  std::string_view wanted;
  if (role == Role::integer) {
    if (!type.is_scalar() || !is_integer(type.dtype)) wanted = "an integer";
  } else if (role == Role::real) {
    if (!type.is_scalar() || !is_float(type.dtype)) wanted = "a floating-point number";
  } else if (type.is_scalar()) {
    wanted = "an array";
  }
  if (wanted.empty()) return;
  declaration.refuse(Kind::signature,
                     fmt::format("takes {} as argument {}, which is declared as {}", wanted,
                                 parameter + 1, type.text()));
}

KernelFunction checking(const LoopPromise& loop, const Declaration& declared, KernelFunction call) {
  return [loop, declared, call = std::move(call)](CoreContext& core, const Scalar* arguments) {
    const auto passes = core.observer != nullptr ? loop.passes(declared, arguments) : std::nullopt;
    if (passes && *passes < loop.least) {
      const std::string deed = fmt::format("makes {} {} of a loop that promises at least {}",
                                           *passes, *passes == 1 ? "pass" : "passes", loop.least);
      core.observer->hazard(
          deed.c_str(),
          "upstream's source makes that promise with AIE_LOOP_MIN_ITERATION_COUNT, and a core can "
          "hang if it is broken; call the kernel with a larger size",
          nullptr);
    }
    call(core, arguments);
  };
}

}  // namespace

LoopPromise whole_vectors_promise(std::int64_t least, int counts, bool has_height) {
  return {least, [=](const Declaration& declared, const Scalar* arguments) {
            return passes_over(area_of(arguments + counts, has_height), 512 / declared.bit_width());
          }};
}

UpstreamSource source_by_bit_width(std::string file, std::optional<LoopPromise> loop) {
  const auto flags = [](const Declaration& declared) {
    return std::map<std::string, std::int64_t>{{"BIT_WIDTH", declared.bit_width()}};
  };
  return {std::move(file), flags, std::move(loop)};
}

LinkedKernel Builtin::link(const Declaration& declared) const {
  const std::size_t count = declared.kernel().parameters().size();
  if (count != code.roles.size()) {
    declared.refuse(Kind::signature, fmt::format("takes {} arguments, but is declared with {}",
                                                 code.roles.size(), count));
  }
  LinkedKernel linked{.may_block = code.may_block, .is_builtin = true};
  for (int i = 0; i < std::ssize(code.roles); ++i) {
    check_role(declared, i, code.roles[i]);
    linked.access.push_back(access_of(code.roles[i]));
  }
  linked.call = code.make(declared);
  if (const auto* upstream = std::get_if<UpstreamSource>(&source); upstream && upstream->loop)
    linked.call = checking(*upstream->loop, declared, std::move(linked.call));
  return linked;
}

void Registry::add(const std::string& symbol, HostCode code, Cost cost, DeviceSource source) {
  Builtin record{std::move(code), std::move(cost), std::move(source)};
  if (!records_.emplace(symbol, std::move(record)).second)
    throw std::logic_error("two built-in kernels are called " + symbol);
}

void for_each_simd_target(const std::function<void(std::string_view)>& action) {
  struct Restore {
    ~Restore() {
      hwy::SetSupportedTargetsForTest(0);
      dot_instructions = dots;
    }
    DotInstructions dots = dot_instructions;
  };
  std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const Restore restore;
  if (dot_instructions.bf16 || dot_instructions.integers) action("dot products");
  dot_instructions = {};
  for (; targets != 0; targets &= targets - 1) {
    const std::int64_t target = targets & -targets;
    hwy::SetSupportedTargetsForTest(target);
    action(hwy::TargetName(target));
  }
}

}  // namespace ironsand::builtin
