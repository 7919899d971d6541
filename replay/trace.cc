#include "replay/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ballast::replay {
namespace {

// In thousandths, this still fits a reading.
constexpr double kMaxLoad = 1e15;

Timestamp::duration UsualStep(const std::vector<Row>& rows) {
  std::vector<Timestamp::duration> steps;
  for (std::size_t i = 1; i < rows.size(); ++i) steps.push_back(rows[i].at - rows[i - 1].at);
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

Result<Ok> CheckRows(const std::vector<Row>& rows, std::string_view noun) {
  const Row* previous = nullptr;
  for (const Row& row : rows) {
    if (std::isnan(*row.load) || *row.load < 0 || *row.load > kMaxLoad) {
      return Error{fmt::format("{} {}: the load {} is not from 0 to {:g}", noun, row.number,
                               *row.load, kMaxLoad)};
    }
    if (previous != nullptr && previous->at == row.at && previous->load != row.load) {
      return Error{fmt::format(
          "{0} {1}: {0} {2} has another load for the same time, {3}; export one series, with "
          "seconds and in UTC",
          noun, row.number, previous->number, FormatTimestamp(row.at))};
    }
    if (row.at - rows.front().at > kMaxTrace) {
      return Error{fmt::format("{0} {1}: it is more than the limit of {2} days after {0} {3}", noun,
                               row.number, kMaxTrace.count(), rows.front().number)};
    }
    previous = &row;
  }
  return Ok{};
}

}  // namespace

Result<Trace> MakeTrace(std::vector<Row> rows, std::string_view row_noun) {
  std::erase_if(rows, [](const Row& row) { return !row.load; });
  if (!std::ranges::is_sorted(rows, {}, &Row::at)) {
    std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.at, row.number); });
  }
  if (const Result<Ok> checked = CheckRows(rows, row_noun); !checked) return checked.error();
  rows.erase(std::ranges::unique(rows, {}, &Row::at).begin(), rows.end());
  if (rows.size() < 2) return Error{"a trace needs a load for at least two times"};

  const Timestamp::duration step = UsualStep(rows);
  Trace trace;
  trace.reserve(rows.size());
  for (const Row& row : rows) {
    if (!trace.empty() && row.at - trace.back().start > step * 5 / 2) {
      trace.push_back({trace.back().end, row.at, std::nullopt});
    }
    if (!trace.empty()) trace.back().end = row.at;
    trace.push_back({row.at, row.at + step, row.load});
  }
  return trace;
}

std::optional<Timestamp> FromEpochSeconds(double seconds) {
  constexpr double kYear2100 = 4102444800;
  if (std::isnan(seconds) || seconds < 0 || seconds >= kYear2100) return std::nullopt;
  return Timestamp{std::chrono::milliseconds{std::llround(seconds * 1000)}};
}

}  // namespace ballast::replay
