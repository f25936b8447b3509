#pragma once

// GEMM's design also serves the products whose B is stored in some other way. They subclass the
// definition in this header, and override how a tile of B travels and is multiplied.

#include <numeric>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/lanes.hpp"

namespace ironsand {

struct ProductShape {
  std::int64_t m, k, n;
  bool b_col_maj, c_col_maj;
};

/// The first `rows` of `a @ b` over the first `depth`, as float64; with `sizes`, of `|a| @ |b|`.
/// Sums of int16 products stay exact up to a depth of 2^23.
Tensor product_on_host(const Tensor& a, const Tensor& b, const ProductShape& shape,
                       std::int64_t rows, std::int64_t depth, bool sizes);

/// `share` of `|a| @ |b|`, for as many rows as `a` has.
Tensor margins_of_product(const Tensor& a, const Tensor& b, ProductShape shape, double share);

/// Groups of columns work on their own. A group takes a band of A, which a memory tile deals out to
/// its rows of cores. Each of its columns takes a run of the tiles of B, and joins its part of C.
struct Gemm : OperatorDefinition {
  Param<> M{this, "M", {.help = "The number of rows of A and of C."}};
  Param<> K{this, "K", {.help = "The length of the sums."}};
  Param<> N{this, "N", {.help = "The number of columns of B and of C."}};
  Param<std::string> precision{
      this,
      "precision",
      "highest",
      {.choices = {"highest", "high", "medium"},
       .help =
           "How much the product may round. GEMM keeps its sums in 32 bits at every precision."}};
  Param<bool> b_col_maj{
      this, "b_col_maj", false, {.help = "Whether B is stored transposed, as (N, K)."}};
  Param<bool> c_col_maj{
      this, "c_col_maj", false, {.help = "Whether C is stored transposed, as (N, M)."}};
  Param<DType> input_dtype{
      this, "input_dtype", DType::bf16, {.help = "The dtype of A and B: bfloat16, int8 or int16."}};
  Param<DType> output_dtype{
      this, "output_dtype", DType::bf16, {.help = "The dtype of C, which is no narrower."}};
  Tunable<> tile_m{
      this, "tile_m", {.maximum = longest_tile, .help = "The rows of a core's tile of C."}};
  Tunable<> tile_k{
      this, "tile_k", {.maximum = longest_tile, .help = "How much of K a core takes at a time."}};
  Tunable<> tile_n{
      this, "tile_n", {.maximum = longest_tile, .help = "The columns of a core's tile of C."}};
  Tunable<> num_aie_columns{
      this, "num_aie_columns", {.help = "How many columns of the array share the work."}};
  Tunable<> core_rows{this,
                      "core_rows",
                      {.maximum = Device::cores_per_column,
                       .help = "How many cores of a column share its tiles of B."}};
  Tunable<> shared_columns{this,
                           "shared_columns",
                           {.help = "How many columns make a group, which shares its tiles of A."}};
  Tunable<std::string> placement{
      this,
      "placement",
      "shims",
      {.choices = {"shims"},
       .help = "Which tiles the design fixes. Only upstream's default is built."}};

  In A{this, "A", {M, K}, {.dtype = input_dtype}};
  In B{this, "B", {{b_col_maj, N, K}, {b_col_maj, K, N}}, {.dtype = input_dtype}};
  Out C{this, "C", {{c_col_maj, N, M}, {c_col_maj, M, N}}, {.dtype = output_dtype}};
  PerCall valid_m{this, "valid_m", M};
  PerCall valid_k{this, "valid_k", K};

  static constexpr std::int64_t longest_tile = 1024, block = 8;
  /// A transfer steps its outermost dimension at most this often.
  static constexpr std::int64_t longest_run = 64;

  std::int64_t band() const { return core_rows * tile_m; }
  std::int64_t padded_m() const { return round_up(M, band()); }
  std::int64_t padded_k() const { return round_up(K, tile_k); }
  std::int64_t padded_n() const { return round_up(N, tile_n); }
  std::int64_t column_tiles() const { return padded_n() / tile_n; }
  /// The tiles of B that one column of a group goes through for each band.
  std::int64_t own_tiles() const { return column_tiles() / shared_columns; }
  bool fits(int input_depth, int output_depth) const {
    const std::int64_t area = tile_m * tile_n;
    return fits_core({input_depth * tile_m * tile_k * size_of(input_dtype),
                      input_depth * object_of_b().bytes(), unpacking_bytes(), 4 * area,
                      output_depth * area * size_of(output_dtype)});
  }

  // What depends on how B is stored.
  virtual Type object_of_b() const { return {input_dtype, {tile_k * tile_n}}; }
  virtual std::int64_t unpacking_bytes() const { return 0; }
  /// In a worker: the tile of B as the kernel takes it.
  virtual Array unpacked(const Array& object) const { return object; }
  /// `count` tiles along N, from column `left` and `across` apart, each in `steps` tiles along K.
  virtual TransferPattern tiles_of_b(const Amount& left, const Amount& count, std::int64_t across,
                                     const Amount& steps) const {
    const std::int64_t k = tile_k, n = tile_n, depth = padded_k(), width = padded_n();
    if (b_col_maj) return {left * depth, {{count, across * depth}, {steps, k}, {n, depth}, {k, 1}}};
    return {left, {{count, across}, {steps * k, width}, {1, 0}, {n, 1}}};
  }
  /// Whether the bytes of neighbouring columns of B and of C lie side by side.
  virtual bool has_adjacent_columns() const { return !b_col_maj && !c_col_maj; }

