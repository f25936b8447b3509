#include "os/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/errors.hpp"

namespace ironsand::os {
namespace {

std::int64_t to_whole_pages(std::int64_t bytes) {
  return (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
}

std::span<std::byte> pages_inside(std::span<std::byte> range) {
  const auto address = reinterpret_cast<std::intptr_t>(range.data());
  const std::int64_t skipped = to_whole_pages(address) - address;
  if (skipped >= std::ssize(range)) return {};
  return range.subspan(skipped, (std::ssize(range) - skipped) / page_bytes() * page_bytes());
}

std::shared_ptr<std::byte> own_mapping(void* start, std::int64_t bytes) {
  return {static_cast<std::byte*>(start), [bytes](std::byte* address) { munmap(address, bytes); }};
}

}  // namespace

std::shared_ptr<std::byte> map_guarded(std::int64_t bytes, std::int64_t guard_bytes) {
  const std::int64_t guard = to_whole_pages(guard_bytes);
  const std::int64_t total = to_whole_pages(bytes) + 2 * guard;
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw_system_error();
  std::shared_ptr<std::byte> whole = own_mapping(start, total);
  if (mprotect(whole.get() + guard, bytes, PROT_READ | PROT_WRITE) != 0) throw_system_error();
  return {whole, whole.get() + guard};
}

std::shared_ptr<std::byte> map_file(const std::filesystem::path& path, std::int64_t bytes) {
  // Opening a pipe would otherwise wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) throw_system_error();
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  const int error = errno;
  close(file);
  if (start == MAP_FAILED) throw_system_error(error);
  return own_mapping(start, bytes);
}

void protect(std::span<std::byte> range, PageAccess access) {
  const std::span<std::byte> pages = pages_inside(range);
  mprotect(pages.data(), pages.size(),
           access == PageAccess::none   ? PROT_NONE
           : access == PageAccess::read ? PROT_READ
                                        : PROT_READ | PROT_EXEC);
}

void prefer_huge_pages(std::span<std::byte> range) {
  const std::span<std::byte> pages = pages_inside(range);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

void page_out(std::span<std::byte> range) {
  const std::span<std::byte> pages = pages_inside(range);
  madvise(pages.data(), pages.size(), MADV_PAGEOUT);
}

std::int64_t page_bytes() { return getpagesize(); }

std::int64_t physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * page_bytes(); }

}  // namespace ironsand::os
