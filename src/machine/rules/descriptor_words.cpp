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
    if (is_new({"iteration_size", "iteration_stride", "iteration_current"})) {
      result_.iteration = {field("iteration_size") + 1, stride("iteration_stride"),
                           field("iteration_current") % (field("iteration_size") + 1)};
    }
    if (is_new({"enable_packet", "packet_id", "packet_type"})) {
      result_.packet.reset();
      if (field("enable_packet") != 0)
        result_.packet =
            Packet{static_cast<int>(field("packet_id")), static_cast<int>(field("packet_type"))};
    }
    decode_memory();
    if (is_new({"lock_acq_enable", "lock_acq_id", "lock_acq_val", "lock_rel_id", "lock_rel_val"}))
      decode_locks();
    keeps_next = !is_new({"use_next_bd", "next_bd"});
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
    return !source_.before || std::ranges::any_of(names, [&](std::string_view name) {
      const ir::DescriptorField* own = find(name);
      return own != nullptr && own->read(source_.written) != 0;
    });
  }

  bool has_padding() const {
    return std::ranges::any_of(fields_, [&](const ir::DescriptorField& own) {
      return own.name.find("_zero_") != std::string_view::npos && own.read(source_.words) != 0;
    });
  }

  bool has_new_pattern() const {
    const std::initializer_list<std::string_view> names = {"d0_stride", "d0_size", "d1_stride",
                                                           "d1_size", "d2_stride"};
    if (!is_new(names) && !has_padding()) return false;
    const bool had_pattern = source_.before && (source_.before->walk.levels > 0 ||
                                                !source_.before->padded_levels.empty());
    const auto is_whole = [&](std::string_view name) {
      return find(name)->read(source_.written) == find(name)->mask();
    };
    if (had_pattern && !std::ranges::all_of(names, is_whole))
      fail(Kind::unsupported, source_.where, "changing a part of the pattern of {}", subject());
    return true;
  }

  void refuse_what_is_not_built() const {
    const int compression_word = kind_ == TileKind::core ? 1 : 4;
    if (kind_ != TileKind::shim && source_.words[compression_word] >> 31 != 0)
      fail(Kind::unsupported, source_.where, "compression, which {} turns on", subject());
  }

  void decode_pattern() {
    const std::int64_t old_length = result_.length;
    if (is_new({"buffer_length"})) result_.length = field("buffer_length") * bytes_per_word;
    if (!has_new_pattern()) {
      Walk& walk = result_.walk;
      if (result_.length == old_length) return;
      if (!result_.padded_levels.empty())
        fail(Kind::unsupported, source_.where, "changing only the length of padded {}", subject());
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
    result_.walk = {.run = bytes_per_word};
    result_.padded_levels.clear();
    const bool pads = has_padding();
    if (pads) result_.element_bytes = bytes_per_word;
    // A size of 0 never wraps, so that dimension takes the rest of the length.
    std::int64_t left = result_.length / bytes_per_word;
    for (int level = 0; level < Walk::max_levels && (left > 1 || (pads && left > 0)); ++level) {
      const auto own = [&](std::string_view part) {
        return field(fmt::format("d{}_{}", level, part));
      };
      const Pad pad{own("zero_before"), own("zero_after")};
      const std::int64_t room = left - pad.before - pad.after;
      const std::int64_t size = own("size") == 0 ? room : std::min(own("size"), room);
      if (pads && (size < 1 || left % (pad.before + size + pad.after) != 0))
        refuse("has a length that is no whole number of its padded rows");
      add_level(size, (own("stride") + 1) * bytes_per_word);
      if (pads) result_.padded_levels.insert(result_.padded_levels.begin(), {size, pad});
      left = ceil_div(left, pad.before + size + pad.after);
    }
  }

  void add_level(std::int64_t size, std::int64_t step) {
    Walk& walk = result_.walk;
    if (size == 1) return;
    if (walk.levels == 0 && step == walk.run) {
      walk.run *= size;
    } else {
      walk.sizes[walk.levels] = size;
      walk.strides[walk.levels++] = step;
    }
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

DescriptorWords encode_descriptor(const Image& image, TilePlace tile, int number,
                                  const EncodedDescriptor& fields, int next) {
  const ir::Design& design = image.design;
  const TileKind kind = Device::kind_of_row(tile.row);
  DescriptorWords result{.tile = tile,
                         .number = number,
                         .before = fields,
                         .host = fields.host,
                         .host_offset = fields.offset};
  const auto set = [&](std::string_view name, std::int64_t value) {
    const auto own =
        std::ranges::find(ir::descriptor_fields(kind), name, &ir::DescriptorField::name);
    result.words[own->word] |= (static_cast<std::uint32_t>(value) & own->mask()) << own->shift;
  };
  // A memory tile counts its west neighbour's memory and locks first.
  const auto index_of = [&](ir::TileId owner, std::int64_t index, std::int64_t per_tile) {
    return index + (kind == TileKind::memory ? *design.tiles[owner].column - tile.column + 1 : 0) *
                       per_tile;
  };
  const auto lock_of = [&](const ir::LockUse& use) {
    return index_of(design.locks[use.lock].tile, *design.locks[use.lock].id, limits_of(kind).locks);
  };
  set("valid_bd", 1);
  set("buffer_length", fields.length / bytes_per_word);
  if (fields.buffer != ir::none && design.buffers[fields.buffer].address) {
    const ir::Buffer& buffer = design.buffers[fields.buffer];
    set("buffer_offset",
        index_of(buffer.tile, *buffer.address + fields.offset, limits_of(kind).memory_bytes) /
            bytes_per_word);
  }
  if (fields.iteration.size > 1) {
    set("iteration_size", fields.iteration.size - 1);
    set("iteration_stride", fields.iteration.stride / bytes_per_word - 1);
    set("iteration_current", fields.iteration.current);
  }
  if (fields.packet) {
    set("enable_packet", 1);
    set("packet_id", fields.packet->id);
    set("packet_type", fields.packet->type);
  }
  if (const auto& use = fields.acquire) {
    set("lock_acq_enable", 1);
    set("lock_acq_id", lock_of(*use));
    set("lock_acq_val", use->exact ? use->amount : -use->amount);
  }
  if (const auto& use = fields.release) {
    set("lock_rel_id", lock_of(*use));
    set("lock_rel_val", use->amount);
  }
  if (next != ir::none) {
    set("use_next_bd", 1);
    set("next_bd", next);
  }
  return result;
}

EncodedDescriptor decode_descriptor(const Image& image, const DescriptorWords& source,
                                    bool& keeps_next) {
  return DescriptorDecoder(image, source).decode(keeps_next);
}

}  // namespace ironsand::machine
