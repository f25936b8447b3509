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
  /// Adds the work that `aie_api` counted in the call that has just returned to the core's cycles.
  void tell_work() const {
    if (tell_work_ != nullptr) tell_work_(true);
  }

 private:
  std::string path_;
  void* handle_ = nullptr;
  CoreContext** core_ = nullptr;
  void (*tell_work_)(bool has_returned) = nullptr;
  std::span<std::byte> code_;
};

}  // namespace ironsand::user_kernels
