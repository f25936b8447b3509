// Checks the registers that the sequence writes. Such writes can name memory and locks that the
// design never declared, so a tile that they reach gets all of its locks, and spare memory.

#include <string>

#include "compile/image.hpp"
#include "compile/register_target.hpp"

namespace ironsand {
namespace {

class RegisterMapper {
 public:
  explicit RegisterMapper(Image& image) : image_(image), design_(image.design) {}

  void add(const RegisterTarget& target, Location where) {
    if (std::holds_alternative<InertRegister>(target)) return;
    image_.writes_registers = true;
    if (const auto* word = std::get_if<MemoryWord>(&target))
      add_tile(word->tile, word->tile, where);
    if (const auto* lock = std::get_if<LockValue>(&target)) add_tile(lock->tile, lock->tile, where);
    if (const auto* word = std::get_if<DescriptorWord>(&target)) {
      // A memory tile's descriptors reach its neighbours to the west and the east.
      const int reach = Device::kind_of_row(word->tile.row) == TileKind::memory ? 1 : 0;
      for (int side = -reach; side <= reach; ++side)
        add_tile({word->tile.column + side, word->tile.row}, word->tile, where);
    }
  }

 private:
  /// A neighbour may lie just outside the design's columns, so it is held by the `user` tile.
  void add_tile(TilePlace place, TilePlace user, Location where) {
    if (!image_.reached_tiles.emplace(place.column, place.row).second) return;
    const TileKind kind = Device::kind_of_row(place.row);
    const bool exists = design_.device.contains(place.column, place.row);
    const TilePlace holder = exists ? place : user;
    const auto tile = static_cast<ir::TileId>(design_.tiles.size());
    design_.tiles.push_back({kind, holder.column, holder.row, where});
    for (int number = 0; exists && number < limits_of(kind).locks; ++number) {
      if (lock_with_number(design_, place, number) == ir::none)
        design_.locks.push_back({"number " + std::to_string(number), tile, where, 0, number});
    }
    if (kind == TileKind::shim) return;
    image_.spare_memory[{place.column, place.row}] =
        static_cast<ir::BufferId>(design_.buffers.size());
    design_.buffers.push_back(
        {"undeclared memory", tile, {DType::i32, {limits_of(kind).memory_bytes / 4}}, where});
  }

  Image& image_;
  ir::Design& design_;
};

}  // namespace

void map_registers(Image& image) {
  const ir::Design& design = image.design;
  RegisterMapper mapper(image);
  // A control packet comes from data, so it can name any register of its tile.
  for (const ir::ControlFlow& flow : design.control_flows) {
    for (const ir::SwitchPort& target : flow.targets) {
      if (target.bundle != "TileControl") continue;
      const TilePlace place{*design.tiles[target.tile].column, *design.tiles[target.tile].row};
      mapper.add(DescriptorWord{place, 0, 0}, flow.where);
    }
  }
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    const auto add = [&](const ir::RegisterAddress& at, std::int64_t words) {
      for (std::int64_t word = 0; word < words; ++word)
        mapper.add(register_target(design, at, word, op.where), op.where);
    };
    if (const auto* write = op.as<ir::WriteRegister>()) add(write->at, 1);
    if (const auto* block = op.as<ir::WriteBlock>()) add(block->at, std::ssize(block->words));
    if (const auto* patch = op.as<ir::PatchAddress>()) add(patch->at, 1);
    if (const auto* update = op.as<ir::UpdateFromScratchpad>()) add(update->at, 2);
    if (const auto* packet = op.as<ir::ControlPacket>())
      add(packet->at,
          packet->operation == 0 ? std::ssize(packet->words) : packet->length.value_or(1));
    if (const auto* push = op.as<ir::PushQueue>())
      mapper.add(queue_of(design, *push, op.where), op.where);
  });
}

}  // namespace ironsand
