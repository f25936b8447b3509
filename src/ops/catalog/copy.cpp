#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/fail.hpp"
#include "ops/builtin.hpp"
#include "ops/through_memory_tile.hpp"

namespace ironsand {
namespace {

/// The largest size of a shim descriptor's two inner dimensions.
constexpr std::int64_t shim_dimension_size = 1023;
constexpr std::size_t most_pattern_levels = 32;

/// One level of a walk that the source and the target make together.
struct CopyLevel {
  std::int64_t size, from, to;
  bool is_bounded = false;
};

/// Innermost first, with neighbours merged. Both strides are the pattern's.
std::vector<CopyLevel> merged_levels(const AccessPattern& pattern, std::int64_t bounded_axis) {
  std::vector<CopyLevel> levels;
  for (auto axis = std::ssize(pattern.dims); axis-- > 0;) {
    const auto [size, stride] = pattern.dims[axis];
    const bool is_bounded = axis == bounded_axis;
    if (size == 1) continue;
    if (!is_bounded && !levels.empty() && !levels.back().is_bounded &&
        stride == levels.back().size * levels.back().from) {
      levels.back().size *= size;
    } else {
      levels.push_back({size, stride, stride, is_bounded});
    }
  }
  return levels;
}

/// One past the last element that the pattern visits.
std::int64_t reach_of(const AccessPattern& pattern) {
  std::int64_t last = pattern.offset;
  for (const Dim& dim : pattern.dims) last += (dim.size - 1) * dim.stride;
  return last + 1;
}

class Copy : public OperatorDefinition {
 public:
  Param<> input_buffer_size{
      this, "input_buffer_size", {.help = "The elements of the whole tensor that is read."}};
  Param<> output_buffer_size{
      this,
      "output_buffer_size",
      {.optional = true,
       .help =
           "The elements of the whole tensor that is written. By default, as many as are read."}};
  Param<AccessPattern> src{
      this,
      "src",
      {.optional = true, .help = "The order in which x is read. By default, all of it in order."}};
  Param<AccessPattern> dst{
      this,
      "dst",
      {.optional = true,
       .help = "The order in which y is written. By default, all of it in order."}};
  Param<> src_bound{this,
                    "src_bound",
                    {.optional = true,
                     .minimum = 0,
                     .help = "The level of src of which a call uses the first `valid`."}};
  Param<> dst_bound{this,
                    "dst_bound",
                    {.optional = true,
                     .minimum = 0,
                     .help = "The level of dst of which a call uses the first `valid`."}};
  Param<> bound_size{
      this,
      "bound_size",
      {.optional = true, .settable = false, .help = "The full size of the bounded level."}};
  Param<> offset_step{
      this, "offset_step", 1, {.help = "What the per-call offsets are multiples of."}};
  Param<DType> dtype{this, "dtype", DType::bf16, {.help = "The dtype of x and y."}};
  Tunable<> num_channels{this,
                         "num_channels",
                         1,
                         {.maximum = 16, .help = "How many streams share the innermost run."}};
  Tunable<> tile_size{
      this, "tile_size", {.help = "How many elements a memory tile passes on at a time."}};

  In x{this, "x", {input_buffer_size}, {.dtype = dtype}};
  Out y{this, "y", {output_buffer_size}, {.dtype = dtype}};
  PerCall in_offset{this, "in_offset"};
  PerCall out_offset{this, "out_offset"};
  PerCall valid{this, "valid", bound_size};

  void validate() override {
    if (!is_integer(dtype) && !is_float(dtype)) refuse("it copies integers and floats");
    src.default_to(AccessPattern::run(0, input_buffer_size));
    require_inside(src, input_buffer_size);
    dst.default_to(AccessPattern::run(0, src->elements()));
    require_inside(dst, output_buffer_size.value_or(std::numeric_limits<std::int32_t>::max()));
    output_buffer_size.default_to(reach_of(dst));
    if (src->elements() != dst->elements()) {
      refuse(fmt::format("it reads {} and writes {}", counted(src->elements(), "element"),
                         dst->elements()));
    }
    if (src_bound.has_value() && dst_bound.has_value()) refuse("give src_bound or dst_bound");
    if (src_bound.has_value() || dst_bound.has_value()) {
      const Dims& dims = src_bound.has_value() ? src->dims : dst->dims;
      const std::int64_t axis = src_bound.has_value() ? *src_bound : *dst_bound;
      if (axis >= std::ssize(dims)) refuse("the pattern has no such level to bound");
      bound_size.assign(dims[axis].size);
    }
    join_patterns();
  }

