#include "machine/rules/descriptor_words.hpp"

#include <algorithm>
#include <initializer_list>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "design/registers.hpp"

namespace ironsand::machine {
namespace {

constexpr std::int64_t bytes_per_word = 4;

class DescriptorDecoder {
 public:
  DescriptorDecoder(const Image& image, const DescriptorWords& source)
      : image_(image),
        source_(source),
        kind_(Device::kind_of_row(source.tile.row)),
        fields_(ir::descriptor_fields(kind_)),
        result_(source.before.value_or(EncodedDescriptor{})) {}

  EncodedDescriptor decode(bool& keeps_next) && {
    refuse_what_is_not_built();
    result_.where = source_.where;
    if (!source_.before) result_.element_bytes = bytes_per_word;
    if (is_new({"valid_bd"}) && field("valid_bd") == 0) refuse("is not marked as valid");
    decode_pattern();
    if (is_new({"iteration_size"})) {
      result_.iteration = {field("iteration_size") + 1, stride("iteration_stride"),
                           field("iteration_current") % (field("iteration_size") + 1)};
    }
    if (is_new({"enable_packet"})) {
      result_.packet.reset();
      if (field("enable_packet") != 0)
        result_.packet =
            Packet{static_cast<int>(field("packet_id")), static_cast<int>(field("packet_type"))};
    }
    decode_memory();
    if (is_new({"lock_acq_enable"})) decode_locks();
    keeps_next = !is_new({"use_next_bd"});
    if (!keeps_next)
      result_.next = field("use_next_bd") != 0 ? static_cast<int>(field("next_bd")) : ir::none;
    return std::move(result_);
  }

 private:
  const ir::DescriptorField* find(std::string_view name) const {
    const auto found = std::ranges::find(fields_, name, &ir::DescriptorField::name);
    return found == fields_.end() ? nullptr : &*found;
  }
  /// 0 for one that this kind of tile lacks.
  std::int64_t field(std::string_view name) const {
    const ir::DescriptorField* own = find(name);
    return own != nullptr ? own->read(source_.words) : 0;
  }
  std::int64_t stride(std::string_view name) const { return (field(name) + 1) * bytes_per_word; }
  int signed_field(std::string_view name) const {
    constexpr int range = 128;
    const auto value = static_cast<int>(field(name));
    return value >= range / 2 ? value - range : value;
  }

  std::string subject() const {
    return fmt::format("descriptor {} of {} ({}, {})", source_.number, name_of(kind_),
                       source_.tile.column, source_.tile.row);
  }
  [[noreturn]] void refuse(std::string_view reason) const {
    fail(Kind::descriptor, source_.where, "{} {}", subject(), reason);
  }

  /// Whether these fields, which make sense only together, come from the words and not from before.
  bool is_new(std::initializer_list<std::string_view> names) const {
    unsigned words = 0;
    for (const std::string_view name : names) {
      if (const ir::DescriptorField* own = find(name)) words |= 1U << own->word;
    }
    const unsigned written = source_.written & words;
    if (source_.before && written != 0 && written != words)
      fail(Kind::unsupported, source_.where, "changing a part of the pattern of {}", subject());
    return !source_.before || written != 0;
  }

  void refuse_what_is_not_built() const {
    for (const ir::DescriptorField& own : fields_) {
      if (own.name.find("_zero_") != std::string_view::npos && own.read(source_.words) != 0)
        fail(Kind::unsupported, source_.where, "padding that is set through the registers of {}",
             subject());
    }
    const int compression_word = kind_ == TileKind::core ? 1 : 4;
    if (kind_ != TileKind::shim && source_.words[compression_word] >> 31 != 0)
      fail(Kind::unsupported, source_.where, "compression, which {} turns on", subject());
  }

