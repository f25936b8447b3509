#include "runtime/transaction.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compile/address_map.hpp"
#include "core/fail.hpp"
#include "design/registers.hpp"
#include "design/verify_ir.hpp"

namespace ironsand::transaction {
namespace {

constexpr std::uint32_t format_version = 0x0100;
constexpr std::uint32_t aie2_generation = 3, aie2p_generation = 4;

enum FirmwareOpcode : std::uint32_t {
  write_word = 0,
  write_block = 1,
  write_masked = 3,
  no_operation = 5,
  preempt = 6,
  load_image = 8,
  create_scratchpad = 10,
  update_from_scratchpad = 12,
  wait_for_token = 128,
  patch_address = 129,
};

struct Layout {
  std::uint32_t opcode;
  std::string_view name;
  /// 0 for an operation that is known only by its name.
  std::size_t least_words = 0;
  /// The word that holds its size in bytes, or 0 if that is always `least_words`.
  std::size_t size_word = 0;
};

constexpr auto layouts = std::to_array<Layout>({
    {write_word, "write", 6, 5},
    {write_block, "block write", 4, 3},
    {2, "block set"},
    {write_masked, "masked write", 7, 6},
    {4, "masked poll"},
    {no_operation, "no-op", 1},
    {preempt, "preempt", 1},
    {7, "busy masked poll"},
    {load_image, "load of a device image"},
    {9, "load of program memory"},
    {create_scratchpad, "create scratchpad", 4},
    {11, "update of the state table"},
    {update_from_scratchpad, "update from the scratchpad", 3},
    {13, "update of the scratchpad"},
    {wait_for_token, "wait for a token", 4, 1},
    {patch_address, "address patch", 12, 1},
    {130, "read of registers"},
    {131, "record of a timer"},
    {132, "merged wait"},
    {private_opcode, "private operation", private_header_words, 1},
});

std::uint32_t byte_of(std::uint32_t word, int position) { return word >> 8 * position & 0xff; }

/// Takes the operation at the front of `rest`.
WordSpan take_operation(WordSpan& rest, std::int64_t number, std::string_view name,
                        Location where) {
  const std::uint32_t opcode = byte_of(rest[0], 0);
  const auto layout = std::ranges::find(layouts, opcode, &Layout::opcode);
  if (layout == layouts.end())
    reject(where, "operation {} of {} has opcode {}, which no firmware knows", number, name,
           opcode);
  if (layout->least_words == 0) {
    fail(Kind::unsupported, where, "operation {} of {} is a {} (opcode {})", number, name,
         layout->name, opcode);
  }
  const bool has_size = layout->size_word != 0 && rest.size() >= layout->least_words;
  const std::size_t bytes = has_size ? rest[layout->size_word] : 4 * layout->least_words;
  if (bytes % 4 != 0 || bytes / 4 < layout->least_words || bytes / 4 > rest.size()) {
    reject(where, "{} is damaged: operation {}, a {}, has {} bytes, and {} are left", name, number,
           layout->name, bytes, rest.size_bytes());
  }
  const WordSpan operation = rest.first(bytes / 4);
  rest = rest.subspan(bytes / 4);
  return operation;
}

Part private_part(WordSpan operation, std::int64_t number, std::string_view name, Location where) {
  const auto kind = static_cast<Part::Kind>(byte_of(operation[0], 1));
  const std::size_t count = operation[2];
  const WordSpan rest = operation.subspan(private_header_words);
  if (kind == Part::Kind::run_buffer) return {.kind = kind, .words = {}, .buffer = operation[2]};
  if (kind > Part::Kind::load || 2 * count > rest.size())
    reject(where, "operation {} of {} is damaged, or from a newer Ironsand", number, name);
  return {kind, rest.subspan(2 * count), rest.first(2 * count)};
}

class SequenceReader {
 public:
  explicit SequenceReader(const Image& configuration) : image_(configuration) {}

  void read(WordSpan op, Location where) {
    where_ = where;
    switch (byte_of(op[0], 0)) {
      case write_word:
        return add(ir::WriteRegister{address(op[2], op[3]), {op[4]}});
      case write_masked:
        return add(ir::WriteRegister{address(op[2], op[3]), {op[4]}, {op[5]}});
      case write_block:
        if (op.size() > 4) add(ir::WriteBlock{address(op[2]), {op.begin() + 4, op.end()}});
        return;
      case wait_for_token:
        return read_wait(op);
      case patch_address:
        return read_patch(op);
      case update_from_scratchpad:
        return add(ir::UpdateFromScratchpad{
            address(op[2]), static_cast<int>(byte_of(op[0], 1)),
            static_cast<ir::UpdateFromScratchpad::Function>(byte_of(op[0], 2)), op[1]});
      default:  // The others change nothing in the array.
        return;
    }
  }

  ir::Body body;

