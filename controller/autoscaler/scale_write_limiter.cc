#include "controller/autoscaler/scale_write_limiter.h"

namespace ballast::controller {

Registration StepGate::TryEnter() {
  if (entered_ >= max_ || (!admitting_ && !(rising_.empty() && falling_.empty()))) return nullptr;
  ++entered_;
  return OnDrop([this] {
    --entered_;
    timer_.FireBy({});
  });
}

Registration StepGate::Wait(bool rising, std::function<void()> retry) {
  auto& line = rising ? rising_ : falling_;
  const auto position = line.insert(line.end(), std::move(retry));
  if (entered_ < max_) timer_.FireBy({});
  return OnDrop([&line, position] { line.erase(position); });
}

void StepGate::Admit() {
  admitting_ = true;
  while (entered_ < max_ && !(rising_.empty() && falling_.empty())) {
    const std::function<void()> retry = (rising_.empty() ? falling_ : rising_).front();
    retry();
  }
  admitting_ = false;
}

}  // namespace ballast::controller
