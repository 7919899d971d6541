#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "api/result.h"

namespace ballast {

using Duration = std::chrono::nanoseconds;

// A point on the monotonic clock. Windows, policies and deadlines use it, so that a jump of the
// wall clock cannot shorten them.
using Instant = std::chrono::steady_clock::time_point;

// A point on the cluster's wall clock, as written in objects and readings.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

// One moment on both clocks.
struct Now {
  Instant instant;
  Timestamp wall;

  [[nodiscard]] Timestamp WallAt(Instant other) const {
    return wall + std::chrono::round<Timestamp::duration>(other - instant);
  }
};

[[nodiscard]] inline double Seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// For comparing with a difference of timestamps: one of centuries would overflow as a Duration.
[[nodiscard]] inline Timestamp::duration OnWallClock(Duration duration) {
  return std::chrono::floor<Timestamp::duration>(duration);
}

// Reads a duration as Go writes it: "90s", "1m30s", "15.02s", "0".
Result<Duration> ParseDuration(std::string_view text);

// Writes a duration in the same form, to the millisecond.
[[nodiscard]] std::string FormatDuration(Duration duration);

// Reads RFC 3339, with or without a fraction and an offset.
[[nodiscard]] std::optional<Timestamp> ParseTimestamp(std::string_view text);

// Write RFC 3339, with whole seconds and with microseconds.
[[nodiscard]] std::string FormatTimestamp(Timestamp time);
[[nodiscard]] std::string FormatPreciseTimestamp(Timestamp time);

}  // namespace ballast
