// Finding a kernel in a context, by the names that XRT accepts.

#include "states.hpp"

namespace xrt {

using ironsand::Artifact;
using ironsand::host::refuse;
using ironsand::host::state_of;

namespace {

std::string_view before_colon(std::string_view name) { return name.substr(0, name.find(':')); }

/// An xclbin's kernel may be followed by its instance. A full ELF's may leave out its sequence.
bool answers_to(std::string_view own, std::string_view name, bool is_from_xclbin) {
  return own == name || (is_from_xclbin ? own == before_colon(name) : before_colon(own) == name);
}

std::shared_ptr<kernel_impl> find_kernel(const hw_context& context, const std::string& name) {
  hw_context_impl& owner = state_of(context, "hw_context");
  const std::lock_guard lock(owner.mutex);
  std::vector<kernel_impl> matches;
  std::vector<std::string_view> names;
  for (const auto& loaded : owner.loaded) {
    for (const Artifact::Kernel& entry : loaded->artifact().kernels) {
      names.push_back(entry.name);
      if (answers_to(entry.name, name, static_cast<bool>(owner.configuration)))
        matches.push_back({context.get_handle(), loaded.get(), &entry, {}});
    }
  }
  if (matches.size() != 1) {
    refuse("the context has {} kernel named {:?}; it has {}",
           matches.empty() ? "no" : "more than one", name,
           names.empty() ? "none" : fmt::format("{:?}", fmt::join(names, ", ")));
  }
  return std::make_shared<kernel_impl>(matches.front());
}

}  // namespace

kernel::kernel(const hw_context& context, const std::string& name)
    : pimpl(find_kernel(context, name)) {}

kernel::kernel(const device& npu, const uuid& xclbin_id, const std::string& name,
               cu_access_mode mode)
    : kernel(hw_context(npu, xclbin_id,
                        mode == cu_access_mode::exclusive ? hw_context::access_mode::exclusive
                                                          : hw_context::access_mode::shared),
             name) {}

kernel::~kernel() = default;

int kernel::group_id(int index) const {
  using namespace ironsand::host;
  if (index < 0) refuse("a kernel has no argument {}", index);
  const bool holds_instructions =
      state_of(*this, "kernel").is_from_xclbin() && index == instructions_argument;
  return holds_instructions ? instruction_bank : host_bank;
}

std::string kernel::get_name() const {
  return std::string(before_colon(state_of(*this, "kernel").entry->name));
}

xclbin kernel::get_xclbin() const { return state_of(*this, "kernel").context->configuration; }

ext::kernel::kernel(const hw_context& context, const module& instructions, const std::string& name)
    : xrt::kernel(context, name) {
  const elf& file = state_of(instructions, "module").file;
  if (file.is_full_elf() == handle->is_from_xclbin()) {
    refuse(
        "a module of instructions goes with the context of an xclbin, and a module of a full "
        "ELF with the context of that ELF; this is a module of {}",
        file.is_full_elf() ? "a full ELF" : "instructions");
  }
  if (!file.is_full_elf()) handle->instructions = file;
}

ext::kernel::kernel(const hw_context& context, const std::string& name)
    : xrt::kernel(context, name) {}

}  // namespace xrt
