#pragma once

// A factory is a function such as `kernels::mm`, which declares a library kernel for the current
// device. This header has the checks and the naming that all factories share.

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand::kernels {

/// Where upstream keeps a source. NPU2 uses NPU1's where it has none of its own.
std::string library_path(std::string_view file, Architecture architecture);

/// One call of a factory. Its kernels name upstream's sources, flags and objects, so that an
/// exported design builds for hardware.
class Factory {
 public:
  Factory(std::string_view name, Location where) : name_(name), where_(where) {}

  /// A flat array of the product of `extents`, which must be positive.
  Type array(DType dtype, const Shape& extents) const;
  void require_dtype(DType dtype, std::initializer_list<DType> allowed) const;
  /// Refuses a `size` that is not a positive multiple of `step`. `name` is the factory's for it.
  void require_multiple(std::string_view name, std::int64_t size, std::int64_t step) const;
  /// `-DBIT_WIDTH`, for uint8, int16 or int32.
  std::string bit_width_flag(DType dtype) const;
  [[noreturn]] void refuse(std::string_view problem) const;

  /// `parameters` are followed by that many int32. `file` is below an architecture's folder.
  Kernel kernel(const std::string& symbol, std::string_view file, std::vector<Type> parameters,
                int integers = 0, std::vector<std::string> flags = {}) const;
  /// For an object that no flag or size changes.
  Kernel kernel_in(std::string object_file, std::string symbol, std::string_view file,
                   std::vector<Type> parameters) const;
  /// Another function of the object of `kernel`.
  Kernel sibling(const Kernel& kernel, std::string symbol, std::vector<Type> parameters) const;

 private:
  std::string_view name_;
  Location where_;
};

}  // namespace ironsand::kernels
