#pragma once

#include <algorithm>
#include <random>

#include "api/time.h"

namespace ballast {

// A uniformly random duration, to keep many callers from acting in step.
[[nodiscard]] inline Duration RandomBetween(Duration low, Duration high) {
  thread_local std::mt19937_64 generator{std::random_device{}()};
  return Duration{std::uniform_int_distribution(low.count(), high.count())(generator)};
}

// Waits that double after each failure, up to a cap that keeps recovery prompt.
class Backoff {
 public:
  // `asked` is the server's Retry-After, which is honoured up to a minute.
  Duration Next(Duration asked = {}) {
    constexpr Duration kMaxDuration = std::chrono::seconds{8};
    constexpr Duration kMaxRetryAfter = std::chrono::minutes{1};
    const Duration wait = RandomBetween(ceiling_ / 2, ceiling_);
    ceiling_ = std::min(ceiling_ * 2, kMaxDuration);
    return std::max(wait, std::min(asked, kMaxRetryAfter));
  }
  void Reset() { *this = {}; }

 private:
  Duration ceiling_ = std::chrono::milliseconds{500};
};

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
