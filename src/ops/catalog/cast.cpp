#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "ops/builtin.hpp"

namespace ironsand {
namespace {

/// Its cores run a traced loop, so it needs no kernel for each pair of dtypes.
struct Cast : UnaryElementwise {
  Cast() : UnaryElementwise({.multiple = 4, .longest = 2048}) {
    x.set_dtype(input_dtype);
    y.set_dtype(output_dtype);
  }
  Param<DType> input_dtype{this, "input_dtype", DType::bf16, {.help = "The dtype of x."}};
  Param<DType> output_dtype{this, "output_dtype", DType::f32, {.help = "The dtype of y."}};

  void validate() override {
    for (const DType dtype : {*input_dtype, *output_dtype}) {
      const bool is_whole = is_integer(dtype) && dtype != DType::index && size_of(dtype) <= 4;
      if (is_whole || dtype == DType::bf16 || dtype == DType::f32) continue;
      refuse(fmt::format("it takes bfloat16, float32 and integers of 8 to 32 bits, not {}",
                         name_of(dtype)));
    }
  }

  void compute(const std::vector<Array>& lines) const override {
    for (const Value i : range_(*tile_size)) lines[1][i] = cast(lines[0][i], output_dtype);
  }

  void reference(const HostCall& call) const override {
    const std::int64_t width = size_of(output_dtype);
    for (std::int64_t i = 0; i < call[valid]; ++i) {
      const double value = call[x].at(i);
      if (is_float(output_dtype)) {
        call[y].set(i, value);
        continue;
      }
      // The low bytes of the whole part. C and NumPy leave open what a larger float gives.
      const auto whole = static_cast<std::int64_t>(std::abs(value) < 0x1p63 ? value : 0);
      const std::int64_t kept = value >= 0x1p63 ? -1 : whole;
      std::copy_n(reinterpret_cast<const std::byte*>(&kept), width, call[y].data() + i * width);
    }
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
};

const AtLoad cast_operator([] { add_operator<Cast>("Cast", "x, converted to output_dtype"); });

}  // namespace
}  // namespace ironsand
