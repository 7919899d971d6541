#pragma once

#include <list>

#include "runtime/event_loop.h"
#include "runtime/subscription.h"

namespace ballast::controller {

// Caps the scale writes that are under way. A waiter holds no decision: it is called to decide
// again, scale-ups first, so that no count is written from old inputs. Loop only.
class ScaleWriteLimiter {
 public:
  ScaleWriteLimiter(EventLoop& loop, int max) : max_(max), timer_(loop, [this] { Admit(); }) {}

  // A slot, or null if none is free or others are waiting.
  [[nodiscard]] Subscription TryEnter();

  // `retry` must call TryEnter at once if it still wants to, and drop this subscription.
  [[nodiscard]] Subscription Wait(bool rising, std::function<void()> retry);

  [[nodiscard]] bool idle() const { return entered_ == 0; }

 private:
  void Admit();

  int max_;
  int entered_ = 0;
  bool admitting_ = false;
  std::list<std::function<void()>> rising_;
  std::list<std::function<void()>> falling_;
  Timer timer_;
};

}  // namespace ballast::controller
