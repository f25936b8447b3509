#include "runtime/partition.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compile/move_sequence.hpp"
#include "core/fail.hpp"
#include "design/module.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/design/module.hpp"
#include "ironsand/runtime/join_sequence.hpp"

namespace ironsand {
namespace {

std::string configuration_digest(const Design& design) {
  auto bare = std::make_shared<ir::Design>(design.ir());
  bare->sequence = {};
  bare->sequence_where = Location::unknown();
  bare->module = nullptr;
  return design_digest(Design(std::move(bare)));
}

bool are_same_numbers(std::span<const Scalar> a, std::span<const Scalar> b) {
  const auto bits = [](Scalar number) { return std::bit_cast<std::int64_t>(number); };
  return std::ranges::equal(a, b, {}, bits, bits);
}

void add_range(ByteRange& whole, const ByteRange& part, std::int64_t offset) {
  if (part.begin < part.end) whole.add(part.begin + offset, part.end + offset);
}

}  // namespace

LoadedDesign& Partition::configuration_of(Entry& entry) {
  if (entry.configuration_ != nullptr) return *entry.configuration_;
  const std::string digest = configuration_digest(entry.design_);
  auto found = configurations_.find(digest);
  if (found == configurations_.end()) {
    auto loaded = std::make_unique<LoadedDesign>(entry.design_,
                                                 LoadedDesign::Memory{.kept = &memory_}, options_);
    found = configurations_.emplace(digest, std::move(loaded)).first;
  }
  entry.configuration_ = found->second.get();
  return *entry.configuration_;
}

Partition::Entry& Partition::inner_entry(Entry& outer, const std::string& device,
                                         const std::string& sequence, Location where) {
  const ir::Design& own = outer.design_.ir();
  if (device == own.name && sequence.empty()) return outer;
  if (const auto found = outer.inner_.find({device, sequence}); found != outer.inner_.end())
    return *found->second;
  if (!own.module)
    reject(where, "there is no device '{}' to load; the design is '{}'", device, own.name);
  const Module module(own.module);
  // A load needs no sequence, but is best compiled with one that may follow it.
  const std::vector<std::string> sequences = module.sequences(device, where);
  const std::string& chosen = sequence.empty() && !sequences.empty() ? sequences.front() : sequence;
  auto entry = std::make_unique<Entry>(module.design(device, chosen, where));
  if (entry->design_.device().architecture() != own.device.architecture()) {
    fail(Kind::mismatch, where, "device '{}' is for {}, and this sequence is for {}", device,
         entry->design_.device().name(), own.device.name());
  }
  return *(outer.inner_[{device, sequence}] = std::move(entry));
}

void Partition::prepare(Entry& entry) {
  configuration_of(entry);
  ir::walk(entry.design_.ir().sequence.block, [&](const ir::Op& op) {
    if (const auto* load = op.as<ir::LoadDevice>())
      configuration_of(inner_entry(entry, load->name, "", op.where));
  });
}

void Partition::expect(Entry& entry) { expected_ = &entry; }

void Partition::load(Entry& entry, bool always) {
  LoadedDesign& next = configuration_of(entry);
  expected_ = nullptr;
  if (!always && last_image_ == &next) return;
  if (LoadedDesign* old = std::exchange(current_, nullptr)) old->unload();
  next.reload();
  current_ = &next;
  // A load that is written out as registers starts with that of an empty image.
  last_image_ = always ? nullptr : current_;
}

LoadedDesign& Partition::current() {
  if (Entry* entry = std::exchange(expected_, nullptr);
      entry != nullptr && &configuration_of(*entry) != current_)
    load(*entry, false);
  return *current_;
}

Prediction Partition::run(Entry& entry, const LoadedDesign::Arguments& arguments, Location where) {
  if (!entry.image_) entry.image_ = compile(entry.design_.ir());
  if (!entry.split_ || entry.split_->has_printed ||
      (entry.split_->depends_on_numbers &&
       !are_same_numbers(entry.split_numbers_, arguments.numbers))) {
    entry.split_ = split_at_loads(*entry.image_, arguments.numbers);
    entry.split_numbers_.assign(arguments.numbers.begin(), arguments.numbers.end());
    entry.compiled_.assign(entry.split_->steps.size(), {});
  }
  Prediction prediction;
  for (std::size_t i = 0; i < entry.split_->steps.size(); ++i) {
    const SequenceStep& step = entry.split_->steps[i];
    if (const auto* op = std::get_if<const ir::LoadDevice*>(&step.what)) {
      load(inner_entry(entry, (*op)->name, "", step.where), (*op)->always);
    } else if (const auto* inner = std::get_if<InnerRun>(&step.what)) {
      prediction.append(run_inner(entry, *inner, arguments, step.where));
    } else {
      prediction.append(run_stretch(entry, i, arguments, where));
    }
  }
  return prediction;
}

Prediction Partition::run_stretch(Entry& entry, std::size_t step,
                                  const LoadedDesign::Arguments& arguments, Location where) {
  LoadedDesign& loaded = current();
  std::shared_ptr<LoadedDesign::Sequence>& sequence = entry.compiled_[step][&loaded];
  if (!sequence) {
    const ir::Design& source = entry.design_.ir();
    ir::Body body = std::get<ir::Body>(entry.split_->steps[step].what);
    move_sequence(body, *entry.image_, loaded.configuration(),
                  where.known() ? where : source.sequence_where);
    const bool is_foreign =
        !source.module && source.scratchpad.empty() &&
        configuration_digest(entry.design_) != configuration_digest(loaded.design());
    sequence = loaded.add(
        is_foreign ? join_sequence(loaded.design(), entry.design_, where) : entry.design_, body,
        source.sequence_where, entry.image_->warnings);
  }
  return loaded.call(*sequence, arguments).predicted_nanoseconds;
}

Prediction Partition::run_inner(Entry& outer, const InnerRun& call,
                                const LoadedDesign::Arguments& arguments, Location where) {
  constexpr int max_depth = 16;
  const ir::RunSequence& op = *call.op;
  if (depth_ == max_depth)
    reject(where, "sequences run one another more than {} deep, so one of them runs itself",
           max_depth);
  Entry& entry = inner_entry(outer, op.device, op.sequence, where);
  const ir::Body& callee = entry.design_.ir().sequence;
  if (std::ssize(op.arguments) != callee.parameter_count) {
    fail(Kind::signature, where, "sequence '{}' takes {}, and is run with {}", op.sequence,
         counted(callee.parameter_count, "argument"), op.arguments.size());
  }
  std::vector<Tensor> tensors(op.arguments.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const auto& [value, offset, type] = op.arguments[i];
    const Type& wanted = callee.values[i].type;
    if (type.is_scalar() ? type != wanted : wanted.is_scalar()) {
      fail(Kind::signature, where, "argument {} of sequence '{}' is {}, and must be {}", i + 1,
           op.sequence, type.text(), wanted.text());
    }
    if (type.is_scalar() || !arguments.tensors[value]) continue;
    // A device is given only an address, so the sequence can reach the rest of the buffer.
    const Tensor& whole = arguments.tensors[value];
    const std::int64_t start = std::min(offset, whole.bytes());
    tensors[i] =
        Tensor::wrap(whole.data() + start, {DType::u8, {whole.bytes() - start}}, whole.storage());
    if (const std::int64_t element = size_of(type.dtype); tensors[i].bytes() % element == 0)
      tensors[i] = tensors[i].view(0, {type.dtype, {tensors[i].bytes() / element}}, where);
  }
  std::vector<Scalar> numbers = call.numbers;
  const auto scratchpad = arguments.numbers.subspan(outer.design_.ir().sequence.parameter_count);
  numbers.insert(numbers.end(), scratchpad.begin(), scratchpad.end());
  std::vector<HostUse> uses(arguments.uses.empty() ? 0 : tensors.size());
  ++depth_;
  Prediction prediction = run(entry, {tensors, numbers, uses}, where);
  --depth_;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (!tensors[i]) continue;
    HostUse& whole = arguments.uses[op.arguments[i].value];
    add_range(whole.read, uses[i].read, op.arguments[i].byte_offset);
    add_range(whole.written, uses[i].written, op.arguments[i].byte_offset);
  }
  return prediction;
}

Prediction Partition::run(const transaction::Part& part, Compiled& compiled,
                          const LoadedDesign::Arguments& arguments) {
  LoadedDesign& loaded = current();
  std::shared_ptr<LoadedDesign::Sequence>& sequence = compiled[&loaded];
  if (!sequence) {
    auto shown = std::make_shared<ir::Design>(loaded.design().ir());
    shown->sequence = transaction::read_sequence(part, loaded.configuration());
    shown->module = nullptr;
    sequence = loaded.add(Design(shown), shown->sequence, shown->sequence_where, {});
  }
  return loaded.call(*sequence, arguments).predicted_nanoseconds;
}

void Partition::reset() {
  memory_ = {};
  current_ = nullptr;
  expected_ = nullptr;
  last_image_ = nullptr;
  depth_ = 0;
}

bool Partition::is_current() const {
  return std::ranges::all_of(configurations_,
                             [](const auto& own) { return own.second->is_current(); });
}

}  // namespace ironsand
