#include "controller/autoscaler/scale_write_limiter.h"

namespace ballast::controller {

Subscription ScaleWriteLimiter::TryEnter() {
  if (entered_ >= max_ || (!admitting_ && !(rising_.empty() && falling_.empty()))) return nullptr;
  ++entered_;
  return OnUnsubscribe([this] {
    --entered_;
    timer_.FireBy({});
  });
}

Subscription ScaleWriteLimiter::Wait(bool rising, std::function<void()> retry) {
  auto& queue = rising ? rising_ : falling_;
  const auto position = queue.insert(queue.end(), std::move(retry));
  if (entered_ < max_) timer_.FireBy({});
  return OnUnsubscribe([&queue, position] { queue.erase(position); });
}

void ScaleWriteLimiter::Admit() {
  admitting_ = true;
  while (entered_ < max_ && !(rising_.empty() && falling_.empty())) {
    const std::function<void()> retry = (rising_.empty() ? falling_ : rising_).front();
    retry();
  }
  admitting_ = false;
}

}  // namespace ballast::controller
