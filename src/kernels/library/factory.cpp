#include "kernels/library/factory.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand::kernels {

std::string library_path(std::string_view file, Architecture architecture) {
  // Later releases, which alone have these, sort their sources by subject.
  if (file.find('/') != std::string_view::npos && !file.starts_with("bottleneck/"))
    return fmt::format("aie_kernels/{}", file);
  constexpr std::string_view rewritten[] = {"bf16_exp.cc", "conv2dk1_i8.cc", "gelu.cc",  "mm.cc",
                                            "silu.cc",     "softmax.cc",     "swiglu.cc"};
  const bool is_npu2 = architecture == Architecture::aie2p;
  std::string_view folder = "aie2";
  if (file == "passThrough.cc") folder = "generic";
  if (file == "conv2dk14.cc" || (is_npu2 && std::ranges::count(rewritten, file) > 0))
    folder = "aie2p";
  return fmt::format("aie_kernels/{}/{}", folder, file);
}

namespace {

/// FNV-1a, which unlike `std::hash` is the same everywhere.
std::string short_digest(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return fmt::format("{:08x}", hash);
}

}  // namespace

void Factory::refuse(std::string_view problem) const { reject(where_, "{}(): {}", name_, problem); }

Type Factory::array(DType dtype, const Shape& extents) const {
  constexpr std::int64_t largest = 1 << 24;
  std::int64_t elements = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || extent > largest / elements) {
      refuse(fmt::format("an array must have from 1 to {} elements, not {}", largest,
                         fmt::join(extents, " x ")));
    }
    elements *= extent;
  }
  return {dtype, {elements}};
}

void Factory::require_dtype(DType dtype, std::initializer_list<DType> allowed) const {
  if (std::ranges::count(allowed, dtype) > 0) return;
  std::vector<std::string_view> names;
  for (const DType each : allowed) names.push_back(name_of(each));
  refuse(fmt::format("unsupported dtype {}: dtype must be {}", name_of(dtype),
                     fmt::join(names, " or ")));
}

void Factory::require_multiple(std::string_view name, std::int64_t size, std::int64_t step) const {
  if (size > 0 && size % step == 0) return;
  refuse(fmt::format("{} must be a positive {}, not {}", name,
                     step == 1 ? "integer" : fmt::format("multiple of {}", step), size));
}

std::string Factory::bit_width_flag(DType dtype) const {
  require_dtype(dtype, {DType::u8, DType::i16, DType::i32});
  return fmt::format("-DBIT_WIDTH={}", 8 * size_of(dtype));
}

Kernel Factory::kernel(const std::string& symbol, std::string_view file,
                       std::vector<Type> parameters, int integers,
                       std::vector<std::string> flags) const {
  parameters.resize(parameters.size() + integers, {DType::i32});
  KernelSource source = {.file = library_path(file, current_device().architecture()),
                         .flags = std::move(flags)};
  // Variants define the same symbol, so each gets an object and a prefix of its own.
  std::string identity = fmt::format("{} {} {}", symbol, source.file, source.flags);
  for (const Type& parameter : parameters) identity += parameter.text();
  source.symbol_prefix = short_digest(identity);
  source.object_file = fmt::format("{}_{}.o", symbol, source.symbol_prefix);
  return {symbol, std::move(parameters), std::move(source), where_};
}

Kernel Factory::kernel_in(std::string object_file, std::string symbol, std::string_view file,
                          std::vector<Type> parameters) const {
  return {std::move(symbol),
          std::move(parameters),
          {.file = library_path(file, current_device().architecture()),
           .object_file = std::move(object_file)},
          where_};
}

Kernel Factory::sibling(const Kernel& kernel, std::string symbol,
                        std::vector<Type> parameters) const {
  KernelSource source = kernel.source();
  source.symbol_prefix.clear();
  return {std::move(symbol), std::move(parameters), std::move(source), where_};
}

}  // namespace ironsand::kernels
