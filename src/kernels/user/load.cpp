#include "kernels/user/load.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <set>

#include "core/fail.hpp"

namespace ironsand::user_kernels {
namespace {

// The dynamic loader maps a file once, so each instance needs a file of its own. They are real
// files, so that a debugger finds them, and they stay in the cache for the next process.
struct CopiesInUse {
  std::mutex mutex;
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

std::span<std::byte> code_pages(const std::string& image, void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  Elf64_Ehdr header;
  std::memcpy(&header, image.data(), sizeof header);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    std::memcpy(&segment, image.data() + header.e_phoff + i * sizeof segment, sizeof segment);
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uintptr_t start = map->l_addr + segment.p_vaddr;
    const std::uintptr_t lead = start % sysconf(_SC_PAGESIZE);
    return {reinterpret_cast<std::byte*>(start - lead), lead + segment.p_memsz};
  }
  return {};
}

}  // namespace

Instance::Instance(const Library& library, Location where) : path_(claim_copy(library.path)) {
  try {
    if (read_file(path_) != library.bytes) replace_file(path_, library.bytes);
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) fail(Kind::kernel, where, "cannot load a built kernel: {}", dlerror());
  } catch (...) {
    release_copy(path_);
    throw;
  }
  core_ = static_cast<CoreContext**>(address_of("ironsand_core"));
  tell_work_ = reinterpret_cast<void (*)(bool)>(address_of("ironsand_tell_work"));
  code_ = code_pages(library.bytes, handle_);
}

Instance::~Instance() {
  dlclose(handle_);
  // A library that the loader keeps has used statics, so its file is never given out again.
  if (void* kept = dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
    dlclose(kept);
  } else {
    release_copy(path_);
  }
}

void* Instance::address_of(const std::string& symbol) const {
  return dlsym(handle_, symbol.c_str());
}

}  // namespace ironsand::user_kernels
