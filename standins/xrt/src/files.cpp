// What a host can ask of an xclbin or an ELF.

#include <sstream>

#include "design/ir.hpp"
#include "states.hpp"

namespace xrt {

using ironsand::Artifact;
using ironsand::Location;
using ironsand::host::refuse;
using ironsand::host::state_of;

class xclbin::mem_impl {
 public:
  ironsand::host::Bank bank;
};

class xclbin::arg_impl {
 public:
  std::size_t index;
};

class xclbin::kernel_impl {
 public:
  std::string name;
  std::size_t arguments;
};

class xclbin::ip_impl {
 public:
  xclbin::kernel owner;
};

class elf::kernel::instance_impl {
 public:
  std::string name;
};

class elf::kernel_impl {
 public:
  std::string name;
  std::size_t arguments;
  std::vector<elf::kernel::instance> instances;
};

namespace {

template <class Handle, class State>
Handle handle_to(State state) {
  return Handle(std::make_shared<State>(std::move(state)));
}

std::shared_ptr<xclbin_impl> as_xclbin(Artifact file, std::string_view name) {
  if (file.kind != Artifact::Kind::xclbin) refuse("{} is an ELF; open it as an xrt::elf", name);
  return std::make_shared<xclbin_impl>(xclbin_impl{std::move(file)});
}

std::shared_ptr<elf_impl> as_elf(Artifact file, std::string_view name) {
  if (file.kind == Artifact::Kind::xclbin)
    refuse("{} is an xclbin; open it as an xrt::xclbin", name);
  return std::make_shared<elf_impl>(elf_impl{std::move(file)});
}

std::string rest_of(std::istream& stream) {
  std::ostringstream contents;
  contents << stream.rdbuf();
  return contents.str();
}

std::size_t parameters_of(const Artifact::Kernel& entry) {
  return entry.design.ir().sequence.parameter_count;
}

constexpr std::string_view given_bytes = "what the host gave from memory";

}  // namespace

xclbin::xclbin(const std::string& path)
    : pimpl(as_xclbin(ironsand::read_artifact(path, Location::unknown()), path)) {}

xclbin::xclbin(const std::string_view& contents)
    : pimpl(as_xclbin(ironsand::parse_artifact(contents, given_bytes, Location::unknown()),
                      given_bytes)) {}

xclbin::xclbin(const std::vector<char>& contents)
    : xclbin(std::string_view(contents.data(), contents.size())) {}

std::vector<xclbin::kernel> xclbin::get_kernels() const {
  // The firmware wants room for five buffers, however few the sequence takes.
  constexpr std::size_t fewest_buffers = 5;
  std::vector<kernel> found;
  for (const Artifact::Kernel& entry : state_of(*this, "xclbin").file.kernels) {
    found.push_back(handle_to<kernel>(kernel_impl{
        entry.name,
        ironsand::host::first_buffer + std::max(fewest_buffers, parameters_of(entry))}));
  }
  return found;
}

xclbin::kernel xclbin::get_kernel(const std::string& name) const {
  for (const kernel& candidate : get_kernels()) {
    if (candidate.get_name() == name) return candidate;
  }
  return {};
}

std::vector<xclbin::ip> xclbin::get_ips() const {
  std::vector<ip> found;
  for (const kernel& owner : get_kernels()) found.push_back(owner.get_cus().front());
  return found;
}

std::vector<xclbin::mem> xclbin::get_mems() const {
  state_of(*this, "xclbin");
  return {handle_to<mem>(mem_impl{ironsand::host::host_bank}),
          handle_to<mem>(mem_impl{ironsand::host::instruction_bank})};
}

std::string xclbin::get_xsa_name() const { return ""; }
uuid xclbin::get_uuid() const { return state_of(*this, "xclbin").file.uuid.data(); }
xclbin::target_type xclbin::get_target_type() const { return target_type::hw; }

std::int32_t xclbin::mem::get_index() const { return state_of(*this, "xclbin::mem").bank; }
std::string xclbin::mem::get_tag() const { return get_index() == 0 ? "HOST" : "SRAM"; }
std::uint64_t xclbin::mem::get_base_address() const { return 0x4000000; }
std::uint64_t xclbin::mem::get_size_kb() const { return get_index() == 0 ? 0x10000 : 0xc000; }
bool xclbin::mem::get_used() const { return true; }

std::size_t xclbin::arg::get_index() const { return state_of(*this, "xclbin::arg").index; }

std::string xclbin::arg::get_name() const {
  constexpr std::array leading = {"opcode", "instr", "ninstr"};
  const std::size_t index = get_index();
  return index < leading.size() ? leading[index] : fmt::format("bo{}", index - leading.size());
}

std::string xclbin::arg::get_host_type() const {
  constexpr std::array leading = {"uint64_t", "char *", "uint32_t"};
  return get_index() < leading.size() ? leading[get_index()] : "void*";
}

std::vector<xclbin::mem> xclbin::arg::get_mems() const {
  using namespace ironsand::host;
  if (get_index() == instructions_argument) return {handle_to<mem>(mem_impl{instruction_bank})};
  if (get_index() >= first_buffer) return {handle_to<mem>(mem_impl{host_bank})};
  return {};
}

std::uint64_t xclbin::arg::get_size() const {
  return get_index() == ironsand::host::count_argument ? 4 : 8;
}

std::uint64_t xclbin::arg::get_offset() const {
  return 8 * get_index() - (get_index() > ironsand::host::count_argument ? 4 : 0);
}

std::string xclbin::kernel::get_name() const { return state_of(*this, "xclbin::kernel").name; }

std::size_t xclbin::kernel::get_num_args() const {
  return state_of(*this, "xclbin::kernel").arguments;
}

std::vector<xclbin::ip> xclbin::kernel::get_cus() const { return {handle_to<ip>(ip_impl{*this})}; }

std::vector<xclbin::arg> xclbin::kernel::get_args() const {
  std::vector<arg> found(get_num_args());
  for (std::size_t i = 0; i < found.size(); ++i) found[i] = handle_to<arg>(arg_impl{i});
  return found;
}

xclbin::arg xclbin::kernel::get_arg(std::int32_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, get_num_args()))
    refuse("kernel '{}' has no argument {}; it has {}", get_name(), index, get_num_args());
  return get_args()[index];
}

