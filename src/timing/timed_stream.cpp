#include "timing/timed_stream.hpp"

#include <algorithm>
#include <utility>

namespace ironsand::timing {
namespace {

/// What a blocked stream holds.
constexpr std::int64_t held_bytes = 256;
constexpr std::int64_t stream_word = 4;
/// Runs that waste more than this share of the bandwidth are called scattered.
constexpr double scattered_waste = 0.1;

}  // namespace

TimedChannel::TimedChannel(Stage& stage, int id, const machine::StartState::Channel& start,
                           std::int64_t recorded_bytes)
    : tokens{start.tokens},
      stage_(stage),
      id_(id),
      track_(Drawing::track_of_channel(stage.image, id)),
      sends_(stage.image.channels[id].channel.direction == Direction::send),
      is_port_(stage.image.channels[id].kind == PortKind::core),
      budget_(recorded_bytes + 2 * held_bytes),
      runs_left_(start.runs_left),
      remaining_(start.remaining),
      in_flight_(start.in_flight) {
  if (start.runs_loaded_chain)
    tasks_.push_back({&*stage.image.channels[id].started_at_load, false});
  for (const auto& task : start.tasks) tasks_.push_back({&task.chain, task.issues_token});
  if (start.descriptor != ir::none)
    descriptor_ = &tasks_.front().chain->descriptors[start.descriptor];
}

void TimedChannel::connect(std::deque<TimedChannel>& channels) {
  const Image& image = stage_.image;
  for (const Route& route : image.streams[image.channels[id_].stream].routes) {
    if (route.sender != id_) continue;
    Path& path = paths_.emplace_back(Path{&route, {}});
    for (const int receiver : route.receivers) {
      path.receivers.push_back(&channels[receiver]);
      channels[receiver].senders_.push_back(this);
    }
  }
}

void TimedChannel::enqueue(const EncodedChain& chain, bool issues_token) {
  tasks_.push_back({&chain, issues_token});
  stage_.clock.wake(*this);
}

void TimedChannel::act() {
  if (is_port_) return;
  if (moving_ > 0) arrive();
  if (sends_) {
    if (advance()) send();
  } else if (!is_receiving_) {
    receive();
  }
}

bool TimedChannel::advance() {
  while (remaining_ == 0) {
    if (tasks_.empty() || budget_ < 0) {
      stage_.draw_rest(track_);
      return false;
    }
    if (descriptor_ == nullptr) {
      runs_left_ = tasks_.front().chain->runs;
      if (runs_left_ == 0) {
        finish_task();
        continue;
      }
      descriptor_ = tasks_.front().chain->descriptors.data();
      is_first_of_task_ = true;
    }
    if (std::exchange(is_setting_up_, false)) {
      remaining_ = descriptor_->length;
      if (remaining_ > 0) break;
      --budget_;
      finish_descriptor();
      continue;
    }
    const ir::Descriptor& source = *descriptor_->source;
    if (const auto& use = source.acquire;
        use && !stage_.try_lock(use->lock, use->amount, use->exact, *this, track_, &source.where))
      return false;
    is_setting_up_ = true;
    const ChipTable& chip = stage_.chip;
    if (std::exchange(is_first_of_task_, false) && source.host != ir::none) {
      draw(Activity::transfer);
      stage_.sleep_cycles(*this, sends_ ? chip.ddr_read_cycles : chip.ddr_write_cycles,
                          Cause::sequence);
    } else {
      draw(sends_ ? Activity::transfer : Activity::wait_for_data);
      stage_.sleep_cycles(*this, chip.descriptor_cycles, Cause::stream);
    }
    return false;
  }
  return true;
}

void TimedChannel::finish_descriptor() {
  const ir::Descriptor& source = *descriptor_->source;
  stage_.draw_rest(track_);
  if (const auto& use = source.release) stage_.give_lock(use->lock, use->amount);
  if (source.next == ir::none && --runs_left_ == 0) return finish_task();
  descriptor_ = &tasks_.front().chain->descriptors[std::max(source.next, 0)];
}

void TimedChannel::finish_task() {
  if (tasks_.front().issues_token) stage_.set(tokens, tokens.value + 1);
  tasks_.pop_front();
  descriptor_ = nullptr;
}

void TimedChannel::wake_senders() {
  for (TimedChannel* sender : senders_) {
    if (sender->is_port_) {
      stage_.set(sender->port_users_, 0);
    } else {
      stage_.clock.wake(*sender);
    }
  }
}

void TimedChannel::receive() {
  const std::int64_t before = in_flight_;
  while (advance()) {
    const std::int64_t bytes = std::min(in_flight_, remaining_);
    if (bytes == 0) {
      draw(Activity::wait_for_data);
      break;
    }
    if (stage_.drawing != nullptr) stage_.drawing->add_bytes(track_, bytes);
    in_flight_ -= bytes;
    if ((remaining_ -= bytes) == 0) finish_descriptor();
  }
  if (remaining_ > 0 || in_flight_ < before) wake_senders();
}

bool TimedChannel::open_path() {
  const auto& packet = descriptor_->source->packet;
  const auto path = std::ranges::find_if(paths_, [&](const Path& candidate) {
    return !candidate.route->packet_id || (packet && packet->id == candidate.route->packet_id);
  });
  if (path == paths_.end()) return false;
  // A packet that an earlier call began has sent its header.
  const bool has_header = packet && remaining_ == descriptor_->length &&
                          (!path->route->packet_id || path->route->keep_header);
  for (const TimedChannel* receiver : path->receivers) {
    if (receiver->taken_by_ != nullptr || (has_header && receiver->in_flight_ >= held_bytes))
      return false;
  }
  for (TimedChannel* receiver : path->receivers) {
    receiver->taken_by_ = this;
    if (!has_header) continue;
    receiver->in_flight_ += stream_word;
    stage_.clock.wake(*receiver);
  }
  path_ = &*path;
  return true;
}

std::int64_t TimedChannel::sendable() const {
  std::int64_t direct = remaining_, room = held_bytes;
  for (const TimedChannel* receiver : path_->receivers) {
    direct = std::min(direct, receiver->remaining_ - receiver->in_flight_);
    room = std::min(room, held_bytes - receiver->in_flight_);
  }
  if (direct > 0) return direct;
  // The words that a blocked stream holds matter only if they let a descriptor finish.
  if (remaining_ <= room) return remaining_;
  for (const TimedChannel* receiver : path_->receivers) {
    if (receiver->is_port_) return room;
    const std::int64_t missing = receiver->remaining_ - receiver->in_flight_;
    if (missing > 0 && missing <= room) return missing;
  }
  return 0;
}

double TimedChannel::ddr_load(std::int64_t bytes) {
  const double waste = stage_.chip.ddr_run_bytes / static_cast<double>(descriptor_->walk.run);
  stage_.ddr_bytes += bytes;
  if (waste > scattered_waste) stage_.scattered_ddr_bytes += bytes;
  return static_cast<double>(bytes) * (1 + waste);
}

void TimedChannel::send() {
  if (path_ != nullptr || open_path()) moving_ = std::max<std::int64_t>(sendable(), 0);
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
    if (receiver->remaining_ == 0) continue;
    count_if_on_ddr(*receiver);
    receiver->is_receiving_ = true;
    receiver->draw(Activity::transfer);
  }
  if (ddr_ends > 0) return stage_.clock.sleep_on_ddr(*this, load, ddr_ends);
  stage_.sleep_cycles(*this, static_cast<double>(moving_) / stage_.chip.stream_bytes_per_cycle,
                      Cause::stream);
}

