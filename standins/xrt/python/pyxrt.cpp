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

/// An enumeration whose members count from `first`. Each member is a name and its docstring.
template <class Enum>
void bind_enum(nb::handle scope, const char* name, const char* summary, int first,
               std::initializer_list<std::pair<const char*, const char*>> members,
               bool are_in_scope = false) {
  nb::enum_<Enum> type(scope, name, summary, nb::is_arithmetic());
  for (const auto& [member, doc] : members) type.value(member, static_cast<Enum>(first++), doc);
  if (are_in_scope) type.export_values();
}

void bind_enums(nb::module_& module) {
  module.attr("XCL_BO_FLAGS_NONE") = XCL_BO_FLAGS_NONE;
  const char* versal = "A direction of Versal devices, which an NPU does not have.";
  bind_enum<xclBOSyncDirection>(
      module, "xclBOSyncDirection",
      "The direction of `bo.sync`, which says who reads the buffer next.", 0,
      {{"XCL_BO_SYNC_BO_TO_DEVICE", "The host has written the buffer, and the NPU will read it."},
       {"XCL_BO_SYNC_BO_FROM_DEVICE", "The NPU has written the buffer, and the host will read it."},
       {"XCL_BO_SYNC_BO_GMIO_TO_AIE", versal},
       {"XCL_BO_SYNC_BO_AIE_TO_GMIO", versal}});
  const char* unused = "A run on the virtual NPU is never in this state.";
  bind_enum<ert_cmd_state>(module, "ert_cmd_state",
                           "The state of a run, as `run.wait` and `run.state` return it.", 1,
                           {{"ERT_CMD_STATE_NEW", "The run has not been started."},
                            {"ERT_CMD_STATE_QUEUED", unused},
                            {"ERT_CMD_STATE_RUNNING", unused},
                            {"ERT_CMD_STATE_COMPLETED", "The run ended without a fault."},
                            {"ERT_CMD_STATE_ERROR", "The run met a fault other than a hang."},
                            {"ERT_CMD_STATE_ABORT",
                             "The run was skipped, because an earlier run of its runlist failed."},
                            {"ERT_CMD_STATE_SUBMITTED", unused},
                            {"ERT_CMD_STATE_TIMEOUT",
                             "The design hung. A device would have given up after some seconds."},
                            {"ERT_CMD_STATE_NORESPONSE", unused},
                            {"ERT_CMD_STATE_SKERROR", unused},
                            {"ERT_CMD_STATE_SKCRASHED", unused}});
  const char* lacking = "The virtual NPU cannot answer this, so asking for it raises an error.";
  bind_enum<xrt::info::device>(
      module, "xrt_info_device", "The questions that `device.get_info` takes.", 0,
      {{"bdf", "The address of the device on the PCI bus."},
       {"interface_uuid", "The identifier of the device's interface."},
       {"kdma", "The number of kernel DMA engines."},
       {"max_clock_frequency_mhz", lacking},
       {"m2m", "Whether the device has an engine that copies from memory to memory."},
       {"name", "The product name that the driver reports."},
       {"nodma", "Whether the device lacks a DMA engine for the host."},
       {"offline", "Whether the device is being reset."},
       {"electrical", lacking},
       {"thermal", lacking},
       {"mechanical", lacking},
       {"memory", lacking},
       {"platform", lacking},
       {"pcie_info", lacking},
       {"host", lacking},
       {"aie", lacking},
       {"aie_shim", lacking},
       {"dynamic_regions", lacking},
       {"vmr", lacking}});
  bind_enum<std::cv_status>(
      module, "cv_status", "The result of a wait that has a time limit.", 0,
      {{"no_timeout", "The run ended within the limit."},
       {"timeout", "The limit came first. The virtual NPU never returns this."}});
}

