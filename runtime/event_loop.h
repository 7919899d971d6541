#pragma once

#include <pthread.h>

#include <functional>
#include <map>
#include <utility>

#include "api/time.h"
#include "runtime/subscription.h"

namespace ballast {

class Timer;

// The thread on which caches and controllers run, with its clock, timers and random numbers. Code
// marked "loop only" runs here and so needs no lock. Tests pass in a loop with a manual clock.
class EventLoop {
 public:
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  virtual ~EventLoop() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  // This machine's wall clock. Decisions use the cluster's: see kube::Client::now.
  [[nodiscard]] virtual Timestamp system_time() const = 0;

  // Runs `work` on the loop, later. Safe on any thread.
  virtual void Post(std::function<void()> work) = 0;

  // Runs `work` on another thread, and then `on_done` on the loop unless the result is dropped.
  // Dropping it waits for the work, and both functions are destroyed on the loop. Loop only.
  [[nodiscard]] Subscription RunInBackground(std::function<void()> work,
                                             std::function<void()> on_done);

  // Uniform, with both ends included. Loop only.
  [[nodiscard]] virtual Duration RandomBetween(Duration low, Duration high) = 0;

  // Aborts on any other thread.
  void CheckOnLoop() const;

 protected:
  EventLoop() = default;  // On the loop's thread.

  // Schedules one call of RunDueTimers, replacing any that is already scheduled.
  virtual void SetAlarm(Instant at) = 0;
  void RunDueTimers();
  // Dropping the result waits for the work to end.
  virtual Subscription StartThread(std::function<void()> work) = 0;

 private:
  friend class Timer;

  pthread_t thread_ = pthread_self();
  std::multimap<Instant, Timer*> timers_;
  Instant alarm_at_ = Instant::max();
};

// Calls back on the loop, unless it is cancelled or destroyed first. It is cheap enough to have one
// for each object, and may be destroyed by its own callback. Loop only.
class Timer {
 public:
  Timer(EventLoop& loop, std::function<void()> callback)
      : loop_(loop), callback_(std::move(callback)), position_(loop.timers_.end()) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  void FireAt(Instant due);
  void FireAfter(Duration delay) { FireAt(loop_.now() + delay); }
  // Like FireAt, but keeps an earlier pending time.
  void FireBy(Instant due) {
    if (!pending() || due < due_) FireAt(due);
  }
  void Cancel();

  [[nodiscard]] bool pending() const { return position_ != loop_.timers_.end(); }
  [[nodiscard]] Instant due() const { return due_; }
  [[nodiscard]] EventLoop& loop() const { return loop_; }

 private:
  friend class EventLoop;

  EventLoop& loop_;
  std::function<void()> callback_;
  std::multimap<Instant, Timer*>::iterator position_;
  Instant due_;
};

}  // namespace ballast