  void decode_pattern() {
    const std::int64_t old_length = result_.length;
    if (is_new({"buffer_length"})) result_.length = field("buffer_length") * bytes_per_word;
    if (!is_new({"d0_stride", "d0_size", "d1_stride", "d2_stride"})) {
      Walk& walk = result_.walk;
      if (result_.length == old_length) return;
      if (walk.levels == 0) {
        walk.run = result_.length;
        return;
      }
      // The length, and not the pattern, says when a DMA stops.
      std::int64_t inner = walk.run;
      for (int level = 0; level + 1 < walk.levels; ++level) inner *= walk.sizes[level];
      walk.sizes[walk.levels - 1] = std::max<std::int64_t>(ceil_div(result_.length, inner), 1);
      return;
    }
    // A size of 0 never wraps, so that dimension takes the rest of the length.
    constexpr std::array<std::string_view, 4> sizes = {"d0_size", "d1_size", "d2_size", ""};
    constexpr std::array<std::string_view, 4> strides = {"d0_stride", "d1_stride", "d2_stride",
                                                         "d3_stride"};
    Walk walk{.run = bytes_per_word};
    for (std::int64_t level = 0, left = result_.length / bytes_per_word; left > 1; ++level) {
      const std::int64_t wrap = field(sizes[level]);
      const std::int64_t size = wrap == 0 ? left : std::min(wrap, left);
      if (walk.levels == 0 && stride(strides[level]) == walk.run) {
        walk.run *= size;
      } else {
        walk.sizes[walk.levels] = size;
        walk.strides[walk.levels++] = stride(strides[level]);
      }
      left = ceil_div(left, size);
    }
    result_.walk = walk;
    result_.padded_levels.clear();
  }

  /// From its first byte to one past the furthest that it touches.
  std::int64_t span() const {
    if (result_.length == 0) return 0;
    const Walk& walk = result_.walk;
    std::int64_t bytes = walk.run + (result_.iteration.size - 1) * result_.iteration.stride;
    for (int level = 0; level < walk.levels; ++level)
      bytes += (walk.sizes[level] - 1) * walk.strides[level];
    return bytes;
  }

  void decode_memory() {
    if (is_new({"buffer_offset"}) && kind_ == TileKind::shim) {
      if (source_.host == ir::none)
        refuse("has no host buffer; follow the write of its address word with an address_patch");
      result_.host = source_.host;
      result_.offset = source_.host_offset;
    } else if (is_new({"buffer_offset"})) {
      const auto [tile, address] =
          owner_of(field("buffer_offset") * bytes_per_word, limits_of(kind_).memory_bytes);
      const BufferByte start = memory_at_address(image_, tile, address, span(), source_.where);
      result_.buffer = start.buffer;
      result_.offset = start.offset;
    }
    result_.reach = result_.offset + span();
    if (result_.buffer != ir::none &&
        result_.reach > image_.design.buffers[result_.buffer].type.bytes())
      refuse("reaches past the end of " + image_.design.describe_buffer(result_.buffer));
  }

  /// A memory tile counts its west neighbour's memory and locks first, then its own, then the
  /// east's.
  std::pair<TilePlace, std::int64_t> owner_of(std::int64_t index, std::int64_t per_tile) const {
    if (kind_ != TileKind::memory) return {source_.tile, index};
    if (index >= 3 * per_tile) refuse("names memory or a lock beyond its east neighbour's");
    return {{source_.tile.column - 1 + static_cast<int>(index / per_tile), source_.tile.row},
            index % per_tile};
  }

  ir::LockId lock_named_by(std::string_view name) const {
    const auto [tile, number] = owner_of(field(name), limits_of(kind_).locks);
    const ir::LockId lock = lock_with_number(image_.design, tile, static_cast<int>(number));
    if (lock == ir::none) {
      refuse(
          fmt::format("uses lock {}, which is outside the design's columns; its own are 64 to 127",
                      field(name)));
    }
    return lock;
  }

  void decode_locks() {
    result_.acquire.reset();
    result_.release.reset();
    // A negative value asks for at least that many units, and any other for exactly that value.
    if (const int value = signed_field("lock_acq_val"); field("lock_acq_enable") != 0)
      result_.acquire = ir::LockUse{lock_named_by("lock_acq_id"), std::abs(value), value >= 0};
    const int value = signed_field("lock_rel_val");
    if (value < 0) fail(Kind::unsupported, source_.where, "a negative release, in {}", subject());
    if (value > 0) result_.release = ir::LockUse{lock_named_by("lock_rel_id"), value};
  }

  const Image& image_;
  const DescriptorWords& source_;
  TileKind kind_;
  std::span<const ir::DescriptorField> fields_;
  EncodedDescriptor result_;
};

}  // namespace

EncodedDescriptor decode_descriptor(const Image& image, const DescriptorWords& source,
                                    bool& keeps_next) {
  return DescriptorDecoder(image, source).decode(keeps_next);
}

}  // namespace ironsand::machine
