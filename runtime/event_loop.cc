#include "runtime/event_loop.h"

#include <pplx/threadpool.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace ballast {
namespace {

boost::asio::io_service& Service() {
  static boost::asio::io_service& service = []() -> auto& {
    crossplat::threadpool::initialize_with_threads(1);
    return crossplat::threadpool::shared_instance().service();
  }
  ();
  return service;
}

}  // namespace

void Post(std::function<void()> work) { boost::asio::post(Service(), std::move(work)); }

// All pending timers, behind one alarm.
class Timer::Schedule {
 public:
  static Schedule& Get() {
    // Never destroyed: the loop's thread may still be running while the process exits.
    static auto& schedule = *new Schedule;
    return schedule;
  }

  Queue::iterator Add(Timer* timer) {
    const auto position = queue_.emplace_hint(queue_.end(), timer->due_, timer);
    if (timer->due_ < alarm_at_) SetAlarm(timer->due_);
    return position;
  }

  void Remove(Queue::iterator position) { queue_.erase(position); }

 private:
  void SetAlarm(Instant at) {
    alarm_at_ = at;
    alarm_.expires_at(at);
    alarm_.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) RunDue();
    });
  }

  // Stops after a slice of time, so that thousands of due timers cannot keep I/O waiting.
  void RunDue() {
    constexpr std::chrono::milliseconds kSlice{5};
    const Instant started = SteadyNow();
    alarm_at_ = Instant::min();
    while (!queue_.empty() && queue_.begin()->first <= started && SteadyNow() - started < kSlice) {
      Timer* timer = queue_.begin()->second;
      timer->Cancel();
      const std::function<void()> callback = timer->callback_;
      callback();
    }
    alarm_at_ = Instant::max();
    if (!queue_.empty()) SetAlarm(queue_.begin()->first);
  }

  Queue queue_;
  boost::asio::steady_timer alarm_{Service()};
  Instant alarm_at_ = Instant::max();
};

void Timer::FireAt(Instant due) {
  Cancel();
  due_ = due;
  position_ = Schedule::Get().Add(this);
  pending_ = true;
}

void Timer::Cancel() {
  if (std::exchange(pending_, false)) Schedule::Get().Remove(position_);
}

}  // namespace ballast
