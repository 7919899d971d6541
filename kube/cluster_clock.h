#pragma once

#include <chrono>

#include "runtime/event_loop.h"

namespace ballast::kube {

// The wall clock for the ages of readings and pods. It runs on the monotonic clock and follows
// the API server's, so that a wrong or stepped clock on our own node changes no decision.
class ClusterClock {
 public:
  explicit ClusterClock(const EventLoop& loop) : loop_(loop) {}

  [[nodiscard]] Now Read() const {
    const Instant instant = loop_.now();
    return {instant, anchor_.wall + OnWallClock(instant - anchor_.instant)};
  }

  // `date` is from the Date header of a response to a request sent at `sent`. The header has whole
  // seconds, and was written at some moment since then.
  void Observe(Timestamp date, Instant sent) {
    constexpr std::chrono::seconds kSlack{2};
    const Now now = Read();
    const auto round_trip = OnWallClock(now.instant - sent);
    if (now.wall < date - kSlack || now.wall > date + round_trip + kSlack) {
      anchor_ = {now.instant, date + std::chrono::milliseconds{500}};
    }
  }

 private:
  const EventLoop& loop_;
  Now anchor_{loop_.now(), loop_.system_time()};
};

}  // namespace ballast::kube
