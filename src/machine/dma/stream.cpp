#include "machine/dma/stream.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ironsand::machine {
namespace {

/// Two strided ends meet in a piece of memory that stays in the first-level cache.
constexpr std::int64_t staging_bytes = 8 << 10;
/// Keeps one move short enough that the scheduler is heard.
constexpr std::int64_t max_move_bytes = 1 << 20;

std::uint32_t packet_header(const Packet& packet, const ir::Tile& source) {
  const auto word = static_cast<std::uint32_t>(packet.id | packet.type << 12 | *source.row << 16 |
                                               *source.column << 21);
  return word | (std::popcount(word) % 2 == 0 ? 1U << 31 : 0);
}

}  // namespace

Stream::Stream(Hardware& hardware, const StreamImage& image, std::deque<DmaChannel>& channels,
               Island& island)
    : Actor(island), hardware_(hardware), image_(image) {
  // A replay holds addresses in these, so they must never move.
  for (const int id : image.receivers)
    receivers_.emplace_back(Receiver{&channels[id]}).in_flight.reserve(2 * stream_slack);
  for (const int id : image.senders) {
    Sender& sender = senders_.emplace_back(Sender{&channels[id]});
    for (const Route& route : image.routes) {
      if (route.sender != id) continue;
      auto& path = sender.paths.emplace_back(Path<Receiver>{&route});
      for (const int receiver : route.receivers) {
        path.receivers.push_back(
            &receivers_[std::ranges::find(image.receivers, receiver) - image.receivers.begin()]);
      }
    }
  }
  if (image.routes.size() == 1) only_path_ = senders_.front().paths.data();
  for (const Sender& sender : senders_) sender.channel->attach_to(*this);
  for (const Receiver& receiver : receivers_) receiver.channel->attach_to(*this);
}

void Stream::reset() {
  for (Sender& sender : senders_) sender.path = nullptr;
  for (Receiver& receiver : receivers_) {
    receiver.in_flight.clear();
    receiver.clocks.clear();
    receiver.taken_by = nullptr;
  }
}

void Stream::abort(DmaChannel& channel) {
  channel.abort();
  for (Sender& sender : senders_) {
    if (sender.channel == &channel && sender.path != nullptr)
      std::exchange(sender.path, nullptr)->close();
  }
  wake();
}

Actor::Stop Stream::run() {
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (Receiver& receiver : receivers_) {
      if (receiver.channel->is_ready() && !receiver.in_flight.empty())
        progressed |= deliver(receiver);
    }
    for (Sender& sender : senders_) progressed |= sender.channel->is_ready() && send(sender);
    if (!progressed) break;
    for (Actor* core : port_users_) core->wake();
    if (island_.wants_poll() || takes_turns_) return Stop::yielded;
  }
  return Stop::waiting;
}

bool Stream::deliver(Receiver& receiver) {
  const std::int64_t held = receiver.held();
  const std::int64_t bytes = deliverable(receiver, only_path_);
  DmaChannel& to = *receiver.channel;
  if (bytes <= 0) return false;
  if (to.agent != nullptr) {
    receiver.clocks.take(*to.agent, bytes);
    to.observe(bytes);
  }
  to.end_alias(bytes);
  to.cursor().scatter(receiver.in_flight.data(), bytes);
  island_.copier.move(receiver.in_flight.data(), receiver.in_flight.data() + bytes, held - bytes);
  receiver.in_flight.resize(held - bytes);
  to.moved(bytes);
  return true;
}

void Stream::send_header(const Sender& sender) {
  const DmaChannel& from = *sender.channel;
  if (island_.copier.commands != nullptr) island_.copier.commands->spoil();
  const std::uint32_t header =
      packet_header(*from.descriptor().packet, hardware_.image.tile_of_channel(from.id));
  hold(sender.path->receivers, std::as_bytes(std::span(&header, 1)), from.agent);
  if (hardware_.listener != nullptr)
    hardware_.listener->after_word(from, *sender.path->route, header);
}

