// A packet is a header and 28 bytes of one unit's frames. A frame names the events of one cycle
// and the quiet cycles before it, or repeats the frame before it.

#include "report/traces/packets.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/fail.hpp"

namespace ironsand::reporting {
namespace {

constexpr std::size_t packet_words = 8;
constexpr std::size_t payload_bytes = 4 * (packet_words - 1);
constexpr std::uint8_t start_frame = 0xF0;
constexpr int start_frame_bytes = 8;
constexpr std::uint8_t filler_frame = 0xFE;
constexpr std::size_t max_decoded_runs = 1 << 24;

/// From the highest bit: a prefix, a slot's number or a bit for each slot, and a count.
struct FrameFormat {
  std::uint32_t prefix;
  int prefix_bits, event_bits, count_bits;

  int bytes() const { return (prefix_bits + event_bits + count_bits) / 8; }
  std::int64_t max_count() const { return (std::int64_t{1} << count_bits) - 1; }
};
constexpr int one_event = 3, any_events = 8, repetition = 0;
constexpr std::array<FrameFormat, 8> frame_formats = {{{0b0, 1, one_event, 4},
                                                       {0b100, 3, one_event, 10},
                                                       {0b101, 3, one_event, 18},
                                                       {0b1100, 4, any_events, 4},
                                                       {0b110100, 6, any_events, 10},
                                                       {0b110101, 6, any_events, 18},
                                                       {0b1110, 4, repetition, 4},
                                                       {0b110110, 6, repetition, 10}}};
constexpr std::int64_t max_quiet_cycles = (1 << 18) - 1;
constexpr std::int64_t max_repeats = (1 << 10) - 1;

constexpr std::uint32_t header_id_mask = 0x1F;
constexpr std::uint32_t header_parity = 1U << 31;

std::uint32_t header_source(const UnitTrace& unit) {
  return static_cast<std::uint32_t>(unit.column << 21 | unit.row << 16 |
                                    static_cast<int>(unit.module) << 12);
}

struct TimedPacket {
  std::int64_t cycle;
  std::array<std::uint32_t, packet_words> words;
};

class FrameWriter {
 public:
  FrameWriter(std::uint32_t header, std::size_t max_packets)
      : header_(std::popcount(header) % 2 == 1 ? header : header | header_parity),
        max_packets_(max_packets) {}

  std::vector<TimedPacket> write(const std::vector<EventRun>& runs) {
    for (int i = 0; i < start_frame_bytes; ++i) put(i == 0 ? start_frame : 0);
    for (const EventRun& run : runs) {
      while (!is_full() && run.start - cycle_ - 1 > max_quiet_cycles)
        add_events(0, max_quiet_cycles);
      if (is_full()) break;
      const std::int64_t quiet = run.start - cycle_ - 1;
      add_events(run.events, quiet);
      // A repeat would repeat the quiet cycles too.
      if (quiet > 0 && cycle_ + 1 < run.end) add_events(run.events, 0);
      while (!is_full() && cycle_ + 1 < run.end) {
        const std::int64_t repeats = std::min(max_repeats, run.end - cycle_ - 1);
        cycle_ += repeats;
        add_frame(repetition, 0, repeats);
      }
    }
    add_events(0, 0);
    while (filled_ != 0) put(filler_frame);
    return std::move(packets_);
  }

 private:
  bool is_full() const { return packets_.size() > max_packets_; }

  void add_events(std::uint8_t events, std::int64_t quiet) {
    cycle_ += quiet + 1;
    if (std::has_single_bit(events)) return add_frame(one_event, std::countr_zero(events), quiet);
    add_frame(any_events, events, quiet);
  }

  void add_frame(int event_bits, std::uint32_t events, std::int64_t count) {
    const FrameFormat& format = *std::ranges::find_if(frame_formats, [&](const FrameFormat& own) {
      return own.event_bits == event_bits && count <= own.max_count();
    });
    const std::uint32_t frame = (format.prefix << event_bits | events) << format.count_bits |
                                static_cast<std::uint32_t>(count);
    for (int byte = format.bytes() - 1; byte >= 0; --byte) put(frame >> 8 * byte & 0xFF);
  }

