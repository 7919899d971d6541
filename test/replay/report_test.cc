#include "replay/report.h"

#include <gmock/gmock.h>

#include "test/replay/support/comparison.h"
#include "test/replay/support/shapes.h"

namespace ballast::replay {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string PageOf(const Trace& trace, std::string_view title = "web") {
  Run run{"As written"};
  run.outcome = *Simulate(trace, PlainSetup(kShapePodCapacity), &run.timeline);
  return ChartPage(title, {&run, 1}, kShapePodCapacity, {trace.front().start, trace.back().end});
}

TEST(ChartTest, MarksOneOverloadedMinuteInAMonth) {
  std::vector<std::optional<double>> loads(std::size_t{30} * 24 * 60, 400);
  const std::string calm = PageOf(TraceOf(loads));
  EXPECT_THAT(calm, Not(HasSubstr(R"(class="overload")")));
  EXPECT_THAT(calm, Not(HasSubstr("worst overload")));

  loads[loads.size() / 2] = 2000;
  const std::string page = PageOf(TraceOf(loads));
  EXPECT_THAT(page, HasSubstr(R"(class="overload" d="M450 )"));
  EXPECT_THAT(page, HasSubstr("The worst overload <small>2025-03-17T23:00:00Z"));
  EXPECT_LT(page.size(), 200'000U);
}

TEST(ChartTest, KeepsANameAsTextAndDrawsNoLoad) {
  const std::vector<std::optional<double>> loads = {0, std::nullopt, 0};
  const std::string page = PageOf(TraceOf(loads), "<script>");
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;"));
  for (const char* text : {"<script", "nan ", "inf"}) EXPECT_THAT(page, Not(HasSubstr(text)));
}

TEST(SweepTest, KeepsExactlyTheParetoFrontOnAnyNumberOfThreads) {
  Trace trace = *MakeShape("noise", 1);
  trace.resize(180);
  std::size_t reports = 0;
  const auto sweep = [&](unsigned threads) {
    return *Sweep(trace, PlainSetup(kShapePodCapacity), threads,
                  [&](std::size_t done, std::size_t /*total*/) { reports = done; });
  };
  const std::vector<Trial> trials = sweep(3);
  EXPECT_EQ(reports, trials.size());
  EXPECT_TRUE(std::ranges::equal(trials, sweep(1), {}, &Trial::outcome, &Trial::outcome));

  const auto costs = [](const Trial& trial) {
    return std::pair(trial.outcome.pod_hours, trial.outcome.unserved_share);
  };
  const std::vector<Trial> front = ParetoFront(trials);
  for (const Trial& trial : trials) {
    const bool beaten = std::ranges::any_of(trials, [&](const Trial& other) {
      return costs(other) < costs(trial) && costs(other).second <= costs(trial).second;
    });
    EXPECT_EQ(std::ranges::count(front, costs(trial), costs), beaten ? 0 : 1);
  }
  ASSERT_GT(front.size(), 3U);
  EXPECT_EQ(&Suggested(front, front[2].outcome), &front[2]);
}

}  // namespace
}  // namespace ballast::replay
