#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "machine/dma/channel.hpp"

namespace ironsand::machine {

/// Moves bytes from its senders to its receivers. It knows no objects: each move is the most that
/// the sender and every receiver can take, straight from memory to memory. The few words that a
/// blocked stream holds are spent only when they would let a descriptor finish, which is the only
/// way that they can be noticed.
class Stream final : public Actor {
 public:
  Stream(Hardware& hardware, const StreamImage& image, std::deque<DmaChannel>& channels,
         Island& island);
  void reset();
  Stop run() override;

  // For a core's stream port, which is woken when it may try again.
  void add_port_user(Actor& core) { port_users_.push_back(&core); }
  bool put_word(int channel, std::uint32_t word, Agent* agent);
  bool get_word(int channel, std::uint32_t& word, Agent* agent);

  /// For the record: the bytes that are sent to it, and not yet taken.
  std::int64_t in_flight_to(const DmaChannel& channel) const {
    for (const Receiver& receiver : receivers_) {
      if (receiver.channel == &channel) return std::ssize(receiver.in_flight);
    }
    return 0;
  }

  /// For messages: the receivers that the sender's next bytes are for.
  std::vector<const DmaChannel*> receivers_of(const DmaChannel& sender) const;
  /// For messages: the senders that have a route to the receiver.
  std::vector<const DmaChannel*> senders_to(const DmaChannel& receiver) const;

 private:
  /// A blocked stream holds 48 words on the sending path, and 16 more at each receiver.
  static constexpr std::int64_t receiver_slack = 16 * 4;
  static constexpr std::int64_t stream_slack = 48 * 4 + receiver_slack;

  struct Sender;
  struct Receiver {
    DmaChannel* channel;
    /// Sent, and not yet taken.
    std::vector<std::byte> in_flight = {};
    ClockQueue clocks = {};
    /// The sender whose packet it is in the middle of.
    const Sender* taken_by = nullptr;

    bool is_port() const { return channel->image.kind == PortKind::core; }
  };
  struct Path {
    const Route* route;
    std::vector<Receiver*> receivers;
  };
  struct Sender {
    DmaChannel* channel;
    std::vector<Path> paths = {};
    /// Chosen when a descriptor starts.
    Path* path = nullptr;
  };

  bool deliver(Receiver& receiver);
  bool send(Sender& sender);
  bool open_path(Sender& sender);
  void move(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes);
  bool alias(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes);
  void copy(Cursor& source, std::span<Receiver* const> receivers, std::int64_t bytes);
  static std::int64_t worth_holding(const DmaChannel& from, std::span<Receiver* const> receivers);
  void hold(std::span<Receiver* const> receivers, std::span<const std::byte> bytes, Agent* agent);
  static std::int64_t most_in_flight(std::span<Receiver* const> receivers);

  Hardware& hardware_;
  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;
  std::vector<Actor*> port_users_;
  std::vector<std::byte> staging_;
  std::array<std::byte, stream_slack> leaving_ = {};
  SharedCopyPool blocks_;
};

}  // namespace ironsand::machine
