#include "api/schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <sstream>

#include "api/arithmetic.h"

namespace ballast {
namespace {

struct CronFieldRule {
  const char* title;
  int lowest;
  int highest;
  std::string_view names;  // Three letters each, from `lowest`.
};

constexpr auto kCronFields = std::to_array<CronFieldRule>({
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of week", 0, 7, "sunmontuewedthufrisat"},
});

std::optional<int> ParseCronNumber(std::string_view text, const CronFieldRule& rule) {
  for (std::size_t at = 0; at < rule.names.size(); at += 3) {
    if (rule.names.substr(at, 3) == text) return rule.lowest + static_cast<int>(at / 3);
  }
  return ParseNumber<int>(text);
}

// One of "*", "5", "1-5", each with an optional "/2".
bool AddCronRange(std::bitset<60>& field, std::string_view text, const CronFieldRule& rule) {
  const std::size_t slash = text.find('/');
  const bool stepped = slash != std::string_view::npos;
  const std::optional<int> step = stepped ? ParseCronNumber(text.substr(slash + 1), {}) : 1;
  text = text.substr(0, slash);
  std::optional<int> first = rule.lowest;
  std::optional<int> last = rule.highest;
  if (text != "*" && text != "?") {
    const std::size_t dash = text.find('-');
    first = ParseCronNumber(text.substr(0, dash), rule);
    if (dash != std::string_view::npos) {
      last = ParseCronNumber(text.substr(dash + 1), rule);
      // Sunday is both 0 and 7, so that "sat-sun" is a range.
      if (rule.highest == 7 && last == 0 && first > 0) last = 7;
    } else if (!stepped) {
      last = first;
    } else if (rule.highest == 7) {
      last = 6;  // "mon/2" ends with the week, and does not reach a second Sunday.
    }
  }
  if (!first || !last || step < 1 || step > rule.highest + 1 || first < rule.lowest ||
      last > rule.highest || first > last) {
    return false;
  }
  for (int value = *first; value <= *last; value += *step) field.set(value);
  return true;
}

constexpr int kMonthsInAYear = 12;

std::chrono::year_month MonthAt(int month) {
  return std::chrono::year{month / kMonthsInAYear} / (month % kMonthsInAYear + 1);
}

// Around a change of the clocks, their readings are out of order by at most this much.
constexpr std::chrono::minutes kMaxShift{120};

bool IsFarFromShift(Timestamp time, const TimeZone& zone) {
  return zone.ToLocal(time + 2 * kMaxShift) - zone.ToLocal(time - 2 * kMaxShift) == 4 * kMaxShift;
}

}  // namespace

Result<Cron> Cron::Parse(std::string_view text) {
  const auto invalid = [text](const std::string& why) {
    return Error{'"' + std::string(text) + "\" " + why};
  };
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
  std::istringstream words(lowered);
  Cron cron;
  const std::array fields = {&cron.minutes_, &cron.hours_, &cron.days_, &cron.months_,
                             &cron.weekdays_};
  std::array<std::string, fields.size()> parts;
  for (std::string& part : parts) words >> part;
  if (std::string extra; parts.back().empty() || words >> extra) {
    return invalid("does not have five fields: minute, hour, day of month, month and day of week");
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    std::istringstream ranges(parts[i] + ',');
    for (std::string range; std::getline(ranges, range, ',');) {
      if (!AddCronRange(*fields[i], range, kCronFields[i]))
        return invalid(std::string("has an invalid ") + kCronFields[i].title);
    }
  }
  if (cron.weekdays_[7]) cron.weekdays_.reset(7).set(0);
  const auto restricted = [](const std::string& part) { return part[0] != '*' && part[0] != '?'; };
  cron.either_day_ = restricted(parts[2]) && restricted(parts[4]);
  // Dates and weekdays repeat their pattern every 28 years.
  for (int month = 2000 * kMonthsInAYear; month < 2028 * kMonthsInAYear; ++month) {
    if (cron.DaysIn(month) != 0) return cron;
  }
  return invalid("names a date that never comes");
}

std::uint64_t Cron::DaysIn(int month) const {
  if (!months_[month % kMonthsInAYear + 1]) return 0;
  constexpr std::uint64_t kEveryWeek = 1 | 1 << 7 | 1 << 14 | 1 << 21 | 1 << 28 | 1ULL << 35;
  const unsigned first =
      std::chrono::weekday{std::chrono::local_days{MonthAt(month) / 1}}.c_encoding();
  const std::uint64_t by_weekday = weekdays_.to_ullong() * kEveryWeek >> first << 1;
  const std::uint64_t by_date = days_.to_ullong();
  const auto length = static_cast<unsigned>((MonthAt(month) / std::chrono::last).day());
  return (either_day_ ? by_date | by_weekday : by_date & by_weekday) & ((2ULL << length) - 1);
}

// By months, since a date may come only once in 28 years.
std::chrono::local_days Cron::ScanDays(std::chrono::local_days from, int step) const {
  const std::chrono::year_month_day date{from};
  const auto day = static_cast<unsigned>(date.day());
  int month = static_cast<int>(date.year()) * kMonthsInAYear +
              static_cast<int>(static_cast<unsigned>(date.month())) - 1;
  std::uint64_t days = DaysIn(month) & (step > 0 ? ~0ULL << day : (2ULL << day) - 1);
  while (days == 0) days = DaysIn(month += step);
  return std::chrono::local_days{MonthAt(month) /
                                 (step > 0 ? std::countr_zero(days) : 63 - std::countl_zero(days))};
}

LocalMinute Cron::Scan(LocalMinute from, int step) const {
  using std::chrono::floor;
  using std::chrono::minutes;
  while (true) {
    const auto day = floor<std::chrono::days>(from);
    const auto hour = floor<std::chrono::hours>(from);
    if (const auto firing = ScanDays(day, step); firing != day) {
      from = step > 0 ? LocalMinute{firing} : firing + std::chrono::days{1} - minutes{1};
    } else if (!hours_[(hour - day).count()]) {
      from = step > 0 ? hour + std::chrono::hours{1} : hour - minutes{1};
    } else if (!minutes_[(from - hour).count()]) {
      from += minutes{step};
    } else {
      return from;
    }
  }
}

Cron::Firing Cron::Nearest(Timestamp time, const TimeZone& zone, int step) const {
  const LocalMinute plain = Scan(zone.ToLocal(time) + std::chrono::minutes{step > 0 ? 1 : 0}, step);
  if (const Timestamp at = zone.ToMoments(plain).first;
      IsFarFromShift(time, zone) && IsFarFromShift(at, zone))
    return {at, plain};

  constexpr std::size_t kHoursInADay = 24;
  std::optional<Firing> best;
  LocalMinute minute = Scan(zone.ToLocal(time) - step * kMaxShift, step);
  for (; !best || step * (minute - best->local) <= kMaxShift;
       minute = Scan(minute + std::chrono::minutes{step}, step)) {
    const TimeZone::Occurrences moments = zone.ToMoments(minute);
    for (const Timestamp at :
         {moments.first, hours_.count() == kHoursInADay ? moments.last : moments.first}) {
      const Firing firing{at, minute};
      if ((at > time) == (step > 0) && (!best || (firing < *best) == (step > 0))) best = firing;
    }
  }
  return *best;
}

Cron::Firing Cron::LatestAtOrBefore(Timestamp time, const TimeZone& zone) const {
  return Nearest(time, zone, -1);
}

Cron::Firing Cron::FirstAfter(Timestamp time, const TimeZone& zone) const {
  return Nearest(time, zone, 1);
}

}  // namespace ballast
