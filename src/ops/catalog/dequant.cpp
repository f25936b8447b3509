#include <algorithm>

#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"

namespace ironsand::builtin {
namespace {

/// Each tile of `x` is its 4-bit values, the low half of a byte first, and then a bf16 scale for
/// each group. So `tile_size` is a param: it says how the input is laid out.
struct Dequant : Elementwise {
  Param<> size{this, "size", {.help = "The number of values."}};
  Param<> group_size{this, "group_size", 32, {.help = "How many values share a scale."}};
  Param<> tile_size{this,
                    "tile_size",
                    {.optional = true,
                     .maximum = 16384,
                     .help = "How many values come before their scales. By default, up to 4096."}};
  Param<> packed_size{this,
                      "packed_size",
                      {.optional = true, .help = "The bytes of x, which follow from the others."}};

  In x{this, "x", {packed_size}, {.dtype = DType::u8}};
  Out y{this, "y", {size}};

  std::int64_t packed(std::int64_t count) const { return count / 2 + count / group_size * 2; }

  void infer(const Slot& slot, const Shape& shape) override {
    if (&slot == &y) return slot.infer_from(shape);
    packed_size.assign(elements_of(shape));
    size.default_to(packed_size * 2 * group_size / (group_size + 4));
  }
  void validate() override {
    tile_size.default_to(std::min<std::int64_t>(size, 4096));
    require_multiple(group_size, 4);
    require_multiple(tile_size, 2 * group_size, "two groups, so that the scales are whole words");
    require_multiple(size, tile_size, "tile_size");
    packed_size.default_to(packed(size));
    if (packed_size != packed(size)) {
      refuse("x must have " + std::to_string(packed(size)) + " bytes");
    }
  }

  std::int64_t lines() const override { return size / tile_size; }
  std::optional<Value> lines_in(const TracedCall& /*call*/) const override { return {}; }
  void compute(const std::vector<Array>& tiles) const override {
    call_kernel("dequantize", {tiles[0], tiles[1], *group_size});
  }

  void reference(const HostCall& call) const override {
    const std::int64_t tile = tile_size, group = group_size;
    const auto out = call[y].values<bf16>();
    for (std::int64_t start = 0; start < size; start += tile) {
      const auto bytes = call[x].values<const std::uint8_t>().subspan(packed(start));
      for (std::int64_t i = 0; i < tile; ++i) {
        const auto scale = bytes.subspan(tile / 2 + i / group * 2);
        const double level = i % 2 == 0 ? bytes[i / 2] % 16 : bytes[i / 2] / 16;
        out[start + i] =
            bf16(static_cast<float>(level * bf16::from_bits(scale[0] + 256 * scale[1])));
      }
    }
  }

  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

const AtLoad dequant_operator([] {
  add_operator<Dequant>("Dequant", "Unsigned 4-bit values times the scale of their group");
});

}  // namespace
}  // namespace ironsand::builtin
