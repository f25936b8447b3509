#pragma once

// Memory that comes straight from the system: mapped files, and blocks between guard pages.
// A failure is a `std::system_error`.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace ironsand::os {

/// Zeroed pages, with at least `guard_bytes` on each side in which any access faults. Neither part
/// costs memory until it is touched.
std::shared_ptr<std::byte> map_guarded(std::int64_t bytes, std::int64_t guard_bytes);

/// The first `bytes` of a regular file. Writing to them does not change the file.
std::shared_ptr<std::byte> map_file(const std::filesystem::path& path, std::int64_t bytes);

// Each of these acts on the whole pages inside the range.

enum class PageAccess { none, read, read_and_execute };
/// A signal handler may call this.
void protect(std::span<std::byte> range, PageAccess access);
void prefer_huge_pages(std::span<std::byte> range);
/// Lets the system take the pages out of memory. What was written to them is kept.
void page_out(std::span<std::byte> range);

std::int64_t page_bytes();
std::int64_t physical_memory_bytes();

}  // namespace ironsand::os