std::string xclbin::ip::get_name() const {
  return state_of(*this, "xclbin::ip").owner.get_name() + ":MLIRAIE";
}

std::size_t xclbin::ip::get_num_args() const { return get_args().size(); }

std::vector<xclbin::arg> xclbin::ip::get_args() const {
  return state_of(*this, "xclbin::ip").owner.get_args();
}

xclbin::arg xclbin::ip::get_arg(std::int32_t index) const {
  return state_of(*this, "xclbin::ip").owner.get_arg(index);
}

elf::elf(const std::string& path)
    : pimpl(as_elf(ironsand::read_artifact(path, Location::unknown()), path)) {}

elf::elf(const std::string_view& contents)
    : pimpl(as_elf(ironsand::parse_artifact(contents, given_bytes, Location::unknown()),
                   given_bytes)) {}

elf::elf(std::istream& contents) : elf(std::string_view(rest_of(contents))) {}

elf::elf(const void* contents, std::size_t bytes)
    : elf(std::string_view(static_cast<const char*>(contents), bytes)) {}

uuid elf::get_cfg_uuid() const { return state_of(*this, "elf").file.uuid.data(); }

bool elf::is_full_elf() const {
  return state_of(*this, "elf").file.kind == Artifact::Kind::full_elf;
}

std::uint32_t elf::get_partition_size() const {
  if (!is_full_elf()) refuse("only a full ELF says how many columns it needs");
  int columns = 0;
  for (const Artifact::Kernel& entry : handle->file.kernels)
    columns = std::max(columns, entry.design.ir().device.columns());
  return columns;
}

std::vector<elf::kernel> elf::get_kernels() const {
  std::vector<kernel> found;
  for (const Artifact::Kernel& entry : state_of(*this, "elf").file.kernels) {
    const std::size_t colon = entry.name.find(':');
    const std::string name = entry.name.substr(0, colon);
    if (found.empty() || found.back().get_name() != name)
      found.push_back(handle_to<kernel>(kernel_impl{name, parameters_of(entry), {}}));
    found.back().get_handle()->instances.push_back(
        handle_to<kernel::instance>(kernel::instance_impl{entry.name.substr(colon + 1)}));
  }
  return found;
}

std::string elf::kernel::get_name() const { return state_of(*this, "elf::kernel").name; }
std::size_t elf::kernel::get_num_args() const { return state_of(*this, "elf::kernel").arguments; }

std::vector<elf::kernel::instance> elf::kernel::get_instances() const {
  return state_of(*this, "elf::kernel").instances;
}

std::string elf::kernel::instance::get_name() const {
  return state_of(*this, "elf::kernel::instance").name;
}

module::module(const elf& file) :pimpl(std::make_shared<module_impl>(module_impl{file})) {
  state_of(file, "elf");
}

}  // namespace xrt
