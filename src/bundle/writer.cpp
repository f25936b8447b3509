#include "bundle/writer.hpp"

#include <algorithm>
#include <bit>

#include "bundle/makefile.hpp"
#include "bundle/sequence.hpp"
#include "core/fail.hpp"
#include "design/module.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/runtime/executable.hpp"
#include "os/process.hpp"
#include "timing/entry.hpp"

namespace ironsand::bundle {
namespace {

fs::path make_hidden_folder(const fs::path& parent) {
  for (int number = 0;; ++number) {
    fs::path folder = parent / fmt::format(".unfinished-{}-{}", os::process_id(), number);
    if (fs::create_directory(folder)) return folder;
  }
}

/// The positions of the tensors that some transfer writes.
std::set<int> written_parameters(const ir::Design& lowered) {
  std::set<int> written;
  ir::walk(lowered.sequence.block, [&](const ir::Op& op) {
    const auto* task = op.as<ir::ConfigureTask>();
    if (task == nullptr || task->target.channel->direction == Direction::send) return;
    for (const ir::Descriptor& descriptor : task->chain.descriptors) {
      if (descriptor.host != ir::none) written.insert(descriptor.host);
    }
  });
  return written;
}

/// Whether it is one of several sequences of a configuration, which need no load between them.
bool is_packed(const Design& design) {
  return design.ir().module && !ir::reconfigures(design.ir().sequence);
}

}  // namespace

Writer::Writer(const fs::path& parent, const BundleOptions& options)
    : options_(options), root_(make_hidden_folder(parent)), steps_(root_) {}

Writer::~Writer() {
  std::error_code ignored;
  if (!root_.empty()) fs::remove_all(root_, ignored);
}

Writer::Part& Writer::part_for(const Design& design, const DesignInfo& info) {
  const auto is_same = [&](const Part& part) {
    return &part.design.ir() == &design.ir() ||
           (is_packed(design) && timing::share_configuration(part.design.ir(), design.ir()));
  };
  auto found = std::ranges::find_if(parts_, is_same);
  if (found != parts_.end()) return *found;
  const std::string digest = design_digest(design);
  found = std::ranges::find(parts_, digest, &Part::digest);
  if (found != parts_.end()) return *found;

  const ir::Design& source = design.ir();
  constexpr int most_tensors = 16;
  const auto tensors = std::ranges::count(design.parameters(), false, &Type::is_scalar);
  if (tensors > most_tensors) {
    fail(Kind::unsupported, source.sequence_where,
         "exporting a sequence of {} tensors: mlir-aie's compiler takes at most {}", tensors,
         most_tensors);
  }
  // "host" is the program beside the designs' folders in `build`.
  part_names_.insert("host");
  Part part{design,
            digest,
            take_name(part_names_, plain_name(is_packed(design) ? source.name : info.name)),
            {},
            mlir::link_names(source, true),
            mlir::symbols_of(source)};
  for (const mlir::LinkName& kernel : part.kernels) part.symbols.insert(kernel.symbol);
  const auto objects = write_objects(source, part.kernels, root_, fs::path("designs") / part.name);
  part.rules = design_rules(part.name, source, objects, info.aiecc_flags);
  return parts_.emplace_back(std::move(part));
}

std::string Writer::sequence_for(Part& part, const Design& design,
                                 std::span<const Scalar> numbers) {
  std::pair key(&(is_packed(design) ? design : part.design).ir(), std::vector<std::int64_t>());
  key.second.reserve(numbers.size());
  for (const Scalar number : numbers) key.second.push_back(std::bit_cast<std::int64_t>(number));
  const std::size_t index = std::ranges::find(part.sources, key) - part.sources.begin();
  if (index == part.sources.size()) {
    part.sequences.push_back(
        {take_name(part.symbols, "sequence"), fixed_sequence(*key.first, numbers)});
    part.sources.push_back(std::move(key));
  }
  return part.sequences[index].name;
}

void Writer::add_design(const Design& design, const DesignInfo& info) {
  if (std::ranges::any_of(design.parameters(), &Type::is_scalar)) {
    fail(Kind::unsupported, design.ir().sequence_where,
         "exporting a sequence with scalar parameters that is never called: a device's "
         "instructions need their values");
  }
  check_fits(design);
  sequence_for(part_for(design, info), design, {});
}

bool Writer::can_follow(const ObservedCall& call) const {
  return call.is_fresh || call.executable == last_executable_;
}

void Writer::begin_call(const ObservedCall& call, const DesignInfo& info,
                        const std::string& title) {
  Part& part = part_for(call.design, info);
  const std::string sequence = sequence_for(part, call.design, call.numbers);
  std::vector<Tensor> tensors(call.tensors.begin(), call.tensors.end());
  std::erase_if(tensors, [](const Tensor& tensor) { return !tensor; });
  steps_.begin(title);
  const bool is_loaded = std::exchange(last_part_, &part) == &part && is_packed(call.design);
  if (call.is_fresh && !is_loaded) steps_.load(part.name);
  steps_.run(sequence, tensors);
  last_executable_ = call.executable;
}

void Writer::end_call(const ObservedCall& call, const std::optional<Tolerance>& tolerance) {
  for (const int position : written_parameters(call.lowered)) {
    const DType dtype = call.lowered.sequence.values[position].type.dtype;
    // The host program cannot compute a bound from the inputs.
    const bool has_own = tolerance && !tolerance->bound;
    steps_.expect(call.tensors[position], dtype,
                  has_own ? *tolerance : Tolerance::default_for(dtype));
  }
}

fs::path Writer::finish(const std::string& name) {
  std::string makefile =
      "# `make` builds the designs and the host program, and `make run` runs them on an NPU.\n"
      "include toolchain.mk\n";
  for (const Part& part : parts_) {
    ir::Design design = part.design.ir();
    // The compiler names its files after the device.
    design.name = "main";
    if (std::exchange(design.trace, std::nullopt)) {
      report({Kind::unsupported,
              design.where,
              "the bundle leaves out enable_trace, since its host program reads no trace",
              {},
              Severity::warning});
    }
    write_file(root_ / "designs" / part.name / "aie.mlir",
               mlir::module_text(design, {.pin_placement = options_.pin_placement}, part.kernels,
                                 part.sequences));
    makefile += part.rules;
  }
  write_file(root_ / "Makefile", makefile);
  write_file(root_ / "steps.txt", steps_.text());
  for (const char* file : {"toolchain.mk", "host.cc"}) write_file(root_ / file, shipped_text(file));

  for (std::set<std::string> tried;;) {
    fs::path target = root_.parent_path() / take_name(tried, plain_name(name));
    if (fs::exists(fs::symlink_status(target))) continue;
    fs::rename(root_, target);
    root_.clear();
    return target;
  }
}

}  // namespace ironsand::bundle
