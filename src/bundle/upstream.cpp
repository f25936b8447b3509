#include "bundle/upstream.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/fail.hpp"
#include "kernels/library/factory.hpp"
#include "kernels/registry.hpp"

namespace ironsand::bundle {
namespace {

struct Family {
  /// How its symbols start. The first that fits counts.
  std::string_view start;
  std::string_view file;
  bool has_bit_width = false;
  bool uses_tables = false;
};

constexpr Family families[] = {
    {"passThrough", "passThrough.cc", true},
    {"vector_scalar_mul_", "scale.cc", true},
    {"bitwiseOR", "bitwiseOR.cc", true},
    {"bitwiseAND", "bitwiseAND.cc", true},
    {"threshold", "threshold.cc", true},
    {"addWeighted", "addWeighted.cc", true},
    {"eltwise_add_", "add.cc"},
    {"eltwise_mul_add_", "scale_shift.cc"},
    {"eltwise_mul_", "mul.cc"},
    {"reduce_add_", "reduce_add.cc"},
    {"reduce_min_", "reduce_min.cc"},
    {"reduce_max_", "reduce_max.cc"},
    {"compute_max", "reduce_max.cc"},
    {"bf16_relu", "relu.cc"},
    {"silu_", "silu.cc", false, true},
    {"gelu_", "gelu.cc", false, true},
    {"swiglu_", "swiglu.cc", false, true},
    {"exp_bf16", "bf16_exp.cc", false, true},
    {"softmax_", "softmax.cc", false, true},
    {"matmul_scalar_cascade_", "cascade_mm.cc"},
    {"matmul_", "mm.cc"},
    {"matvec_", "mv.cc"},
    {"gray2rgba", "gray2rgba.cc"},
    {"rgba2gray", "rgba2gray.cc"},
    {"rgba2hue", "rgba2hue.cc"},
    {"filter2d", "filter2d.cc"},
};

const Family* family_of(const Kernel& kernel) {
  const auto* found = std::ranges::find_if(
      families, [&](const Family& family) { return kernel.symbol().starts_with(family.start); });
  return found != std::end(families) ? found : nullptr;
}

}  // namespace

std::string upstream_file(const Kernel& kernel, Architecture architecture) {
  if (const std::string& file = kernel.source().file; !file.empty())
    return file.substr(file.rfind("aie_kernels/"));
  if (const Family* family = family_of(kernel))
    return kernels::library_path(family->file, architecture);
  if (kernel.symbol().starts_with("zero_")) return "";
  throw Error({Kind::unsupported,
               kernel.where(),
               fmt::format("exporting built-in kernel '{}', whose source and flags for the device "
                           "do not follow from its symbol",
                           kernel.symbol()),
               {{kernel.where(), "declare it through the kernel library, or give its source"}}});
}

std::vector<std::string> implied_flags(const Kernel& kernel, Architecture architecture) {
  const Family* family = family_of(kernel);
  if (family == nullptr) return {};
  const builtin::Declaration declared(kernel, architecture);
  std::vector<std::string> flags;
  const auto imply = [&](std::string_view name, std::int64_t value) {
    if (!declared.defines(name)) flags.push_back(fmt::format("-D{}={}", name, value));
  };
  const auto elements = [&](int parameter) { return declared.type(parameter).elements(); };
  if (family->has_bit_width) imply("BIT_WIDTH", declared.bit_width());
  if (family->start == "matvec_") {
    imply("DIM_M", elements(2));
    imply("DIM_K", elements(1));
  } else if (family->start.starts_with("matmul_")) {
    const auto side = [&](int first, int second, int other) {
      const std::int64_t square = elements(first) * elements(second) / elements(other);
      const std::int64_t root = std::llround(std::sqrt(square));
      return root * root == square ? root : 64;
    };
    imply("DIM_M", side(0, 2, 1));
    imply("DIM_K", side(0, 1, 2));
    imply("DIM_N", side(1, 2, 0));
    // The file's other types may not build at these sizes.
    const std::string& symbol = kernel.symbol();
    imply(symbol.substr(symbol.rfind('_', symbol.rfind('_') - 1) + 1) + "_ONLY", 1);
  }
  return flags;
}

bool needs_tables(const std::string& file) {
  return std::ranges::any_of(families, [&](const Family& family) {
    return family.uses_tables && file == fmt::format("aie_kernels/aie2/{}", family.file);
  });
}

}  // namespace ironsand::bundle
