#include "core/allocate.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "core/fail.hpp"

namespace ironsand {

std::shared_ptr<std::byte> allocate_zeroed(std::int64_t bytes) {
  void* block = std::calloc(bytes + cache_line_bytes, 1);
  if (block == nullptr) {
    fail(Kind::memory, Location::unknown(), "the host cannot allocate {} bytes", bytes);
  }
  const auto address = reinterpret_cast<std::intptr_t>(block);
  constexpr std::int64_t page = 4096;
  constexpr std::int64_t huge_enough = 4 << 20;
  if (bytes >= huge_enough) {
    // Streams sweep whole tensors, and small pages would make the TLB the limit.
    madvise(reinterpret_cast<void*>(round_up(address, page)), bytes - page, MADV_HUGEPAGE);
  }
  return {static_cast<std::byte*>(block) + (round_up(address, cache_line_bytes) - address),
          [block](std::byte*) { std::free(block); }};
}

}  // namespace ironsand