bool Stream::open_by_first_word(Sender& sender) {
  DmaChannel& from = *sender.channel;
  if (island_.copier.commands != nullptr) island_.copier.commands->spoil();
  std::uint32_t header = 0;
  Cursor(from.cursor()).gather(reinterpret_cast<std::byte*>(&header), sizeof header);
  // A word with even parity is no header, and leads nowhere.
  if (std::popcount(header) % 2 == 0) return false;
  const auto id = static_cast<std::uint8_t>(header % 32);
  sender.path = open_path(sender.paths, Packet{id}, &sender);
  if (sender.path == nullptr) return false;
  from.packet_ids.push_back(id);
  if (sender.path->route->keep_header) return true;
  if (from.agent != nullptr) from.observe(sizeof header);
  from.cursor().gather(leaving_.data(), sizeof header);
  if (from.remaining() == stream_word_bytes) std::exchange(sender.path, nullptr)->close();
  from.moved(sizeof header);
  return true;
}

bool Stream::send(Sender& sender) {
  DmaChannel& from = *sender.channel;
  const bool opens = sender.path == nullptr;
  if (opens && has_header_in_data(sender.paths, from.descriptor().packet))
    return open_by_first_word(sender);
  if (opens) {
    sender.path = open_path(sender.paths, from.descriptor().packet, &sender);
    if (sender.path == nullptr) return false;
    if (sender.path->delivers_header(from.descriptor().packet)) send_header(sender);
  }
  const Path<Receiver>& path = *sender.path;

  std::int64_t bytes = path.direct_bytes(std::min(from.remaining(), max_move_bytes));
  if (bytes > 0) {
    if (hardware_.listener != nullptr) hardware_.listener->before_send(from, *path.route, bytes);
    move(from, path.receivers, bytes);
  } else if (bytes = path.bytes_to_hold(from.remaining()); bytes > 0) {
    if (hardware_.listener != nullptr) hardware_.listener->before_send(from, *path.route, bytes);
    if (from.agent != nullptr) from.observe(bytes);
    from.cursor().gather(leaving_.data(), bytes);
    hold(path.receivers, std::span(leaving_).first(bytes), from.agent);
  } else {
    return opens;
  }
  if (bytes == from.remaining()) {
    path.close();
    sender.path = nullptr;
  }
  from.moved(bytes);
  return true;
}

void Stream::hold(std::span<Receiver* const> receivers, std::span<const std::byte> bytes,
                  Agent* agent) {
  for (Receiver* receiver : receivers) {
    const std::size_t held = receiver->in_flight.size();
    receiver->in_flight.resize(held + bytes.size());
    island_.copier.move(&receiver->in_flight[held], bytes.data(), std::ssize(bytes));
    if (agent != nullptr) receiver->clocks.give(*agent, std::ssize(bytes));
  }
}

void Stream::move(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes) {
  if (from.agent != nullptr) {
    from.observe(bytes);
    for (Receiver* receiver : receivers) {
      receiver->clocks.give(*from.agent, bytes);
      receiver->clocks.take(*receiver->channel->agent, bytes);
      receiver->channel->observe(bytes);
    }
  }
  if (!alias(from, receivers, bytes)) {
    for (Receiver* receiver : receivers) receiver->channel->end_alias(bytes);
    island_.perform(bytes * std::ssize(receivers), [&] { copy(from.cursor(), receivers, bytes); });
  }
  for (Receiver* receiver : receivers) receiver->channel->moved(bytes);
}

bool Stream::alias(DmaChannel& from, std::span<Receiver* const> receivers, std::int64_t bytes) {
  for (const Receiver* receiver : receivers) {
    const AliasSlot* slot = receiver->channel->slot();
    if (slot == nullptr || slot->bytes != bytes) return false;
  }
  Cursor& source = from.cursor();
  std::byte* address = source.address();
  SharedCopy* shared = nullptr;
  const bool is_aligned = reinterpret_cast<std::intptr_t>(address) % alias_alignment == 0;
  if (from.can_be_aliased() && source.run_left() >= bytes && is_aligned) {
    if (from.slot() != nullptr) shared = from.slot()->shared_copy();
    source.skip(bytes);
  } else if (receivers.size() > 1 || receivers[0]->channel->slot()->ring_entry == nullptr) {
    // One copy then serves every receiver, and whoever they pass it on to.
    shared = &shared_copies_.take(bytes);
    address = shared->memory.get();
    island_.perform(bytes, [&] { source.gather(address, bytes); });
  } else {
    return false;
  }
  for (Receiver* receiver : receivers) receiver->channel->slot()->alias(address, shared);
  return true;
}

