#include "report/traces/host_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>

#include "kernels/user/profile.hpp"
#include "report/traces/events.hpp"
#include "runtime/observer.hpp"

namespace ironsand::reporting {
namespace {

struct TracePlace {
  std::size_t argument;
  std::int64_t offset;
};

std::optional<TracePlace> place_of_trace(const Design& design, std::span<const Argument> given) {
  if (!design.ir().trace) return std::nullopt;
  std::vector<Type> declared = design.parameters();
  std::erase_if(declared, [](const Type& type) { return type.is_scalar(); });
  std::vector<std::size_t> buffers;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (std::holds_alternative<Tensor>(given[i])) buffers.push_back(i);
  }
  if (!design.ir().trace->reuse_output_buffer) {
    if (buffers.size() <= declared.size()) return std::nullopt;
    return TracePlace{buffers.back(), 0};
  }
  if (declared.empty() || buffers.size() < declared.size()) return std::nullopt;
  return TracePlace{buffers[declared.size() - 1], declared.back().bytes()};
}

}  // namespace

RunResult run_and_write_trace(Context& context, const RunRequest& request) {
  const auto place = place_of_trace(context.artifact().kernel(request.kernel, request.where).design,
                                    request.arguments);
  if (!place) return context.run(request);

  // Another thread's call may still be heard after this has returned.
  const auto traced = std::make_shared<std::optional<timing::FinishedCall>>();
  const user_kernels::ProfileRequest profiles;
  const Observation observation(timing_observer(
      [traced, thread = std::this_thread::get_id()](const timing::FinishedCall& call) {
        if (std::this_thread::get_id() == thread && call.image->design.trace) *traced = call;
      }));
  RunResult result = context.run(request);
  if (!*traced) return result;

  const std::vector<std::uint32_t> words = event_trace_of(**traced).words;
  const auto& buffer = std::get<Tensor>(request.arguments[place->argument]);
  const std::int64_t bytes = std::min(4 * std::ssize(words), buffer.bytes() - place->offset);
  if (bytes <= 0) return result;
  std::memcpy(buffer.data() + place->offset, words.data(), bytes);
  result.uses[place->argument].written.add(place->offset, place->offset + bytes);
  return result;
}

}  // namespace ironsand::reporting
