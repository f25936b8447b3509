#include "runtime/context.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <list>
#include <mutex>
#include <utility>

#include "core/fail.hpp"
#include "design/design_bytes.hpp"
#include "os/fork.hpp"
#include "runtime/partition.hpp"

namespace ironsand {
namespace {

constexpr std::string_view stream_name = "the instruction buffer";

/// The part of a stream that some words stand for, once they have been read.
struct KnownPart {
  std::vector<std::uint32_t> words;
  /// Null for the firmware's own operations.
  std::unique_ptr<Partition::Entry> entry;
  Partition::Compiled compiled = {};
};

/// A run's arguments, by the position of the parameter that each is for.
struct BoundArguments {
  /// `scalars` has two words for each of the sequence's numbers, if the stream gives those.
  BoundArguments(const ir::Body& sequence, const RunRequest& request, transaction::WordSpan scalars)
      : numbers(sequence.parameter_count) {
    const bool has_scalars = !scalars.empty();
    std::size_t next = 0;
    for (int position = 0; position < sequence.parameter_count || next < request.arguments.size();
         ++position) {
      const Type* type =
          position < sequence.parameter_count ? &sequence.values[position].type : nullptr;
      const bool is_number = type != nullptr && type->is_scalar();
      tensors.emplace_back();
      sources.push_back(next);
      if (is_number && has_scalars) {
        numbers[position] = take_scalar(*type, scalars, position, request.where);
        continue;
      }
      const Argument* argument =
          next < request.arguments.size() ? &request.arguments[next++] : nullptr;
      if (is_number) {
        if (argument == nullptr)
          fail<TypeError>(Kind::signature, request.where,
                          "argument {} must be {}, and the run has only {}", position + 1,
                          type->text(), request.arguments.size());
        numbers[position] = number_for(*type, *argument, position, request.where);
      } else if (const auto* tensor = std::get_if<Tensor>(argument)) {
        tensors.back() = *tensor;
      }
    }
    for (const std::uint32_t word : request.scratchpad) numbers.push_back({.integer = word});
    uses.resize(tensors.size());
  }

  static Scalar take_scalar(const Type& type, transaction::WordSpan& scalars, int position,
                            Location where) {
    if (scalars.empty()) reject(where, "{} is damaged: it lacks a number", stream_name);
    const std::uint64_t bits = scalars[0] | std::uint64_t{scalars[1]} << 32;
    scalars = scalars.subspan(2);
    return number_for(type,
                      is_float(type.dtype) ? Argument(std::bit_cast<double>(bits))
                                           : Argument(static_cast<std::int64_t>(bits)),
                      position, where);
  }

  void add_uses_to(std::vector<HostUse>& all) const {
    for (std::size_t i = 0; i < uses.size(); ++i) {
      for (const auto range : {&HostUse::read, &HostUse::written}) {
        const ByteRange& own = uses[i].*range;
        if (own.begin < own.end) (all[sources[i]].*range).add(own.begin, own.end);
      }
    }
  }

  std::vector<Tensor> tensors;
  /// The scratchpad's words follow those of the parameters.
  std::vector<Scalar> numbers;
  /// For each tensor: its position among the run's arguments.
  std::vector<std::size_t> sources;
  std::vector<HostUse> uses;
};

}  // namespace

Scalar number_for(const Type& parameter, const Argument& argument, std::size_t position,
                  Location where) {
  const DType dtype = parameter.dtype;
  const auto* integer = std::get_if<std::int64_t>(&argument);
  const auto* real = std::get_if<double>(&argument);
  if (!parameter.is_scalar() || (integer == nullptr && (real == nullptr || !is_float(dtype))))
    fail<TypeError>(Kind::signature, where, "argument {} must be {}", position + 1,
                    parameter.text());
  if (integer == nullptr) return convert({.real = *real}, DType::f64, dtype);
  if (is_integer(dtype) && wrap_to(dtype, *integer) != *integer) {
    fail(Kind::signature, where, "argument {} is {}, which {} cannot hold", position + 1, *integer,
         name_of(dtype));
  }
  return convert({.integer = *integer}, DType::i64, dtype);
}

struct Context::State {
  State(Artifact own, const Options& options) : artifact(std::move(own)), partition(options) {
    for (const Artifact::Kernel& kernel : artifact.kernels) kernels.emplace_back(kernel.design);
  }

  Partition::Entry& kernel_named(std::string_view name, Location where) {
    return kernels[&artifact.kernel(name, where) - artifact.kernels.data()];
  }
  KnownPart& known(const transaction::Part& part, Location where);
  void run_sequence(Partition::Entry& entry, transaction::WordSpan scalars,
                    const RunRequest& request, RunResult& result);
  void run_words(transaction::WordSpan words, bool is_from_buffer, const RunRequest& request,
                 RunResult& result);
  void run_buffer(std::size_t position, const RunRequest& request, RunResult& result);