  void resolve() override {
    if (run_ % num_channels != 0) return tile_size.default_to(1);
    tile_size.default_to(ThroughMemoryTile::object_for(whole_block(), moved_dtype()));
  }

  void compatible() const override {
    if (run_ % num_channels != 0) {
      refuse(fmt::format("num_channels must divide {}, its innermost run", run_));
    }
    if (num_channels > limits_of(TileKind::shim).dma_channels * device().columns()) {
      refuse("the shims have fewer channels than num_channels");
    }
    const std::int64_t bytes = tile_size * size_of(moved_dtype());
    if (whole_block() % tile_size != 0 || bytes % 4 != 0 ||
        bytes > ThroughMemoryTile::largest_object_bytes) {
      refuse(fmt::format("tile_size must divide {}, in whole 4-byte words and at most 64 KiB",
                         whole_block()));
    }
  }

  Type staged_type(const Slot& slot) const override { return {moved_dtype(), slot.type().shape}; }

  Design design() const override {
    Program program(device());
    std::vector<ThroughMemoryTile> lanes;
    lanes.reserve(num_channels);
    for (int lane = 0; lane < num_channels; ++lane) {
      lanes.emplace_back(Type{moved_dtype(), {tile_size}}, lane);
    }
    return finish(program, [&](const TracedCall& call) {
      const auto move_all = [&] {
        walk(call, lanes, levels_.size(), call[in_offset] + src->offset,
             call[out_offset] + dst->offset);
      };
      if (bound_size.has_value()) return if_(call[valid] > 0, move_all);
      move_all();
    });
  }

  void reference(const HostCall& call) const override {
    const std::int64_t width = size_of(dtype);
    // Element i is copied if its place along the bounded level is below `valid`.
    const Dims& dims = src_bound.has_value() ? src->dims : dst->dims;
    std::int64_t below = 1;
    for (auto axis = src_bound.value_or(dst_bound.value_or(0)) + 1; axis < std::ssize(dims);
         ++axis) {
      below *= dims[axis].size;
    }
    // The others may lie outside the buffer.
    const auto offsets = [&](const AccessPattern& pattern, std::int64_t shift,
                             const Tensor& buffer) {
      std::vector<std::int64_t> copied;
      std::int64_t i = 0;
      for (const std::int64_t offset : pattern.offsets()) {
        if (bound_size.has_value() && i++ / below % bound_size >= call[valid]) continue;
        if (offset + shift < 0 || offset + shift >= buffer.elements()) {
          fail<IndexError>(Kind::out_of_bounds, where(), "offset {} moves {} outside its buffer",
                           shift, text());
        }
        copied.push_back(offset + shift);
      }
      return copied;
    };
    const auto from = offsets(src, call[in_offset], call[x]);
    const auto to = offsets(dst, call[out_offset], call[y]);
    std::vector<std::uint64_t> values(from.size());
    for (std::size_t i = 0; i < from.size(); ++i) {
      std::memcpy(&values[i], call[x].data() + from[i] * width, width);
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      std::memcpy(call[y].data() + to[i] * width, &values[i], width);
    }
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 0; }

 private:
  void require_inside(const Param<AccessPattern>& pattern, std::int64_t elements) const {
    const auto is_sane = [&](const Dim& dim) {
      return dim.size >= 1 && dim.stride >= 0 &&
             (dim.size == 1 || dim.stride <= elements / (dim.size - 1));
    };
    if (pattern->dims.size() > most_pattern_levels) {
      refuse(fmt::format("{} has more than {} levels", pattern.name(), most_pattern_levels));
    }
    if (pattern->elements() > std::numeric_limits<std::int32_t>::max()) {
      refuse(fmt::format("{} makes more than 2^31 - 1 visits", pattern.name()));
    }
    if (pattern->offset < 0 || pattern->offset > elements ||
        !std::ranges::all_of(pattern->dims, is_sane) || reach_of(pattern) > elements) {
      refuse(fmt::format("{} leaves its buffer of {}", pattern.name(), elements));
    }
  }

