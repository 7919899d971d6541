#pragma once

#include <list>

#include "runtime/event_loop.h"
#include "runtime/subscription.h"

namespace ballast::controller {

// Caps the changes of count that are under way. Those who wait hold no decision: they are woken to
// decide again, scale-ups first, so that no count is written from old inputs. Loop only.
class ScaleWriteLimiter {
 public:
  explicit ScaleWriteLimiter(int most) : max_(most) {}

  // A slot, or null if none is free or others have a better right to it.
  [[nodiscard]] Subscription TryEnter();

  // `retry` must call TryEnter at once if it still wants to, and drop this registration.
  [[nodiscard]] Subscription Wait(bool rising, std::function<void()> retry);

  [[nodiscard]] bool idle() const { return entered_ == 0; }

 private:
  void Admit();

  int max_;
  int entered_ = 0;
  bool admitting_ = false;
  std::list<std::function<void()>> rising_;
  std::list<std::function<void()>> falling_;
  Timer timer_{[this] { Admit(); }};
};

}  // namespace ballast::controller
