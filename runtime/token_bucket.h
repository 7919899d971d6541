#pragma once

#include <algorithm>
#include <chrono>

#include "api/time.h"

namespace ballast {

class TokenBucket {
 public:
  TokenBucket(double per_second, double burst, Instant now)
      : per_second_(per_second), burst_(burst), tokens_(burst), filled_at_(now) {}

  bool TryTake(Instant now) {
    tokens_ = std::min(burst_, tokens_ + Seconds(now - filled_at_) * per_second_);
    filled_at_ = now;
    if (tokens_ < 1) return false;
    tokens_ -= 1;
    return true;
  }

  // When a TryTake that has just failed will succeed.
  [[nodiscard]] Instant NextAt() const {
    const std::chrono::duration<double> wait{(1 - tokens_) / per_second_};
    return filled_at_ + std::chrono::ceil<Duration>(wait);
  }

 private:
  double per_second_;
  double burst_;
  double tokens_;
  Instant filled_at_;
};

}  // namespace ballast
