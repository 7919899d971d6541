#include "recommender/recommend.h"

#include <gtest/gtest.h>

#include "recommender/report.h"
#include "test/recommender/scenario.h"

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

// The reasons of AbleToScale, ScalingActive and ScalingLimited, with "-" for one that is not set.
std::string StockReasons(const Scenario& scenario, const Decision& decision) {
  Conditions conditions;
  ReportDecision(conditions, scenario.spec, decision, scenario.now);
  std::string reasons;
  for (const std::string_view type : {kAbleToScale, kScalingActive, kScalingLimited}) {
    const Condition* condition = conditions.Find(type);
    reasons += (reasons.empty() ? "" : " ") + (condition != nullptr ? condition->reason() : "-");
  }
  return reasons;
}

TEST(RecommendTest, CombinesBoundsMetricsAndWindows) {
  using S = Scenario&;
  const struct {
    const char* name;
    double load;  // On 6 pods, for a CPU and an External metric, with bounds of 2 and 11.
    void (*arrange)(S);
    int want;
    const char* reasons;
  } cases[] = {
      {"on target", 6, [](S) {}, 6, "ReadyForNewScale ValidMetricFound DesiredWithinRange"},
      {"the largest proposal wins", 3, [](S s) { s.readings[1].series = {{9000}}; }, 9,
       "ReadyForNewScale ValidMetricFound DesiredWithinRange"},
      {"cut at the maximum", 30, [](S) {}, 11, "ReadyForNewScale ValidMetricFound TooManyReplicas"},
      {"cut at the minimum", 0, [](S) {}, 2, "ReadyForNewScale ValidMetricFound TooFewReplicas"},
      {"cut by the rate", 30, [](S s) { s.spec.max_replicas = 50; }, 12,
       "ReadyForNewScale ValidMetricFound ScaleUpLimit"},
      {"zero disables scaling", 9, [](S s) { s.replicas = 0; }, 0,
       "SucceededGetScale ScalingDisabled -"},
      {"under the minimum, whatever the load", 30, [](S s) { s.replicas = 1; }, 2,
       "SucceededGetScale - -"},
      {"over the maximum, whatever the policy", 30,
       [](S s) {
         s.replicas = 15;
         s.spec.behavior.Edit().down.select = ScalingRules::Select::kDisabled;
       },
       11, "SucceededGetScale - -"},
      {"the first count seen holds a scale-down", 3,
       [](S s) { s.settings.downscale_window = 1min; }, 6,
       "ScaleDownStabilized ValidMetricFound DesiredWithinRange"},
      {"and a scale-up", 9, [](S s) { s.spec.behavior.Edit().up.window = 1min; }, 6,
       "ScaleUpStabilized ValidMetricFound DesiredWithinRange"},
      {"one failure allows a scale-up", 9, [](S s) { s.readings[1].failure = MetricError{}; }, 9,
       "ReadyForNewScale ValidMetricFound DesiredWithinRange"},
      {"and the same count", 6, [](S s) { s.readings[1].failure = MetricError{}; }, 6,
       "ReadyForNewScale ValidMetricFound DesiredWithinRange"},
      {"but no scale-down", 3, [](S s) { s.readings[1].failure = MetricError{}; }, 6,
       "SucceededGetScale FailedGetExternalMetric -"},
      {"an unknown type is a failure", 3,
       [](S s) { s.spec.metrics[1].type = MetricType::kUnknown; }, 6,
       "SucceededGetScale InvalidMetricSourceType -"},
      {"the first failure is reported", 9,
       [](S s) { s.readings[0].failure = s.readings[1].failure = MetricError{}; }, 6,
       "SucceededGetScale FailedGetResourceMetric -"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Scenario scenario(Scenario::AllMetrics()[0], 6);
    scenario.spec.metrics.push_back(Scenario::AllMetrics()[8]);
    scenario.spec.min_replicas = 2;
    scenario.spec.max_replicas = 11;
    scenario.Measure(c.load);
    c.arrange(scenario);
    const Decision decision = scenario.Reconcile();
    EXPECT_EQ(decision.replicas, c.want);
    EXPECT_EQ(StockReasons(scenario, decision), c.reasons);
  }
}

TEST(RecommendTest, AFailureReasonNamesTheMetricType) {
  const std::pair<MetricType, const char*> cases[] = {
      {MetricType::kContainerResource, "FailedGetContainerResourceMetric"},
      {MetricType::kPods, "FailedGetPodsMetric"},
      {MetricType::kObject, "FailedGetObjectMetric"},
      {MetricType::kPrometheus, "FailedGetPrometheusMetric"}};
  for (const auto& [type, reason] : cases) EXPECT_EQ(FailureReasonOf({type}), reason);
}

TEST(RecommendTest, KeepsScaleEventsInOrderForTheLongestPeriodOfEitherDirection) {
  Scenario scenario(Scenario::AllMetrics()[8], 6);
  scenario.spec.behavior.Edit().down.policies = {{Policy::Type::kPods, 20, 100s}};
  const struct {
    std::chrono::seconds wait;
    double load;
    std::vector<int> want;
  } reconciles[] = {
      {0s, 9, {3}}, {50s, 4, {3, -5}}, {49s, 5, {3, -5, 1}}, {1s, 7, {-5, 1, 2}}, {100s, 7, {}}};
  for (const auto& each : reconciles) {
    scenario.ReconcileAfter(each.wait, each.load);
    std::vector<int> changes;
    changes.reserve(scenario.history.events.size());
    for (const ScaleEvent& event : scenario.history.events) changes.push_back(event.change);
    EXPECT_EQ(changes, each.want);
  }
}

}  // namespace
}  // namespace ballast::recommender
