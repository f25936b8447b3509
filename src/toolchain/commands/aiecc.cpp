#include <algorithm>
#include <iterator>

#include "compile/allocation_flag.hpp"
#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "design/control_overlay.hpp"
#include "ironsand/export/mlir.hpp"
#include "os/process.hpp"
#include "runtime/artifact.hpp"
#include "runtime/instructions.hpp"
#include "toolchain/build.hpp"
#include "toolchain/commands/flags.hpp"

namespace ironsand::toolchain {
namespace {

namespace fs = std::filesystem;

/// A file that `aiecc` can write. In its name, `{0}` stands for the device and `{1}` for the
/// sequence.
struct Output {
  std::string_view name;
  /// The options that asked for it before there was `--get-NAME`.
  std::string_view older_flags;
  std::string_view file_flag, usual_file, older_usual_file = {};
};

namespace output {
constexpr Output xclbin{"xclbin", "aie-generate-xclbin", "xclbin-name", "aie.xclbin", "{0}.xclbin"};
constexpr Output instructions{"npu-insts",
                              "aie-generate-npu-insts aie-generate-npu aie-only-generate-npu",
                              "npu-insts-name", "insts_{0}_{1}.bin", "{0}_{1}.bin"};
constexpr Output elf{"elf", "aie-generate-elf", "elf-name", "design.elf"};
constexpr Output full_elf{"full-elf", "generate-full-elf", "full-elf-name", "aie.elf"};
constexpr Output pdi{"pdi", "aie-generate-pdi", "pdi-name", "{0}.pdi"};
constexpr Output transaction{"txn", "aie-generate-txn", "txn-name", "{0}_transaction.mlir"};
constexpr Output packets{"ctrlpkt", "aie-generate-ctrlpkt", "ctrlpkt-name", "{0}_ctrlpkt.bin"};
constexpr Output packet_instructions{"ctrlpkt", "aie-generate-ctrlpkt", "ctrlpkt-dma-seq-name",
                                     "{0}_ctrlpkt_dma_seq.bin"};
constexpr Output placed{"input-with-addresses", "", "", "input_with_addresses.mlir"};
constexpr Output parameters{"scratchpad-parameters", "", "", "params.txt"};
constexpr std::array all = {xclbin,  instructions,        elf,    full_elf,  pdi, transaction,
                            packets, packet_instructions, placed, parameters};
}  // namespace output

constexpr std::string_view acting_switches =
    "help h n no-compile no-link no-compile-host compile-host aiesim expand-load-pdis "
    "load-pdi-to-ctrl-pkt generate-ctrl-pkt-overlay packet-sw-objFifos basic-alloc-scheme";
constexpr std::string_view acting_options =
    "device-name sequence-name alloc-scheme cores-per-col placer xclbin-kernel-name xclbin-input "
    "output-dir tmpdir get g";
/// These choose among a device's compilers, or tune their code, or tell of their work.
constexpr std::string_view idle_switches =
    "v verbose xchesscc no-xchesscc xbridge no-xbridge no-aiesim compile link unified no-unified "
    "dynamic-objFifos aie-generate-cdo dump-intermediates profile progress no-progress "
    "bf16-emulation no-materialize fold-ddr-addr-offset enable-repeater-scripts "
    "disable-repeater-scripts";
constexpr std::string_view idle_options =
    "j nthreads O opt-level peano aietools sa-seed xclbin-kernel-id xclbin-instance-name "
    "xclbinutil-path ctrlpkt-elf-name repeater-output-dir";

Flags read_aiecc_flags(const CommandLine& words) {
  std::string switches = fmt::format("{} {}", acting_switches, idle_switches);
  std::string options = fmt::format("{} {}", acting_options, idle_options);
  for (const Output& own : output::all) {
    switches += fmt::format(" get-{} {}", own.name, own.older_flags);
    options += fmt::format(" {}", own.file_flag);
  }
  return {"aiecc", words, switches, options};
}

void print_aiecc_help() {
  fmt::print("usage: aiecc [options] FILE.mlir\n\nBuilds MLIR for Ironsand's virtual NPU.\n\n");
  for (const Output& own : output::all) {
    fmt::print("  --get-{:23}{}{}{}\n", own.name, own.file_flag.empty() ? "" : "--", own.file_flag,
               fmt::format("{}{}", own.file_flag.empty() ? "" : "=", own.usual_file));
  }
  fmt::print(
      "\nThe older spellings, such as --aie-generate-xclbin, work too.\n"
      "Other options: {} {}\nAccepted, with no effect: {} {}\n",
      acting_options, acting_switches, idle_options, idle_switches);
}

class Aiecc {
 public:
  explicit Aiecc(Flags flags) : flags_(std::move(flags)) {
    if (flags_.is_on("compile-host") || flags_.is_on("aiesim"))
      fail(Kind::unsupported, nowhere,
           "aiecc: building a host or a simulation for a Versal device");
    if (flags_.inputs.empty()) reject(nowhere, "aiecc: give a file of MLIR");
    input_ = only_input("aiecc", flags_);
    for (const char* flag : {"get", "g"})
      std::ranges::copy(flags_.items(flag), std::back_inserter(named_outputs_));
    for (const std::string& name : named_outputs_) {
      if (std::ranges::none_of(output::all, [&](const Output& own) { return is_named(own, name); }))
        fail(Kind::unsupported, nowhere, "aiecc: the output '{}'", name);
    }
  }

