// One tenant or dependency goes wrong, and "web" must not notice.
#include "api/limits.h"
#include "test/controller/bad_tenant.h"
#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

class IsolationTest : public ControllerTest {
 protected:
  IsolationTest() {
    options.lease = {.ns = "default"};
    options.autoscalers.settings.sync_period = options.clusters.sync_period = 2s;
    const Json at_once = {{"stabilizationWindowSeconds", 0},
                          {"policies", {{{"type", "Pods"}, {"value", 100}, {"periodSeconds", 1}}}}};
    Json spec = test::FakeWorkloads::Spec("web", true);
    spec.update({{"behavior", {{"scaleUp", at_once}, {"scaleDown", at_once}}},
                 {"fallback", {{"afterSeconds", 1}, {"replicas", 50}}}});
    Autoscale(spec);
  }

  // Up and down, each within a sync period and 2 s, and by way of no other count.
  void ExpectWebToFollow(int rounds = 3) {
    for (int i = 0; i < 2 * rounds; ++i) {
      const int demand = i % 2 == 0 ? 12 : 6;
      const Json generation = server.Get("deployments", "web")["metadata"]["generation"];
      workloads.SetDemand("web", demand);
      loop.Run(4s);
      ASSERT_EQ(workloads.Replicas("web"), demand) << "step " << i;
      ASSERT_EQ(server.Get("deployments", "web")["metadata"]["generation"],
                generation.get<int>() + 1);
    }
  }

  BadTenant bad_{server};
};

TEST_F(IsolationTest, WritesThatHangInAnotherNamespace) {
  Start();
  bad_.HangWrites(40);
  ExpectWebToFollow(8);
  for (const char* name : {"bad/w0", "bad/w39"})
    EXPECT_EQ(Reason(kAbleToScale, "autoscalers", name), "FailedUpdateScale");
  EXPECT_EQ(Reason(kAbleToScale), "ReadyForNewScale");
}

TEST_F(IsolationTest, SlowQueriesInAnotherNamespace) {
  Start();
  bad_.Query(16, 64, {.delay = 8s});
  ExpectWebToFollow();
  EXPECT_EQ(Reason(kScalingActive, "autoscalers", "bad/q0"), "QueryQueued");
}

TEST_F(IsolationTest, QueriesThatUseUpTheRequestBudget) {
  Start({.per_second = 20, .burst = 20});
  bad_.Query(2, 64, {});
  ExpectWebToFollow();
}

TEST_F(IsolationTest, AWaitInOurOwnQueueIsReportedAndSetsOffNoFallback) {
  Start();
  // They fill the share of web's own namespace.
  Inject("GET", "/hung-", {.delay = 29s});
  for (int i = 0; i < 420; ++i) {
    const std::string name = "hung-" + std::to_string(i);
    server.Apply("deployments", name,
                 {{"spec", {{"replicas", 1}, {"selector", {{"matchLabels", {{"app", name}}}}}}},
                  {"status", {{"replicas", 1}}}});
    server.Apply("autoscalers", name, {{"spec", test::FakeWorkloads::Spec(name, true)}});
  }
  loop.Run(1s);
  workloads.Deploy("late", 2);
  Json spec = test::FakeWorkloads::Spec("late", true);
  spec["fallback"] = {{"afterSeconds", 1}, {"replicas", 50}};
  spec["tuning"] = {{"syncPeriodSeconds", 2}};
  Autoscale(spec, "autoscalers", "late");
  loop.Run(25s);
  EXPECT_EQ(Reason(kScalingActive, "autoscalers", "late"), "QueryQueued");
  EXPECT_EQ(ScaleWrites(), Lines{});
}