void bind_files(nb::module_& module) {
  nb::class_<xrt::uuid>(module, "uuid",
                        "The identifier of an xclbin, from which an `hw_context` is made.")
      .def(nb::init<const std::string&>())
      .def("to_string", &xrt::uuid::to_string,
           "Returns the identifier as hexadecimal digits with dashes.");

  using File = xrt::xclbin;
  nb::class_<File> file(module, "xclbin",
                        "A configuration of the array, read from the file that `aiecc` wrote.");
  nb::class_<File::kernel>(file, "xclbinkernel", "What an xclbin says about one of its kernels.")
      .def("get_name", &File::kernel::get_name,
           "Returns the name by which `pyxrt.kernel` finds this kernel.")
      .def("get_num_args", &File::kernel::get_num_args,
           "Returns how many arguments the kernel declares, both numbers and buffers.");
  nb::class_<File::mem>(file, "xclbinmem",
                        "A bank of memory that an xclbin lists, for data or for instructions.")
      .def("get_tag", &File::mem::get_tag, "Returns the short name of the bank.")
      .def("get_base_address", &File::mem::get_base_address,
           "Returns the address at which the bank starts.")
      .def("get_size_kb", &File::mem::get_size_kb,
           "Returns the size of the bank in units of 1024 bytes.")
      .def("get_used", &File::mem::get_used, "Returns whether the file marks this bank as in use.")
      .def("get_index", &File::mem::get_index,
           "Returns the position of the bank in `xclbin.get_mems()`.");
  file.def(nb::init<>())
      .def(nb::init<const std::string&>(), Unlocked())
      .def("get_kernels", &File::get_kernels, "Returns a description of each kernel in the file.")
      .def("get_mems", &File::get_mems, "Returns a description of each bank of memory in the file.")
      .def("get_xsa_name", &File::get_xsa_name,
           "Returns the name of the platform that the file was built for.")
      .def("get_uuid", &File::get_uuid,
           "Returns the identifier from which an `hw_context` for this file is made.");

  nb::class_<xrt::elf>(
      module, "elf",
      "An ELF file, given by its path or its bytes. It holds either the instructions for a "
      "`module`, or a whole design (a full ELF) for an `hw_context`.")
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
  module.def("enumerate_devices", &xrt::system::enumerate_devices,
             "Returns the number of devices, which is always 1.");
  nb::class_<Device>(module, "device", "The virtual NPU that IRONSAND_DEVICE names.")
      .def(nb::init<>())
      .def(nb::init<unsigned>(), "index"_a)
      .def(nb::init<const std::string&>(), "bdf"_a)
      .def("register_xclbin", &Device::register_xclbin, "xclbin"_a,
           "Lets an `hw_context` be made from the file, and returns its `uuid`.")
      .def("load_xclbin", nb::overload_cast<const xrt::xclbin&>(&Device::load_xclbin), "xclbin"_a,
           "Registers the file, as `register_xclbin` does, and makes it the answer of "
           "`get_xclbin_uuid`.")
      .def("load_xclbin", nb::overload_cast<const std::string&>(&Device::load_xclbin),
           "xclbin_path"_a)
      .def("get_xclbin_uuid", &Device::get_xclbin_uuid,
           "Returns the identifier of the file that `load_xclbin` was last given.")
      .def("get_info", &device_info,
           "Returns the answer to one `xrt_info_device` question, as a string.");

  using Context = xrt::hw_context;
  using Mode = Context::access_mode;
  nb::class_<Context> context(module, "hw_context",
                              "An array with a design loaded. Its runs go in order, and the array "
                              "keeps its state from one run to the next.");
  bind_enum<Mode>(context, "access_mode", "Whether other contexts may share the columns.", 0,
                  {{"exclusive", "The context asks for columns of its own."},
                   {"shared", "Other contexts may take turns on the same columns."}},
                  true);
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
      .def("add_config", &Context::add_config, "elf"_a, Unlocked(),
           "Adds the kernels of another full ELF to this context.")
      .def("get_device", &Context::get_device, "Returns the device that this context was made on.")
      .def("get_xclbin", &Context::get_xclbin,
           "Returns the loaded xclbin, which is empty if the context holds full ELFs.")
      .def("get_xclbin_uuid", &Context::get_xclbin_uuid,
           "Returns the identifier of the xclbin that this context has loaded.")
      .def("get_mode", &Context::get_mode,
           "Returns the `access_mode` that this context was made with.");
}

