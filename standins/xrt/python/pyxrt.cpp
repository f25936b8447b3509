// `pyxrt`: XRT's classes for Python, over the same library as a C++ host uses.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "src/borrowed_buffer.hpp"
#include "test_lib/parameter_scratchpad.h"
#include "xrt/experimental/xrt_ext.h"
#include "xrt/experimental/xrt_kernel.h"
#include "xrt/experimental/xrt_system.h"

namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Wishes = xrt::hw_context::cfg_param_type;

/// Calls `action` with the Python line that is running, and without the GIL.
template <class Action>
void at_caller(const Action& action) {
  std::string file;
  unsigned line = 0;
  if (PyFrameObject* frame = PyEval_GetFrame()) {
    const nb::object name = nb::handle(reinterpret_cast<PyObject*>(frame)).attr("f_code");
    const auto path =
        nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(name.attr("co_filename").ptr()));
    if (!path.is_valid()) throw nb::python_error();
    file = path.c_str();
    line = PyFrame_GetLineNumber(frame);
  }
  const nb::gil_scoped_release released;
  action(xrt::detail::call_site{file.c_str(), line});
}

void set_argument(xrt::run& call, int index, nb::handle value) {
  if (nb::isinstance<xrt::bo>(value)) return call.set_arg(index, nb::cast<const xrt::bo&>(value));
  if (value.is_none()) return call.set_arg(index, 0);
  std::int64_t number = 0;
  const nb::object integer = nb::steal(PyNumber_Index(value.ptr()));
  if (!integer.is_valid() || !nb::try_cast(integer, number)) {
    PyErr_Clear();
    throw nb::type_error(("argument " + std::to_string(index) +
                          " must be a pyxrt.bo or an integer of at most 64 bits, not " +
                          nb::inst_name(value).c_str())
                             .c_str());
  }
  call.set_arg(index, number);
}

void write_buffer(xrt::bo& self, nb::handle source, std::size_t offset) {
  Py_buffer view;
  // XRT asks for the format too, which is why it refuses an array of bfloat16.
  if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&view, PyBuffer_Release);
  if (PyBuffer_IsContiguous(&view, 'A') == 0) {
    throw nb::value_error(
        "this array has gaps between its elements, and XRT would copy the gaps; pass "
        "np.ascontiguousarray of it");
  }
  self.write(view.buf, view.len, offset);
}

nb::object read_buffer(xrt::bo& self, std::size_t bytes, std::size_t offset) {
  // A size that is refused must not be allocated first.
  nb::object array =
      nb::module_::import_("numpy").attr("empty")(std::min(bytes, self.size()), "int8");
  void* target = nb::cast<nb::ndarray<>>(array).data();
  at_caller([&](auto where) { self.read(target, bytes, offset, where); });
  return array;
}

void sync_buffer(xrt::bo& self, xclBOSyncDirection direction, std::size_t bytes,
                 std::size_t offset) {
  at_caller([&](auto where) { self.sync(direction, bytes, offset, where); });
}

std::string device_info(const xrt::device& self, xrt::info::device key) {
  using enum xrt::info::device;
  switch (key) {
    case bdf:
      return self.get_info<bdf>();
    case name:
      return self.get_info<name>();
    case interface_uuid:
      return self.get_info<interface_uuid>().to_string();
    case kdma:
      return std::to_string(self.get_info<kdma>());
    case m2m:
      return self.get_info<m2m>() ? "1" : "0";
    case nodma:
      return self.get_info<nodma>() ? "1" : "0";
    case offline:
      return self.get_info<offline>() ? "1" : "0";
    default:
      throw std::runtime_error(std::string("get_info of ") + nb::str(nb::cast(key)).c_str() +
                               ": the virtual NPU has no clock, sensors or platform to report "
                               "[unsupported]");
  }
}

/// An enumeration whose members count from `first`.
template <class Enum>
void bind_enum(nb::handle scope, const char* name, const char* summary, int first,
               std::initializer_list<const char*> members, bool are_in_scope = false) {
  nb::enum_<Enum> type(scope, name, summary, nb::is_arithmetic());
  for (const char* member : members) type.value(member, static_cast<Enum>(first++));
  if (are_in_scope) type.export_values();
}

