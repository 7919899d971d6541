#pragma once

#include <algorithm>
#include <chrono>

#include "runtime/event_loop.h"

namespace ballast {

// Exponential back-off with jitter, up to a cap that keeps recovery prompt.
class Backoff {
 public:
  // The server's Retry-After is honoured up to a minute.
  Duration Next(EventLoop& loop, Duration retry_after = {}) {
    constexpr Duration kMaxWait = std::chrono::seconds{8};
    constexpr Duration kMaxRetryAfter = std::chrono::minutes{1};
    const Duration wait = loop.RandomBetween(ceiling_ / 2, ceiling_);
    ceiling_ = std::min(ceiling_ * 2, kMaxWait);
    return std::max(wait, std::min(retry_after, kMaxRetryAfter));
  }
  void Reset() { *this = {}; }

 private:
  Duration ceiling_ = std::chrono::milliseconds{500};
};

}  // namespace ballast
