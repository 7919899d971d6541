#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "api/time.h"

namespace ballast {

using LocalMinute = std::chrono::local_time<std::chrono::minutes>;

// The rules of one time zone.
class TimeZone {
 public:
  // The two are equal unless the clocks go back over that minute. A minute that the clocks skip
  // happens at the moment of the skip.
  struct Occurrences {
    Timestamp first;
    Timestamp last;
  };

  virtual ~TimeZone() = default;
  [[nodiscard]] virtual LocalMinute ToLocal(Timestamp time) const = 0;
  [[nodiscard]] virtual Occurrences ToMoments(LocalMinute minute) const = 0;
};

// A five-field cron expression: minute, hour, day of month, month, day of week.
class Cron {
 public:
  // Ordered by moment and then by the clock's reading, which tells skipped minutes apart.
  struct Firing {
    Timestamp at;
    LocalMinute local;

    auto operator<=>(const Firing&) const = default;
  };

  // Refuses an expression that would never fire, such as the 30th of February.
  static Result<Cron> Parse(std::string_view text);

  // In an hour that repeats, an expression for every hour fires both times, and any other once.
  [[nodiscard]] Firing LatestAtOrBefore(Timestamp time, const TimeZone& zone) const;
  [[nodiscard]] Firing FirstAfter(Timestamp time, const TimeZone& zone) const;

  bool operator==(const Cron&) const = default;

 private:
  using Field = std::bitset<60>;

  // The days on which it fires, as bits from 1, in the month that many after the start of year 0.
  [[nodiscard]] std::uint64_t DaysIn(int month) const;
  [[nodiscard]] std::chrono::local_days ScanDays(std::chrono::local_days from, int step) const;
  // The first matching minute from `from` on, going by `step` of 1 or -1.
  [[nodiscard]] LocalMinute Scan(LocalMinute from, int step) const;
  [[nodiscard]] Firing Nearest(Timestamp time, const TimeZone& zone, int step) const;

  Field minutes_;
  Field hours_;
  Field days_;
  Field months_;
  Field weekdays_;
  bool either_day_ = false;  // Both day fields are restricted, and then one of them is enough.
};

// Replaces the replica bounds from each firing of `start` to the next of `end`.
struct Schedule {
  std::string name;
  Cron start;
  Cron end;
  std::shared_ptr<const TimeZone> zone;  // One object for each zone.
  std::optional<int> min_replicas;
  std::optional<int> max_replicas;
  std::string problem;  // If set, this schedule alone is ignored.

  bool operator==(const Schedule&) const = default;
};

}  // namespace ballast
