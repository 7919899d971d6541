#include <gmock/gmock.h>

#include "replay/trace_text.h"
#include "test/replay/support/comparison.h"
#include "test/replay/support/shapes.h"
#include "test/support/outside_cases.h"

namespace ballast::replay {
namespace {

using namespace std::chrono_literals;
using Loads = std::vector<std::optional<double>>;

TEST(SimulationTest, ARiseAndFallCostsWhatItShould) {
  // Four pods become eight 15 s into the second sample, and serve 2 min later. The last reading of
  // the high load is seen at 20:00, and holds them until 25:00.
  const Trace trace = TraceOf(Loads{320, 640, 320}, 10min);
  const MetricSpec metrics[] = {
      {MetricType::kResource, TargetType::kUtilization, 80, "cpu"},
      {MetricType::kContainerResource, TargetType::kUtilization, 80, "cpu", "app"},
      {MetricType::kPods, TargetType::kAverageValue, 80'000, "requests"},
      {MetricType::kExternal, TargetType::kAverageValue, 80'000, "requests"}};
  for (const MetricSpec& metric : metrics) {
    SCOPED_TRACE(InfoOf(metric.type).name);
    replay::Setup setup = PlainSetup(100);
    setup.spec.metrics = {{MetricType::kResource, TargetType::kUtilization, 1, "memory"}, metric};
    const Outcome outcome = *Simulate(trace, setup);
    EXPECT_EQ(outcome.scale_writes, 2);
    EXPECT_EQ(outcome.overloaded_seconds, 135);
    EXPECT_DOUBLE_EQ(outcome.unserved_share, 240.0 * 135 / (1280 * 600));
    EXPECT_DOUBLE_EQ(outcome.pod_hours, (4 * 1800 + 4 * 885) / 3600.0);
  }
}

TEST(SimulationTest, FollowsTheFlags) {
  const Trace trace = TraceOf(Loads{320, 640, 320}, 10min);
  replay::Setup setup = PlainSetup(100);
  setup.settings.sync_period = 1min;
  EXPECT_EQ(Simulate(trace, setup)->overloaded_seconds, 180);
  setup.settings.tolerance = 1.5;
  EXPECT_EQ(Simulate(trace, setup)->scale_writes, 0);
}

TEST(SimulationTest, HoldsTheCountThroughAGap) {
  const Outcome outcome = *Simulate(TraceOf(Loads{800, std::nullopt, 800}, 1h), PlainSetup(100));
  EXPECT_EQ(outcome, (Outcome{.pod_hours = 30, .gap_seconds = 3600}));
}

TEST(SimulationTest, ScalesToZeroAndBack) {
  replay::Setup setup = PlainSetup(100);
  setup.spec.min_replicas = 0;
  setup.spec.metrics = {{MetricType::kExternal, TargetType::kAverageValue, 80'000, "queue"}};
  const Outcome outcome = *Simulate(TraceOf(Loads{50, 0, 50}, 1h), setup);
  EXPECT_EQ(outcome.scale_writes, 2);
  EXPECT_EQ(outcome.overloaded_seconds, 135);
}

TEST(SimulationTest, RefusesWhatItCannotReplay) {
  const Trace trace = TraceOf(Loads{1, 1e9}, 24h * 300);
  replay::Setup setup = PlainSetup(1);
  setup.settings.sync_period = 1s;
  EXPECT_THAT(Simulate(trace, setup).error().message, testing::HasSubstr("reconciles"));
  setup.spec.max_replicas = 1'000'000;
  EXPECT_THAT(Simulate(TraceOf(Loads{1, 1e9}, 1h), setup).error().message,
              testing::HasSubstr("10000 pods"));
  setup.spec.metrics[0].name = "memory";
  EXPECT_THAT(Simulate(trace, setup).error().message, testing::HasSubstr("no metric"));
}

TEST(ForecastReplayTest, ChangingTheFutureChangesNoEarlierDecision) {
  replay::Setup setup = PlainSetup(kShapePodCapacity);
  setup.spec.forecast.emplace();
  const auto counts_until = [&](const Trace& trace, Timestamp end) {
    Timeline timeline;
    EXPECT_TRUE(Simulate(trace, setup, &timeline));
    std::vector<std::pair<Timestamp, int>> counts;
    for (const Segment& each : timeline) {
      if (each.start < end) counts.emplace_back(each.start, each.replicas);
    }
    return counts;
  };
  const Trace trace = *MakeShape("hourly-job", 2);
  for (const int first : {59, 1000, 1500, 2400}) {
    Trace changed = trace;
    for (Interval& each : std::span(changed).subspan(first)) *each.load *= 3;
    const Timestamp at = trace[first].start;
    EXPECT_TRUE(counts_until(changed, at) == counts_until(trace, at)) << first;
    EXPECT_FALSE(counts_until(changed, at + 5min) == counts_until(trace, at + 5min)) << first;
  }
}

TEST(ForecastReplayTest, HelpsWhereThereIsAPatternAndDoesNoHarmElsewhere) {
  for (const std::string_view name : ShapeNames()) {
    SCOPED_TRACE(name);
    const Comparison result = *CompareForecast(*MakeShape(name, 5), PlainSetup(kShapePodCapacity));
    EXPECT_GE(result.gain(), name == "shop" || name == "hourly-job" ? 2 : 1 / 1.05);
    EXPECT_LE(result.write_ratio(), 1.5);
  }
}

TEST(ForecastReplayTest, KeepsToItsAllowanceOfWritesWhereEachRiseIsUncertain) {
  Loads loads;
  const Trace noise = *MakeShape("noise", 1);
  for (const Interval& each : std::span(noise).first(std::size_t{14} * 48))
    loads.push_back(each.load);
  EXPECT_LE(CompareForecast(TraceOf(loads, 30min), PlainSetup(kShapePodCapacity))->write_ratio(),
            1.5);
}

// The pod-hours are those of a separate model of the stock controller.
OUTSIDE_TEST("BALLAST_TRACES", PublishedTracesTest, AgreesWithAnotherModel) {
  const std::tuple<std::string, double, double> cases[] = {
      {"microsoft_ingress_rate_1min", 6617.85, 8350},
      {"microsoft_mongodb_app_rps_1min", 184.89, 8265},
      {"nab_elb_requests_5min", 2.58, 14296},
      {"nasa95_july_1min", 2.29, 13489}};
  for (const auto& [name, capacity, pod_hours] : cases) {
    Trace trace = *ParseTrace(test::ReadOutsideFile("BALLAST_TRACES", name + ".csv"));
    const Timestamp end = trace.front().start + 14 * 24h;
    std::erase_if(trace, [&](const Interval& each) { return each.start >= end; });
    EXPECT_NEAR(Simulate(trace, PlainSetup(capacity))->pod_hours / pod_hours, 1, 0.05) << name;
  }
}

}  // namespace
}  // namespace ballast::replay