 private:
  template <class What>
  void add(What what) {
    body.block.push_back({std::move(what), where_});
  }

  ir::RegisterAddress address(std::uint32_t low, std::uint32_t high = 0) const {
    if (high != 0) reject(where_, "a register's address has 32 bits, and this one has more");
    return ir::register_address(low);
  }

  /// It takes one token from the same channel of each tile in a rectangle.
  void read_wait(WordSpan op) {
    const Direction direction = byte_of(op[2], 0) == 0 ? Direction::receive : Direction::send;
    const auto number = [&](int word, int byte) {
      return static_cast<int>(byte_of(op[word], byte));
    };
    for (int column = number(2, 2); column < number(2, 2) + number(3, 2); ++column) {
      for (int row = number(2, 1); row < number(2, 1) + number(3, 1); ++row) {
        const int channel = channel_at(image_, {column, row}, direction, number(3, 3));
        if (channel == ir::none) {
          fail(Kind::mismatch, where_,
               "the instructions wait for {} channel {} of tile ({}, {}), which the configuration "
               "does not set up",
               direction == Direction::send ? "MM2S" : "S2MM", number(3, 3), column, row);
        }
        add(ir::AwaitToken{{.channel = image_.channels[channel].channel}});
      }
    }
  }

  void read_patch(WordSpan op) {
    // The firmware moves the addresses of its first five buffers into the array's view of memory.
    // For a later one, the compiler adds that distance to the offset.
    constexpr std::uint32_t moved_buffers = 5, distance = 0x80000000;
    if (op[5] != 0) fail(Kind::unsupported, where_, "an address patch with action {}", op[5]);
    const std::uint32_t offset = op[8] < moved_buffers ? op[10] : op[10] & ~distance;
    add(ir::PatchAddress{address(op[6], op[7]), static_cast<int>(op[8]), {offset}});
  }

  const Image& image_;
  Location where_ = Location::unknown();
};

}  // namespace

std::vector<std::uint32_t> header_for(const Device& device, std::uint32_t operations,
                                      std::size_t words) {
  const bool is_aie2 = device.architecture() == Architecture::aie2;
  return {
      Device::rows << 24 | (is_aie2 ? aie2_generation : aie2p_generation) << 16 | format_version,
      1U << 8 | static_cast<std::uint32_t>(device.columns()), operations,
      static_cast<std::uint32_t>(4 * (header_words + words))};
}

Parts split(WordSpan words, std::string_view name, Location where) {
  const std::uint32_t generation = words.empty() ? 0 : byte_of(words[0], 2);
  if (words.size() < header_words || (words[0] & 0xffff) != format_version ||
      (generation != aie2_generation && generation != aie2p_generation))
    reject(where, "{} does not start with the header of a transaction for NPU1 or NPU2", name);
  const std::int64_t operations = words[2], bytes = words[3];
  if (bytes > max_bytes || operations > max_operations) {
    fail(Kind::unsupported, where, "{} has {} bytes and {} operations, and the most are {} and {}",
         name, bytes, operations, max_bytes, max_operations);
  }
  if (bytes % 4 != 0 || std::cmp_less(bytes / 4, header_words) ||
      std::cmp_greater(bytes, words.size_bytes())) {
    reject(where, "{} is damaged: its header gives {} bytes, and it has {}", name, bytes,
           words.size_bytes());
  }

  Parts result{generation == aie2_generation ? Architecture::aie2 : Architecture::aie2p, {}};
  WordSpan rest = words.first(bytes / 4).subspan(header_words);
  std::int64_t count = 0;
  for (; count < operations && !rest.empty(); ++count) {
    const WordSpan operation = take_operation(rest, count + 1, name, where);
    if (byte_of(operation[0], 0) == private_opcode) {
      result.parts.push_back(private_part(operation, count + 1, name, where));
    } else if (result.parts.empty() || result.parts.back().kind != Part::Kind::firmware) {
      result.parts.push_back({.kind = Part::Kind::firmware, .words = operation, .position = count});
    } else {
      WordSpan& stretch = result.parts.back().words;
      stretch = {stretch.data(), stretch.size() + operation.size()};
    }
  }
  if (count < operations || !rest.empty()) {
    reject(where, "{} is damaged: its header gives {}, and it has {}", name,
           counted(operations, "operation"), rest.empty() ? std::to_string(count) : "more");
  }
  return result;
}

ir::Body read_sequence(const Part& part, const Image& configuration) {
  constexpr std::string_view name = "<instructions>";
  SequenceReader reader(configuration);
  Location where = Location::at(name, static_cast<std::uint32_t>(part.position));
  for (WordSpan rest = part.words; !rest.empty();) {
    ++where.line;
    reader.read(take_operation(rest, where.line, name, where), where);
  }
  ir::verify_sequence(configuration.design, reader.body, where);
  return std::move(reader.body);
}

}  // namespace ironsand::transaction
