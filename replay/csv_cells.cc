#include "replay/csv_cells.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "api/arithmetic.h"
#include "replay/csv_lines.h"

namespace ballast::replay {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Reads a column in each of several ways. All that succeed must give the same result.
template <typename T, typename Ways, typename Read>
Result<std::vector<T>> ReadColumn(std::span<const Cell> cells, const Ways& ways, const Read& read,
                                  std::string_view if_unreadable, std::string_view if_ambiguous) {
  const auto complain = [&](std::size_t index, std::string_view complaint) {
    return Error{
        fmt::format("line {}: {} {}", cells[index].line, Quoted(cells[index].text), complaint)};
  };
  std::optional<std::vector<T>> found;
  std::size_t furthest = 0;
  for (const auto& way : ways) {
    std::vector<T> values;
    for (T value; values.size() < cells.size() && read(cells[values.size()].text, way, value);) {
      values.push_back(value);
    }
    furthest = std::max(furthest, values.size());
    if (values.size() < cells.size()) continue;
    if (found && *found != values) {
      return complain(std::ranges::mismatch(*found, values).in2 - values.begin(), if_ambiguous);
    }
    found = std::move(values);
  }
  if (!found) return complain(furthest, if_unreadable);
  return std::move(*found);
}

// One date format, with every time format that may follow it: spreadsheets leave out zero seconds
// and midnight in some rows only.
using TimeForm = std::vector<std::string>;

std::vector<TimeForm> TimeForms(const CsvOptions& options) {
  if (!options.time_format.empty()) return {{options.time_format}};
  std::vector<TimeForm> forms = {{}};  // The empty one is Unix time.
  for (const std::string date :
       {"%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y",
        "%d.%m.%y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"}) {
    TimeForm& form = forms.emplace_back();
    for (const char* time :
         {"T%H:%M:%E*S%Ez", " %H:%M:%E*S", "T%H:%M:%E*S", " %H:%M:%E*S %Ez", " %H:%M", "T%H:%M",
          "T%H:%M%Ez", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p", ""}) {
      form.push_back(date + time);
    }
  }
  return forms;
}

// Seconds, or thousandths or millionths or billionths of them: since 1973, their ranges are apart.
std::optional<Timestamp> ParseUnixTime(std::string_view text) {
  constexpr double kYear1973 = 1e8;
  // A spreadsheet's 1.7E+12 has lost the time of day.
  if (text.find_first_of("eE") != std::string_view::npos) return std::nullopt;
  const double count = ParseNumber<double>(text).value_or(0);
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const std::optional<Timestamp> time = FromEpochSeconds(count / per_second);
    if (time && count / per_second >= kYear1973) return time;
  }
  return std::nullopt;
}

std::optional<Timestamp> ParseTime(std::string_view text, const TimeForm& form,
                                   const cctz::time_zone& zone) {
  if (form.empty()) return ParseUnixTime(text);
  const bool in_utc = text.ends_with(" UTC");
  const std::string written(text.substr(0, text.size() - (in_utc ? 4 : 0)));
  for (const std::string& format : form) {
    cctz::time_point<cctz::seconds> whole;
    Timestamp time;
    const cctz::time_zone& own_zone = in_utc ? cctz::utc_time_zone() : zone;
    // In whole seconds first, which no year overflows.
    if (cctz::parse(format, written, own_zone, &whole) &&
        FromEpochSeconds(static_cast<double>(whole.time_since_epoch().count())) &&
        cctz::parse(format, written, own_zone, &time)) {
      return time;
    }
  }
  return std::nullopt;
}

bool SaysNoData(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "-", "null", "nan", "na", "n/a", "#n/a", "none", "undefined", "no data"});
  return std::ranges::any_of(kWords, [&](std::string_view word) {
    return std::ranges::equal(text, word, {}, [](unsigned char c) { return std::tolower(c); });
  });
}

