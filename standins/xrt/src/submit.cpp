// One start of a run: from XRT's arguments to a request for the context, and back to a state.

#include "ironsand/device/device.hpp"
#include "report/traces/host_buffer.hpp"
#include "states.hpp"

namespace ironsand::host {
namespace {

/// XRT adds only the innermost offset to the address that it gives the NPU, though it adds all of
/// them for the host's pointer.
bool check_nesting(const xrt::bo_impl& buffer, const std::string& name, Location where) {
  if (buffer.parent_offset == 0) return false;
  return report_finding(
      {Kind::invalid,
       where,
       fmt::format("{} is a sub-buffer of a sub-buffer, so a device would use byte {} of the whole "
                   "buffer where the host uses byte {}",
                   name, buffer.offset - buffer.parent_offset, buffer.offset),
       {{where, "make it from the whole buffer, with the sum of the offsets"}}},
      "nested " + name);
}

/// The buffers of one run, and what the host had left unflushed in each when it started.
class RunBuffers {
 public:
  /// `argument` is its place in the request, or nothing for a buffer that is read whole.
  Tensor add(const xrt::bo& buffer, std::string name, std::optional<std::size_t> argument) {
    const xrt::bo_impl& state = *buffer.get_handle();
    entries_.push_back({&state,
                        {std::move(name), state.offset},
                        argument,
                        state.allocation->unflushed(state.locate(0, state.bytes, "use"))});
    return state.allocation->memory().view(state.offset, array_of<std::uint8_t>(state.bytes));
  }

  std::span<const std::uint32_t> add_words(const xrt::bo& buffer, std::string name,
                                           Location where) {
    if (buffer.address() % sizeof(std::uint32_t) != 0)
      fail(Kind::alignment, where, "{} must start at a multiple of 4 bytes", name);
    add(buffer, std::move(name), std::nullopt);
    return {buffer.map<const std::uint32_t*>(), buffer.size() / sizeof(std::uint32_t)};
  }

  /// Returns whether a finding has failed the run.
  bool record(const Submission& run, const std::vector<HostUse>& uses) const {
    bool has_failed = false;
    for (const Entry& entry : entries_) {
      const HostUse use =
          entry.argument ? uses.at(*entry.argument) : HostUse{{0, entry.state->bytes}, {}};
      has_failed |= entry.state->allocation->record(run, entry.binding, use, entry.unflushed);
      has_failed |= check_nesting(*entry.state, entry.binding.name, run.where);
    }
    return has_failed;
  }

  /// A failed run may have written anything, and none of that is the host's doing.
  void abandon() const {
    for (const Entry& entry : entries_) entry.state->allocation->forget_all();
  }

