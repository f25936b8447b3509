#pragma once

/// @file
/// Wraps an ELF of instructions so that a kernel can run it.

#include "../xrt_bo.h"
#include "../xrt_hw_context.h"
#include "xrt_elf.h"

namespace xrt {

class module_impl;

/// The instructions in an ELF, for an `ext::kernel` to run in place of a buffer of them.
class module : public detail::pimpl<module_impl> {
 public:
  /// Makes an empty handle, which converts to false.
  module() = default;
  /// Refers to the instructions in `file`. Throws if that is an empty handle.
  explicit module(const elf& file);
};

}  // namespace xrt
