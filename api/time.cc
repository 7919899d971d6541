#include "api/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <utility>

namespace ballast {
namespace {

constexpr std::string_view kNumberCharacters = "0123456789.";

std::optional<double> NanosecondsPerUnit(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits = {{{"ns", 1},
                                                                          {"us", 1e3},
                                                                          {"\u00b5s", 1e3},
                                                                          {"\u03bcs", 1e3},
                                                                          {"ms", 1e6},
                                                                          {"s", 1e9},
                                                                          {"m", 60e9},
                                                                          {"h", 3600e9}}};
  for (const auto& [name, nanoseconds] : kUnits) {
    if (name == unit) return nanoseconds;
  }
  return std::nullopt;
}

// Removes the first `length` characters of `text`, or all that are left, and returns them.
std::string_view TakePrefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

// Whether `text` starts like `pattern`, in which '0' stands for any digit.
bool StartsLike(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char have, char want) {
    return want == '0' ? have >= '0' && have <= '9' : have == want;
  });
}

int DigitsAt(std::string_view text, std::size_t first, std::size_t count) {
  int value = 0;
  for (const char digit : text.substr(first, count)) value = value * 10 + (digit - '0');
  return value;
}

}  // namespace

Result<Duration> ParseDuration(std::string_view text) {
  const auto invalid = [text] {
    return Error{'"' + std::string(text) + "\" is not a duration such as 90s or 1m30s"};
  };
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest == "0") return Duration{};
  double total = 0;
  do {
    const std::string_view number = TakePrefix(rest, rest.find_first_not_of(kNumberCharacters));
    const auto unit = NanosecondsPerUnit(TakePrefix(rest, rest.find_first_of(kNumberCharacters)));
    double value = 0;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
    if (!unit || error != std::errc{} || end != number.end()) return invalid();
    total += value * *unit;
  } while (!rest.empty());
  constexpr double kMaxNanos = 9.2e18;
  if (total > kMaxNanos) return invalid();
  return Duration{std::llround(negative ? -total : total)};
}

std::string FormatDuration(Duration duration) {
  const std::chrono::hh_mm_ss parts{std::chrono::round<std::chrono::milliseconds>(duration)};
  std::string text = parts.is_negative() ? "-" : "";
  if (parts.hours().count() != 0) text += std::to_string(parts.hours().count()) + 'h';
  if (parts.minutes().count() != 0) text += std::to_string(parts.minutes().count()) + 'm';
  const double seconds = Seconds(parts.seconds() + parts.subseconds());
  if (seconds != 0 || text.empty()) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), seconds).ptr);
    text += 's';
  }
  return text;
}

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  namespace chrono = std::chrono;
  constexpr std::string_view kDateAndTime = "0000-00-00T00:00:00";
  if (!StartsLike(text, kDateAndTime)) return std::nullopt;
  const chrono::year_month_day date{chrono::year{DigitsAt(text, 0, 4)},
                                    chrono::month(DigitsAt(text, 5, 2)),
                                    chrono::day(DigitsAt(text, 8, 2))};
  if (!date.ok()) return std::nullopt;
  Timestamp time = chrono::sys_days{date} + chrono::hours{DigitsAt(text, 11, 2)} +
                   chrono::minutes{DigitsAt(text, 14, 2)} + chrono::seconds{DigitsAt(text, 17, 2)};
  text.remove_prefix(kDateAndTime.size());
  if (StartsLike(text, ".0")) {
    std::string fraction(TakePrefix(text, text.find_first_not_of("0123456789", 1)).substr(1));
    fraction.resize(6, '0');
    time += chrono::microseconds{DigitsAt(fraction, 0, 6)};
  }
  if (text == "Z") return time;
  if (text.size() != 6 || !(StartsLike(text, "+00:00") || StartsLike(text, "-00:00"))) {
    return std::nullopt;
  }
  const auto offset = chrono::hours{DigitsAt(text, 1, 2)} + chrono::minutes{DigitsAt(text, 4, 2)};
  return text[0] == '+' ? time - offset : time + offset;
}

std::string FormatTimestamp(Timestamp time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  const std::size_t size =
      std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &parts));
  // strftime leaves out the leading zeros of a year, such as that of Go's unset time.
  constexpr std::size_t kFullSize = std::string_view("0001-01-01T00:00:00Z").size();
  return std::string(kFullSize - std::min(size, kFullSize), '0') + text.data();
}

std::string FormatPreciseTimestamp(Timestamp time) {
  constexpr std::chrono::seconds kLeadingOne{1};  // Keeps the fraction's leading zeros.
  const auto fraction = time - std::chrono::floor<std::chrono::seconds>(time) + kLeadingOne;
  std::string text = FormatTimestamp(time);
  return text.insert(text.size() - 1, '.' + std::to_string(fraction.count()).substr(1));
}

}  // namespace ballast
