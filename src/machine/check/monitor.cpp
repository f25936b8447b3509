#include "machine/check/monitor.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::machine {
namespace {

bool reads_parameters(const ir::Design& design, const Bytecode& code) {
  return std::ranges::any_of(code.buffer_registers, [&](const auto& entry) {
    return design.buffers[entry.second].is_parameter;
  });
}

std::tuple<Kind, const void*, std::uint32_t> key_of(Kind kind, const Site& site) {
  return {kind, site.kernel_code != nullptr ? site.kernel_code : site.where.file, site.where.line};
}

}  // namespace

Location line_of(const Site& site) {
  const Location inner =
      site.kernel_code != nullptr ? locate_kernel_code(site.kernel_code) : site.where;
  return inner.known() ? inner : site.where;
}

bool Monitor::is_needed(const Image& image, bool sanitize) {
  return sanitize || std::ranges::any_of(image.cores, [&](const Bytecode& code) {
           return reads_parameters(image.design, code);
         });
}

Monitor::Monitor(const Image& image, std::byte* memory, bool sanitize, Findings& findings)
    : image_(image),
      memory_(memory),
      sanitize_(sanitize),
      findings_(findings),
      agents_(1 + image.cores.size() + image.channels.size()),
      locks_(image.design.locks.size()),
      buffers_(image.design.buffers.size()),
      host_can_race_(image.design.sequence.parameter_count) {
  int components = 0;
  for (std::size_t i = 0; i < agents_.size(); ++i) {
    const bool is_core = i >= 1 && i <= image.cores.size();
    if (sanitize || i == 0 || (is_core && reads_parameters(image.design, image.cores[i - 1]))) {
      agents_[i].component = components++;
    }
  }
  for (Agent& agent : agents_) agent.clock.resize(components);
  find_shared_buffers();
}

/// Objects that a fifo's locks guard cannot race, and neither can what only one core uses.
void Monitor::find_shared_buffers() {
  const ir::Design& design = image_.design;
  for (ir::BufferId id = 0; id < std::ssize(buffers_); ++id) {
    const ir::Buffer& buffer = design.buffers[id];
    const auto uses = image_.uses.of_buffer(id);
    const auto is_another_user = [&](const BufferUse& use) {
      return use.user != uses->front().user;
    };
    const bool is_shared =
        !uses || (buffer.end != ir::none ? !design.fifo_of(buffer.end).options.synchronized
                                         : std::ranges::any_of(*uses, is_another_user));
    buffers_[id].can_race = buffer.is_parameter || (sanitize_ && is_shared);
  }
}

void Monitor::reset() {
  for (Agent& agent : agents_) {
    std::ranges::fill(agent.clock, 0);
    if (agent.component != Agent::untracked) agent.clock[agent.component] = 1;
  }
  for (std::size_t id = 0; id < locks_.size(); ++id) {
    locks_[id].clear();
    locks_[id].give_unordered(image_.design.locks[id].initial_value);
  }
  for (std::size_t id = 0; id < buffers_.size(); ++id) {
    const ir::Buffer& buffer = image_.design.buffers[id];
    BufferState& state = buffers_[id];
    state.unwritten_bytes = buffer.initial_value ? 0 : buffer.type.bytes();
    state.needs_reports = state.can_race || (sanitize_ && state.unwritten_bytes > 0);
    state.written.clear();
    state.partial_write.reset();
    state.accesses.clear();
  }
}

void Monitor::follow_image() {
  const std::size_t known = buffers_.size();
  locks_.resize(image_.design.locks.size());
  buffers_.resize(image_.design.buffers.size());
  find_shared_buffers();
  for (std::size_t id = 0; id < buffers_.size(); ++id) {
    BufferState& state = buffers_[id];
    if (id >= known) state.unwritten_bytes = image_.design.buffers[id].type.bytes();
    state.needs_reports = state.can_race || (sanitize_ && state.unwritten_bytes > 0);
  }
}

void Monitor::mark_written(ir::BufferId buffer) {
  const std::int64_t bytes = image_.design.buffers[buffer].type.bytes();
  note_written(buffers_[buffer], 0, bytes, bytes);
}

void Monitor::set_lock(ir::LockId lock, int value) {
  locks_[lock].clear();
  locks_[lock].give(sequencer(), value);
}

bool Monitor::is_written(ir::BufferId buffer, const std::byte* address) const {
  const BufferState& state = buffers_[buffer];
  return state.unwritten_bytes == 0 ||
         (!state.written.empty() &&
          state.written[address - memory_ - image_.buffer_offsets[buffer]] != 0);
}

void Monitor::note_written(BufferState& state, std::int64_t offset, std::int64_t bytes,
                           std::int64_t size) const {
  if (bytes == size) {
    state.unwritten_bytes = 0;
  } else {
    state.written.resize(size);
    const auto flags = std::span(state.written).subspan(offset, bytes);
    state.unwritten_bytes -= std::ranges::count(flags, 0);
    std::ranges::fill(flags, 1);
  }
  state.needs_reports = state.can_race || state.unwritten_bytes > 0;
}

