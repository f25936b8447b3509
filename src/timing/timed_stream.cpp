#include "timing/timed_stream.hpp"

#include <algorithm>
#include <utility>

namespace ironsand::timing {
namespace {

/// Runs that waste more than this share of the bandwidth are called scattered.
constexpr double scattered_waste = 0.1;

}  // namespace

TimedChannel::TimedChannel(SharedState& shared, int id, std::int64_t recorded_bytes)
    : shared_(shared),
      id_(id),
      track_(Drawing::track_of_channel(shared.image, id)),
      sends_(shared.image.channels[id].sends()),
      is_port_(shared.image.channels[id].kind != PortKind::dma),
      budget_(recorded_bytes + 2 * machine::stream_slack) {}

void TimedChannel::connect(std::deque<TimedChannel>& channels) {
  const Image& image = shared_.image;
  for (const Route& route : image.streams[image.channels[id_].stream].routes) {
    if (route.sender != id_) continue;
    Path& path = paths_.emplace_back(Path{&route});
    for (const int receiver : route.receivers) {
      path.receivers.push_back(&channels[receiver]);
      channels[receiver].senders_.push_back(this);
    }
  }
}

void TimedChannel::resume(const machine::ChannelState& state, machine::DescriptorTables& tables,
                          machine::CallData& earlier) {
  tokens.value = state.tokens;
  held_ = state.held;
  const std::size_t first = earlier.descriptors.size();
  if (state.runs_loaded_chain) push(tables.loaded_task(id_));
  for (const auto& [chain, issues_token] : state.tasks)
    push({add_descriptors(earlier, chain), chain.runs, issues_token, chain.pad_word, &earlier});
  if (state.is_idle()) return;
  resume_at(state.runs_loaded_chain ? tables.loaded_chain(id_)[state.descriptor]
                                    : earlier.descriptors[first + state.descriptor],
            state.runs_left, state.remaining);
  is_first_of_task_ = state.bytes_moved == 0 && state.remaining == 0;
  if (state.route == ir::none) return;
  const Route& route =
      shared_.image.streams[shared_.image.channels[id_].stream].routes[state.route];
  path_ = &*std::ranges::find(paths_, &route, &Path::route);
  if (!descriptor().packet && !route.packet_id) return;
  for (TimedChannel* receiver : path_->receivers) receiver->taken_by = this;
}

void TimedChannel::enqueue(const machine::QueuedTask& task) {
  mark_as_queued(task, id_, given_tasks());
  push(task);
  shared_.clock.wake(*this);
}

void TimedChannel::abort() {
  drop_tasks();
  if (path_ != nullptr) std::exchange(path_, nullptr)->close();
  moving_ = 0;
  is_setting_up_ = false;
  // What is on its way to this channel now finds no descriptor, and waits in the stream.
  for (TimedChannel* sender : senders_) sender->is_direct_ = false;
}

void TimedChannel::act() {
  if (is_port_) return;
  if (moving_ > 0) arrive();
  if (sends_) {
    if (can_move()) send();
  } else if (!is_receiving_) {
    receive();
  }
}

bool TimedChannel::can_move() {
  if (remaining() > 0 || (budget_ >= 0 && is_ready())) return true;
  if (tasks().empty() || budget_ < 0) shared_.draw_rest(track_);
  return false;
}

bool TimedChannel::acquire(const ir::LockUse& use) {
  return shared_.try_lock(use.lock, use.amount, use.exact, *this, track_, &descriptor().where);
}

bool TimedChannel::begin_descriptor() {
  is_setting_up_ = !is_setting_up_;
  if (!is_setting_up_) {
    if (descriptor().length == 0) --budget_;
    return true;
  }
  const ChipTable& chip = shared_.chip;
  if (std::exchange(is_first_of_task_, false) && descriptor().host != ir::none) {
    draw(Activity::transfer);
    shared_.sleep_cycles(*this, sends_ ? chip.ddr_read_cycles : chip.ddr_write_cycles,
                         Cause::sequence);
  } else {
    draw(sends_ ? Activity::transfer : Activity::wait_for_data);
    shared_.sleep_cycles(*this, chip.descriptor_cycles, Cause::stream);
  }
  return false;
}

void TimedChannel::end_descriptor() {
  shared_.draw_rest(track_);
  if (const auto& use = descriptor().release) shared_.give_lock(use->lock, use->amount);
}

void TimedChannel::end_task(const machine::QueuedTask& task) {
  if (task.issues_token) shared_.set(tokens, tokens.value + 1);
}

void TimedChannel::moved(std::int64_t bytes) {
  if (shared_.drawing != nullptr) shared_.drawing->add_bytes(track_, bytes);
  bytes_moved += bytes;
  count_moved(bytes);
}

void TimedChannel::wake() {
  is_port_ ? shared_.wake_waiters(port_users_) : shared_.clock.wake(*this);
}

void TimedChannel::wake_senders() {
  for (TimedChannel* sender : senders_) sender->wake();
}

void TimedChannel::receive() {
  const Image& image = shared_.image;
  const bool has_one_route = image.streams[image.channels[id_].stream].routes.size() == 1;
  const Path* only_path = has_one_route ? senders_.front()->paths_.data() : nullptr;
  const std::int64_t before = held_;
  while (can_move()) {
    const std::int64_t bytes = held_ > 0 ? machine::deliverable(*this, only_path) : 0;
    if (bytes <= 0) {
      draw(Activity::wait_for_data);
      break;
    }
    held_ -= bytes;
    moved(bytes);
  }
  if (remaining() > 0 || held_ < before) wake_senders();
  if (held_ == before || only_path == nullptr) return;
  // The other receivers of a broadcast may have been waiting for this one.
  for (TimedChannel* other : only_path->receivers) {
    if (other != this && other->held_ > 0) other->wake();
  }
}

bool TimedChannel::open_by_first_word() {
  if (packet_ids.empty()) return false;
  path_ = machine::open_path(paths_, Packet{packet_ids.front()}, this);
  if (path_ == nullptr) return false;
  packet_ids = packet_ids.subspan(1);
  if (path_->route->keep_header) return true;
  const bool ends = remaining() == machine::stream_word_bytes;
  if (ends) std::exchange(path_, nullptr)->close();
  moved(machine::stream_word_bytes);
  if (ends) shared_.clock.wake(*this);
  return !ends;
}

bool TimedChannel::open_path() {
  if (machine::has_header_in_data(paths_, descriptor().packet)) return open_by_first_word();
  path_ = machine::open_path(paths_, descriptor().packet, this);
  if (path_ == nullptr || !path_->delivers_header(descriptor().packet)) return path_ != nullptr;
  for (TimedChannel* receiver : path_->receivers) {
    receiver->held_ += machine::stream_word_bytes;
    receiver->wake();
  }
  return true;
}

double TimedChannel::ddr_load(std::int64_t bytes) {
  const double waste = shared_.chip.ddr_run_bytes / static_cast<double>(descriptor().walk.run);
  shared_.ddr_bytes += bytes;
  if (waste > scattered_waste) shared_.scattered_ddr_bytes += bytes;
  return static_cast<double>(bytes) * (1 + waste);
}

void TimedChannel::send() {
  if (path_ != nullptr || open_path()) {
    moving_ = path_->direct_bytes(remaining());
    is_direct_ = moving_ > 0;
    if (!is_direct_) moving_ = std::max<std::int64_t>(path_->bytes_to_hold(remaining()), 0);
  }
  if (moving_ == 0) return draw(Activity::wait_for_space);
  draw(Activity::transfer);
  int ddr_ends = 0;
  double load = 0;
  const auto count_if_on_ddr = [&](TimedChannel& end) {
    if (!end.is_on_ddr()) return;
    ++ddr_ends;
    load = std::max(load, end.ddr_load(moving_));
  };
  count_if_on_ddr(*this);
  for (TimedChannel* receiver : path_->receivers) {
    if (receiver->remaining() == 0) continue;
    count_if_on_ddr(*receiver);
    receiver->is_receiving_ = true;
    receiver->draw(Activity::transfer);
  }
  if (ddr_ends > 0) return shared_.clock.sleep_on_ddr(*this, load, ddr_ends);
  shared_.sleep_cycles(*this, static_cast<double>(moving_) / shared_.chip.stream_bytes_per_cycle,
                       Cause::stream);
}

void TimedChannel::arrive() {
  const std::int64_t bytes = std::exchange(moving_, 0);
  const Path& path = *path_;
  const bool ends = bytes == remaining();
  budget_ -= bytes;
  if (ends) {
    path.close();
    path_ = nullptr;
  }
  for (TimedChannel* receiver : path.receivers) {
    if (is_direct_) {
      receiver->moved(bytes);
    } else if (shared_.image.channels[receiver->id_].kind != PortKind::control) {
      receiver->held_ += bytes;
    }
  }
  for (TimedChannel* receiver : path.receivers) {
    if (ends && receiver->senders_.size() > 1) receiver->wake_senders();
    std::exchange(receiver->is_receiving_, false) ? receiver->receive() : receiver->wake();
  }
  moved(bytes);
}

bool TimedChannel::put_word(Process& core) {
  if (!paths_.front().has_room_for_word()) {
    SharedState::wait_on(port_users_, core);
    return false;
  }
  bytes_moved += machine::stream_word_bytes;
  for (TimedChannel* receiver : paths_.front().receivers) {
    receiver->held_ += machine::stream_word_bytes;
    receiver->wake();
  }
  return true;
}

bool TimedChannel::get_word(Process& core) {
  if (held_ < machine::stream_word_bytes) {
    SharedState::wait_on(port_users_, core);
    return false;
  }
  held_ -= machine::stream_word_bytes;
  wake_senders();
  return true;
}

}  // namespace ironsand::timing
