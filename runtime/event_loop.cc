#include "runtime/event_loop.h"

#include <glog/logging.h>

#include <chrono>

namespace ballast {

void EventLoop::CheckOnLoop() const {
  CHECK(pthread_equal(thread_, pthread_self())) << "loop-only code ran on another thread";
}

Subscription EventLoop::RunInBackground(std::function<void()> work, std::function<void()> on_done) {
  struct Task {
    std::function<void()> work;
    std::function<void()> on_done;
    Subscription thread;
  };
  const auto task = std::make_shared<Task>(std::move(work), std::move(on_done));
  task->thread = StartThread([this, &work = task->work, weak = std::weak_ptr(task)] {
    work();
    Post([weak] {
      if (const auto done = weak.lock()) done->on_done();
    });
  });
  return task;
}

// Stops after a time slice, so that thousands of due timers cannot keep I/O waiting.
void EventLoop::RunDueTimers() {
  constexpr std::chrono::milliseconds kSlice{5};
  const Instant started = now();
  alarm_at_ = Instant::min();
  while (!timers_.empty() && timers_.begin()->first <= started && now() - started < kSlice) {
    Timer* timer = timers_.begin()->second;
    timer->Cancel();
    const std::function<void()> callback = timer->callback_;
    callback();
  }
  alarm_at_ = Instant::max();
  if (!timers_.empty()) SetAlarm(alarm_at_ = timers_.begin()->first);
}

void Timer::FireAt(Instant due) {
  Cancel();
  due_ = due;
  position_ = loop_.timers_.emplace_hint(loop_.timers_.end(), due, this);
  if (due < loop_.alarm_at_) loop_.SetAlarm(loop_.alarm_at_ = due);
}

void Timer::Cancel() {
  loop_.CheckOnLoop();
  if (pending()) loop_.timers_.erase(std::exchange(position_, loop_.timers_.end()));
}

}  // namespace ballast
