#include "timing/clock.hpp"

#include <algorithm>
#include <limits>

namespace ironsand::timing {

void Clock::wake(Party& party) {
  if (party.state_ != Party::State::waiting) return;
  party.state_ = Party::State::awake;
  awake_.push_back(&party);
}

void Clock::sleep(Party& party, double nanoseconds, Cause cause) {
  party.state_ = Party::State::asleep;
  party.due_ = now_.after(nanoseconds, cause);
  alarms_.push({party.due_.time, order_++, &party});
}

void Clock::sleep_on_ddr(Party& party, double bytes, int ends) {
  bring_ddr_up_to(now_.time);
  party.state_ = Party::State::asleep;
  party.due_ = now_;
  party.ddr_limited_before_ = ddr_limited_;
  ddr_ends_ += ends;
  ddr_alarms_.push({ddr_bytes_ + bytes, order_++, &party, ends});
}

void Clock::bring_ddr_up_to(double time) {
  if (ddr_ends_ > 0) {
    ddr_bytes_ += (time - ddr_time_) * ddr_share();
    if (ddr_share() < stream_rate_) ddr_limited_ += time - ddr_time_;
  }
  ddr_time_ = time;
}

Party& Clock::end_ddr_sleep(double time) {
  bring_ddr_up_to(time);
  const Alarm alarm = ddr_alarms_.top();
  ddr_alarms_.pop();
  ddr_ends_ -= alarm.ends;
  Party& party = *alarm.party;
  const double taken = time - party.due_.time;
  const double limited = std::min(taken, ddr_limited_ - party.ddr_limited_before_);
  party.due_ = party.due_.after(limited, Cause::ddr).after(taken - limited, Cause::stream);
  party.due_.time = time;
  return party;
}

bool Clock::step() {
  Party* party = nullptr;
  if (!awake_.empty()) {
    party = awake_.front();
    awake_.pop_front();
    if (party->state_ != Party::State::awake) return true;
  } else {
    if (alarms_.empty() && ddr_alarms_.empty()) return false;
    const double ddr_due =
        ddr_alarms_.empty()
            ? std::numeric_limits<double>::infinity()
            : std::max(now_.time, ddr_time_ + (ddr_alarms_.top().at - ddr_bytes_) / ddr_share());
    if (alarms_.empty() || ddr_due < alarms_.top().at) {
      party = &end_ddr_sleep(ddr_due);
    } else {
      party = alarms_.top().party;
      alarms_.pop();
    }
    now_ = party->due_;
  }
  party->state_ = Party::State::acting;
  party->act();
  if (party->state_ == Party::State::acting) party->state_ = Party::State::waiting;
  return true;
}

}  // namespace ironsand::timing