TEST_F(IsolationTest, ForgedEvidenceOfStockOrOfAnotherInstall) {
  workloads.Deploy("native", 2);
  Autoscale(test::FakeWorkloads::Spec("native", true), "horizontalpodautoscalers", "native");
  bad_.ForgeLease(loop.system_time());
  Start();
  bad_.ForgeDeepManagedFields(loop.system_time());
  loop.Run(100ms);
  EXPECT_TRUE(process->manager().autoscalers().standing_back());
  workloads.SetDemand("native", 4);
  ExpectWebToFollow(1);
  EXPECT_EQ(workloads.Replicas("native"), 4);
}

TEST_F(IsolationTest, AnUnreadablePodHoldsScaleDownsInItsNamespaceAndSaysSo) {
  Start();
  server.Apply("pods", "huge", {{"spec", {{"text", std::string(kMaxObjectBytes, 'x')}}}});
  workloads.SetDemand("web", 8);
  loop.Run(3s);
  workloads.SetDemand("web", 2);
  RunReconciles(10s);
  EXPECT_EQ(ScaleWrites(), Lines{"scale 8"});
  EXPECT_THAT(Status().dump(), testing::HasSubstr("cannot read pods default/huge"));
  server.Apply("pods", "huge", {{"spec", {{"text", ""}}}});
  loop.Run(3s);
  EXPECT_EQ(workloads.Replicas("web"), 2);
}

TEST_F(IsolationTest, ARestoreOfEtcd) {
  Start();
  for (int i = 0; i < 500; ++i) server.Apply("deployments", "web", Json::object());
  loop.Run(1min);
  server.RewindVersions();
  loop.Run(3s);
  ExpectWebToFollow(1);
  Autoscale({{"minReplicas", 9}});
  loop.Run(1s);
  EXPECT_EQ(workloads.Replicas("web"), 9);
}

TEST_F(IsolationTest, CachesThatWidenSlowly) {
  Start();
  bad_.WidenCaches();
  ExpectWebToFollow();
  EXPECT_EQ(Reason(kAbleToScale, "autoscalers", "team-7/app"), "FailedGetScale");
}

TEST_F(IsolationTest, TheFirstSpreadWhileItsListOfPodsIsSlow) {
  Start();
  Inject("GET", "pods?limit", {.delay = 12s});
  server.Apply("spreads", "bad/split", Json::parse(R"({"spec": {"replicas": 1,
      "selector": {"matchLabels": {"app": "a"}},
      "members": [{"name": "a", "group": "a", "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}}]}})"));
  ExpectWebToFollow();
  EXPECT_GT(process->Count(R"(ballast_api_requests_total{code="200",resource="nodes")"), 0);
}

TEST_F(IsolationTest, OneOfTwoMetricsServersIsStuck) {
  Autoscale(test::FakeWorkloads::Spec("web"));
  workloads.SetDemand("web", 12);
  loop.Run(6s);
  workloads.SetOneServerStuck(true);
  workloads.SetDemand("web", 4);
  loop.Run(6s);
  Start();
  RunReconciles();
  EXPECT_EQ(ScaleWrites(), Lines{});
  EXPECT_EQ(workloads.Replicas("web"), 4);
}

TEST_F(IsolationTest, AScaleDownIsNotStarvedByTheScaleUpsOfItsNamespace) {
  options.autoscalers.max_scale_writes = 1;
  Start();
  Inject("PATCH", "/scale", {.delay = 900ms});
  for (int i = 0; i < 6; ++i) {
    const std::string name = "busy-" + std::to_string(i);
    workloads.Deploy(name, 1);
    workloads.SetDemand(name, 100);
    Json spec = test::FakeWorkloads::Spec(name, true);
    spec["behavior"] = {
        {"scaleUp", {{"policies", {{{"type", "Pods"}, {"value", 1}, {"periodSeconds", 1}}}}}}};
    server.Apply("autoscalers", name, {{"spec", spec}});
  }
  loop.Run(5s);
  workloads.SetDemand("web", 2);
  loop.Run(12s);
  EXPECT_EQ(workloads.Replicas("web"), 2);
  EXPECT_GT(ScaleWrites().size(), 15);
}

}  // namespace
}  // namespace ballast::controller
