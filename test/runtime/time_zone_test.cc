#include "runtime/time_zone.h"

#include <gmock/gmock.h>

#include <chrono>
#include <utility>

namespace ballast {
namespace {

TEST(TimeZoneTest, AnHourlyExpressionFiresInBothOfARepeatedHour) {
  const auto berlin = *LoadTimeZone("Europe/Berlin");
  const Cron cron = *Cron::Parse("15 * * * *");
  Timestamp time = *ParseTimestamp("2026-10-24T23:15:00Z");
  for (int i = 0; i < 4; ++i) {
    const Timestamp next = cron.FirstAfter(time, *berlin).at;
    EXPECT_EQ(next - std::exchange(time, next), std::chrono::hours{1});
  }
}

TEST(TimeZoneTest, TakesOnlyNamesOfTheDatabase) {
  for (const char* name : {"UTC", "Etc/GMT+5", "America/Port-au-Prince"})
    EXPECT_TRUE(LoadTimeZone(name)) << name;
  for (const char* name :
       {"", "Europe", "Mars/Olympus", "localtime", "+02:00", "/etc/localtime", "Europe/../UTC"}) {
    EXPECT_FALSE(LoadTimeZone(name)) << name;
  }
}

TEST(TimeZoneTest, EverySpellingGivesOneObject) {
  EXPECT_EQ(*LoadTimeZone("Europe//Berlin"), *LoadTimeZone("Europe/Berlin"));
  EXPECT_EQ(*LoadTimeZone("Europe///Berlin"), *LoadTimeZone("Europe/Berlin"));
}

}  // namespace
}  // namespace ballast