  // What a core does with its tiles.
  virtual void multiply(const Array& a, const Array& b, const Array& sums,
                        const Amount& depth) const {
    builtin::call_kernel(fmt::format("multiply_{}", name_of(input_dtype)),
                         {a, b, sums, *tile_m, depth, int{*b_col_maj}, int{*c_col_maj}});
  }
  virtual void store(const Array& sums, const Array& c) const {
    builtin::call_kernel(fmt::format("store_{}", name_of(output_dtype)), {sums, c});
  }

  /// A tile that divides saves padding, unless it is so small that copies take over.
  static std::int64_t tile_for(std::int64_t size) {
    const std::int64_t divisor = largest_divisor(size, 64, block);
    return size % divisor == 0 && divisor >= 32 ? divisor
                                                : std::min<std::int64_t>(round_up(size, block), 64);
  }

  void validate() override {
    require_dtypes();
    // As upstream's do, these have values before the operator is resolved.
    tile_k.default_to(tile_for(K));
    tile_n.default_to(tile_for(N));
  }
  void require_dtypes() const {
    const DType in = input_dtype, out = output_dtype;
    const bool is_real = in == DType::bf16 && (out == DType::bf16 || out == DType::f32);
    const bool is_whole = (in == DType::i8 || in == DType::i16) && out >= in && out <= DType::i32;
    if (!is_real && !is_whole) {
      refuse(
          "it takes bfloat16 to bfloat16 or float32, or int8 or int16 to no narrower an integer");
    }
  }

  void resolve() override {
    tile_m.default_to(tile_for(M));
    // A bounded call computes whole bands, so those stay low.
    const std::int64_t most_rows = valid_m.varies() ? 1 : Device::cores_per_column;
    core_rows.default_to(largest_divisor(ceil_div(M, tile_m), most_rows));
    const std::int64_t tiles = padded_m() / band() * column_tiles();
    const std::int64_t unit = shared_columns.value_or(1);
    num_aie_columns.default_to(
        std::max(std::min<std::int64_t>(tiles, device().columns()) / unit * unit, unit));
    // Sharing saves reading A again, and a second group can run on a second thread of the host.
    shared_columns.default_to(
        largest_divisor(std::gcd(*num_aie_columns, column_tiles()), num_aie_columns / 2));
  }

  void compatible() const override {
    LaneOperator::require_columns(*this, num_aie_columns);
    for (const Field* tile : {&tile_m, &tile_k, &tile_n}) {
      require_multiple(*tile, block, "the kernel's block");
    }
    if (num_aie_columns % shared_columns != 0 || column_tiles() % shared_columns != 0) {
      refuse("shared_columns must divide num_aie_columns, and the number of tiles along N");
    }
    if (!fits(1, 1)) refuse("a tile each of A, B, C and the sums does not fit a core's memory");
    const std::int64_t stride =
        std::max(b_col_maj ? tile_n * padded_k() * size_of(input_dtype) : 0,
                 c_col_maj ? tile_n * padded_m() * size_of(output_dtype) : 0);
    if (stride > 4 * limits_of(TileKind::shim).stride_words) {
      refuse("tile_n columns of a column-major operand are more than a shim can step over");
    }
  }

  Type staged_type(const Slot& slot) const override {
    const auto oriented = [](bool by_column, std::int64_t rows, std::int64_t columns) {
      return by_column ? Shape{columns, rows} : Shape{rows, columns};
    };
    if (&slot == &A) return {input_dtype, {padded_m(), padded_k()}};
    if (&slot == &B) return {input_dtype, oriented(b_col_maj, padded_k(), padded_n())};
    return {output_dtype, oriented(c_col_maj, padded_m(), padded_n())};
  }

  /// A product over nothing still takes one tile, of which the kernel reads nothing.
  Amount steps_for(const Amount& depth) const { return depth.pieces_of(*tile_k).at_least(1); }

  void work(const FifoEnd& a, const FifoEnd& b, const FifoEnd& c,
            const WorkerSetting& setting) const {
    const Buffer sums({is_float(input_dtype) ? DType::f32 : DType::i32, {tile_m * tile_n}});
    a.acquire();
    const Amount depth = setting.read();
    builtin::call_kernel("clear", {sums});
    for_each_index(steps_for(depth), [&](const Amount& step) {
      const Amount left = (depth - step * *tile_k).at_most(*tile_k);
      const Array tile = a.acquire();
      multiply(tile, unpacked(b.acquire()), sums.array(), left);
      a.release();
      b.release();
    });
    store(sums.array(), c.acquire());
    c.release();
  }

