#pragma once

// A tile's control port takes packets from a stream, and writes or reads the registers that they
// name. It sends the words of a read back as a packet of its own.

#include <deque>
#include <functional>
#include <vector>

#include "machine/dma/stream.hpp"
#include "machine/rules/registers.hpp"

namespace ironsand::machine {

class ControlPort final : public Actor {
 public:
  /// `call` gives the one that is running.
  ControlPort(Island& island, const ir::Tile& tile, Registers& registers,
              std::function<CallData&()> call);
  /// `channel` is this port's end of `stream`, in either direction.
  void connect(DmaChannel& channel, Stream& stream);
  void reset();
  Stop run() override;

  bool is_at(int column, int row) const { return tile_.column == column && tile_.row == row; }
  /// Reads `length` words now, and sends them under the packet id `stream` once there is room.
  void answer(std::uint32_t offset, int length, int stream, const Location& where);

 private:
  struct End {
    DmaChannel* channel = nullptr;
    Stream* stream = nullptr;
  };
  struct Answer {
    int stream;
    std::vector<std::uint32_t> words;
  };

  /// Acts on `packet_` if it is whole.
  void take_packet();

  TilePlace tile_;
  Registers& registers_;
  std::function<CallData&()> call_;
  End in_, out_;
  /// The header and the data that have arrived.
  std::vector<std::uint32_t> packet_;
  std::deque<Answer> answers_;
};

/// Throws `[routing]` for a read whose answer no flow carries.
[[noreturn]] void refuse_answer(const ir::RegisterAddress& at, int stream, const Location& where);

}  // namespace ironsand::machine