  /// Cuts the levels of both patterns until they have the same sizes.
  void join_patterns() {
    auto from = merged_levels(src, src_bound.value_or(-1));
    auto to = merged_levels(dst, dst_bound.value_or(-1));
    for (auto a = from.begin(), b = to.begin(); a != from.end() && b != to.end();) {
      const std::int64_t size = std::gcd(a->size, b->size);
      const bool is_bounded = a->is_bounded || b->is_bounded;
      if (is_bounded ? size != bound_size : size == 1) {
        refuse("src and dst do not share their levels; copy through a dense buffer");
      }
      levels_.push_back({size, a->from, b->to, is_bounded});
      for (auto* side : {&a, &b}) {
        CopyLevel& level = **side;
        level = {level.size / size, level.from * size, level.to * size};
        if (level.size == 1) ++*side;
      }
    }
    if (!levels_.empty() && levels_[0].from == 1 && levels_[0].to == 1 && !levels_[0].is_bounded) {
      run_ = levels_[0].size;
      levels_.erase(levels_.begin());
    }
  }

  /// A DMA addresses whole words, so elements that a pattern would split move one to a word.
  DType moved_dtype() const {
    std::int64_t unit = std::gcd(run_ / num_channels, std::gcd(src->offset, dst->offset));
    if (in_offset.varies() || out_offset.varies()) unit = std::gcd(unit, *offset_step);
    for (const CopyLevel& level : levels_) unit = std::gcd(unit, std::gcd(level.from, level.to));
    return unit * size_of(dtype) % 4 == 0 ? *dtype : DType::u32;
  }

  /// How many levels above the run one descriptor covers. The sequence loops over the others.
  std::size_t descriptor_levels() const {
    const std::int64_t width = size_of(moved_dtype());
    const auto fits = [&](std::int64_t stride) {
      return stride > 0 && stride * width / 4 <= limits_of(TileKind::shim).stride_words;
    };
    std::size_t count = 0;
    for (std::int64_t inner = run_ / num_channels * width / 4;
         count < std::min<std::size_t>(2, levels_.size()) && inner <= shim_dimension_size;) {
      const CopyLevel& level = levels_[count];
      if (!fits(level.from) || !fits(level.to)) break;
      ++count;
      if (level.is_bounded) break;
      inner = level.size;
    }
    return count;
  }

  /// Every transfer is a whole number of these many elements.
  std::int64_t whole_block() const {
    std::int64_t elements = run_ / num_channels;
    for (std::size_t i = 0; i < descriptor_levels(); ++i) {
      elements *= levels_[i].is_bounded ? 1 : levels_[i].size;
    }
    return elements;
  }

  void walk(const TracedCall& call, const std::vector<ThroughMemoryTile>& lanes, std::size_t count,
            const Value& from, const Value& to) const {
    const auto size_of_level = [&](const CopyLevel& level) {
      return level.is_bounded ? Operand(call[valid]) : Operand(level.size);
    };
    if (count > descriptor_levels()) {
      const CopyLevel& level = levels_[count - 1];
      for (const Value index : range_(size_of_level(level))) {
        const Value i = cast(index, DType::i32);
        walk(call, lanes, count - 1, from + i * level.from, to + i * level.to);
      }
      return;
    }
    const std::int64_t share = run_ / num_channels;
    const auto pattern = [&](const Value& offset, std::int64_t CopyLevel::* stride) {
      std::vector<TracedDim> dims;
      for (std::size_t i = count; i-- > 0;) {
        dims.push_back({size_of_level(levels_[i]), levels_[i].*stride});
      }
      // Only the third dimension may be long.
      if (count == 1 && levels_[0].size > shim_dimension_size) dims.push_back({1, share});
      dims.push_back({share, 1});
      return TransferPattern(offset, dims);
    };
    const TaskGroup group;
    for (int lane = 0; lane < num_channels; ++lane) {
      lanes[lane].move(call[x], pattern(from + lane * share, &CopyLevel::from), call[y],
                       pattern(to + lane * share, &CopyLevel::to), group);
    }
    group.finish();
  }

  /// Elements that are consecutive on both sides, and the levels above them, innermost first.
  std::int64_t run_ = 1;
  std::vector<CopyLevel> levels_;
};

const AtLoad copy_operator([] {
  add_operator<Copy>("Copy",
                     "Reads x along src and writes y along dst; the rest of y is untouched");
});

}  // namespace
}  // namespace ironsand
