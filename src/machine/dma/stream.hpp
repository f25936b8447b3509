#pragma once

// A stream of the Machine moves bytes from its senders to its receivers, by the rules in
// rules/stream.hpp. It knows no objects, and copies straight from memory to memory where it can.

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "machine/dma/channel.hpp"
#include "machine/rules/stream.hpp"

namespace ironsand::machine {

class Stream final : public Actor {
 public:
  Stream(Hardware& hardware, const StreamImage& image, std::deque<DmaChannel>& channels,
         Island& island);
  void reset();
  Stop run() override;
  /// From now on it lets the other actors run after each move.
  void take_turns() { takes_turns_ = true; }
  /// Resets one of its channels.
  void abort(DmaChannel& channel);

  // For a core's stream port, which is woken when it may try again.
  void add_port_user(Actor& core) { port_users_.push_back(&core); }
  bool put_word(int channel, std::uint32_t word, Agent* agent);
  bool get_word(int channel, std::uint32_t& word, Agent* agent);

  // For a control port.
  bool has_route(int channel, int packet_id) const;
  /// False if the route is taken, or lacks the room.
  bool put_packet(int channel, int packet_id, std::span<const std::uint32_t> words);
  /// The line of the last transfer on any channel that sends to this one.
  Location last_sent_to(const DmaChannel& receiver) const;

  /// The bytes that were sent to a receiver, and that it has not taken yet.
  std::int64_t held_for(const DmaChannel& channel) const;
  /// The position in the stream's routes of the one that a sender is using, or `ir::none`.
  int open_route_of(const DmaChannel& channel) const;

 private:
  struct Receiver {
    std::int64_t wanted() const { return channel->remaining(); }
    std::int64_t held() const { return std::ssize(in_flight); }
    bool is_port() const { return channel->image.kind != PortKind::dma; }

    DmaChannel* channel;
    std::vector<std::byte> in_flight = {};
    ClockQueue clocks = {};
    const void* taken_by = nullptr;
  };
  struct Sender {
    DmaChannel* channel;
    std::vector<Path<Receiver>> paths = {};
    /// Chosen when a descriptor starts.
    const Path<Receiver>* path = nullptr;
  };

  bool deliver(Receiver& receiver);
  /// For a descriptor whose data starts with its packet's header.
  bool open_by_first_word(Sender& sender);
  bool send(Sender& sender);
  void send_header(const Sender& sender);
  void move(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes);
  bool alias(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes);
  void copy(Cursor& source, std::span<Receiver* const> receivers, std::int64_t bytes);
  void hold(std::span<Receiver* const> receivers, std::span<const std::byte> bytes, Agent* agent);

  Hardware& hardware_;
  const StreamImage& image_;
  const Path<Receiver>* only_path_ = nullptr;
  bool takes_turns_ = false;
  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;
  std::vector<Actor*> port_users_;
  std::vector<std::byte> staging_;
  std::array<std::byte, stream_slack> leaving_ = {};
  SharedCopyPool shared_copies_;
};

}  // namespace ironsand::machine
