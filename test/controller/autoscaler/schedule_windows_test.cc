// The recommender's schedules in the zones of the real database.
#include <gtest/gtest.h>

#include "recommender/bounds.h"
#include "runtime/time_zone.h"

namespace ballast {
namespace {

// The stretches of a schedule's windows, in UTC, found by asking every five minutes for two days.
std::string WindowsFrom(const std::string& day, const char* zone, const char* start,
                        const char* end) {
  AutoscalerSpec spec;
  spec.schedules.push_back(
      {"window", *Cron::Parse(start), *Cron::Parse(end), *LoadTimeZone(zone), 5});
  const Timestamp first = *ParseTimestamp(day + "T00:00:00Z");
  std::string windows;
  bool open = false;
  for (Timestamp time = first; time < first + std::chrono::days{2};
       time += std::chrono::minutes{5}) {
    if ((recommender::BoundsAt(spec, time).bounds.min == 5) == open) continue;
    open = !open;
    windows += (open ? "[" : " ") + FormatTimestamp(time).substr(8, 8) + (open ? "" : ")");
  }
  return windows;
}

TEST(ScheduleWindowsTest, FollowTheLocalClock) {
  // Berlin skips 02:00 to 03:00 on 29 March 2026, and repeats it on 25 October, both at 01:00 UTC.
  const struct {
    const char* name;
    const char* day;
    const char* zone;
    const char* start;
    const char* end;
    const char* windows;
  } cases[] = {
      {"office hours move with summer time", "2026-03-28", "Europe/Berlin", "0 9 * * *",
       "0 17 * * *", "[28T08:00 28T16:00)[29T07:00 29T15:00)"},
      {"a night over midnight is an hour shorter", "2026-03-28", "Europe/Berlin", "0 22 * * sat",
       "0 6 * * sun", "[28T21:00 29T04:00)"},
      {"or an hour longer", "2026-10-24", "Europe/Berlin", "0 22 * * sat", "0 6 * * sun",
       "[24T20:00 25T05:00)"},
      {"a skipped start happens at the skip", "2026-03-29", "Europe/Berlin", "30 2 * * *",
       "0 4 * * *", "[29T01:00 29T02:00)[30T00:30 30T02:00)"},
      {"and so does a skipped end", "2026-03-29", "Europe/Berlin", "30 1 * * sun", "30 2 * * sun",
       "[29T00:30 29T01:00)"},
      {"a window inside the skip never opens", "2026-03-29", "Europe/Berlin", "10 2 * * *",
       "50 2 * * *", "[30T00:10 30T00:50)"},
      {"a window inside the repeat opens once", "2026-10-25", "Europe/Berlin", "10 2 * * *",
       "50 2 * * *", "[25T00:10 25T00:50)[26T01:10 26T01:50)"},
      {"west of Greenwich", "2026-11-01", "America/New_York", "30 1 * * sun", "0 3 * * sun",
       "[01T05:30 01T08:00)"},
      {"a change of half an hour", "2026-10-03", "Australia/Lord_Howe", "0 1 * * sun",
       "0 3 * * sun", "[03T14:30 03T16:00)"},
      {"the weekday is the local one", "2026-06-07", "Asia/Kathmandu", "0 0 * * mon", "0 0 * * tue",
       "[07T18:15 08T18:15)"},
      {"beyond the database's listed changes", "2050-07-01", "Europe/Berlin", "0 9 1 * *",
       "0 10 1 * *", "[01T07:00 01T08:00)"},
  };
  for (const auto& each : cases)
    EXPECT_EQ(WindowsFrom(each.day, each.zone, each.start, each.end), each.windows) << each.name;
}

}  // namespace
}  // namespace ballast