  void run() {
    ir::Module read = read_module(input_);
    for (ir::Configuration& device : read.devices) apply_flags(device);
    const Module unlinked(std::make_shared<ir::Module>(read));
    const std::vector<std::string> chosen = chosen_devices(unlinked);
    const bool links = link(read, chosen);
    const Module module(std::make_shared<ir::Module>(std::move(read)));
    for (const std::string& device : chosen) {
      const std::vector<std::string> sequences = chosen_sequences(module, device);
      for (const std::string& sequence : sequences)
        check_buildable(module.design(device, sequence, nowhere),
                        links && sequence == sequences[0]);
    }
    if (flags_.is_on("n")) return;
    write_device_files(module, unlinked);
    write_sequence_files(module);
    write_module_files(module, unlinked);
  }

 private:
  static inline const Location nowhere = Location::unknown();

  static bool is_named(const Output& own, const std::string& name) {
    return name == own.name || name == own.usual_file;
  }
  bool is_older(const Output& own) const {
    return std::ranges::any_of(os::split(own.older_flags, ' '),
                               [&](const std::string& flag) { return flags_.is_on(flag); });
  }
  bool wants(const Output& own) const {
    return flags_.is_on(fmt::format("get-{}", own.name)) || is_older(own) ||
           std::ranges::any_of(named_outputs_,
                               [&](const std::string& name) { return is_named(own, name); });
  }
  fs::path work_folder() const {
    return flags_.value("tmpdir", input_.filename().string() + ".prj");
  }

  void apply_flags(ir::Configuration& device) const {
    ir::Design& design = device.design;
    const char* usual = flags_.is_on("basic-alloc-scheme") ? "basic-sequential" : "";
    if (const std::string scheme = flags_.value("alloc-scheme", usual); !scheme.empty())
      design = with_allocation_scheme(Design(std::make_shared<ir::Design>(design)), scheme, nowhere)
                   .ir();
    if (const std::string text = flags_.value("cores-per-col", "-1"); text != "-1") {
      if (text.size() != 1 || text[0] < '1' || text[0] > '0' + Device::cores_per_column)
        reject(nowhere, "aiecc: --cores-per-col is '{}', and must be from 1 to {}", text,
               Device::cores_per_column);
      design.cores_per_column = text[0] - '0';
    }
    if (flags_.is_on("generate-ctrl-pkt-overlay")) ir::add_control_overlay(design);
    const auto say_otherwise = [&](std::string what) {
      report({Kind::unsupported, design.where, std::move(what), {}, Severity::warning});
    };
    if (flags_.value("placer", "sequential_placer") != "sequential_placer")
      say_otherwise("tiles are placed by the sequential placer here, whatever --placer says");
    if (flags_.is_on("packet-sw-objFifos"))
      say_otherwise("fifos get circuits here, and not the packet flows of --packet-sw-objFifos");
    if (!flags_.is_on("expand-load-pdis") && !flags_.is_on("load-pdi-to-ctrl-pkt")) return;
    for (ir::Sequence& sequence : device.sequences) {
      ir::walk(sequence.body.block, [](ir::Op& op) {
        if (auto* load = op.as<ir::LoadDevice>()) load->always = true;
      });
    }
  }