void Stream::copy(Cursor& source, std::span<Receiver* const> receivers, std::int64_t bytes) {
  const auto scatter = [](std::span<Receiver* const> to, const std::byte* flat,
                          std::int64_t count) {
    for (Receiver* receiver : to) receiver->channel->cursor().scatter(flat, count);
  };
  Cursor& first = receivers.front()->channel->cursor();
  if (source.run_left() >= bytes) {
    scatter(receivers, source.address(), bytes);
    source.skip(bytes);
  } else if (first.run_left() >= bytes) {
    source.gather(first.address(), bytes);
    scatter(receivers.subspan(1), first.address(), bytes);
    first.skip(bytes);
  } else {
    staging_.resize(staging_bytes);
    for (std::int64_t left = bytes; left > 0; left -= staging_bytes) {
      source.gather(staging_.data(), std::min(left, staging_bytes));
      scatter(receivers, staging_.data(), std::min(left, staging_bytes));
    }
  }
}

bool Stream::put_word(int channel, std::uint32_t word, Agent* agent) {
  const auto sender =
      std::ranges::find(senders_, channel, [](const Sender& own) { return own.channel->id; });
  const std::span receivers(sender->paths.front().receivers);
  if (!sender->paths.front().has_room_for_word()) return false;
  hold(receivers, std::as_bytes(std::span(&word, 1)), agent);
  if (hardware_.listener != nullptr)
    hardware_.listener->after_word(*sender->channel, *sender->paths.front().route, word);
  sender->channel->bytes_moved += sizeof word;
  for (Actor* core : port_users_) core->wake();
  wake();
  return true;
}

bool Stream::get_word(int channel, std::uint32_t& word, Agent* agent) {
  const auto receiver =
      std::ranges::find(receivers_, channel, [](const Receiver& own) { return own.channel->id; });
  if (receiver->in_flight.size() < sizeof word) return false;
  std::memcpy(&word, receiver->in_flight.data(), sizeof word);
  receiver->in_flight.erase(receiver->in_flight.begin(), receiver->in_flight.begin() + sizeof word);
  if (agent != nullptr) receiver->clocks.take(*agent, sizeof word);
  for (Actor* core : port_users_) core->wake();
  wake();
  return true;
}

bool Stream::has_route(int channel, int packet_id) const {
  return std::ranges::any_of(image_.routes, [&](const Route& route) {
    return route.sender == channel && route.packet_id.value_or(packet_id) == packet_id;
  });
}

bool Stream::put_packet(int channel, int packet_id, std::span<const std::uint32_t> words) {
  Sender& sender =
      *std::ranges::find(senders_, channel, [](const Sender& own) { return own.channel->id; });
  const Packet packet{packet_id, 0};
  const Path<Receiver>* path = open_path(sender.paths, packet, &sender);
  if (path == nullptr) return false;
  path->close();
  std::vector<std::uint32_t> whole(words.begin(), words.end());
  if (path->delivers_header(packet))
    whole.insert(whole.begin(), packet_header(packet, hardware_.image.tile_of_channel(channel)));
  const auto bytes = std::as_bytes(std::span(whole));
  if (path->most_held() + std::ssize(bytes) > stream_slack) return false;
  hold(path->receivers, bytes, sender.channel->agent);
  for (const std::uint32_t word : whole) {
    if (hardware_.listener != nullptr)
      hardware_.listener->after_word(*sender.channel, *path->route, word);
  }
  sender.channel->bytes_moved += std::ssize(bytes);
  wake();
  return true;
}

Location Stream::last_sent_to(const DmaChannel& receiver) const {
  for (const Sender& sender : senders_) {
    for (const Path<Receiver>& path : sender.paths) {
      if (std::ranges::count(path.route->receivers, receiver.id) > 0 &&
          sender.channel->last_queued.known())
        return sender.channel->last_queued;
    }
  }
  return hardware_.image.tile_of_channel(receiver.id).where;
}

std::int64_t Stream::held_for(const DmaChannel& channel) const {
  const auto receiver = std::ranges::find(receivers_, &channel, &Receiver::channel);
  return receiver != receivers_.end() ? receiver->held() : 0;
}

int Stream::open_route_of(const DmaChannel& channel) const {
  const auto sender = std::ranges::find(senders_, &channel, &Sender::channel);
  if (sender == senders_.end() || sender->paths.empty()) return ir::none;
  const auto* path = channel.image.kind == PortKind::core ? sender->paths.data() : sender->path;
  return path != nullptr ? static_cast<int>(path->route - image_.routes.data()) : ir::none;
}

}  // namespace ironsand::machine
