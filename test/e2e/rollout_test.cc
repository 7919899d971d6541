#include "test/e2e/fixture.h"
#include "test/support/live_workloads.h"

namespace ballast::test {
namespace {

using RolloutTest = ClusterTest;

TEST_F(RolloutTest, ARollingUpdateUnderConstantLoadChangesNoCount) {
  constexpr int kReplicas = 6;
  LiveWorkloads live(cluster(), metrics(), ns(), 1s, {.startup = 2s});
  // Both loads are over target but within tolerance, where a rollout makes stock add replicas.
  constexpr double kCores = kReplicas * 0.54;
  metrics().SetExternal(ns(), "queue", {{"65"}});
  const Json cpu = ResourceMetric("cpu", Utilization(50));
  const struct {
    const char* name;
    Json metric;
    Json rolling_update;
  } cases[] = {
      {"gentle", cpu, {{"maxSurge", 2}, {"maxUnavailable", 0}}},
      {"doubling", cpu, {{"maxSurge", "100%"}, {"maxUnavailable", 0}}},
      {"shrinking", cpu, {{"maxSurge", 0}, {"maxUnavailable", 2}}},
      {"queue",
       ExternalMetric("queue", AverageValue("10")),
       {{"maxSurge", 1}, {"maxUnavailable", 0}}},
  };
  std::vector<Json> deployments;
  std::vector<Json> autoscalers;
  for (const auto& each : cases) {
    live.SetDemand(each.name, kCores);
    deployments.push_back(live.Deploy(each.name, kReplicas,
                                      {{"strategy", {{"rollingUpdate", each.rolling_update}}}}));
    autoscalers.push_back(api().Create(Autoscaler(kNativeKind, deployments.back(), each.metric)));
  }
  live.ScrapeNow();
  // A pod that goes takes its share of the last scrape along. The default window covers that dip.
  const Ballast& ballast =
      StartBehindProxy({"--cpu-initialization-period=0s", "--downscale-stabilization=5m"});
  for (const Json& autoscaler : autoscalers) {
    ASSERT_SOON(ConditionOf(api().Get(PathOf(autoscaler)), "ScalingActive"),
                "True ValidMetricFound");
  }

  for (const Json& deployment : deployments) {
    api().Patch(PathOf(deployment), With({}, "/spec/template/metadata/labels/version", "2"));
  }
  for (const auto& each : cases) {
    const auto updated = [](const RunningPod& pod) { return pod.labels.Find("version") == "2"; };
    Await("the rollout", [&] {
      const std::vector<RunningPod> pods = live.Pods(each.name);
      return pods.size() >= kReplicas && std::ranges::all_of(pods, updated);
    });
  }
  EXPECT_STAYS(proxy().Forwarded(Writes("/scale")).size(), 0,
               Reconciles(ballast, static_cast<int>(autoscalers.size())))
      << cluster().Kubectl(
             {"-n", ns(), "get", "events", "--field-selector=reason=SuccessfulRescale"});

  live.SetDemand("gentle", kReplicas);
  ASSERT_SOON(live.Pods("gentle").size(), 2 * kReplicas);
}

}  // namespace
}  // namespace ballast::test
