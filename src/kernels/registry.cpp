#include "kernels/registry.hpp"

#include <utility>

#include "core/fail.hpp"
#include "kernels/builtin.hpp"
#include "kernels/simd/simd.hpp"

namespace ironsand::builtin {

void add_elementwise_kernels(Registry& registry);
void add_activation_kernels(Registry& registry);
void add_matmul_kernels(Registry& registry);
void add_vision_kernels(Registry& registry);
void add_convolution_kernels(Registry& registry);
void add_mobilenet_kernels(Registry& registry);

namespace {

Registry all_families() {
  Registry registry;
  add_elementwise_kernels(registry);
  add_activation_kernels(registry);
  add_matmul_kernels(registry);
  add_vision_kernels(registry);
  add_convolution_kernels(registry);
  add_mobilenet_kernels(registry);
  return registry;
}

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

}  // namespace

void Registry::add(std::string symbol, Builtin builtin) {
  builtins_.emplace(std::move(symbol), std::move(builtin));
}

std::optional<LinkedKernel> Registry::link(const Kernel& kernel, Architecture architecture) const {
  const auto [first, last] = builtins_.equal_range(kernel.symbol());
  if (first == last) return std::nullopt;
  const Declaration declaration(kernel, architecture);
  std::vector<std::size_t> counts;
  for (auto entry = first; entry != last; ++entry) {
    const Builtin& builtin = entry->second;
    counts.push_back(builtin.roles.size());
    if (builtin.roles.size() != kernel.parameters().size()) continue;
    LinkedKernel linked{.may_block = builtin.may_block, .is_builtin = true};
    for (int i = 0; i < std::ssize(builtin.roles); ++i) {
      check_role(declaration, i, builtin.roles[i]);
      linked.access.push_back(access_of(builtin.roles[i]));
    }
    linked.call = builtin.make(declaration);
    return linked;
  }
  declaration.refuse(Kind::signature,
                     fmt::format("takes {} arguments, but is declared with {}",
                                 fmt::join(counts, " or "), kernel.parameters().size()));
}

Registry& registry() {
  static Registry all = all_families();
  return all;
}

void for_each_simd_target(const std::function<void(std::string_view)>& action) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  };
  std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const Restore restore;
  for (; targets != 0; targets &= targets - 1) {
    const std::int64_t target = targets & -targets;
    hwy::SetSupportedTargetsForTest(target);
    action(hwy::TargetName(target));
  }
}

}  // namespace ironsand::builtin

namespace ironsand {

std::optional<LinkedKernel> find_builtin_kernel(const Kernel& kernel, Architecture architecture) {
  return builtin::registry().link(kernel, architecture);
}

}  // namespace ironsand
