#include "machine/dma/control_port.hpp"

#include <bit>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::machine {

void refuse_answer(const ir::RegisterAddress& at, int stream, const Location& where) {
  throw Error(
      {Kind::routing,
       where,
       fmt::format("a control packet reads {:#x} of tile ({}, {}), and no flow carries the answer",
                   at.offset, at.column, at.row),
       {{where,
         fmt::format("add a packet flow with id {} from the tile's TileControl port", stream)}}});
}

ControlPort::ControlPort(Island& island, const ir::Tile& tile, Registers& registers,
                         std::function<CallData&()> call)
    : Actor(island), tile_{*tile.column, *tile.row}, registers_(registers), call_(std::move(call)) {
  island.actors.push_back(this);
}

void ControlPort::connect(DmaChannel& channel, Stream& stream) {
  (channel.image.sends() ? out_ : in_) = {&channel, &stream};
  stream.add_port_user(*this);
}

void ControlPort::reset() {
  packet_.clear();
  answers_.clear();
}

Actor::Stop ControlPort::run() {
  while (true) {
    for (; !answers_.empty(); answers_.pop_front()) {
      if (!out_.stream->put_packet(out_.channel->id, answers_.front().stream,
                                   answers_.front().words))
        return Stop::waiting;
    }
    std::uint32_t word = 0;
    if (in_.stream == nullptr || !in_.stream->get_word(in_.channel->id, word, in_.channel->agent))
      return Stop::waiting;
    packet_.push_back(word);
    take_packet();
  }
}

void ControlPort::take_packet() {
  const std::uint32_t header = packet_.front();
  const std::uint32_t offset = header & 0xfffff, operation = header >> 22 & 3;
  const int length = static_cast<int>(header >> 20 & 3) + 1;
  const Location where = in_.stream->last_sent_to(*in_.channel);
  if (std::popcount(header) % 2 == 0) {
    throw Error(
        {Kind::invalid,
         where,
         fmt::format(
             "this sends tile ({}, {}) a control packet whose header {:#010x} has even parity",
             tile_.column, tile_.row, header),
         {{where, "set bit 31 so that the number of ones is odd"}}});
  }
  if (operation > 1)
    fail(Kind::unsupported, where, "a control packet with operation {}", operation);
  if (operation == 0 && std::ssize(packet_) <= length) return;
  const std::vector<std::uint32_t> words(packet_.begin() + 1, packet_.end());
  packet_.clear();
  if (operation == 1) return answer(offset, length, static_cast<int>(header >> 24 & 31), where);
  registers_.write(ir::WriteBlock{{tile_.column, tile_.row, offset}, words}, call_(), where);
  registers_.decode_queued();
}

void ControlPort::answer(std::uint32_t offset, int length, int stream, const Location& where) {
  ir::RegisterAddress at{tile_.column, tile_.row, offset};
  if (out_.stream == nullptr || !out_.stream->has_route(out_.channel->id, stream))
    refuse_answer(at, stream, where);
  Answer own{stream, {}};
  for (int i = 0; i < length; ++i, at.offset += 4) own.words.push_back(registers_.read(at, where));
  answers_.push_back(std::move(own));
  wake();
}

}  // namespace ironsand::machine