void bind_enums(nb::module_& module) {
  module.attr("XCL_BO_FLAGS_NONE") = XCL_BO_FLAGS_NONE;
  bind_enum<xclBOSyncDirection>(module, "xclBOSyncDirection", "Who reads a buffer next.", 0,
                                {"XCL_BO_SYNC_BO_TO_DEVICE", "XCL_BO_SYNC_BO_FROM_DEVICE",
                                 "XCL_BO_SYNC_BO_GMIO_TO_AIE", "XCL_BO_SYNC_BO_AIE_TO_GMIO"});
  bind_enum<ert_cmd_state>(
      module, "ert_cmd_state", "How a run ended: TIMEOUT for a hang, and ERROR for other faults.",
      1,
      {"ERT_CMD_STATE_NEW", "ERT_CMD_STATE_QUEUED", "ERT_CMD_STATE_RUNNING",
       "ERT_CMD_STATE_COMPLETED", "ERT_CMD_STATE_ERROR", "ERT_CMD_STATE_ABORT",
       "ERT_CMD_STATE_SUBMITTED", "ERT_CMD_STATE_TIMEOUT", "ERT_CMD_STATE_NORESPONSE",
       "ERT_CMD_STATE_SKERROR", "ERT_CMD_STATE_SKCRASHED"});
  bind_enum<xrt::info::device>(
      module, "xrt_info_device", "What `device.get_info` can be asked.", 0,
      {"bdf", "interface_uuid", "kdma", "max_clock_frequency_mhz", "m2m", "name", "nodma",
       "offline", "electrical", "thermal", "mechanical", "memory", "platform", "pcie_info", "host",
       "aie", "aie_shim", "dynamic_regions", "vmr"});
  bind_enum<std::cv_status>(module, "cv_status", "Whether a wait reached its limit.", 0,
                            {"no_timeout", "timeout"});
}

void bind_files(nb::module_& module) {
  nb::class_<xrt::uuid>(module, "uuid", "Names an xclbin.")
      .def(nb::init<const std::string&>())
      .def("to_string", &xrt::uuid::to_string);

  using File = xrt::xclbin;
  nb::class_<File> file(module, "xclbin", "A configuration of the array, as aiecc wrote it.");
  nb::class_<File::kernel>(file, "xclbinkernel", "What the file says about a kernel.")
      .def("get_name", &File::kernel::get_name)
      .def("get_num_args", &File::kernel::get_num_args);
  nb::class_<File::mem>(file, "xclbinmem", "A bank of memory, for data or for instructions.")
      .def("get_tag", &File::mem::get_tag)
      .def("get_base_address", &File::mem::get_base_address)
      .def("get_size_kb", &File::mem::get_size_kb)
      .def("get_used", &File::mem::get_used)
      .def("get_index", &File::mem::get_index);
  file.def(nb::init<>())
      .def(nb::init<const std::string&>(), Unlocked())
      .def("get_kernels", &File::get_kernels)
      .def("get_mems", &File::get_mems)
      .def("get_xsa_name", &File::get_xsa_name)
      .def("get_uuid", &File::get_uuid);

  nb::class_<xrt::elf>(module, "elf", "Instructions for a module, or a full ELF.")
      .def(nb::init<const std::string&>(), Unlocked())
      .def("__init__", [](xrt::elf* self, const nb::ndarray<nb::ro, nb::c_contig>& contents,
                          std::size_t bytes) {
        new (self) xrt::elf(contents.data(), std::min(bytes, contents.nbytes()));
      });
  nb::class_<xrt::module>(module, "module", "The instructions of an ELF, for an `ext.kernel`.")
      .def(nb::init<const xrt::elf&>(), "elf"_a);
}

