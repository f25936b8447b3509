#pragma once

#include "../xrt_bo.h"
#include "../xrt_hw_context.h"
#include "xrt_elf.h"

namespace xrt {

class module_impl;

/// The instructions in an ELF, for an `ext::kernel` to run in place of a buffer of them.
class module : public detail::pimpl<module_impl> {
 public:
  module() = default;
  explicit module(const elf& file);
};

}  // namespace xrt