  /// The fifos of a group that reach the host.
  struct Group {
    ObjectFifo a;
    std::vector<ObjectFifo> b = {}, c = {};
  };

  Group add_group(Program& program, int index, std::vector<WorkerSetting>& depths) const {
    const int input_depth = fits(2, 1) ? 2 : 1, output_depth = fits(2, 2) ? 2 : 1;
    const auto ways = static_cast<int>(*core_rows), width = static_cast<int>(*shared_columns);
    Group shim{lane_fifo("A", index, {input_dtype, {band() * tile_k}}, input_depth)};
    const auto a = ways > 1 ? shim.a.cons().split(ways) : std::vector{shim.a};
    for (int column = index * width; column < (index + 1) * width; ++column) {
      const ObjectFifo b = lane_fifo("B", column, object_of_b(), input_depth);
      const ObjectFifo c = lane_fifo("C", column, {output_dtype, {band() * tile_n}}, output_depth);
      const auto parts = ways > 1 ? c.prod().join(ways) : std::vector{c};
      for (int row = 0; row < ways; ++row) {
        const WorkerSetting& depth = depths.emplace_back(valid_k.varies(), K);
        program.worker([&] { work(a[row].cons(), b.cons(), parts[row].prod(), depth); },
                       {.name = fmt::format("GEMM_{}_{}", column, row),
                        .tile = Tile(column, Device::first_core_row + row)});
      }
      shim.b.push_back(b);
      shim.c.push_back(c);
    }
    return shim;
  }

  /// Queues the rows from `top`, times the `run` of each column's own tiles of B.
  void queue(const TracedCall& call, const Group& own, const Amount& top, const Share& run,
             const Amount& steps, const TaskGroup& group) const {
    const std::int64_t m = tile_m, k = tile_k, n = tile_n;
    const std::int64_t height = padded_m(), depth = padded_k(), width = padded_n();
    const TransferPattern a(top * depth, {{run.count, 0}, {steps, k}, {band(), depth}, {k, 1}});
    own.a.prod().fill(call[A], {.pattern = a, .group = group});
    // Neighbours read neighbouring bytes, unless that would make a stride of whole columns longer.
    const bool interleaves = has_adjacent_columns();
    const std::int64_t across = interleaves ? shared_columns * n : n;
    for (std::int64_t column = 0; column < shared_columns; ++column) {
      const Amount left = run.first * across + column * (interleaves ? n : own_tiles() * n);
      const TransferPattern b = tiles_of_b(left, run.count, across, steps);
      const TransferPattern c =
          c_col_maj
              ? TransferPattern(left * height + top,
                                {{run.count, n * height}, {*core_rows, m}, {n, height}, {m, 1}})
              : TransferPattern(top * width + left, {{run.count, across}, {band(), width}, {n, 1}});
      own.b[column].prod().fill(call[B], {.pattern = b, .group = group});
      own.c[column].cons().drain(call[C], {.pattern = c, .wait = true, .group = group});
    }
  }

  Design design() const override {
    Program program(device());
    const std::int64_t tiles = own_tiles();
    const std::int64_t used =
        std::min(num_aie_columns / shared_columns, padded_m() / band() * tiles);
    std::vector<WorkerSetting> depths;
    std::vector<Group> groups;
    groups.reserve(used);
    for (int i = 0; i < used; ++i) groups.push_back(add_group(program, i, depths));
    return finish(program, [&](const TracedCall& call) {
      const Amount depth(call, valid_k), bands = Amount(call, valid_m).pieces_of(band());
      for (const WorkerSetting& setting : depths) setting.write(depth);
      // Few bands are each cut into several runs, to keep every group busy.
      const Amount runs = Amount(used)
                              .pieces_of(bands.at_least(1))
                              .at_least(ceil_div(tiles, longest_run))
                              .at_most(tiles);
      deal_units(bands * runs, used, [&](int lane, const Amount& unit, const TaskGroup& group) {
        queue(call, groups[lane], unit / runs * band(), Share(tiles, runs, unit % runs),
              steps_for(depth), group);
      });
    });
  }

  ProductShape shape() const { return {M, K, N, b_col_maj, c_col_maj}; }

  void reference(const HostCall& call) const override { multiply_on_host(call, call[B], shape()); }

  void multiply_on_host(const HostCall& call, const Tensor& b, const ProductShape& sizes) const {
    Tensor product = product_on_host(call[A], b, sizes, call[valid_m], call[valid_k], false);
    if (!is_float(output_dtype)) product = product.cast(DType::i64);
    std::ranges::copy_n(product.cast(output_dtype).data(), call[C].bytes(), call[C].data());
  }

  std::optional<Tolerance> tolerance() const override {
    if (!is_float(input_dtype)) return Tolerance::exact();
    const double share = *precision == "medium" ? 0x1p-6 : 0x1p-7;
    return Tolerance::bounded([share, sizes = shape()](const auto& inputs) {
      return margins_of_product(inputs.at(0), inputs.at(1), sizes, share);
    });
  }
  std::int64_t operations() const override { return 2 * M * K * N; }
};

}  // namespace ironsand
