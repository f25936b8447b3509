#include "compile/descriptor.hpp"

#include <algorithm>

#include "compile/split_pattern.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t word_bytes = 4;
constexpr std::int64_t max_static_size = 512;
/// Keeps every product of a size and a stride inside 64 bits.
constexpr std::int64_t max_size = std::int64_t{1} << 33;
constexpr std::int64_t max_stride = std::int64_t{1} << 26;

Walk simplify(const Dims& dims, std::int64_t element_bytes) {
  Walk walk{.run = element_bytes};
  for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
    // Such a dimension never steps, so its stride may be any number.
    if (dim->size == 1) continue;
    const std::int64_t stride = dim->stride * element_bytes;
    const int inner = walk.levels - 1;
    if (inner < 0 && stride == walk.run) {
      walk.run *= dim->size;
    } else if (inner >= 0 && stride == walk.sizes[inner] * walk.strides[inner]) {
      walk.sizes[inner] *= dim->size;
    } else {
      walk.sizes[walk.levels] = dim->size;
      walk.strides[walk.levels++] = stride;
    }
  }
  return walk;
}

class Encoder {
 public:
  Encoder(const ir::Design& design, const ir::Channel& channel, ir::EndId end,
          const ir::Descriptor& source, const Scalar* registers)
      : design_(design),
        source_(source),
        end_(end),
        kind_(design.tiles[channel.tile].kind),
        direction_(channel.direction),
        type_(source.buffer != ir::none ? design.buffers[source.buffer].type
                                        : design.sequence.values[source.host].type),
        element_(size_of(type_.dtype)),
        offset_(value_of(source.offset, registers)),
        length_(value_of(source.length, registers)),
        iteration_(source.iteration.value_or(Iteration{})) {
    for (const ir::Level& level : source.dims) {
      dims_.push_back({value_of(level.size, registers), value_of(level.stride, registers)});
    }
  }

  static std::int64_t value_of(const ir::Extent& extent, const Scalar* registers) {
    return extent.is_fixed() ? extent.constant : registers[extent.value].integer;
  }

  EncodedDescriptor for_task(std::int64_t max_steps) {
    max_steps_ = max_steps;
    // A length that the sequence computes may come out as nothing to move.
    if (length_ == 0 && !source_.length.is_fixed() && source_.next == ir::none)
      return with_links({0, 0, {}, {}, 0, element_});
    check_numbers();
    if (!dims_.empty()) {
      const Dim outer = dims_.front();
      dims_.erase(dims_.begin());
      if (outer.size > 1 && outer.stride != 0) iteration_ = {outer.size, outer.stride};
      if (source_.padding.empty() && pattern_elements() != length_) {
        refuse("moves {} at a time, and its pattern has {}", counted(length_, "element"),
               pattern_elements());
      }
    }
    return finish();
  }

  EncodedDescriptor for_dma() {
    check_numbers();
    const int max_dims = limits_of(kind_).descriptor_dims;
    if (std::ssize(dims_) > max_dims) {
      refuse("has {} dimensions, and a {} has {}", dims_.size(), name_of(kind_), max_dims);
    }
    for (const Dim& dim : dims_) {
      if (dim.size > max_static_size) {
        refuse("has a dimension of size {}, above {}; write it as two dimensions", dim.size,
               max_static_size);
      }
      if (dim.stride == 0 || dim.stride > type_.elements()) {
        refuse("has stride {}, which must be from 1 to the buffer's {}", dim.stride,
               counted(type_.elements(), "element"));
      }
    }
    // An innermost size below a word is written as 0, with which a DMA takes consecutive words.
    if (!dims_.empty() && dims_.back().size * element_ < word_bytes && source_.padding.empty() &&
        simplify(dims_, element_).levels == 0) {
      dims_.clear();
    }
    return finish();
  }

