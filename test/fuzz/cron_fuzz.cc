#include "runtime/time_zone.h"
#include "test/fuzz/fuzz.h"

void ballast::test::CheckInput(std::string_view input) {
  const Result<Cron> cron = Cron::Parse(input);
  if (!cron) return;
  static const auto zone = *LoadTimeZone("Europe/Berlin");
  // Just before the clocks go forward, and in the hour that repeats.
  for (const char* text : {"2026-03-29T00:59:30Z", "2026-10-25T01:30:00Z"}) {
    const Timestamp now = ParseTimestamp(text).value();
    const Cron::Firing latest = cron->LatestAtOrBefore(now, *zone);
    const Cron::Firing next = cron->FirstAfter(now, *zone);
    Require(latest.at <= now && now < next.at, "the firings lie on either side");
    Require(cron->FirstAfter(latest.at, *zone) == next, "no firing lies between them");
  }
}
