#include "test/bench/cluster/scenarios.h"

namespace ballast::test {

std::vector<Scenario> Scenarios() {
  const Shape huge = {.workloads = 20'000, .namespaces = 200};
  const Shape prometheus = {.autoscaler_kind = kOwnKind, .source = MetricSource::kPrometheus};
  Shape quick = prometheus;
  quick.workloads = 100;
  quick.sync_period_seconds = 1;
  return {
      {"hpas-2000", {}},
      {"hpas-10", {.workloads = 10, .namespaces = 2}},
      {"hpas-200", {.workloads = 200, .namespaces = 20}},
      {"hpas-20000", huge},
      {"one-namespace", {.namespaces = 1}},
      {"many-namespaces", {.namespaces = 2000}},
      {"one-large-hpa", {.workloads = 1, .pods = 5000, .namespaces = 1}},
      {"set-selectors", {.set_based_selectors = true}},
      {"autoscalers", {.autoscaler_kind = kOwnKind}},
      {"custom-targets", {.target_kind = "Widget"}, Activity::kNone, 2, true},
      {"polled-targets", {.target_kind = "Widget"}},
      {"external-metrics", {.source = MetricSource::kExternal}},
      {"custom-metrics", {.source = MetricSource::kCustom}},
      {"prometheus", prometheus, Activity::kHungQuery},
      {"prometheus-1s", quick, Activity::kNone, 10},
      {"explain", {}, Activity::kExplain},
      {"large-pods", {.pod_settings = 58}},  // 15 KB of JSON.
      {"pod-churn", {}, Activity::kPodChurn},
      {"all-surge", {}, Activity::kNone, 100},
      {"relist", {}, Activity::kServerRestart},
      {"scrape", huge, Activity::kScrapes},
      {"few-in-huge", {.workloads = 20'000, .namespaces = 200, .max_autoscalers = 5}},
  };
}

}  // namespace ballast::test