 private:
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) const {
    std::string subject = "this descriptor";
    if (end_ != ir::none) {
      subject = fmt::format(
          fmt::runtime(source_.host != ir::none ? "this transfer of '{}'" : "the DMA of '{}'"),
          design_.fifo_of(end_).name());
    }
    fail(Kind::descriptor, source_.where, "{} {}", subject,
         fmt::format(message, std::forward<Args>(args)...));
  }

  void require_words(std::string_view what, std::int64_t elements) const {
    if (elements * element_ % word_bytes == 0) return;
    const std::int64_t unit = element_ == 2 ? 2 : word_bytes;
    refuse(
        "has {} of {} bytes, and a DMA moves whole 32-bit words; make it a multiple of {} {} "
        "elements",
        what, elements * element_, unit, name_of(type_.dtype));
  }

  std::int64_t pattern_elements() const { return AccessPattern{0, dims_}.elements(); }

  void check_numbers() const {
    if (offset_ < 0 || offset_ > max_elements) refuse("has offset {}", offset_);
    for (const Dim& dim : dims_) {
      if (dim.size < 1 || dim.size > max_size) refuse("has a dimension of size {}", dim.size);
      if (dim.stride < 0 || (dim.size > 1 && dim.stride > max_stride))
        refuse("has stride {}", dim.stride);
    }
    if (length_ < 1 || length_ > max_elements) refuse("has length {}", length_);
    if (const auto& packet = source_.packet) {
      if (packet->id < 0 || packet->id > 31 || packet->type < 0 || packet->type > 7) {
        refuse("has packet id {} and type {}, which are at most 31 and 7", packet->id,
               packet->type);
      }
    }
    if (source_.acquire.has_value() != source_.release.has_value() && source_.host != ir::none) {
      refuse("needs both an acquire and a release, or neither");
    }
  }

  void check_pattern() const {
    const TileLimits& limits = limits_of(kind_);
    if (!dims_.empty()) {
      const Dim& inner = dims_.back();
      if (inner.stride != 1 && inner.size > 1 && element_ != word_bytes) {
        refuse("has innermost stride {}, which must be 1 unless elements are 32 bits wide",
               inner.stride);
      }
      require_words("an innermost run", inner.size);
    }
    require_words("an offset", offset_);
    require_words("a length", length_);
    if (length_ * element_ / word_bytes > limits.descriptor_words) {
      refuse("moves {} bytes at a time, and a {} can move {}; use smaller objects",
             length_ * element_, name_of(kind_), limits.descriptor_words * word_bytes);
    }
    const auto check_stride = [&](std::int64_t stride) {
      require_words("a stride", stride);
      if (stride * element_ / word_bytes > limits.stride_words) {
        refuse("has a stride of {} bytes, and a {} allows {}", stride * element_, name_of(kind_),
               limits.stride_words * word_bytes);
      }
    };
    const bool is_one_run = simplify(dims_, element_).levels == 0;
    for (std::size_t i = 0; i < dims_.size() && !is_one_run; ++i) {
      if (dims_[i].size == 1) continue;
      if (dims_[i].stride == 0)
        refuse("repeats with stride 0, which only the outermost of four dimensions can");
      if (i + 1 < dims_.size() || dims_[i].stride != 1) check_stride(dims_[i].stride);
    }
    if (iteration_.size < 1 || iteration_.size > max_steps_) {
      refuse(
          "steps its outermost dimension {} times, and a DMA can {} times; divide it into several",
          iteration_.size, max_iteration_steps);
    }
    if (iteration_.current < 0 || iteration_.current >= iteration_.size || iteration_.stride < 0) {
      refuse("starts at step {} of {}, with stride {}", iteration_.current, iteration_.size,
             iteration_.stride);
    }
    if (iteration_.size > 1) check_stride(iteration_.stride);
  }

  std::vector<PaddedLevel> pad_levels() const {
    const std::vector<Pad>& padding = source_.padding;
    if (kind_ != TileKind::memory || direction_ != Direction::send) {
      refuse("is padded, which only a memory tile can do as it sends");
    }
    if (padding.size() > dims_.size() ||
        (padding.size() < dims_.size() && source_.dims.size() == dims_.size())) {
      refuse("has padding for {} and a pattern of {}", counted(std::ssize(padding), "dimension"),
             dims_.size());
    }
    std::vector<PaddedLevel> levels;
    Shape padded;
    for (std::size_t i = 0; i < dims_.size(); ++i) {
      const std::size_t from_end = dims_.size() - i;
      const Pad pad = from_end <= padding.size() ? padding[padding.size() - from_end] : Pad{0, 0};
      if (std::min(pad.before, pad.after) < 0 || std::max(pad.before, pad.after) > max_size) {
        refuse("has padding ({}, {})", pad.before, pad.after);
      }
      padded.push_back(levels.emplace_back(PaddedLevel{dims_[i].size, pad}).padded_size());
    }
    if (elements_of(padded) > length_) {
      refuse("makes {} with its padding, in a length of {}",
             counted(elements_of(padded), "element"), length_);
    }
    require_words("innermost padding", padding.back().before);
    require_words("innermost padding", padding.back().after);
    return levels;
  }

  /// The length, not the pattern, says when a DMA stops. Past its last dimension it goes on with
  /// the next one that the tile has, whose stride is one word.
  void fit_pattern_to_length() {
    if (dims_.empty()) {
      dims_.push_back({length_, 1});
      return;
    }
    if (pattern_elements() < length_ && std::ssize(dims_) < limits_of(kind_).descriptor_dims) {
      dims_.insert(dims_.begin(), {1, std::max<std::int64_t>(word_bytes / element_, 1)});
    }
    dims_.front().size = ceil_div(length_, pattern_elements() / dims_.front().size);
  }

  EncodedDescriptor finish() {
    check_pattern();
    std::vector<PaddedLevel> padded_levels;
    if (source_.padding.empty()) {
      fit_pattern_to_length();
    } else {
      padded_levels = pad_levels();
    }
    std::int64_t last = offset_ + (iteration_.size - 1) * iteration_.stride;
    for (const Dim& dim : dims_) last += (dim.size - 1) * dim.stride;
    if (source_.buffer != ir::none && last >= type_.elements()) {
      refuse("reaches element {} of {}, which has {}", last,
             design_.describe_buffer(source_.buffer), type_.elements());
    }
    return with_links({offset_ * element_,
                       length_ * element_,
                       simplify(dims_, element_),
                       {iteration_.size, iteration_.stride * element_, iteration_.current},
                       (last + 1) * element_,
                       element_,
                       std::move(padded_levels)});
  }

  /// Adds the fields that need no encoding.
  EncodedDescriptor with_links(EncodedDescriptor encoded) const {
    encoded.buffer = source_.buffer;
    encoded.host = source_.host;
    encoded.acquire = source_.acquire;
    encoded.release = source_.release;
    encoded.packet = source_.packet;
    encoded.next = source_.next;
    encoded.where = source_.where;
    return encoded;
  }

  const ir::Design& design_;
  const ir::Descriptor& source_;
  ir::EndId end_;
  TileKind kind_;
  Direction direction_;
  const Type& type_;
  std::int64_t element_, offset_, length_;
  Iteration iteration_;
  std::int64_t max_steps_ = max_iteration_steps;
  Dims dims_;
};

