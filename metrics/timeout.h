#pragma once

#include <chrono>

#include "api/reading.h"
#include "api/time.h"

namespace ballast::metrics {

inline constexpr std::chrono::seconds kDefaultMetricsTimeout{30};

// If a retry waits longer than this in our own queue, the failure before it no longer counts.
inline constexpr std::chrono::seconds kMaxWaitAfterFailure{2};

[[nodiscard]] inline MetricError QueuedError() {
  return {MetricError::Kind::kQueued, "its query is waiting for its turn behind other requests"};
}

// Whether a request that has waited this long is late, beside the time that the last one took. Its
// answer is still used, but until then the last value is stale and must not shrink a workload. So a
// long timeout hides no outage, and a source that is always slow is never late.
[[nodiscard]] inline bool IsLate(Duration waited, Duration last_took) {
  return waited > last_took + std::chrono::seconds{10};
}

// Whether a reading that we hold may keep an earlier one out. Servers behind one Service can be
// minutes apart, but a time from a clock that was wrong must not keep out all that follow.
[[nodiscard]] inline bool IsCredible(Timestamp held, Timestamp now) {
  return held <= now + std::chrono::minutes{1};
}

}  // namespace ballast::metrics
