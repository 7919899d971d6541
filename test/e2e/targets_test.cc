#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using TargetKindTest = BothKindsTest;
FOR_BOTH_KINDS(TargetKindTest);

TEST_P(TargetKindTest, ScalesEveryBuiltInKind) {
  std::vector<Workload> workloads;
  for (const char* kind : {"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"}) {
    workloads.push_back(Deploy("app-" + std::to_string(workloads.size()), 2, 100, kind));
    workloads.back().Autoscale(GetParam());
  }
  Start();
  for (Workload& workload : workloads) {
    ASSERT_SOON(workload.Replicas(), 4) << " of " << workload.target()["kind"];
    workload.SetLoad(25);
  }
  for (const Workload& workload : workloads) {
    ASSERT_SOON(workload.Replicas(), 1) << " of " << workload.target()["kind"];
  }
}

TEST_P(TargetKindTest, ScalesACustomResourceInstalledAfterStart) {
  const Json autoscaler = api().Create(Autoscaler(GetParam(), Target("Widget", ns(), "web", 2)));
  Start();
  ASSERT_SOON(ConditionOf(api().Get(PathOf(autoscaler)), "AbleToScale"), "False FailedGetScale");

  const std::string definition = PathOf(api().Create(WidgetDefinition()));
  cluster().AwaitCustomResources();
  Workload web = Deploy("web", 2, 100, "Widget");
  EXPECT_TRUE(Eventually([&] { return web.Replicas() == 4; }));
  web.SetLoad(25);
  EXPECT_TRUE(Eventually([&] { return web.Replicas() == 1; }));

  api().Delete(definition);
  ASSERT_SOON(api().Call("GET", definition).status, 404);
}

TEST_P(TargetKindTest, EnforcesTheBoundsAndLeavesAManualZero) {
  Workload large = Deploy("large", 5, 50);
  large.Autoscale(GetParam(), {{"maxReplicas", 3}});
  Workload small = Deploy("small", 1, 50);
  small.Autoscale(GetParam(), {{"minReplicas", 3}});
  Workload off = Deploy("off", 0, 50);
  off.Autoscale(GetParam());
  Start();

  ASSERT_SOON(large.Replicas(), 3);
  ASSERT_SOON(small.Replicas(), 3);
  ASSERT_SOON(off.Condition("ScalingActive"), "False ScalingDisabled");
  EXPECT_EQ(off.Replicas(), 0);
}

using ScopeTest = ClusterTest;

TEST_F(ScopeTest, WorksAcrossAllNamespacesWhetherFewOrMany) {
  std::vector<Workload> workloads;
  Start({"--namespace="});
  // Past eight namespaces, ballast changes from a watch for each to one for the cluster.
  for (const std::size_t count : {2, 12}) {
    while (workloads.size() < count) {
      const std::string team = "team-" + std::to_string(workloads.size());
      api().Create(Namespace(team));
      workloads.emplace_back(api(), metrics(), Target("Deployment", team, "web", 1));
      workloads.back().AddPods(1);
      workloads.back().Autoscale(kOwnKind);
    }
    for (Workload& workload : workloads) workload.SetLoad(count == 2 ? 100 : 150);
    for (const Workload& workload : workloads) ASSERT_SOON(workload.Replicas(), count == 2 ? 2 : 3);
  }
}

TEST_F(ScopeTest, LeavesOtherNamespacesAndNativeHpasAloneUnlessEnabled) {
  Workload elsewhere(api(), metrics(), Target("Deployment", "default", "web", 2));
  elsewhere.Autoscale(kOwnKind, {{"minReplicas", 3}});
  const Workload native = Autoscaled("native", 2, 100);
  Workload own = Deploy("own", 2, 100);
  own.Autoscale(kOwnKind);
  const Ballast& ballast = Start({"--native-hpa=false"});

  ASSERT_SOON(own.Replicas(), 4);
  EXPECT_STAYS(native.Replicas() + elsewhere.Replicas(), 4, Reconciles(ballast));
  EXPECT_EQ(native.Condition("AbleToScale") + elsewhere.Condition("AbleToScale"), "");
}

TEST_F(ScopeTest, IgnoresFinishedPodsAndThoseOfAnotherWorkload) {
  Workload web = Deploy("web", 2, 100);
  const Json other = api().Create(Target("StatefulSet", ns(), "other", 2));
  web.AddPods(2, OwnedBy(other, Json::object()));
  web.AddPods(1, {{"status", {{"phase", "Succeeded"}}}});
  web.SetLoad(100);
  web.Autoscale(kNativeKind);
  const Ballast& ballast = Start();

  ASSERT_SOON(web.Replicas(), 4);
  EXPECT_STAYS(web.Replicas(), 4, Reconciles(ballast));
}

TEST_F(ScopeTest, ADryRunDecidesButWritesNothing) {
  const Workload web = Autoscaled("web", 2, 100);
  Ballast& ballast = StartBehindProxy({"--dry-run", "--leader-elect=true"});

  ASSERT_SOON(ballast.Metric("ballast_autoscaler_desired_replicas").value_or(0), 4);
  EXPECT_STAYS(proxy().Forwarded(Writes()).size(), 0, Reconciles(ballast));
  EXPECT_EQ(web.Replicas(), 2);
}

TEST_F(ScopeTest, WorksWithoutItsCrdAndPicksItUpWhenInstalled) {
  api().Delete(kAutoscalerDefinition);
  ASSERT_SOON(api().Call("GET", kAutoscalerDefinition).status, 404);
  const Workload native = Autoscaled("native", 4, 25);
  Start();
  EXPECT_TRUE(Eventually([&] { return native.Replicas() == 2; }));

  InstallCustomResources(cluster());
  Workload own = Deploy("own", 2, 100);
  own.Autoscale(kOwnKind);
  ASSERT_SOON(own.Replicas(), 4);
}

}  // namespace
}  // namespace ballast::test
