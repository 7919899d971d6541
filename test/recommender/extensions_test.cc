#include <gtest/gtest.h>

#include "recommender/pod_class.h"
#include "test/recommender/scenario.h"

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

const MetricSpec kQueue{MetricType::kExternal, TargetType::kAverageValue, Scenario::kTarget,
                        "queue"};
const MetricSpec kCpu{MetricType::kResource, TargetType::kUtilization, 50, "cpu"};

Decision FailAfter(Scenario& scenario, std::chrono::seconds wait) {
  scenario.now.instant += wait;
  scenario.Measure(0);
  scenario.readings[0].failure = {.message = "unreachable"};
  return scenario.Reconcile();
}

TEST(FallbackTest, BeginsAfterItsTimeAndDoesNotFlap) {
  Scenario scenario(kQueue, 2);
  scenario.spec.fallback = {60s, 8};
  const Decision first = FailAfter(scenario, 0s);
  EXPECT_EQ(first.recheck_at, scenario.now.instant + 60s);
  EXPECT_EQ(FailAfter(scenario, 59s).replicas, 2);
  EXPECT_EQ(FailAfter(scenario, 1s).replicas, 8);
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(scenario.ReconcileAfter(45s, 2).replicas, 8);
    EXPECT_EQ(FailAfter(scenario, 15s).replicas, 8);
  }
  EXPECT_EQ(scenario.ReconcileAfter(59s, 2).replicas, 8);
  EXPECT_EQ(scenario.ReconcileAfter(1s, 2).replicas, 2);
}

TEST(FallbackTest, ARecoveryRestartsTheWait) {
  Scenario scenario(kQueue, 2);
  scenario.spec.fallback = {60s, 8};
  FailAfter(scenario, 0s);
  scenario.ReconcileAfter(50s, 2);
  EXPECT_EQ(FailAfter(scenario, 20s).replicas, 2);
}

TEST(FallbackTest, NeverLowersPassesTheMaximumOrUndoesAManualZero) {
  const struct {
    int current;
    int maximum;
    int want;
  } cases[] = {{12, 20, 12}, {2, 5, 5}, {0, 20, 0}};
  for (const auto& c : cases) {
    Scenario scenario(kQueue, c.current);
    scenario.spec.max_replicas = c.maximum;
    scenario.spec.fallback = {0s, 8};
    EXPECT_EQ(FailAfter(scenario, 1s).replicas, c.want);
  }
}

TEST(FallbackTest, HavingNoPodsAtZeroIsNoFailure) {
  Scenario scenario(kQueue, 1);
  scenario.spec.metrics.push_back(kCpu);
  scenario.spec.min_replicas = 0;
  scenario.spec.fallback = {10s, 8};
  for (int i = 0; i < 3; ++i) EXPECT_EQ(scenario.ReconcileAfter(15s, 0).replicas, 0);
}

TEST(ZeroTest, WakingReachesOnePodUnderAPercentPolicyAndStaysUntilItIsReady) {
  Scenario scenario({MetricType::kExternal, TargetType::kValue, Scenario::kTarget, "lag"}, 1);
  scenario.spec.min_replicas = 0;
  scenario.spec.behavior = Behavior{};
  scenario.spec.behavior.Edit().up.policies = {{Policy::Type::kPercent, 100, 15s}};
  EXPECT_EQ(scenario.ReconcileAfter(15s, 0).replicas, 0);
  EXPECT_EQ(scenario.ReconcileAfter(15s, 5).replicas, 1);
  scenario.SetPods(0, 1);
  scenario.Measure(0.5);
  EXPECT_EQ(scenario.Reconcile().replicas, 1);
}

TEST(ZeroTest, AFailingMetricNeverLeadsToZero) {
  Scenario scenario(kQueue, 1);
  scenario.spec.metrics.push_back(kQueue);
  scenario.spec.min_replicas = 0;
  EXPECT_EQ(FailAfter(scenario, 15s).replicas, 1);
}

TEST(PausedTest, KeepsTheCountEvenOutsideTheBounds) {
  Scenario scenario(kQueue, 4);
  scenario.spec.mode = Mode::kPaused;
  const Decision decision = scenario.ReconcileAfter(15s, 7);
  EXPECT_EQ(decision.replicas, 4);
  EXPECT_EQ(decision.paused_replicas, 7);
  scenario.spec.max_replicas = 2;
  EXPECT_EQ(scenario.ReconcileAfter(15s, 7).replicas, 4);
}

TEST(TuningTest, ChoosesWhatUsageIsMeasuredAgainst) {
  const Container app{"app", {}, {{{"cpu", 200}}}, {{{"cpu", 800}}}};
  const Container bare{"proxy"};
  const struct {
    const char* name;
    std::vector<Container> containers;
    Tuning tuning;
    std::optional<Milli> want;
  } cases[] = {
      {"a bare container fails the metric", {app, bare}, {}, std::nullopt},
      {"unless it is skipped", {app, bare}, {.skip_containers_without_requests = true}, 200},
      {"but one must be left", {bare}, {.skip_containers_without_requests = true}, std::nullopt},
      {"limits", {app}, {.utilization_of_limits = true}, 800},
      {"a missing limit", {app, bare}, {.utilization_of_limits = true}, std::nullopt},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Pod pod{.resources = std::make_shared<PodResources>(PodResources{c.containers})};
    const Result<Milli> base = RequestOf(pod, kCpu, Rules({}, {.tuning = c.tuning}));
    EXPECT_EQ(base ? std::optional(*base) : std::nullopt, c.want);
  }
}

TEST(CopiesTest, ADuplicatedCountIsSizedForOneCopy) {
  Scenario scenario(kCpu, 6);
  scenario.Measure(9);
  std::vector<const Pod*> pods;
  pods.reserve(scenario.pods.size());
  for (const Pod& pod : scenario.pods) pods.push_back(&pod);
  const Workload workload{.spec_replicas = 2, .status_replicas = 6, .pods = pods, .copies = 3};
  EXPECT_EQ(
      Propose(kCpu, scenario.readings[0], workload, Rules({}, {}), scenario.now.wall)->replicas, 3);
}

}  // namespace
}  // namespace ballast::recommender
