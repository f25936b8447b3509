#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "ironsand/core/core_context.hpp"
#include "ironsand/core/location.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// A library in memory, with statics that no other instance shares.
class Instance {
 public:
  Instance(const Library& library, Location where);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  void* address_of(const std::string& symbol) const;
  /// The pages of its machine code.
  std::span<std::byte> code() const { return code_; }
  /// Sets the core that its kernels run on.
  void attach(CoreContext& core) const { *core_ = &core; }

 private:
  std::string path_;
  void* handle_ = nullptr;
  CoreContext** core_ = nullptr;
  std::span<std::byte> code_;
};

}  // namespace ironsand::user_kernels
