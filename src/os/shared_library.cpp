#include "os/shared_library.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "os/memory.hpp"

namespace ironsand::os {

SharedLibrary::SharedLibrary(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  base_ = reinterpret_cast<std::byte*>(map->l_addr);
  // A library's first segment starts with the file's own headers.
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(base_);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(base_ + header.e_phoff);
  const auto page = static_cast<std::size_t>(page_bytes());
  for (const auto& segment : std::span(segments, header.e_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    code_ = {base_ + segment.p_vaddr / page * page,
             base_ + (segment.p_vaddr + segment.p_memsz + page - 1) / page * page};
    break;
  }
}

SharedLibrary::~SharedLibrary() { dlclose(handle_); }

void* SharedLibrary::address_of(const std::string& symbol) const {
  return dlsym(handle_, symbol.c_str());
}

bool SharedLibrary::is_loaded(const std::filesystem::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

std::optional<PlaceInLibrary> place_of(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) == 0) return std::nullopt;
  return PlaceInLibrary{library.dli_fname, reinterpret_cast<std::uintptr_t>(address) -
                                               reinterpret_cast<std::uintptr_t>(library.dli_fbase)};
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

}  // namespace ironsand::os
