#pragma once

// Loads a built kernel library for one core.
// Each core has a copy of its own, because on a device each has its own statics.

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "ironsand/core/core_context.hpp"
#include "ironsand/core/location.hpp"
#include "kernels/user/library.hpp"
#include "os/shared_library.hpp"

namespace ironsand::user_kernels {

/// A library in memory, with statics that no other instance shares.
class Instance {
 public:
  using Initialiser = void (*)();

  Instance(const Library& library, Location where);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  void* address_of(const std::string& symbol) const { return loaded_->address_of(symbol); }
  const os::SharedLibrary& loaded() const { return *loaded_; }
  /// Those of its statics. Loading has not run them.
  std::span<const Initialiser> initialisers() const { return initialisers_; }
  /// Whether the address lies in the inaccessible pages around the kernel's own heap, if it has
  /// one.
  bool borders_heap(const void* address) const;
  /// Sets the core that its kernels run on.
  void attach(CoreContext& core) const { *core_ = &core; }

 private:
  std::string path_;
  std::unique_ptr<os::SharedLibrary> loaded_;
  std::shared_ptr<std::byte> heap_;
  CoreContext** core_ = nullptr;
  std::span<const Initialiser> initialisers_;
};

}  // namespace ironsand::user_kernels