void TimedChannel::arrive() {
  const std::int64_t bytes = std::exchange(moving_, 0);
  if (stage_.drawing != nullptr) stage_.drawing->add_bytes(track_, bytes);
  budget_ -= bytes;
  remaining_ -= bytes;
  for (TimedChannel* receiver : path_->receivers) {
    receiver->in_flight_ += bytes;
    if (remaining_ == 0) {
      receiver->taken_by_ = nullptr;
      if (receiver->senders_.size() > 1) receiver->wake_senders();
    }
    if (receiver->is_port_) {
      stage_.set(receiver->port_users_, 0);
    } else if (std::exchange(receiver->is_receiving_, false)) {
      receiver->receive();
    } else {
      stage_.clock.wake(*receiver);
    }
  }
  if (remaining_ > 0) return;
  path_ = nullptr;
  finish_descriptor();
}

bool TimedChannel::put_word(Party& core) {
  const std::vector<TimedChannel*>& receivers = paths_.front().receivers;
  if (std::ranges::any_of(receivers,
                          [](const TimedChannel* to) { return to->in_flight_ >= held_bytes; })) {
    Stage::wait_on(port_users_, core);
    return false;
  }
  for (TimedChannel* receiver : receivers) {
    receiver->in_flight_ += stream_word;
    stage_.set(receiver->port_users_, 0);
    stage_.clock.wake(*receiver);
  }
  return true;
}

bool TimedChannel::get_word(Party& core) {
  if (in_flight_ < stream_word) {
    Stage::wait_on(port_users_, core);
    return false;
  }
  in_flight_ -= stream_word;
  wake_senders();
  return true;
}

}  // namespace ironsand::timing