EncodedChain start_chain(const ir::Design& design, const ir::Chain& chain, const Scalar* registers,
                         std::int64_t max_runs = max_task_runs) {
  const Location where = chain.descriptors.front().where;
  const std::int64_t runs = Encoder::value_of(chain.runs, registers);
  if (runs < (chain.runs.is_fixed() ? 1 : 0) || runs > max_runs) {
    fail(Kind::descriptor, where, "a transfer can be repeated 1 to {} times, not {}", max_task_runs,
         runs);
  }
  if (chain.pad_word != 0 && design.device.architecture() == Architecture::aie2) {
    fail(Kind::descriptor, where, "npu1 pads only with zeros");
  }
  return {{}, runs, chain.pad_word};
}

}  // namespace

std::int64_t EncodedChain::bytes() const {
  std::int64_t total = 0;
  for (const EncodedDescriptor& descriptor : descriptors) total += descriptor.length;
  return total * runs;
}

bool is_fixed(const ir::Chain& chain) {
  return chain.runs.is_fixed() &&
         std::ranges::all_of(chain.descriptors, [](const ir::Descriptor& descriptor) {
           return descriptor.offset.is_fixed() && descriptor.length.is_fixed() &&
                  std::ranges::all_of(descriptor.dims, [](const ir::Level& level) {
                    return level.size.is_fixed() && level.stride.is_fixed();
                  });
         });
}

EncodedChain encode_task(const ir::Design& design, const ir::ConfigureTask& task,
                         const Scalar* registers) {
  // What the device's compiler cuts into several transfers runs here as one that is longer.
  const std::int64_t steps = max_outermost_steps(design, task);
  EncodedChain chain =
      start_chain(design, task.chain, registers, std::max<std::int64_t>(steps, max_task_runs));
  if (chain.runs == 0) return chain;
  for (const ir::Descriptor& source : task.chain.descriptors) {
    chain.descriptors.push_back(
        Encoder(design, *task.target.channel, task.target.end, source, registers).for_task(steps));
  }
  return chain;
}

EncodedChain encode_dma(const ir::Design& design, const ir::Dma& dma) {
  EncodedChain chain = start_chain(design, dma.chain, nullptr);
  for (const ir::Descriptor& source : dma.chain.descriptors) {
    chain.descriptors.push_back(Encoder(design, dma.channel, dma.end, source, nullptr).for_dma());
  }
  return chain;
}

}  // namespace ironsand
