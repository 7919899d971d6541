#include "api/schedule.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace ballast {
namespace {

class GreenwichZone final : public TimeZone {
 public:
  [[nodiscard]] LocalMinute ToLocal(Timestamp time) const override {
    return LocalMinute{std::chrono::floor<std::chrono::minutes>(time.time_since_epoch())};
  }
  [[nodiscard]] Occurrences ToMoments(LocalMinute minute) const override {
    const Timestamp time{minute.time_since_epoch()};
    return {time, time};
  }
};

TEST(CronTest, FindsTheFiringsOnEitherSide) {
  const Timestamp wednesday = *ParseTimestamp("2026-04-15T10:30:00Z");
  const struct {
    const char* cron;
    const char* latest;
    const char* next;
  } cases[] = {
      {"* * * * *", "2026-04-15T10:30", "2026-04-15T10:31"},
      {"30 10 * * *", "2026-04-15T10:30", "2026-04-16T10:30"},
      {"*/20 * * * *", "2026-04-15T10:20", "2026-04-15T10:40"},
      {"5/20 * * * *", "2026-04-15T10:25", "2026-04-15T10:45"},
      {"0 8-18/4 * * *", "2026-04-15T08:00", "2026-04-15T12:00"},
      {"00 09,17 * * *", "2026-04-15T09:00", "2026-04-15T17:00"},
      {" 0\t0  * * * \r\n", "2026-04-15T00:00", "2026-04-16T00:00"},
      {"0 12 ? * MON-Tue", "2026-04-14T12:00", "2026-04-20T12:00"},
      {"0 0 * * 0", "2026-04-12T00:00", "2026-04-19T00:00"},
      {"0 0 * * 7", "2026-04-12T00:00", "2026-04-19T00:00"},
      {"0 0 * * sat-sun", "2026-04-12T00:00", "2026-04-18T00:00"},
      {"0 0 * * fri/2", "2026-04-10T00:00", "2026-04-17T00:00"},
      {"0 0 31 * *", "2026-03-31T00:00", "2026-05-31T00:00"},
      {"59 23 31 dec *", "2025-12-31T23:59", "2026-12-31T23:59"},
      {"0 0 29 2 *", "2024-02-29T00:00", "2028-02-29T00:00"},
      {"0 0 29 2 */7", "2004-02-29T00:00", "2032-02-29T00:00"},
      // With both days restricted either is enough, unless one begins with a star.
      {"0 0 14 * fri", "2026-04-14T00:00", "2026-04-17T00:00"},
      {"0 0 */2 * fri", "2026-04-03T00:00", "2026-04-17T00:00"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.cron);
    const Result<Cron> cron = Cron::Parse(each.cron);
    ASSERT_TRUE(cron) << cron.error().message;
    EXPECT_THAT(FormatTimestamp(cron->LatestAtOrBefore(wednesday, GreenwichZone()).at),
                testing::StartsWith(each.latest));
    EXPECT_THAT(FormatTimestamp(cron->FirstAfter(wednesday, GreenwichZone()).at),
                testing::StartsWith(each.next));
  }
}

TEST(CronTest, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "five fields"},
      {"@daily", "five fields"},
      {"0 0 9 * * *", "five fields"},
      {"60 * * * *", "invalid minute"},
      {"-1 * * * *", "invalid minute"},
      {"*/0 * * * *", "invalid minute"},
      {"*/ * * * *", "invalid minute"},
      {"1,,2 * * * *", "invalid minute"},
      {"1, * * * *", "invalid minute"},
      {"99999999999 * * * *", "invalid minute"},
      {"0 24 * * *", "invalid hour"},
      {"0 22-2 * * *", "invalid hour"},
      {"0 0 0 * *", "invalid day of month"},
      {"0 0 L * *", "invalid day of month"},
      {"0 0 * 13 *", "invalid month"},
      {"0 0 * * 8", "invalid day of week"},
      {"0 0 * * mon#1", "invalid day of week"},
      {"0 0 30 feb *", "never comes"},
  };
  for (const auto& [text, complaint] : cases) {
    const Result<Cron> cron = Cron::Parse(text);
    ASSERT_FALSE(cron) << text;
    EXPECT_THAT(cron.error().message, testing::HasSubstr(complaint));
  }
}

RC_GTEST_PROP(CronTest, NoFiringLiesBetweenTheLatestAndTheNext, ()) {
  const auto pick = [](const std::vector<std::string>& fields) {
    return *rc::gen::elementOf(fields) + ' ';
  };
  const Cron cron = *Cron::Parse(pick({"0", "*/25", "10-12"}) + pick({"*", "0", "9-17/4", "23"}) +
                                 pick({"*", "1", "29", "*/10"}) + pick({"*", "2", "nov-dec"}) +
                                 pick({"*", "mon-fri", "sun"}));
  const Timestamp time{std::chrono::seconds{
      *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1'700'000'000, 2'000'000'000))}};
  const GreenwichZone zone;
  const Timestamp latest = cron.LatestAtOrBefore(time, zone).at;
  const Timestamp next = cron.FirstAfter(time, zone).at;
  RC_ASSERT(latest <= time && time < next);
  RC_ASSERT(cron.FirstAfter(latest, zone).at == next);
  RC_ASSERT(cron.LatestAtOrBefore(next - std::chrono::seconds{1}, zone).at == latest);
}

}  // namespace
}  // namespace ballast
