#include "kernels/user/load.hpp"

#include <mutex>
#include <set>

#include "core/fail.hpp"
#include "kernels/user/elf.hpp"
#include "os/fork.hpp"
#include "os/memory.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::int64_t heap_bytes = 64 << 20;
constexpr std::int64_t heap_guard_bytes = 1 << 20;

// The dynamic loader maps a file once, so each instance needs a file of its own. They are real
// files, so that a debugger finds them, and they stay in the cache for the next process.
struct CopiesInUse {
  os::ForkSafeMutex mutex;
  std::set<std::string> paths;
};

CopiesInUse& copies_in_use() {
  static auto& copies = *new CopiesInUse;  // Instances may outlive static destructors.
  return copies;
}

std::string claim_copy(const fs::path& original) {
  const std::lock_guard lock(copies_in_use().mutex);
  const std::string stem = fs::path(original).replace_extension();
  std::string path = original;
  for (int i = 1; !copies_in_use().paths.insert(path).second; ++i) {
    path = fmt::format("{}-{}.so", stem, i);
  }
  return path;
}

void release_copy(const std::string& path) {
  const std::lock_guard lock(copies_in_use().mutex);
  copies_in_use().paths.erase(path);
}

}  // namespace

Instance::Instance(const Library& library, Location where) : path_(claim_copy(library.path)) {
  try {
    if (read_file(path_) != library.bytes) os::replace_file(path_, library.bytes);
    loaded_ = std::make_unique<os::SharedLibrary>(path_);
  } catch (const std::runtime_error& error) {
    release_copy(path_);
    fail(Kind::kernel, where, "cannot load a built kernel from '{}': {}", path_, error.what());
  }
  core_ = static_cast<CoreContext**>(address_of("ironsand_core"));
  constexpr std::size_t past_statics_bytes = 1 << 20;
  os::protect({static_cast<std::byte*>(address_of("ironsand_past_statics")), past_statics_bytes},
              os::PageAccess::none);
  if (void* start = address_of("ironsand_heap_start")) {
    heap_ = os::map_guarded(heap_bytes, heap_guard_bytes);
    *static_cast<std::byte**>(start) = heap_.get();
    *static_cast<std::byte**>(address_of("ironsand_heap_end")) = heap_.get() + heap_bytes;
  }
  const ElfFile file(library.bytes);
  if (const ElfFile::Section* list = file.find_section(".init_array")) {
    initialisers_ = {reinterpret_cast<Initialiser*>(loaded_->base() + list->address),
                     list->bytes / sizeof(Initialiser)};
  }
}

bool Instance::borders_heap(const void* address) const {
  const std::intptr_t offset =
      reinterpret_cast<std::intptr_t>(address) - reinterpret_cast<std::intptr_t>(heap_.get());
  return heap_ && offset >= -heap_guard_bytes && offset < heap_bytes + heap_guard_bytes;
}

Instance::~Instance() {
  loaded_.reset();
  // A library that the loader keeps has used statics, so its file is never given out again.
  if (!os::SharedLibrary::is_loaded(path_)) release_copy(path_);
}

}  // namespace ironsand::user_kernels