void Monitor::access(Agent& agent, ir::BufferId buffer, const std::byte* address,
                     std::int64_t bytes, Use use, Site site) {
  BufferState& state = buffers_[buffer];
  const ir::Buffer& declared = image_.design.buffers[buffer];
  const std::int64_t offset = address - memory_ - image_.buffer_offsets[buffer];
  if (state.unwritten_bytes > 0 && use == Use::write) {
    note_written(state, offset, bytes, declared.type.bytes());
    if (site.kernel_code != nullptr) state.partial_write = site;
  } else if (state.unwritten_bytes > 0 && sanitize_) {
    const std::int64_t unwritten =
        state.written.empty()
            ? bytes
            : std::ranges::count(std::span(state.written).subspan(offset, bytes), 0);
    if (use == Use::read ? unwritten > 0 : state.written.empty())
      warn_unwritten(agent, buffer, offset, use, site);
    if (unwritten > 0 && state.partial_write && &agent > &agents_[image_.cores.size()])
      check_tail(agent, buffer);
  }
  if (!state.can_race || agent.component == Agent::untracked) return;

  const Touch touch{&agent, agent.now(), use == Use::write, site};
  const auto earlier = state.accesses.record(address, address + bytes, touch);
  if (!earlier || !state.warned.insert(key_of(Kind::race, site)).second) return;
  warn_race(*earlier, touch, image_.design.describe_buffer(buffer),
            declared.is_parameter
                ? "have the worker wait before it reads: at a barrier that the sequence sets after "
                  "the write, or for an input that is filled after it"
                : "pass the data through a synchronised fifo, or guard it with a lock");
}

void Monitor::begin_call(std::span<const Tensor> tensors, const Uses& uses) {
  if (!sanitize_) return;
  host_accesses_.clear();
  // A transfer of an earlier call may be for a later parameter than this call has.
  host_can_race_.resize(std::max(host_can_race_.size(), tensors.size()));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    host_can_race_[i] = false;
    for (std::size_t j = 0; j < tensors.size(); ++j) {
      if (uses.may_drain_into(static_cast<int>(j)) &&
          tensors[i].data() < tensors[j].data() + tensors[j].bytes() &&
          tensors[j].data() < tensors[i].data() + tensors[i].bytes()) {
        host_can_race_[i] = true;
      }
    }
  }
}

void Monitor::access_host(Agent& agent, const std::byte* address, std::int64_t bytes, bool is_write,
                          Location where) {
  const Touch touch{&agent, agent.now(), is_write, {where}};
  const auto earlier = host_accesses_.record(address, address + bytes, touch);
  if (!earlier || !host_warned_.emplace(where.file, where.line).second) return;
  warn_race(*earlier, touch, "a part of host memory",
            "wait for one transfer before queuing the other, or keep their patterns apart");
}

std::string Monitor::describe(const Agent& agent) const {
  const auto index = static_cast<std::size_t>(&agent - agents_.data());
  const ir::Design& design = image_.design;
  if (index == 0) return "the sequence";
  if (index <= design.cores.size()) return design.describe(design.cores[index - 1]);
  return image_.describe_channel(static_cast<int>(index - 1 - design.cores.size()));
}

void Monitor::warn_unwritten(const Agent& agent, ir::BufferId id, std::int64_t offset, Use use,
                             Site site) {
  BufferState& state = buffers_[id];
  if (!state.warned.insert(key_of(Kind::uninitialized, site)).second) return;
  const ir::Buffer& buffer = image_.design.buffers[id];
  while (!state.written.empty() && state.written[offset] != 0) ++offset;
  const std::string part =
      use == Use::read ? fmt::format("element {} of ", offset / size_of(buffer.type.dtype)) : "";
  findings_.warn(
      {Kind::uninitialized,
       line_of(site),
       fmt::format("{} reads {}{}, which nothing has written", describe(agent), part,
                   image_.design.describe_buffer(id)),
       {{buffer.where,
         buffer.end != ir::none
             ? "a fifo's objects are not cleared; write each element before it is read"
             : "a device leaves any value here; write it first, or give it an initial value"}}});
}

/// A kernel may well fill only a corner of an object. One that stops just short has lost its tail.
void Monitor::check_tail(const Agent& agent, ir::BufferId id) {
  BufferState& state = buffers_[id];
  const Site site = *state.partial_write;
  state.partial_write.reset();
  const Type& type = image_.design.buffers[id].type;
  const std::int64_t prefix = std::ranges::find(state.written, 0) - state.written.begin();
  if (prefix + state.unwritten_bytes != type.bytes() || prefix <= state.unwritten_bytes) return;
  findings_.warn(
      {Kind::uninitialized,
       line_of(site),
       fmt::format("{} sends {}, of whose {} elements a kernel has written only the first {}",
                   describe(agent), image_.design.describe_buffer(id), type.elements(),
                   prefix / size_of(type.dtype)),
       {{site.where,
         "the kernel is called here; a loop over whole vectors needs a second loop for the "
         "rest"}}});
}

void Monitor::warn_race(const Touch& first, const Touch& second, std::string_view memory,
                        std::string_view cure) {
  // The message is at the read, whichever came first in this run.
  const Touch& main = first.is_write ? second : first;
  const Touch& write = first.is_write ? first : second;
  findings_.warn(
      {Kind::race,
       line_of(main.site),
       fmt::format("{} {} {}, and nothing orders that with a write by {}", describe(*main.agent),
                   main.is_write ? "writes" : "reads", memory, describe(*write.agent)),
       {{line_of(write.site), "the write is here"}, {line_of(main.site), std::string(cure)}}});
}

}  // namespace ironsand::machine
