#pragma once

#include <functional>
#include <future>
#include <map>

#include "api/time.h"

// The process has one event loop: the thread on which the HTTP library does its I/O. Everything in
// kube/, metrics/ and controller/ lives and runs there, so none of it needs a lock.
namespace ballast {

// Runs `work` on the loop, later. Safe on any thread.
void Post(std::function<void()> work);

// Runs `work` on the loop and waits for its result. Only for other threads.
template <typename Work>
auto RunOnLoop(Work work) {
  auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
  auto result = task->get_future();
  Post([task] { (*task)(); });
  return result.get();
}

// Lets another thread own an object that lives on the loop.
struct DeleteOnLoop {
  void operator()(auto* object) const {
    RunOnLoop([object] { delete object; });
  }
};
template <typename T>
using OnLoop = std::unique_ptr<T, DeleteOnLoop>;

[[nodiscard]] inline Instant SteadyNow() { return std::chrono::steady_clock::now(); }

// Calls back on the loop, unless it is cancelled or destroyed first. It is cheap enough to have one
// for each object, and may be destroyed by its own callback.
class Timer {
 public:
  explicit Timer(std::function<void()> callback) : callback_(std::move(callback)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  void FireAt(Instant due);
  void FireAfter(Duration delay) { FireAt(SteadyNow() + delay); }
  // Like FireAt, but an earlier pending time stands.
  void FireBy(Instant due) {
    if (!pending_ || due < due_) FireAt(due);
  }
  void Cancel();

  [[nodiscard]] bool pending() const { return pending_; }
  [[nodiscard]] Instant due() const { return due_; }

 private:
  class Schedule;
  using Queue = std::multimap<Instant, Timer*>;

  std::function<void()> callback_;
  Queue::iterator position_;
  Instant due_;
  bool pending_ = false;
};

}  // namespace ballast