// Removes the thousands separators that stand between full groups of digits.
std::string Ungrouped(std::string_view text, char mark) {
  const std::size_t lead = std::min(text.find_first_not_of(kDigits), text.size());
  std::string plain(text.substr(0, lead));
  text.remove_prefix(lead);
  if (lead == 0 || lead > 3 || plain.front() == '0') return plain.append(text);
  for (const std::string_view separator : {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f"}) {
    const std::size_t width = separator.size();
    while (text.starts_with(separator) &&
           std::min(text.find_first_not_of(kDigits, width), text.size()) == width + 3) {
      plain += text.substr(width, 3);
      text.remove_prefix(width + 3);
    }
  }
  return plain.append(text);
}

struct Amount {
  double value = 0;
  std::string unit;
};

// Grafana's "formatted data" has a multiplier and a unit, as in "1.2K req/s".
std::optional<Amount> ParseAmount(std::string_view text, char mark) {
  constexpr auto kMultipliers = std::to_array<std::pair<std::string_view, double>>(
      {{"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"Mil", 1e6}, {"G", 1e9}, {"Bil", 1e9}});
  std::string plain = Ungrouped(text.substr(text.starts_with('+') ? 1 : 0), mark);
  for (char& c : plain) {
    if (mark == ',' && (c == ',' || c == '.')) c = c == ',' ? '.' : ',';
  }
  Amount amount;
  const std::string_view all = plain;
  const auto [end, error] = std::from_chars(all.begin(), all.end(), amount.value);
  std::string_view unit = Trimmed({end, all.end()});
  if (error != std::errc{} || unit.find_first_of("0123456789,") != std::string_view::npos) {
    return std::nullopt;
  }
  for (const auto& [word, factor] : kMultipliers) {
    if (unit.substr(0, unit.find(' ')) != word) continue;
    amount.value *= factor;
    unit = Trimmed(unit.substr(word.size()));
  }
  amount.unit = unit;
  return amount;
}

}  // namespace

bool LooksLikeTime(std::string_view text, const CsvOptions& options) {
  return std::ranges::any_of(TimeForms(options), [&](const TimeForm& form) {
    return ParseTime(text, form, cctz::utc_time_zone()).has_value();
  });
}

bool LooksLikeLoad(std::string_view text) {
  return ParseAmount(text, '.') || ParseAmount(text, ',');
}

Result<std::vector<Timestamp>> ReadTimes(std::span<const Cell> cells, const CsvOptions& options) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(options.time_zone, &zone)) {
    return Error{Quoted(options.time_zone) + " is not a time zone such as Europe/Berlin"};
  }
  const auto read = [&](std::string_view text, const TimeForm& form, Timestamp& time) {
    const std::optional<Timestamp> parsed = ParseTime(text, form, zone);
    time = parsed.value_or(Timestamp{});
    return parsed.has_value();
  };
  return ReadColumn<Timestamp>(
      cells, TimeForms(options), read,
      "is not a time, or not in the form of those before it; for an unusual form give "
      "--trace-time-format",
      "could have the day or the month first; give --trace-time-format, such as '%d/%m/%Y %H:%M'");
}

Result<std::vector<std::optional<double>>> ReadLoads(std::span<const Cell> cells,
                                                     std::string_view marks) {
  std::optional<std::string> unit;
  const auto read = [&](std::string_view text, char mark, std::optional<double>& load) {
    load.reset();
    if (SaysNoData(text)) return true;
    const std::optional<Amount> amount = ParseAmount(text, mark);
    if (!amount) return false;
    if (!unit) unit = amount->unit;
    load = amount->value;
    return amount->unit == unit;
  };
  return ReadColumn<std::optional<double>>(
      cells, marks, read, "is not a number, or not in the form and unit of those before it",
      "could hold a decimal mark or a thousands separator; give --trace-decimal-mark");
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxLength = 60;
  std::string shown(text.substr(0, kMaxLength));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return '"' + shown + (text.size() > kMaxLength ? "...\"" : "\"");
}

}  // namespace ballast::replay
