#include <cmath>

#include "core/fail.hpp"
#include "ironsand/ops/flm.hpp"
#include "kernels/operators/projection.hpp"
#include "ops/builtin.hpp"
#include "ops/gemm.hpp"
#include "ops/packed_matrix.hpp"

namespace ironsand {
namespace {

/// A GEMM whose B is a checkpoint's matrix or is packed, and whose tiles of C end in an activation.
struct ProjectionGemm : Gemm {
  ProjectionGemm() {
    precision.redeclare("medium", true);
    c_col_maj.fix(false);
    input_dtype.fix(DType::bf16);
    output_dtype.fix(DType::bf16);
    for (Field* tile : {&tile_m, &tile_k}) tile->redeclare({}, false);
  }

  Param<bool> bfp16_b{this,
                      "bfp16_b",
                      {.optional = true,
                       .help = "Whether a packed B is block floating point. By default it is, on "
                               "NPU2 at medium precision."}};
  Param<std::string> epilogue{this,
                              "epilogue",
                              "none",
                              {.choices = {"none", "gelu", "silu", "sigmoid"},
                               .help = "The activation of C. Its gelu is x * sigmoid(1.702 x)."}};
  Param<std::string> epilogue_modes{this,
                                    "epilogue_modes",
                                    "none,gelu,silu,sigmoid",
                                    {.help = "The activations that epilogue may be."}};
  Param<std::string> rounding{
      this,
      "rounding",
      "conv_even",
      {.choices = {"conv_even", "floor"}, .help = "How C and block floating point are rounded."}};
  Param<std::string> gelu{this,
                          "gelu",
                          "fp32",
                          {.choices = {"fp32", "bf16_steps"},
                           .help = "Whether gelu starts from the sums, or rounds them first."}};
  Tunable<> k_tile{this, "k_tile", {.help = "A divisor of K, and a multiple of ct_k."}};
  Tunable<> ct_k{
      this, "ct_k", {.maximum = longest_tile, .help = "How much of K a core takes at a time."}};
  Tunable<> tile_ma{
      this, "tile_ma", {.maximum = 64, .help = "The rows of a core's tile of A and of C."}};
  Tunable<> m_chunk{this,
                    "m_chunk",
                    1,
                    {.help = "Upstream's way to share B between rows. Here core_rows does that, "
                             "and this changes nothing."}};

  bool is_packed() const { return !b_col_maj; }
  bool has_blocks() const {
    return *precision == "medium" && device().architecture() == Architecture::aie2p;
  }
  bool is_bfp16() const { return bfp16_b.value_or(is_packed() && has_blocks()); }
  bool floors() const { return *rounding == "floor"; }
  std::int64_t whole_k_tile() const {
    return k_tile.value_or(largest_divisor(K, 512, ct_k.value_or(block)));
  }

  /// It is known before the tunables are resolved, since the reference needs it.
  PackedMatrix layout() const {
    const std::int64_t width = tile_n.value_or(N % 64 == 0 ? 64 : N % 32 == 0 ? 32 : 16);
    const std::int64_t most = is_packed() && width <= 64 ? 128 : 64;
    return {K, N, ct_k.value_or(largest_divisor(whole_k_tile(), most, block)), width, is_bfp16()};
  }

  void infer(const Slot& slot, const Shape& shape) override {
    if (&slot != &B || b_col_maj || shape.size() != 1 || !K.has_value())
      return slot.infer_from(shape);
    N.default_to(std::max<std::int64_t>((is_bfp16() ? shape[0] / 9 * 8 : shape[0]) / K, 1));
  }

  void validate() override {
    if (*precision == "highest") refuse("its precision is high or medium; GEMM has the highest");
    if (valid_k.varies()) refuse("its K cannot be bounded; GEMM's can");
    bfp16_b.default_to(is_bfp16());
    if (bfp16_b && (b_col_maj || *precision != "medium"))
      refuse("bfp16_b is for a packed B at medium precision");
    if (*epilogue != "none" && epilogue_modes->find(*epilogue) == std::string::npos) {
      refuse("epilogue must be one of epilogue_modes");
    }
    const PackedMatrix tiles = layout();
    if (128 % tiles.tile_n != 0 || tiles.tile_n < 16) refuse("tile_n must be 16, 32, 64 or 128");
    require_multiple(ct_k, block);
    require_multiple(N, tiles.tile_n, "tile_n");
    require_multiple(K, whole_k_tile(), "k_tile");
    if (whole_k_tile() % tiles.tile_k != 0) refuse("k_tile must be a multiple of ct_k");
    if (64 % tile_ma.value_or(64) != 0) refuse("tile_ma must divide 64");
    if (is_packed()) {
      B.set_extents({tiles.type().elements()});
      B.set_dtype(tiles.type().dtype);
    }
  }

  void resolve() override {
    const PackedMatrix tiles = layout();
    k_tile.default_to(whole_k_tile());
    ct_k.default_to(tiles.tile_k);
    tile_k.assign(tiles.tile_k);
    tile_n.default_to(tiles.tile_n);
    tile_m.assign(tile_ma.value_or(64));
    while (!tile_ma.has_value() && tile_m > block && (!fits(1, 1) || tile_m / 2 >= M))
      tile_m.assign(tile_m / 2);
    tile_ma.default_to(tile_m);
    Gemm::resolve();
  }
  void compatible() const override {
    if (bfp16_b) require_npu2(*this, "block floating point");
    Gemm::compatible();
  }
  std::vector<FieldValue> candidates(const Field& tunable) const override {
    // The caller has packed B for these.
    const bool orders_b = is_packed() && (&tunable == &tile_n || &tunable == &ct_k);
    if (orders_b || &tunable == &k_tile || &tunable == &m_chunk) return {};
    return Gemm::candidates(tunable);
  }
  Type staged_type(const Slot& slot) const override {
    return &slot == &B ? slot.type() : Gemm::staged_type(slot);
  }