 private:
  struct Entry {
    const xrt::bo_impl* state;
    Binding binding;
    std::optional<std::size_t> argument;
    std::vector<ByteRange> unflushed;
  };
  std::vector<Entry> entries_;
};

template <class Wanted>
const Wanted* argument_as(const xrt::run_impl& run, std::size_t index) {
  return index < run.arguments.size() ? std::get_if<Wanted>(&run.arguments[index]) : nullptr;
}

/// Hosts give the count in words or in bytes, so only one that is too small for both is wrong.
bool check_count(const xrt::run_impl& run, std::span<const std::uint32_t> words, Location where) {
  constexpr std::size_t size_in_header = 3;
  const auto* given = argument_as<std::int64_t>(run, count_argument);
  const std::int64_t count = given != nullptr ? *given : 0;
  const std::int64_t needed = words.size() > size_in_header ? words[size_in_header] / 4 : 0;
  // A header that claims more than the buffer holds is the decoder's to explain.
  if (count >= needed || needed > std::ssize(words)) return false;
  return report_finding({Kind::invalid, where,
                         fmt::format("argument 2 says that there are {} words of instructions, but "
                                     "there are {}",
                                     count, needed)},
                        "count");
}

std::span<const std::uint32_t> instructions_of(const xrt::run_impl& run, RunBuffers& buffers,
                                               Location where) {
  constexpr std::int64_t run_transaction = 3;
  const auto* opcode = argument_as<std::int64_t>(run, opcode_argument);
  if (opcode == nullptr) {
    reject(where,
           "argument 0 must be the opcode 3: a kernel of an xclbin takes that, a buffer of "
           "instructions, their count, and then the sequence's buffers");
  }
  if (*opcode != run_transaction)
    fail(Kind::unsupported, where, "the opcode {}: instructions from aiecc run with 3", *opcode);
  if (const xrt::elf& module = run.function->instructions)
    return module.get_handle()->file.instructions;
  const auto* buffer = argument_as<xrt::bo>(run, instructions_argument);
  if (buffer == nullptr || buffer->size() < sizeof(std::uint32_t))
    reject(where, "argument 1 must be the buffer that holds the instructions");
  return buffers.add_words(*buffer, "argument 1 (the instructions)", where);
}

/// Returns whether a finding has failed the run.
bool submit(const xrt::run_impl& run, RunBuffers& buffers) {
  const xrt::kernel_impl& function = *run.function;
  const Location where = run.latest.where;
  RunRequest request{.kernel = function.entry->name, .where = where};
  bool has_failed = false;
  if (function.is_from_xclbin()) {
    request.instructions = instructions_of(run, buffers, where);
    if (!function.instructions) has_failed = check_count(run, request.instructions, where);
  }
  if (run.scratchpad)
    request.scratchpad = buffers.add_words(run.scratchpad, "the scratchpad", where);

  std::vector<Argument> arguments;
  for (std::size_t i = function.is_from_xclbin() ? first_buffer : 0; i < run.arguments.size();
       ++i) {
    if (const auto* buffer = argument_as<xrt::bo>(run, i)) {
      arguments.emplace_back(buffers.add(*buffer, fmt::format("argument {}", i), arguments.size()));
    } else {
      const auto* number = argument_as<std::int64_t>(run, i);
      arguments.emplace_back(number != nullptr ? *number : std::int64_t{0});
    }
  }
  request.arguments = arguments;
  return buffers.record(run.latest,
                        reporting::run_and_write_trace(*function.loaded, request).uses) ||
         has_failed;
}

/// The diagnosis of a design names the design's lines, so the host's is added.
Diagnostic with_start(Diagnostic diagnostic, Location where) {
  if (!diagnostic.where.known()) diagnostic.where = where;
  const bool is_named =
      diagnostic.where == where || std::ranges::count(diagnostic.notes, where, &Note::where) > 0;
  if (where.known() && !is_named)
    diagnostic.notes.push_back({where, "the host starts the run here"});
  return diagnostic;
}

}  // namespace
}  // namespace ironsand::host

void xrt::run_impl::execute(ironsand::Location where) {
  using namespace ironsand;
  hw_context_impl& context = *function->context;
  std::unique_lock lock(context.mutex);
  latest = {context.queue, ++context.queue->started, where};
  host::RunBuffers buffers;
  try {
    const bool has_failed = host::submit(*this, buffers);
    state = has_failed ? ERT_CMD_STATE_ERROR : ERT_CMD_STATE_COMPLETED;
    diagnosis = has_failed ? "the run has a finding, which --strict makes an error" : "";
  } catch (const Error& error) {
    const bool hangs = error.kind() == Kind::deadlock || error.kind() == Kind::no_progress;
    state = hangs ? ERT_CMD_STATE_TIMEOUT : ERT_CMD_STATE_ERROR;
    const Diagnostic diagnostic = host::with_start(error.diagnostic(), where);
    diagnosis = diagnostic.text();
    buffers.abandon();
    host::report_failure(diagnostic);
  }
  lock.unlock();
  for (const auto& callback : callbacks) callback(await());
}