void bind_buffer(nb::module_& module, nb::module_& ext) {
  using Flags = xrt::bo::flags;
  using Group = xrt::memory_group;
  nb::class_<xrt::bo> buffer(
      module, "bo",
      "A buffer object: memory that the host and the NPU share. Call `sync` after the host writes "
      "it and before the host reads it. Sizes and offsets are in bytes, and `group` is what "
      "`kernel.group_id` returns. The members of `flags` are also attributes of this class: "
      "`normal`, `cacheable`, `device_only`, `host_only`, `p2p` and `svm`.");
  nb::enum_<Flags>(buffer, "flags",
                   "The kind of a buffer. Instructions are `cacheable`, and data is `host_only`.")
      .value("normal", Flags::normal, "A buffer with no flags set.")
      .value("cacheable", Flags::cacheable, "The kind of buffer that holds instructions.")
      .value("device_only", Flags::device_only,
             "Memory that the host cannot map. It is meant for other kinds of device.")
      .value("host_only", Flags::host_only, "The kind of buffer that holds data.")
      .value("p2p", Flags::p2p,
             "Memory that two PCI devices share. It is meant for other kinds of device.")
      .value("svm", Flags::svm, "Shared virtual memory. It is meant for other kinds of device.")
      .export_values();
  buffer
      .def(nb::init<const xrt::device&, std::size_t, Flags, Group>(), "device"_a, "size"_a,
           "flags"_a, "group"_a)
      .def(nb::init<const xrt::hw_context&, std::size_t, Flags, Group>(), "hwctx"_a, "size"_a,
           "flags"_a, "group"_a)
      .def(nb::init<const xrt::hw_context&, std::size_t, Group>(), "hwctx"_a, "size"_a, "group"_a)
      .def(nb::init<const xrt::bo&, std::size_t, std::size_t>(), "parent"_a, "size"_a, "offset"_a)
      .def("write", &write_buffer,
           "Copies a contiguous array or bytes into the buffer, at an offset in bytes. Call `sync` "
           "afterwards.")
      .def("read", &read_buffer,
           "Takes a number of bytes and an offset, and returns a copy of that range as an array of "
           "int8. Call `sync` first.")
      .def("sync", &sync_buffer,
           "Makes the writes of one side visible to the other. It takes a direction and, for a "
           "part of the buffer, a number of bytes and an offset.")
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
          "Returns the buffer's own memory, as a writable memoryview.")
      .def("size", &xrt::bo::size, "Returns the length of the buffer in bytes.")
      .def("address", &xrt::bo::address, "Returns the address at which the NPU sees the buffer.");

  using Access = xrt::ext::bo::access_mode;
  nb::enum_<Access>(ext, "access_mode",
                    "Hints of how a buffer is used, which `|` combines. They change no result.",
                    nb::is_flag())
      .value("none", Access::none, "No kind of access is stated.")
      .value("read", Access::read, "The device only reads the buffer.")
      .value("write", Access::write, "The device only writes the buffer.")
      .value("read_write", Access::read_write, "The device both reads and writes the buffer.")
      .value("local", Access::local, "Only this process and this device use the buffer.")
      .value("shared", Access::shared, "Several devices use the buffer.")
      .value("process", Access::process, "Several processes use the buffer.")
      .value("hybrid", Access::hybrid, "Devices of different kinds use the buffer.")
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
  nb::class_<xrt::kernel> kernel(
      module, "kernel",
      "A named entry point of an `hw_context`. Calling it starts a `run` and returns that. A "
      "kernel from an xclbin takes the number 3, the buffer of instructions, their count and then "
      "the data buffers. One from a full ELF takes only the data buffers.");
  bind_enum<Mode>(kernel, "cu_access_mode",
                  "How a kernel that makes its own context shares the device.", 0,
                  {{"exclusive", "The kernel's context asks for columns of its own."},
                   {"shared", "Other contexts may take turns on the same columns."},
                   {"none", "The kernel asks for neither kind of access."}},
                  true);
  kernel
      .def(nb::init<const xrt::hw_context&, const std::string&>(), "hw_context"_a, "name"_a,
           Unlocked())
      .def(nb::init<const xrt::device&, const xrt::uuid&, const std::string&, Mode>(), "device"_a,
           "uuid"_a, "name"_a, "mode"_a = Mode::shared, Unlocked())
      .def("group_id", &xrt::kernel::group_id,
           "Returns the memory group in which to make the `bo` for the argument at an index.")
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
      .def("set_arg", &set_argument, "Sets the argument at an index to a `bo` or an integer.")
      .def(
          "start", [](xrt::run& self) { at_caller([&](auto where) { self.start(where); }); },
          "Starts the run. Wait for it before you start it again.")
      .def("wait", nb::overload_cast<unsigned>(&xrt::run::wait, nb::const_), "timeout_ms"_a = 0,
           "Returns the `ert_cmd_state` in which the run ended. The time limit never cuts a run "
           "short, because the virtual NPU finds a hang by itself.")
      .def("wait2", nb::overload_cast<>(&xrt::run::wait2, nb::const_),
           "Waits for the run, and raises an error with the diagnosis unless it completed.")
      .def("wait2", nb::overload_cast<const Limit&>(&xrt::run::wait2, nb::const_))
      .def("state", &xrt::run::state,
           "Returns the run's `ert_cmd_state`. Asking for it counts as waiting for the run.")
      .def("get_ctrl_scratchpad_bo", &xrt::run::get_ctrl_scratchpad_bo,
           "Returns the buffer in which the host sets the design's scratchpad parameters for this "
           "run.");

  using List = xrt::runlist;
  nb::class_<List>(module, "runlist",
                   "A list of runs of one context, which are started together and go in order.")
      .def(nb::init<>())
      .def(nb::init<const xrt::hw_context&>())
      .def("add", nb::overload_cast<const xrt::run&>(&List::add),
           "Appends a run of the same context. That run can then no longer be started alone.")
      .def(
          "execute", [](List& self) { at_caller([&](auto where) { self.execute(where); }); },
          "Starts the runs in order. If one fails, those after it are skipped.")
      .def("wait", nb::overload_cast<>(&List::wait, nb::const_),
           "Waits for all the runs, and raises an error with the diagnosis if one failed.")
      .def("wait", nb::overload_cast<const Limit&>(&List::wait, nb::const_))
      .def("reset", &List::reset, "Removes all the runs. Wait for the list first.");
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
  module.doc() =
      "Ironsand's stand-in for XRT's Python interface, on a virtual NPU.\n\n"
      "Register an `xclbin` with a `device`, make an `hw_context` and a `kernel` from it, and call "
      "the kernel with `bo` buffers. `XCL_BO_FLAGS_NONE` is the number that stands for no buffer "
      "flags.";
  // Buffers that a script holds at exit are not leaks.
  nb::set_leak_warnings(false);
  nb::module_ ext =
      module.def_submodule("ext",
                           "Buffers and kernels for modules and full ELFs.\n\n"
                           "`none`, `read`, `write`, `read_write`, `local`, `shared`, `process` "
                           "and `hybrid` are the members of `access_mode`.");
  bind_enums(module);
  bind_files(module);
  bind_context(module);
  bind_buffer(module, ext);
  bind_runs(module, ext);
  bind_private(module);
}
