#pragma once

// Loads a shared library, and finds out which library an address of code lies in.
// Users' kernels are built as such libraries.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace ironsand::os {

class SharedLibrary {
 public:
  /// Throws `std::runtime_error` with the loader's message.
  explicit SharedLibrary(const std::filesystem::path& path);
  ~SharedLibrary();
  SharedLibrary(const SharedLibrary&) = delete;
  SharedLibrary& operator=(const SharedLibrary&) = delete;

  /// Null if it has no such symbol.
  void* address_of(const std::string& symbol) const;
  /// What the addresses in its file count from.
  std::byte* base() const { return base_; }
  /// The pages of its machine code.
  std::span<std::byte> code() const { return code_; }

  /// The loader may keep a library after its last user has gone.
  static bool is_loaded(const std::filesystem::path& path);

 private:
  void* handle_;
  std::byte* base_ = nullptr;
  std::span<std::byte> code_;
};

struct PlaceInLibrary {
  std::filesystem::path library;
  std::uintptr_t offset;
};
std::optional<PlaceInLibrary> place_of(const void* address);

/// A C++ symbol as its source has it. Any other symbol is returned as it is.
std::string demangled(const std::string& symbol);

}  // namespace ironsand::os
