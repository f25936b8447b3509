#pragma once

// How bytes pass from a sender to its receivers: which route they take, and how many can move now.
// The Machine moves data by these rules, and the timing model moves counts by the same ones.
//
// A `Receiver` has `wanted()`, the bytes that its descriptor still lacks; `held()`, those that were
// sent to it and wait in the stream; `is_port()`; and `taken_by`, the sender whose packet it is in
// the middle of.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "compile/image.hpp"

namespace ironsand::machine {

constexpr std::int64_t stream_word_bytes = 4;
/// A blocked stream holds 16 words at each receiver, and 48 more on the way from the sender.
constexpr std::int64_t receiver_slack = 16 * stream_word_bytes;
constexpr std::int64_t stream_slack = 48 * stream_word_bytes + receiver_slack;

/// A route of a sender, with the receivers that it leads to.
template <class Receiver>
struct Path {
  std::int64_t most_held() const {
    std::int64_t most = 0;
    for (const Receiver* receiver : receivers) most = std::max(most, receiver->held());
    return most;
  }
  bool has_room_for_word() const { return most_held() < stream_slack; }

  /// A packet's header reaches the receivers unless a packet flow strips it.
  bool delivers_header(const std::optional<Packet>& packet) const {
    return packet && (!route->packet_id || route->keep_header);
  }

  /// How many of the sender's `remaining` bytes can go straight into every receiver's memory.
  std::int64_t direct_bytes(std::int64_t remaining) const {
    for (const Receiver* receiver : receivers)
      remaining = receiver->held() == 0 ? std::min(remaining, receiver->wanted()) : 0;
    return remaining;
  }

  /// How many to put into the stream when none can go straight through. The few words that it holds
  /// are used only if they let a descriptor finish, since nothing else can notice them.
  std::int64_t bytes_to_hold(std::int64_t remaining) const {
    const std::int64_t held = most_held();
    const std::int64_t room = stream_slack - held;
    if (remaining <= room) return remaining;
    for (const Receiver* receiver : receivers) {
      if (receiver->is_port()) return room;
      const std::int64_t missing = receiver->wanted() - receiver->held();
      if (missing > 0 && held + missing <= receiver_slack) return missing;
    }
    return 0;
  }

  /// How many of the bytes that wait for this receiver it can take. In a broadcast, those that are
  /// still on the way from the sender wait there for the slowest receiver.
  std::int64_t deliverable_to(const Receiver& receiver) const {
    std::int64_t behind = 0;
    for (const Receiver* other : receivers) {
      if (other != &receiver) behind = std::max(behind, other->held() - receiver_slack);
    }
    return std::min(receiver.held() - behind, receiver.wanted());
  }

  /// The sender's descriptor has ended, so the receivers are free for another sender's packet.
  void close() const {
    for (Receiver* receiver : receivers) receiver->taken_by = nullptr;
  }

  const Route* route;
  std::vector<Receiver*> receivers = {};
};

/// A switch takes a packet's first word for its header. So if a descriptor adds none on its way
/// into a packet flow, its data must start with one.
template <class Receiver>
bool has_header_in_data(const std::vector<Path<Receiver>>& paths,
                        const std::optional<Packet>& packet) {
  return !packet && !paths.empty() && paths.front().route->packet_id;
}

/// Chooses the path for a descriptor that is about to send, and keeps its receivers for this sender
/// if it sends a packet. Null if there is no such path, or if it is not free yet.
template <class Receiver>
const Path<Receiver>* open_path(const std::vector<Path<Receiver>>& paths,
                                const std::optional<Packet>& packet, const void* sender) {
  const auto path = std::ranges::find_if(paths, [&](const Path<Receiver>& candidate) {
    return !candidate.route->packet_id || (packet && packet->id == candidate.route->packet_id);
  });
  if (path == paths.end()) return nullptr;
  if (!packet) return &*path;
  const auto is_taken = [](const Receiver* receiver) { return receiver->taken_by != nullptr; };
  if (std::ranges::any_of(path->receivers, is_taken) ||
      (path->delivers_header(packet) && !path->has_room_for_word()))
    return nullptr;
  for (Receiver* receiver : path->receivers) receiver->taken_by = sender;
  return &*path;
}

/// `only_path` is set if the receiver's stream has a single route.
template <class Receiver>
std::int64_t deliverable(const Receiver& receiver, const Path<Receiver>* only_path) {
  return only_path != nullptr ? only_path->deliverable_to(receiver)
                              : std::min(receiver.held(), receiver.wanted());
}

}  // namespace ironsand::machine
