#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <random>
#include <utility>

#include "runtime/event_loop.h"

namespace ballast::test {

// An event loop whose clock moves only when the test says so. It belongs to the thread that made
// it.
class ManualLoop final : public EventLoop {
 public:
  static constexpr Timestamp kStartTime = std::chrono::sys_days{std::chrono::year{2027} / 1 / 4};

  explicit ManualLoop(int seed = 1) : random_(seed) {}

  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] Timestamp system_time() const override {
    return kStartTime + OnWallClock(now_ - kStart);
  }
  Duration RandomBetween(Duration low, Duration high) override {
    return Duration{std::uniform_int_distribution(low.count(), high.count())(random_)};
  }
  void Post(std::function<void()> work) override {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(work));
  }

  // Runs everything that falls due in that time, each at its own moment. With no time, it runs what
  // is due now, and whatever that makes due now.
  void Run(Duration time = {}) {
    const Instant end = now_ + time;
    for (RunPosted(); alarm_ <= end; RunPosted()) {
      now_ = std::max(now_, std::exchange(alarm_, Instant::max()));
      RunDueTimers();
    }
    now_ = std::max(now_, end);  // A callback may have skipped past it.
  }

  // Moves the clock and runs nothing, as when a process is paused.
  void Skip(Duration time) { now_ += time; }

 private:
  // Far from zero, which the product takes for "never".
  static constexpr Instant kStart{std::chrono::days{1000}};

  void SetAlarm(Instant at) override { alarm_ = at; }
  Subscription StartThread(std::function<void()> work) override {
    work();
    return nullptr;
  }

  void RunPosted() {
    for (std::unique_lock lock(mutex_); !posted_.empty(); lock.lock()) {
      const std::function<void()> work = std::move(posted_.front());
      posted_.pop_front();
      lock.unlock();
      work();
    }
  }

  Instant now_ = kStart;
  Instant alarm_ = Instant::max();
  std::mt19937_64 random_;
  std::mutex mutex_;  // Guards `posted_`.
  std::deque<std::function<void()>> posted_;
};

}  // namespace ballast::test
