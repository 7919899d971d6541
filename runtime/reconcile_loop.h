#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/event_loop.h"

namespace ballast {

// Decides when one reconcile function runs; every controller is driven by it. Requests are merged,
// so the earliest counts and one run serves them all. Loop only.
class ReconcileLoop {
 public:
  // It starts inactive.
  ReconcileLoop(EventLoop& loop, std::function<void()> reconcile)
      : reconcile_(std::move(reconcile)), timer_(loop, [this] { RunNow(); }) {}

  // While inactive it drops requests. Becoming active enqueues a reconcile.
  void SetActive(bool active) {
    if (std::exchange(active_, active) != active) active ? Enqueue() : timer_.Cancel();
  }

  void Enqueue(Duration delay = {}) { EnqueueAt(timer_.loop().now() + delay); }
  void EnqueueAt(Instant due) {
    if (active_) timer_.FireBy(std::max(due, not_before_));
  }

  // Reconciles at once, which also serves any pending request.
  void RunNow() {
    timer_.Cancel();
    deferred_ = blocked_;
    if (active_ && !blocked_) reconcile_();
  }

  // Requests made from now on run no earlier than `time`.
  void RateLimitUntil(Instant time) { not_before_ = time; }

  // While a reconcile's own write is under way, a request that falls due waits for Unblock.
  void Block() { blocked_ = true; }
  void Unblock() {
    blocked_ = false;
    if (std::exchange(deferred_, false)) Enqueue();
  }

  [[nodiscard]] bool active() const { return active_; }
  // When the latest request was due.
  [[nodiscard]] Instant due() const { return timer_.due(); }

 private:
  std::function<void()> reconcile_;
  Timer timer_;
  Instant not_before_;
  bool active_ = false;
  bool blocked_ = false;
  bool deferred_ = false;
};

}  // namespace ballast