void bind_context(nb::module_& module) {
  using Device = xrt::device;
  module.def("enumerate_devices", &xrt::system::enumerate_devices, "There is one virtual NPU.");
  nb::class_<Device>(module, "device", "The virtual NPU that IRONSAND_DEVICE names.")
      .def(nb::init<>())
      .def(nb::init<unsigned>(), "index"_a)
      .def(nb::init<const std::string&>(), "bdf"_a)
      .def("register_xclbin", &Device::register_xclbin, "xclbin"_a)
      .def("load_xclbin", nb::overload_cast<const xrt::xclbin&>(&Device::load_xclbin), "xclbin"_a)
      .def("load_xclbin", nb::overload_cast<const std::string&>(&Device::load_xclbin),
           "xclbin_path"_a)
      .def("get_xclbin_uuid", &Device::get_xclbin_uuid)
      .def("get_info", &device_info);

  using Context = xrt::hw_context;
  using Mode = Context::access_mode;
  nb::class_<Context> context(module, "hw_context", "An array with a design loaded.");
  bind_enum<Mode>(context, "access_mode", "Whether other contexts may share the columns.", 0,
                  {"exclusive", "shared"}, true);
  const auto bind_loads = [&]<class Option>(const auto& option) {
    context.def(nb::init<const Device&, const xrt::uuid&, Option>(), "device"_a, "uuid"_a, option,
                Unlocked());
    context.def(
        "__init__",
        [](Context* self, Device& npu, const xrt::xclbin& file, Option given) {
          new (self) Context(npu, npu.register_xclbin(file), given);
        },
        "device"_a, "xclbin"_a, option, Unlocked());
    context.def(
        "__init__",
        [](Context* self, Device& npu, const std::string& path, Option given) {
          new (self) Context(npu, npu.register_xclbin(xrt::xclbin(path)), given);
        },
        "device"_a, "xclbin_path"_a, option, Unlocked());
  };
  bind_loads.operator()<Mode>("mode"_a = Mode::shared);
  bind_loads.operator()<const Wishes&>("cfg_param"_a);
  context.def(nb::init<>())
      .def(nb::init<const Device&, const xrt::elf&, const Wishes&, Mode>(), "device"_a, "elf"_a,
           "cfg_param"_a = Wishes(), "mode"_a = Mode::shared, Unlocked())
      .def(nb::init<const Device&, const Wishes&, Mode>(), "device"_a, "cfg_param"_a, "mode"_a)
      .def("add_config", &Context::add_config, "elf"_a, Unlocked())
      .def("get_device", &Context::get_device)
      .def("get_xclbin", &Context::get_xclbin)
      .def("get_xclbin_uuid", &Context::get_xclbin_uuid)
      .def("get_mode", &Context::get_mode);
}

void bind_buffer(nb::module_& module, nb::module_& ext) {
  using Flags = xrt::bo::flags;
  using Group = xrt::memory_group;
  nb::class_<xrt::bo> buffer(module, "bo", "Shared memory. Sync after a write and before a read.");
  nb::enum_<Flags>(buffer, "flags", "Instructions are `cacheable`, and data is `host_only`.")
      .value("normal", Flags::normal)
      .value("cacheable", Flags::cacheable)
      .value("device_only", Flags::device_only)
      .value("host_only", Flags::host_only)
      .value("p2p", Flags::p2p)
      .value("svm", Flags::svm)
      .export_values();
  buffer
      .def(nb::init<const xrt::device&, std::size_t, Flags, Group>(), "device"_a, "size"_a,
           "flags"_a, "group"_a)
      .def(nb::init<const xrt::hw_context&, std::size_t, Flags, Group>(), "hwctx"_a, "size"_a,
           "flags"_a, "group"_a)
      .def(nb::init<const xrt::hw_context&, std::size_t, Group>(), "hwctx"_a, "size"_a, "group"_a)
      .def(nb::init<const xrt::bo&, std::size_t, std::size_t>(), "parent"_a, "size"_a, "offset"_a)
      .def("write", &write_buffer, "Copies any contiguous buffer in, at an offset in bytes.")
      .def("read", &read_buffer, "Copies so many bytes out from an offset, as an array of int8.")
      .def("sync", &sync_buffer, "Flushes so many bytes from an offset.")
      .def("sync",
           [](xrt::bo& self, xclBOSyncDirection direction) {
             sync_buffer(self, direction, self.size(), 0);
           })
      .def(
          "map",
          [](xrt::bo& self) {
            return nb::ndarray<nb::memview, std::uint8_t>(self.map(), {self.size()},
                                                          nb::find(self));
          },
          "The memory itself, as a writable memoryview.")
      .def("size", &xrt::bo::size)
      .def("address", &xrt::bo::address);

  using Access = xrt::ext::bo::access_mode;
  nb::enum_<Access>(ext, "access_mode", "A hint of how a buffer is used.", nb::is_flag())
      .value("none", Access::none)
      .value("read", Access::read)
      .value("write", Access::write)
      .value("read_write", Access::read_write)
      .value("local", Access::local)
      .value("shared", Access::shared)
      .value("process", Access::process)
      .value("hybrid", Access::hybrid)
      .export_values();
  nb::class_<xrt::ext::bo, xrt::bo>(ext, "bo", "A buffer for data, with no flags or group.")
      .def(nb::init<const xrt::device&, std::size_t, Access>(), "device"_a, "size"_a,
           "access"_a = Access::read_write)
      .def(nb::init<const xrt::hw_context&, std::size_t, Access>(), "hwctx"_a, "size"_a,
           "access"_a = Access::read_write);
}

