#include "core/allocate.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "core/fail.hpp"
#include "os/memory.hpp"

namespace ironsand {
namespace {

[[noreturn]] void fail_to_allocate(std::int64_t bytes) {
  fail(Kind::memory, Location::unknown(), "the host cannot allocate {} bytes", bytes);
}

void speed_up_sweeps(std::byte* block, std::int64_t bytes) {
  // Streams sweep whole tensors, and small pages would make the TLB the limit.
  constexpr std::int64_t huge_enough = 4 << 20;
  if (bytes >= huge_enough) os::prefer_huge_pages({block, static_cast<std::size_t>(bytes)});
}

}  // namespace

std::shared_ptr<std::byte> allocate_zeroed(std::int64_t bytes) {
  auto* block = static_cast<std::byte*>(std::calloc(bytes + cache_line_bytes, 1));
  if (block == nullptr) fail_to_allocate(bytes);
  speed_up_sweeps(block, bytes);
  const auto address = reinterpret_cast<std::intptr_t>(block);
  return {block + (round_up(address, cache_line_bytes) - address),
          [block](std::byte*) { std::free(block); }};
}

std::shared_ptr<std::byte> allocate_tile_memory(std::int64_t bytes, std::int64_t most_bytes) try {
  constexpr std::int64_t guard_bytes = 32 << 20;
  std::shared_ptr<std::byte> memory = os::map_guarded(std::max(bytes, most_bytes), guard_bytes);
  speed_up_sweeps(memory.get(), bytes);
  return memory;
} catch (const std::system_error&) {
  fail_to_allocate(bytes);
}

}  // namespace ironsand
