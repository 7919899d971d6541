#include "recommender/metric_proposal.h"

#include <gtest/gtest.h>

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kProposalTime{1000h};

// One pod in a table row.
struct PodRow {
  enum State : std::uint8_t { kReady, kStarting, kPending, kTerminating, kFailed };

  std::optional<Milli> usage;
  State state = kReady;
  std::optional<Milli> request = 1000;
};
using PodRows = std::vector<PodRow>;

PodRows ReadyPods(int count, Milli usage, PodRows others = {}) {
  others.insert(others.end(), count, {usage});
  return others;
}

Pod PodOf(const PodRow& row) {
  Container app{"app"};
  if (row.request) app.requests = {{{"cpu", *row.request}, {"memory", *row.request}}};
  Pod pod{.resources = std::make_shared<PodResources>(PodResources{{app}}),
          .start_time = kProposalTime - 1h,
          .readiness_changed = kProposalTime - 1h,
          .phase = Phase::kRunning,
          .readiness = Readiness::kTrue,
          .terminating = row.state == PodRow::kTerminating};
  if (row.state == PodRow::kStarting) pod.readiness = Readiness::kFalse;
  if (row.state == PodRow::kPending) pod.phase = Phase::kPending;
  if (row.state == PodRow::kFailed) pod.phase = Phase::kFailed;
  return pod;
}

MetricOutcome ProposeFor(const MetricSpec& metric, int current, const PodRows& rows,
                         const std::vector<Milli>& series) {
  std::vector<Pod> pods;
  pods.reserve(rows.size());
  std::vector<const Pod*> selected;
  Reading reading;
  for (const PodRow& row : rows) {
    selected.push_back(&pods.emplace_back(PodOf(row)));
    reading.per_pod.push_back(row.usage ? std::optional(Sample{*row.usage}) : std::nullopt);
  }
  for (const Milli value : series) reading.series.push_back({value});
  return Propose(metric, reading, {current, static_cast<int>(pods.size()), selected}, Rules({}, {}),
                 kProposalTime);
}

MetricSpec CpuAt(int percent) {
  return {MetricType::kResource, TargetType::kUtilization, percent, "cpu"};
}