  Artifact artifact;
  Partition partition;
  std::deque<Partition::Entry> kernels;
  const Partition::Entry* last_kernel = nullptr;
  /// The most recently used comes first.
  std::list<KnownPart> parts;
  os::ForkSafeMutex mutex;
};

KnownPart& Context::State::known(const transaction::Part& part, Location where) {
  constexpr std::size_t most_parts = 256;
  const bool is_private = part.kind != transaction::Part::Kind::firmware;
  const auto found = std::ranges::find_if(parts, [&](const KnownPart& own) {
    return (own.entry != nullptr) == is_private && own.words.size() == part.words.size() &&
           std::memcmp(own.words.data(), part.words.data(), part.words.size_bytes()) == 0;
  });
  if (found != parts.end()) {
    parts.splice(parts.begin(), parts, found);
    return parts.front();
  }
  std::unique_ptr<Partition::Entry> entry;
  if (is_private && !is_design_file(part.text()))
    reject(where, "{} is damaged; compile the design again", stream_name);
  if (is_private)
    entry = std::make_unique<Partition::Entry>(parse_design(part.text(), stream_name, where));
  if (parts.size() == most_parts) parts.pop_back();
  return parts.emplace_front(KnownPart{{part.words.begin(), part.words.end()}, std::move(entry)});
}

void Context::State::run_sequence(Partition::Entry& entry, transaction::WordSpan scalars,
                                  const RunRequest& request, RunResult& result) {
  BoundArguments bound(entry.design().ir().sequence, request, scalars);
  result.predicted_nanoseconds.append(
      partition.run(entry, {bound.tensors, bound.numbers, bound.uses}, request.where));
  bound.add_uses_to(result.uses);
}

void Context::State::run_buffer(std::size_t position, const RunRequest& request,
                                RunResult& result) {
  const auto* buffer = position < request.arguments.size()
                           ? std::get_if<Tensor>(&request.arguments[position])
                           : nullptr;
  if (buffer == nullptr) {
    fail<TypeError>(
        Kind::signature, request.where,
        "the instructions send control packets from buffer {}, which the run does not have",
        position + 1);
  }
  std::vector<std::uint32_t> words(buffer->bytes() / 4);
  std::copy_n(buffer->data(), 4 * words.size(), reinterpret_cast<std::byte*>(words.data()));
  run_words(words, true, request, result);
  result.uses[position].read.add(0, words[transaction::header_words - 1]);
}

void Context::State::run_words(transaction::WordSpan words, bool is_from_buffer,
                               const RunRequest& request, RunResult& result) {
  using PartKind = transaction::Part::Kind;
  const std::string_view name = is_from_buffer ? "the buffer of control packets" : stream_name;
  const auto [architecture, stream] = transaction::split(words, name, request.where);
  const Device device = last_kernel->design().device();
  if (architecture != device.architecture()) {
    fail(Kind::mismatch, request.where,
         "the instructions are for {}, and the configuration is for {}",
         architecture == Architecture::aie2 ? "npu1" : "npu2", device.name());
  }
  for (const transaction::Part& part : stream) {
    if (part.kind == PartKind::run_buffer) {
      if (is_from_buffer) reject(request.where, "{} holds instructions, and not packets", name);
      run_buffer(part.buffer, request, result);
    } else if (part.kind == PartKind::load) {
      partition.load(*known(part, request.where).entry, true);
    } else if (part.kind == PartKind::firmware) {
      BoundArguments bound({}, request, {});
      result.predicted_nanoseconds.append(partition.run(
          part, known(part, request.where).compiled, {bound.tensors, bound.numbers, bound.uses}));
      bound.add_uses_to(result.uses);
    } else {
      run_sequence(*known(part, request.where).entry, part.scalars, request, result);
    }
  }
}

Context::Context(Artifact artifact, const Options& options)
    : state_(std::make_unique<State>(std::move(artifact), options)) {
  if (state_->artifact.kind == Artifact::Kind::instruction_elf)
    reject(Location::unknown(), "an ELF of instructions has no configuration; load it as a module");
  for (const Artifact::Kernel& kernel : state_->artifact.kernels) check_loadable(kernel.design);
}

Context::Context(const Design& design, const Options& options)
    : state_(std::make_unique<State>(Artifact{Artifact::Kind::full_elf, {{"", design}}}, options)) {
  prepare("");
}

Context::~Context() = default;

RunResult Context::run(const RunRequest& request) {
  State& state = *state_;
  const std::lock_guard guard(state.mutex);
  Partition::Entry& kernel = state.kernel_named(request.kernel, request.where);
  if (std::exchange(state.last_kernel, &kernel) != &kernel) state.partition.expect(kernel);
  RunResult result{{}, std::vector<HostUse>(request.arguments.size())};
  try {
    if (request.instructions.empty()) {
      state.run_sequence(kernel, {}, request, result);
    } else {
      state.run_words(request.instructions, false, request, result);
    }
  } catch (...) {
    reload();
    throw;
  }
  return result;
}

void Context::prepare(std::string_view kernel, Location where) {
  const std::lock_guard guard(state_->mutex);
  state_->partition.prepare(state_->kernel_named(kernel, where));
}

void Context::reload() {
  const std::lock_guard guard(state_->mutex);
  state_->partition.reset();
  state_->last_kernel = nullptr;
}

bool Context::is_current() const {
  const std::lock_guard guard(state_->mutex);
  return state_->partition.is_current();
}

const Artifact& Context::artifact() const { return state_->artifact; }

}  // namespace ironsand