  std::vector<std::string> chosen_devices(const Module& module) const {
    const std::string name = flags_.value("device-name");
    if (name.empty()) return module.devices();
    module.sequences(name, nowhere);  // This refuses a name that the module lacks.
    return {name};
  }

  /// A device with no sequence has one with no name.
  std::vector<std::string> chosen_sequences(const Module& module, const std::string& device) const {
    std::vector<std::string> names = module.sequences(device, nowhere);
    const std::string name = flags_.value("sequence-name");
    const bool is_elsewhere =
        chosen_devices(module).size() > 1 && std::ranges::count(names, name) == 0;
    if (!name.empty() && !is_elsewhere) return {name};
    return names.empty() ? std::vector<std::string>(1) : names;
  }

  /// Returns whether the kernels are needed. Instructions alone can be made before any object is.
  bool link(ir::Module& module, const std::vector<std::string>& chosen) const {
    const bool loads = std::ranges::any_of(module.devices, loads_devices);
    const bool wants_nothing =
        std::ranges::none_of(output::all, [&](auto& own) { return wants(own); });
    const bool checks_cores =
        wants_nothing && !flags_.is_on("no-compile") && !flags_.is_on("no-link");
    if (!checks_cores && !loads && !wants(output::xclbin) && !wants(output::full_elf) &&
        !wants(output::pdi) && !wants(output::packets))
      return false;
    std::vector<fs::path> folders = {fs::current_path()};
    for (const fs::path& folder : {work_folder(), fs::absolute(input_).parent_path()}) {
      const fs::path plain = fs::weakly_canonical(fs::absolute(folder));
      if (fs::is_directory(plain) && std::ranges::count(folders, plain) == 0)
        folders.push_back(plain);
    }
    for (ir::Configuration& device : module.devices) {
      if (loads || wants(output::full_elf) || std::ranges::count(chosen, device.design.name) != 0)
        link_device(device, folders);
    }
    return true;
  }

  /// Calls `write` for each file of that kind. A name with no `{0}` can hold only one device, and
  /// one with no `{1}` only one sequence, which are then the usual ones.
  template <class Write>
  void for_each_file(const Module& module, const Output& own, bool by_sequence,
                     const Write& write) const {
    if (!wants(own)) return;
    const bool has_older_name = is_older(own) && !own.older_usual_file.empty();
    std::string pattern =
        flags_.value(own.file_flag, has_older_name ? own.older_usual_file : own.usual_file);
    const auto has = [&](std::string_view field) {
      return pattern.find(field) != std::string::npos;
    };
    // Upstream's newer names have one field for both.
    if (own.name == output::instructions.name && !is_older(own) && has("{0}") && !has("{1}"))
      pattern.insert(pattern.find("{0}") + 3, "_{1}");

    const auto choose = [&](std::vector<std::string> names, bool takes_all, const char* usual,
                            const char* noun) {
      if (takes_all || names.size() == 1) return names;
      if (std::ranges::count(names, usual) != 0) return std::vector<std::string>{usual};
      reject(nowhere, "aiecc: '{}' can hold one {}; choose '{}' with --{}-name", pattern, noun,
             fmt::join(names, "' or '"), noun);
    };
    for (const std::string& device : choose(chosen_devices(module), has("{0}"), "main", "device")) {
      std::vector<std::string> sequences = chosen_sequences(module, device);
      if (!by_sequence && std::ranges::count(sequences, "sequence") == 0) sequences.resize(1);
      for (const std::string& sequence : choose(sequences, has("{1}"), "sequence", "sequence")) {
        if (by_sequence && sequence.empty() && has("{0}")) continue;
        std::string name = pattern;
        for (const auto& [field, text] : {std::pair("{0}", device), std::pair("{1}", sequence)}) {
          if (const std::size_t at = name.find(field); at != std::string::npos)
            name.replace(at, 3, text);
        }
        write(module.design(device, sequence, nowhere), output_path(name));
      }
    }
  }