TEST(MetricProposalTest, PerPodMetrics) {
  // Each of these is on target when a pod uses 400.
  const MetricSpec cpu = CpuAt(40);
  const MetricSpec container{MetricType::kContainerResource, TargetType::kUtilization, 40, "cpu",
                             "app"};
  const MetricSpec memory{MetricType::kResource, TargetType::kUtilization, 40, "memory"};
  const MetricSpec cpu_average{MetricType::kResource, TargetType::kAverageValue, 400, "cpu"};
  const MetricSpec custom{MetricType::kPods, TargetType::kAverageValue, 400, "sessions"};
  const PodRow missing;
  const PodRow starting{800, PodRow::kStarting};
  const PodRow pending{{}, PodRow::kPending};
  const struct {
    const char* name;
    MetricSpec metric;
    int current;
    PodRows pods;
    int want;
    Milli want_average;
    std::vector<Milli> unknown_pods;
  } cases[] = {
      {"scales up and rounds up", cpu, 3, {{700}, {600}, {500}}, 5, 600},
      {"scales down", cpu, 6, ReadyPods(6, 100), 2, 100},
      {"one container", container, 3, ReadyPods(3, 600), 5, 600},
      {"utilization is weighted by request", cpu, 2, {{100}, {3100, {}, 3000}}, 4, 1600},
      {"an average needs no request", cpu_average, 1, {{1200, {}, {}}}, 3, 1200},
      {"the upper edge is within tolerance", cpu, 10, ReadyPods(10, 440), 10, 440},
      {"utilization drops its fraction", cpu, 10, ReadyPods(10, 449), 10, 449},
      {"over the upper edge", cpu, 10, ReadyPods(10, 450), 12, 450},
      {"the lower edge is within tolerance", cpu, 10, ReadyPods(10, 360), 10, 360},
      {"under the lower edge", cpu, 10, ReadyPods(10, 350), 9, 350},
      {"0.07 * 100 is over 7 in doubles", CpuAt(100), 100, ReadyPods(100, 70), 8, 70},
      {"an unready pod is idle in a scale-up", cpu, 3, {{900}, {900}, starting}, 5, 900},
      {"unready pods cancel a scale-up", cpu, 4, {{900}, starting, starting, pending}, 4, 900},
      {"a scale-down omits unready pods", cpu, 5, ReadyPods(3, 200, {starting, pending}), 2, 200},
      {"memory counts an unready pod", memory, 2, {{800}, starting}, 4, 800},
      {"a Pods metric counts an unready pod", custom, 2, {{800}, starting}, 4, 800},
      {"a missing pod uses its request", cpu, 5, ReadyPods(4, 40, {missing}), 3, 40},
      {"or a target over 100%", CpuAt(200), 4, ReadyPods(3, 200, {missing}), 2, 200},
      {"or an average target", custom, 5, ReadyPods(4, 40, {missing}), 2, 40},
      {"a missing pod cancels a scale-down", cpu, 2, {{200}, missing}, 2, 200},
      {"a missing pod cancels a scale-up", cpu, 2, {{850}, missing}, 2, 850},
      {"a missing pod changes nothing on target", cpu, 2, {{400}, missing}, 2, 400},
      {"missing and unready, up", cpu, 3, {{3000}, missing, starting}, 8, 3000},
      {"missing and unready, down", cpu, 6, ReadyPods(4, 40, {missing, starting}), 3, 40},
      {"terminating", cpu, 2, ReadyPods(2, 800, {{5000, PodRow::kTerminating}}), 4, 800},
      {"failed, without a request", cpu, 2, ReadyPods(2, 800, {{5000, PodRow::kFailed, {}}}), 4,
       800},
      {"under target never scales up", cpu, 3, ReadyPods(4, 340), 3, 340},
      {"over target never scales down", cpu, 8, ReadyPods(2, 800), 8, 800},
      {"utilization omits an unknown pod", cpu, 2, ReadyPods(2, 800), 4, 800, {9000}},
      {"so does an average", custom, 2, ReadyPods(2, 400), 2, 400, {1600}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const MetricOutcome outcome = ProposeFor(c.metric, c.current, c.pods, c.unknown_pods);
    ASSERT_TRUE(outcome) << outcome.error().message;
    EXPECT_EQ(outcome->replicas, c.want);
    EXPECT_EQ(outcome->value, c.want_average);
  }
}

TEST(MetricProposalTest, ObjectAndExternalMetrics) {
  using enum TargetType;
  constexpr Milli kHuge = Milli{1} << 62;
  const PodRow pending{{}, PodRow::kPending};
  const struct {
    const char* name;
    TargetType target_type;  // The target is 1000.
    int current;
    PodRows pods;
    std::vector<Milli> series;
    int want;
    Milli want_value;
  } cases[] = {
      {"value over target", kValue, 3, PodRows(3), {2000}, 6, 2000},
      {"value under target", kValue, 6, PodRows(6), {500}, 3, 500},
      {"value within tolerance", kValue, 3, PodRows(3), {1080}, 3, 1080},
      {"series add up", kValue, 2, PodRows(2), {700, 800}, 3, 1500},
      {"only ready pods multiply", kValue, 3, {{}, {}, pending}, {3000}, 6, 3000},
      {"terminating ones do not", kValue, 2, {{}, {}, {{}, PodRow::kTerminating}}, {2000}, 4, 2000},
      {"no ready pod holds the count", kValue, 1, {pending}, {4000}, 1, 4000},
      {"no tolerance at zero", kValue, 0, {}, {1050}, 2, 1050},
      {"value saturates", kValue, 1, PodRows(1), {kHuge}, 2147483647, kHuge},
      {"average over target", kAverageValue, 3, PodRows(3), {7300}, 8, 2434},
      {"average under target", kAverageValue, 6, PodRows(6), {2100}, 3, 350},
      {"average within tolerance", kAverageValue, 5, PodRows(5), {5400}, 5, 1080},
      {"surge pods do not raise the count", kAverageValue, 4, PodRows(6), {6000}, 4, 1000},
      {"at zero the total is shown", kAverageValue, 0, {}, {3200}, 4, 3200},
      {"idle at zero", kAverageValue, 0, {}, {0}, 0, 0},
      {"average saturates", kAverageValue, 1, PodRows(1), {kHuge}, 2147483647, kHuge},
  };
  for (const MetricType type : {MetricType::kObject, MetricType::kExternal}) {
    for (const auto& c : cases) {
      SCOPED_TRACE(c.name);
      const MetricOutcome outcome =
          ProposeFor({type, c.target_type, 1000, "backlog"}, c.current, c.pods, c.series);
      ASSERT_TRUE(outcome) << outcome.error().message;
      EXPECT_EQ(outcome->replicas, c.want);
      EXPECT_EQ(outcome->value, c.want_value);
    }
  }
}

TEST(MetricProposalTest, SaysWhyAMetricFails) {
  using enum MetricFailure::Cause;
  const MetricSpec cpu = CpuAt(40);
  const MetricSpec external{MetricType::kExternal, TargetType::kValue, 1000, "backlog"};
  const struct {
    const char* name;
    MetricSpec metric;
    PodRows pods;
    std::vector<Milli> series;
    MetricFailure::Cause want;
  } cases[] = {
      {"unknown type", {}, {{500}}, {}, kInvalidSpec},
      {"no samples", cpu, PodRows(2), {}, kNoMetrics},
      {"no series", external, PodRows(2), {}, kNoMetrics},
      {"samples but no pods", cpu, {}, {500}, kNoPods},
      {"a value but no pods", external, {}, {5000}, kNoPods},
      {"only unready pods", cpu, {{500, PodRow::kStarting}}, {}, kNoUsableSamples},
      {"a negative series", external, PodRows(2), {900, -1}, kNoUsableSamples},
      {"one pod has no request", cpu, {{500}, {500, {}, {}}}, {}, kMissingRequest},
      {"every request is zero", cpu, {{500, {}, 0}}, {}, kZeroRequests},
      {"only an unknown pod has a sample", cpu, PodRows(1), {500}, kNoUsableSamples},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const MetricOutcome outcome = ProposeFor(c.metric, 2, c.pods, c.series);
    ASSERT_FALSE(outcome);
    EXPECT_EQ(outcome.error().cause, c.want);
  }
}

TEST(ToleranceTest, EachDirectionOfBehaviorReplacesItsOwnSide) {
  const struct {
    const char* name;
    std::optional<double> up;
    std::optional<double> down;
    double ratio;
    bool within;
  } cases[] = {
      {"wider up", 0.5, {}, 1.5, true},
      {"past it", 0.5, {}, 1.51, false},
      {"down keeps the flag", 0.5, {}, 0.89, false},
      {"wider down", {}, 0.25, 0.75, true},
      {"up keeps the flag", {}, 0.25, 1.11, false},
      {"zero, on target", 0, 0, 1, true},
      {"zero, off target", 0, 0, 1.001, false},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Behavior behavior{{.tolerance = c.up}, {.tolerance = c.down}};
    EXPECT_EQ(Rules({}, {.behavior = behavior}).WithinTolerance(c.ratio), c.within);
  }
}

TEST(AverageValueTest, ATargetWithNoPodAtAllRisesAsUnderStockAndOtherwiseKeepsItsTolerance) {
  const MetricSpec metric{MetricType::kExternal, TargetType::kAverageValue, 1000, "jobs"};
  const Pod pod = PodOf({});
  const Pod* const one_pod[] = {&pod};
  const struct {
    const char* name;
    std::span<const Pod* const> pods;
    Milli total;
    int replicas;
  } cases[] = {
      {"a slight rise", {}, 21'000, 21},
      {"on target", {}, 20'000, 20},
      {"a slight fall", {}, 19'000, 20},
      {"it has pods, but reports no count", one_pod, 21'000, 20},
  };
  for (const auto& c : cases) {
    const MetricOutcome outcome =
        Propose(metric, {.series = {{c.total}}}, {.spec_replicas = 20, .pods = c.pods},
                Rules({}, {}), kProposalTime);
    EXPECT_EQ(outcome->replicas, c.replicas) << c.name;
    EXPECT_EQ(outcome->departures.Has(Departure::kRollout), c.replicas * metric.target != c.total)
        << c.name;
  }
}

}  // namespace
}  // namespace ballast::recommender