  void put(std::uint32_t byte) {
    if (filled_ == 0) packets_.push_back({0, {header_}});
    packets_.back().cycle = cycle_;
    packets_.back().words[1 + filled_ / 4] |= byte << (24 - 8 * (filled_ % 4));
    filled_ = (filled_ + 1) % payload_bytes;
  }

  std::uint32_t header_;
  std::size_t max_packets_;
  std::vector<TimedPacket> packets_;
  std::size_t filled_ = 0;
  /// The last that a frame has covered.
  std::int64_t cycle_ = 0;
};

std::vector<EventRun> read_frames(std::span<const std::uint8_t> bytes, Location where) {
  std::vector<EventRun> runs;
  std::int64_t cycle = 0;
  std::int64_t quiet = 0;
  std::uint8_t events = 0;
  const auto add = [&](std::int64_t length) {
    const std::int64_t start = cycle + quiet + 1;
    cycle = start + length - 1;
    if (events == 0 || length == 0) return;
    if (!runs.empty() && runs.back().end == start && runs.back().events == events) {
      runs.back().end += length;
    } else {
      runs.push_back({start, start + length, events});
    }
    if (runs.size() > max_decoded_runs)
      reject(where, "a tile's trace has more than {} events", max_decoded_runs);
  };
  for (std::size_t at = 0; at < bytes.size();) {
    const std::uint8_t first = bytes[at];
    if (first == start_frame || first == filler_frame) {
      at += first == start_frame ? start_frame_bytes : 1;
      continue;
    }
    const auto* const format = std::ranges::find_if(frame_formats, [&](const FrameFormat& own) {
      return std::uint32_t{first} >> (8 - own.prefix_bits) == own.prefix;
    });
    if (format == frame_formats.end())
      fail(Kind::unsupported, where, "a trace frame that starts with {:#04x}", first);
    if (at + format->bytes() > bytes.size()) break;  // The buffer filled up here.
    std::uint32_t frame = 0;
    for (int i = 0; i < format->bytes(); ++i) frame = frame << 8 | bytes[at++];
    const std::int64_t count = frame & format->max_count();
    const std::uint32_t field = frame >> format->count_bits & ((1U << format->event_bits) - 1);
    if (format->event_bits != repetition) {
      events = static_cast<std::uint8_t>(format->event_bits == one_event ? 1U << field : field);
      quiet = count;
      add(1);
    } else if (quiet == 0) {
      add(count);
    } else {
      for (std::int64_t i = 0; i < count; ++i) add(1);
    }
  }
  return runs;
}

}  // namespace

std::vector<std::uint32_t> encode_packets(const std::vector<UnitTrace>& units, std::int64_t bytes) {
  const std::size_t room = static_cast<std::size_t>(bytes) / (4 * packet_words);
  std::vector<TimedPacket> packets;
  std::uint32_t id = 0;
  for (const UnitTrace& unit : units) {
    const std::vector<TimedPacket> own =
        FrameWriter(header_source(unit) | (++id & header_id_mask), room).write(unit.runs);
    packets.insert(packets.end(), own.begin(), own.end());
  }
  std::ranges::stable_sort(packets, {}, &TimedPacket::cycle);
  packets.resize(std::min(room, packets.size()));
  std::vector<std::uint32_t> words;
  for (const TimedPacket& packet : packets)
    words.insert(words.end(), packet.words.begin(), packet.words.end());
  return words;
}

void decode_packets(std::span<const std::uint32_t> words, std::vector<UnitTrace>& units,
                    Location where) {
  std::vector<std::vector<std::uint8_t>> frames(units.size());
  for (std::size_t at = 0; at < words.size(); at += packet_words) {
    if (words[at] == 0) continue;  // The unused rest of the buffer.
    const auto unit =
        std::ranges::find(units, words[at] & ~(header_id_mask | header_parity), &header_source);
    if (unit == units.end() || std::popcount(words[at]) % 2 == 0) {
      reject(where,
             "word {} of the trace, {:08x}, starts no packet of a tile that this design traces", at,
             words[at]);
    }
    for (std::size_t i = at + 1; i < std::min(at + packet_words, words.size()); ++i) {
      for (int shift = 24; shift >= 0; shift -= 8)
        frames[unit - units.begin()].push_back(static_cast<std::uint8_t>(words[i] >> shift));
    }
  }
  for (std::size_t i = 0; i < units.size(); ++i) units[i].runs = read_frames(frames[i], where);
}

}  // namespace ironsand::reporting
