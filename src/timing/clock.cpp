#include "timing/clock.hpp"

#include <algorithm>
#include <limits>

namespace ironsand::timing {

void Clock::wake(Process& process) {
  if (process.state_ != Process::State::waiting) return;
  process.state_ = Process::State::awake;
  awake_.push_back(&process);
}

void Clock::sleep(Process& process, double nanoseconds, Cause cause) {
  process.state_ = Process::State::asleep;
  process.due_ = now_.after(nanoseconds, cause);
  alarms_.push({process.due_.time, order_++, &process});
}

void Clock::sleep_on_ddr(Process& process, double bytes, int ends) {
  bring_ddr_up_to(now_.time);
  process.state_ = Process::State::asleep;
  process.due_ = now_;
  process.ddr_limited_before_ = ddr_limited_;
  ddr_ends_ += ends;
  ddr_alarms_.push({ddr_bytes_ + bytes, order_++, &process, ends});
}

void Clock::bring_ddr_up_to(double time) {
  if (ddr_ends_ > 0) {
    ddr_bytes_ += (time - ddr_time_) * ddr_share();
    if (ddr_share() < stream_rate_) ddr_limited_ += time - ddr_time_;
  }
  ddr_time_ = time;
}

Process& Clock::end_ddr_sleep(double time) {
  bring_ddr_up_to(time);
  const Alarm alarm = ddr_alarms_.top();
  ddr_alarms_.pop();
  ddr_ends_ -= alarm.ends;
  Process& process = *alarm.process;
  const double taken = time - process.due_.time;
  const double limited = std::min(taken, ddr_limited_ - process.ddr_limited_before_);
  process.due_ = process.due_.after(limited, Cause::ddr).after(taken - limited, Cause::stream);
  process.due_.time = time;
  return process;
}

bool Clock::step() {
  Process* process = nullptr;
  if (!awake_.empty()) {
    process = awake_.front();
    awake_.pop_front();
    if (process->state_ != Process::State::awake) return true;
  } else {
    if (alarms_.empty() && ddr_alarms_.empty()) return false;
    const double ddr_due =
        ddr_alarms_.empty()
            ? std::numeric_limits<double>::infinity()
            : std::max(now_.time, ddr_time_ + (ddr_alarms_.top().at - ddr_bytes_) / ddr_share());
    if (alarms_.empty() || ddr_due < alarms_.top().at) {
      process = &end_ddr_sleep(ddr_due);
    } else {
      process = alarms_.top().process;
      alarms_.pop();
    }
    now_ = process->due_;
  }
  process->state_ = Process::State::acting;
  process->act();
  if (process->state_ == Process::State::acting) process->state_ = Process::State::waiting;
  return true;
}

}  // namespace ironsand::timing
