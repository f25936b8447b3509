#include "runtime/depth_search.hpp"

#include <chrono>
#include <set>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "machine/core/prints.hpp"
#include "machine/machine.hpp"

namespace ironsand {
namespace {

/// The user is waiting for the error.
constexpr std::chrono::seconds search_time{5};

enum class Outcome { finishes, stalls, does_not_fit };

}  // namespace

std::optional<Note> find_curing_depth(const ir::Design& design, std::span<const ir::EndId> ends,
                                      std::span<const Tensor> tensors,
                                      std::span<const Scalar> numbers, Options options) {
  options.strict = options.sanitize = false;
  const machine::MutedPrints muted;
  const auto deadline = std::chrono::steady_clock::now() + search_time;
  const auto attempt = [&](ir::EndId end, int depth) {
    ir::Design deeper = design;
    deeper.ends[end].depth = depth;
    std::shared_ptr<const Image> image;
    try {
      image = compile(deeper);
      std::vector<Tensor> copies;
      for (const Tensor& tensor : tensors) copies.push_back(tensor ? tensor.clone() : tensor);
      Machine machine(image, allocate_tile_memory(image->memory_bytes), options);
      machine.load();
      machine.call(copies, numbers);
      return Outcome::finishes;
    } catch (const Error&) {
      return image ? Outcome::stalls : Outcome::does_not_fit;
    }
  };
  if (ends.empty() || attempt(ends.front(), design.ends[ends.front()].depth) != Outcome::stalls)
    return std::nullopt;

  for (const ir::EndId end : std::set(ends.begin(), ends.end())) {
    // Depths stall, then perhaps finish, then no longer fit. Find the first that does not stall.
    int stalls = design.ends[end].depth;
    int beyond = max_lock_value + 1;
    Outcome outcome = Outcome::does_not_fit;
    while (beyond - stalls > 1 && std::chrono::steady_clock::now() < deadline) {
      const int depth = (stalls + beyond) / 2;
      const Outcome tried = attempt(end, depth);
      (tried == Outcome::stalls ? stalls : beyond) = depth;
      if (tried != Outcome::stalls) outcome = tried;
    }
    if (outcome != Outcome::finishes) continue;
    const bool is_producer = design.ends[end].is_producer;
    return Note{
        design.ends[end].where,
        fmt::format(
            "with this {} of '{}' at depth {} instead of {}, the call finishes: {}(depth={})",
            is_producer ? "producer" : "consumer", design.fifo_of(end).name(), beyond,
            design.ends[end].depth, is_producer ? "prod" : "cons", beyond)};
  }
  return std::nullopt;
}

}  // namespace ironsand