  Type object_of_b() const override {
    return PackedMatrix{tile_k, tile_n, tile_k, tile_n, bfp16_b}.type();
  }
  std::int64_t unpacking_bytes() const override {
    return is_packed() && !bfp16_b ? object_of_b().bytes() : 0;
  }
  Array unpacked(const Array& object) const override {
    if (unpacking_bytes() == 0) return object;
    Array tile = Buffer(object.type()).array();
    builtin::call_kernel("unpack_columns", {object, tile, *tile_k});
    return tile;
  }
  TransferPattern tiles_of_b(const Amount& left, const Amount& count, std::int64_t across,
                             const Amount& steps) const override {
    if (!is_packed()) return Gemm::tiles_of_b(left, count, across, steps);
    const std::int64_t strip = K / tile_k * object_of_b().elements();
    return run_at(left / *tile_n * strip, count * strip);
  }
  bool has_adjacent_columns() const override { return false; }

  void multiply(const Array& a, const Array& b, const Array& sums,
                const Amount& depth) const override {
    if (!has_blocks())
      return builtin::call_kernel("multiply_bfloat16", {a, b, sums, *tile_m, depth, 1, 0});
    builtin::call_kernel(bfp16_b ? "multiply_by_blocks" : "multiply_as_blocks",
                         {a, b, sums, *tile_m, int{floors()}});
  }
  void store(const Array& sums, const Array& c) const override {
    using builtin::Epilogue;
    if (*epilogue == "none" && !floors()) return Gemm::store(sums, c);
    const auto curve = *gelu == "fp32" ? Epilogue::gelu : Epilogue::gelu_in_steps;
    const auto chosen = *epilogue == "gelu"      ? curve
                        : *epilogue == "silu"    ? Epilogue::silu
                        : *epilogue == "sigmoid" ? Epilogue::sigmoid
                                                 : Epilogue::none;
    builtin::call_kernel("store_activated", {sums, c, static_cast<int>(chosen), int{floors()}});
  }

  ProductShape plain_shape() const { return {M, K, N, true, false}; }

  void reference(const HostCall& call) const override {
    multiply_on_host(call, is_packed() ? layout().unpack(call[B]) : call[B], plain_shape());
    if (*epilogue == "none") return;
    const double slope = *epilogue == "gelu" ? 1.702 : 1;
    const bool is_gated = *epilogue != "sigmoid";
    map_on_host(call[C], call[C],
                [&](double x) { return (is_gated ? x : 1) / (1 + std::exp(-slope * x)); });
  }

  std::optional<Tolerance> tolerance() const override {
    // In units of 2^-8 of |A| @ |B|: the rounding of C, of the sums, and of the factors to blocks.
    double units = 2 + static_cast<double>(*K) * 0x1p-16 + (!has_blocks() ? 0 : floors() ? 8 : 2);
    // The table of the sigmoid is off by up to 0.005, from -8 to 8.
    const double table = *epilogue == "none" ? 0 : *epilogue == "sigmoid" ? 0.005 : 0.04;
    if (table > 0) units = 1.1 * (units + 2);
    return Tolerance::bounded([=, sizes = plain_shape(), tiles = layout(),
                               packed = is_packed()](const auto& inputs) {
      // A caller may also give the matrix of (K, N) that it packed.
      const Tensor& b = inputs.at(1);
      const bool is_flat = packed && b.shape().size() == 1;
      ProductShape given = sizes;
      given.b_col_maj = is_flat || !packed;
      Tensor margins =
          margins_of_product(inputs.at(0), is_flat ? tiles.unpack(b) : b, given, units * 0x1p-8);
      for (double& margin : margins.values<double>()) margin += table;
      return margins;
    });
  }
};

const AtLoad projection_operator([] {
  add_operator<ProjectionGemm>("flm.ProjectionGEMM",
                               "epilogue(A @ B), for a B that is packed or column-major");
});

}  // namespace

Tensor flm::pack_b(const Operator& projection, const Tensor& matrix, Location where) {
  const auto* own = dynamic_cast<const ProjectionGemm*>(&projection.definition());
  if (own == nullptr)
    reject<TypeError>(where, "only a flm.ProjectionGEMM packs B, not {}", projection.name());
  if (!own->is_packed())
    reject(where, "with b_col_maj, B is read as it is stored, so it is not packed");
  const PackedMatrix layout = own->layout();
  if (matrix.shape() != Shape{layout.k, layout.n}) {
    reject(where, "pack_b takes a matrix of ({}, {}), not {}", layout.k, layout.n,
           matrix.type().text());
  }
  const Tensor rows = matrix.cast(DType::f32),
               columns = Tensor::zeros(array_of<float>(layout.n, layout.k));
  const auto from = rows.values<float>(), to = columns.values<float>();
  for (std::int64_t i = 0; i < std::ssize(from); ++i)
    to[i % layout.n * layout.k + i / layout.n] = from[i];
  return layout.pack(columns,
                     own->floors() ? bfp16::Rounding::floor : bfp16::Rounding::nearest_even, where);
}

}  // namespace ironsand