  fs::path output_path(const fs::path& name) const {
    fs::path path = fs::path(flags_.value("output-dir")) / name;
    if (path.has_parent_path()) fs::create_directories(path.parent_path());
    return path;
  }

  static void write_text(const fs::path& path, const std::string& text) {
    write_file(path, [&](std::ostream& out) { out << text; }, nowhere);
  }

  void write_xclbin(const Design& design, const fs::path& path) const {
    const std::string name = flags_.value("xclbin-kernel-name", "MLIR_AIE");
    Artifact xclbin{Artifact::Kind::xclbin};
    if (const std::string earlier = flags_.value("xclbin-input"); !earlier.empty()) {
      xclbin = read_artifact(earlier, nowhere);
      if (xclbin.kind != Artifact::Kind::xclbin)
        reject(nowhere, "aiecc: '{}' is no xclbin", earlier);
      if (std::ranges::count(xclbin.kernels, name, &Artifact::Kernel::name) != 0)
        reject(nowhere, "aiecc: '{}' has a kernel '{}' already; give --xclbin-kernel-name", earlier,
               name);
    }
    xclbin.kernels.push_back({name, design});
    write_artifact(xclbin, path, nowhere);
  }

  void write_device_files(const Module& module, const Module& unlinked) const {
    for (const Output& own : {output::xclbin, output::pdi}) {
      for_each_file(module, own, false, [&](const Design& design, const fs::path& path) {
        write_xclbin(design, path);
      });
    }
    for_each_file(
        unlinked, output::transaction, false, [&](const Design& design, const fs::path& path) {
          auto with_load = std::make_shared<ir::Module>(unlinked.ir());
          for (ir::Configuration& device : with_load->devices) {
            if (device.design.name != design.ir().name) continue;
            ir::Sequence& load =
                device.sequences.emplace_back(ir::Sequence{"configure", {}, device.design.where});
            load.body.block.push_back(
                {ir::LoadDevice{device.design.name, true}, device.design.where});
          }
          write_text(path, to_mlir(Module(with_load), {.locations = true}));
        });
  }

  void write_sequence_files(const Module& module) const {
    for_each_file(module, output::instructions, true,
                  [&](const Design& design, const fs::path& path) {
                    write_words(sequence_instructions(design), path, nowhere);
                  });
    for_each_file(module, output::elf, true, [&](const Design& design, const fs::path& path) {
      write_artifact({.kind = Artifact::Kind::instruction_elf,
                      .instructions = wants(output::packets) ? load_and_run_instructions(design)
                                                             : sequence_instructions(design)},
                     path, nowhere);
    });
    for_each_file(module, output::packets, true, [&](const Design& design, const fs::path& path) {
      write_words(control_packet_files(design).packets, path, nowhere);
    });
    for_each_file(module, output::packet_instructions, true,
                  [&](const Design& design, const fs::path& path) {
                    write_words(control_packet_files(design).instructions, path, nowhere);
                  });
  }

  void write_module_files(const Module& module, const Module& unlinked) const {
    if (wants(output::full_elf)) {
      write_artifact(
          full_elf_of(module),
          output_path(flags_.value(output::full_elf.file_flag, output::full_elf.usual_file)),
          nowhere);
    }
    if (wants(output::parameters)) {
      const Design first(std::make_shared<ir::Design>(module.ir().devices.front().design));
      write_text(output_path(output::parameters.usual_file), scratchpad_table(first));
    }
    // The older aiecc always left this in its work folder, where Makefiles look for it.
    const bool is_left = std::ranges::any_of(output::all, [&](auto& own) { return is_older(own); });
    if (!wants(output::placed) && !is_left) return;
    const fs::path folder = wants(output::placed) ? fs::path() : work_folder();
    write_text(output_path(folder / output::placed.usual_file),
               to_mlir(unlinked, {.pin_placement = true, .locations = true}));
  }

  Flags flags_;
  fs::path input_;
  CommandLine named_outputs_;
};

}  // namespace

void aiecc(const CommandLine& words) {
  Flags flags = read_aiecc_flags(words);
  if (flags.has("help") || flags.has("h")) return print_aiecc_help();
  Aiecc(std::move(flags)).run();
}

}  // namespace ironsand::toolchain
