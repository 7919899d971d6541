#include "replay/report.h"

#include <fmt/core.h>

namespace ballast::replay {
namespace {

using TableRow = std::vector<std::string>;

TableRow WithHeadings(TableRow row) {
  row.insert(row.end(), {"Pod-hours", "Unserved", "Overloaded", "Scale writes"});
  return row;
}

TableRow WithOutcome(TableRow row, const Outcome& outcome) {
  const std::chrono::seconds overloaded{std::llround(outcome.overloaded_seconds)};
  row.insert(row.end(), {fmt::format("{:.1f}", outcome.pod_hours),
                         fmt::format("{:.3g}%", outcome.unserved_share * 100),
                         FormatDuration(overloaded), std::to_string(outcome.scale_writes)});
  return row;
}

std::string TableHtml(const Table& table) {
  std::string html;
  for (const TableRow& row : table) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html +=
          fmt::format("<{0}>{1}</{0}>", &row == &table.front() ? "th" : "td", EscapeMarkup(cell));
    }
    html += "</tr>\n";
  }
  return "<table>\n" + html + "</table>\n";
}

// When the unbroken overload that left the most load unserved began.
std::optional<Timestamp> WorstOverload(const Timeline& timeline, double pod_capacity,
                                       Period period) {
  std::optional<Timestamp> worst;
  double most = 0;
  Timestamp began;
  double unserved = 0;
  for (const Segment& segment : timeline) {
    if (segment.start < period.start) continue;
    if (unserved == 0) began = segment.start;
    const double more = segment.Unserved(pod_capacity) * segment.seconds();
    unserved = more > 0 ? unserved + more : 0;
    if (unserved <= most) continue;
    most = unserved;
    worst = began;
  }
  return worst;
}

}  // namespace

Table TableOf(std::span<const Run> runs) {
  Table table = {WithHeadings({""})};
  for (const Run& run : runs) table.push_back(WithOutcome({run.name}, run.outcome));
  return table;
}

Table TableOf(std::span<const Trial> trials, const Trial& suggested) {
  Table table = {WithHeadings({"", "Target", "Tolerance", "Down window"})};
  for (const Trial& trial : trials) {
    const SweepParameters& parameters = trial.parameters;
    table.push_back(
        WithOutcome({&trial == &suggested ? "*" : "", fmt::format("{}%", parameters.target_percent),
                     fmt::format("{}%", parameters.tolerance_percent),
                     FormatDuration(parameters.downscale_window)},
                    trial.outcome));
  }
  return table;
}

std::string TableText(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const TableRow& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : table) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string ChartPage(std::string_view title, std::span<const Run> runs, double pod_capacity,
                      Period period) {
  constexpr std::chrono::hours kCloseUp{3};
  const auto section = [&](std::string_view heading, Period shown) {
    return fmt::format("<h2>{} <small>{} to {}</small></h2>\n{}", heading,
                       FormatTimestamp(shown.start), FormatTimestamp(shown.end),
                       DrawFigure(runs, pod_capacity, shown));
  };
  std::string sections = section("Overview", period);
  const std::optional<Timestamp> worst = WorstOverload(runs.front().timeline, pod_capacity, period);
  if (worst && period.end - period.start > 2 * kCloseUp) {
    const Timestamp start = std::clamp(*worst - kCloseUp / 3, period.start, period.end - kCloseUp);
    sections += section("The worst overload", {start, start + kCloseUp});
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{0}</title>
<style>
body {{ font: 15px sans-serif; color: #1f2328; background: white; max-width: 1200px; margin: 2em auto; padding: 0 1em }}
h1 {{ font-size: 22px; overflow-wrap: anywhere }}
h2 {{ font-size: 18px; margin: 1.5em 0 0 }}
small, p {{ font-weight: normal; color: #59636e }}
table {{ border-collapse: collapse }}
th, td {{ padding: .3em .8em; text-align: right; border-bottom: 1px solid #d8dee4 }}
td:first-child {{ text-align: left; padding-left: 0 }}
</style>
<h1>{0}</h1>
{1}<p>Times are in UTC. Where one pixel covers several values, a band runs from the lowest to the
highest, and the red is paler for a briefer overload. A break in the load is a gap in the trace.</p>
{2}</html>
)",
                     EscapeMarkup(title), TableHtml(TableOf(runs)), sections);
}

}  // namespace ballast::replay