void bind_runs(nb::module_& module, nb::module_& ext) {
  using Limit = std::chrono::milliseconds;
  using Mode = xrt::kernel::cu_access_mode;
  nb::class_<xrt::kernel> kernel(module, "kernel", "A kernel of a context. A call starts a run.");
  bind_enum<Mode>(kernel, "cu_access_mode", "As `hw_context.access_mode`.", 0,
                  {"exclusive", "shared", "none"}, true);
  kernel
      .def(nb::init<const xrt::hw_context&, const std::string&>(), "hw_context"_a, "name"_a,
           Unlocked())
      .def(nb::init<const xrt::device&, const xrt::uuid&, const std::string&, Mode>(), "device"_a,
           "uuid"_a, "name"_a, "mode"_a = Mode::shared, Unlocked())
      .def("group_id", &xrt::kernel::group_id)
      .def("__call__", [](const xrt::kernel& self, const nb::args& arguments) {
        xrt::run call(self);
        int index = 0;
        for (const nb::handle value : arguments) set_argument(call, index++, value);
        at_caller([&](auto where) { call.start(where); });
        return call;
      });
  nb::class_<xrt::ext::kernel, xrt::kernel>(ext, "kernel", "A kernel with its own instructions.")
      .def(nb::init<const xrt::hw_context&, const xrt::module&, const std::string&>(), "hwctx"_a,
           "module"_a, "name"_a, Unlocked())
      .def(nb::init<const xrt::hw_context&, const std::string&>(), "hwctx"_a, "name"_a, Unlocked());

  nb::class_<xrt::run>(module, "run", "One call of a kernel, which can be started many times.")
      .def(nb::init<>())
      .def(nb::init<const xrt::kernel&>())
      .def("set_arg", &set_argument)
      .def("start", [](xrt::run& self) { at_caller([&](auto where) { self.start(where); }); })
      .def("wait", nb::overload_cast<unsigned>(&xrt::run::wait, nb::const_), "timeout_ms"_a = 0)
      .def("wait2", nb::overload_cast<>(&xrt::run::wait2, nb::const_))
      .def("wait2", nb::overload_cast<const Limit&>(&xrt::run::wait2, nb::const_))
      .def("state", &xrt::run::state)
      .def("get_ctrl_scratchpad_bo", &xrt::run::get_ctrl_scratchpad_bo);

  using List = xrt::runlist;
  nb::class_<List>(module, "runlist", "Runs of one context that go in order.")
      .def(nb::init<>())
      .def(nb::init<const xrt::hw_context&>())
      .def("add", nb::overload_cast<const xrt::run&>(&List::add))
      .def("execute", [](List& self) { at_caller([&](auto where) { self.execute(where); }); })
      .def("wait", nb::overload_cast<>(&List::wait, nb::const_))
      .def("wait", nb::overload_cast<const Limit&>(&List::wait, nb::const_))
      .def("reset", &List::reset);
}

/// What the `aie` package needs of this module, and XRT's does not have.
void bind_private(nb::module_& module) {
  using Array = nb::ndarray<std::uint8_t, nb::c_contig>;
  module.def(
      "_borrow",
      [](const Array& array) {
        const std::shared_ptr<void> memory(std::make_shared<Array>(array), array.data());
        return ironsand::host::borrowed_buffer(memory, array.nbytes());
      },
      "array"_a.noconvert());

  using Table = test_utils::ParameterScratchpad;
  nb::class_<Table>(module, "_ParameterScratchpad")
      .def(nb::init<xrt::run&, const std::string&>())
      .def("write",
           [](Table& self, const std::string& name, const nb::bytes& value) {
             self.writeBytes(name, value.data(), value.size());
           })
      .def("read", &Table::read)
      .def("sync", &Table::sync);
}

}  // namespace

NB_MODULE(pyxrt, module) {
  module.doc() = "Ironsand's stand-in for XRT's Python interface, on a virtual NPU.";
  // Buffers that a script holds at exit are not leaks.
  nb::set_leak_warnings(false);
  nb::module_ ext = module.def_submodule("ext", "Buffers and kernels for modules and full ELFs.");
  bind_enums(module);
  bind_files(module);
  bind_context(module);
  bind_buffer(module, ext);
  bind_runs(module, ext);
  bind_private(module);
}
