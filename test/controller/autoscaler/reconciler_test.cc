// The reconciler of autoscalers, inside the real manager, on a manual clock.
#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

using ReconcilerTest = ControllerTest;
using testing::Contains;

Json OnePodAMinute(const char* side) {
  return {{"behavior",
           {{side,
             {{"stabilizationWindowSeconds", 0},
              {"policies", {{{"type", "Pods"}, {"value", 1}, {"periodSeconds", 60}}}}}}}}};
}

TEST_F(ReconcilerTest, ASteadyAutoscalerWritesNothing) {
  Autoscale();
  Start();
  EXPECT_EQ(Reason("ScalingActive"), "ValidMetricFound");
  RunReconciles(10min);
  EXPECT_EQ(writes, Lines{});
}

TEST_F(ReconcilerTest, ScalesUpWithinAProbeOfTheScrapeAndRecordsItAfterwards) {
  Autoscale();
  Start();
  workloads.SetDemand("web", 8);
  loop.Run(test::FakeWorkloads::kScrapePeriod + 600ms);
  ASSERT_GE(writes.size(), 2);
  EXPECT_EQ(Lines(writes.begin(), writes.begin() + 2), (Lines{"scale 8", "status"}));
  EXPECT_EQ(events, Lines{"SuccessfulRescale"});
  EXPECT_EQ(Status()["scaleEvents"][0]["change"], 4);
}

TEST_F(ReconcilerTest, RecordsTheIntentBeforeAScaleDown) {
  Autoscale();
  Start();
  workloads.SetDemand("web", 2);
  loop.Run(6s);
  ASSERT_GE(writes.size(), 3);
  EXPECT_EQ(Lines(writes.begin(), writes.begin() + 3), (Lines{"intent", "scale 2", "status"}));
}

TEST_F(ReconcilerTest, DoesNotScaleDownWhileTheIntentCannotBeRecorded) {
  Autoscale();
  Start();
  Inject("PATCH", "/status", {.status = 403});
  workloads.SetDemand("web", 2);
  RunReconciles();
  EXPECT_EQ(workloads.Replicas("web"), 4);
  EXPECT_THAT(events, Contains("FailedRescale"));
  Heal();
  loop.Run(20s);
  EXPECT_EQ(workloads.Replicas("web"), 2);
}

TEST_F(ReconcilerTest, ASpecThatChangesUnderTheIntentStopsTheScaleDown) {
  Autoscale();
  Start();
  Inject("PATCH", "/status", {.delay = 8s});
  workloads.SetDemand("web", 2);
  loop.Run(6s);
  Autoscale({{"minReplicas", 4}});
  Heal();
  RunReconciles();
  EXPECT_EQ(ScaleWrites(), Lines{});
  EXPECT_EQ(Reason("ScalingLimited"), "TooFewReplicas");
}

TEST_F(ReconcilerTest, AWriteWhoseReplyIsLostCountsOnceAgainstThePolicy) {
  Autoscale(OnePodAMinute("scaleUp"));
  Start();
  Inject("PATCH", "/scale", {.lose_reply = true});
  workloads.SetDemand("web", 10);
  RunReconciles(55s);
  EXPECT_EQ(ScaleWrites(), Lines{"scale 5"});
  EXPECT_EQ(events, Lines{"SuccessfulRescale"});
  loop.Run(15s);
  EXPECT_EQ(ScaleWrites(), (Lines{"scale 5", "scale 6"}));
}

TEST_F(ReconcilerTest, AnUnknownOutcomeKeepsItsIntentForTheNextProcess) {
  Autoscale(OnePodAMinute("scaleDown"));
  Start();
  Inject("", "/scale", {.lose_reply = true});
  workloads.SetDemand("web", 1);
  loop.Run(10s);
  EXPECT_EQ(Reason("AbleToScale"), "FailedUpdateScale");
  EXPECT_EQ(Status()["scaleEvents"][0]["unconfirmed"], true);
  EXPECT_EQ(workloads.Replicas("web"), 3);

  Heal();
  Start();
  RunReconciles(35s);
  EXPECT_EQ(workloads.Replicas("web"), 3);
  loop.Run(20s);
  EXPECT_EQ(workloads.Replicas("web"), 2);
}

TEST_F(ReconcilerTest, AScaleDownThatIsConfirmedLateAddsNothingToTheScaleUpPolicy) {
  Autoscale(OnePodAMinute("scaleUp"));
  Start();
  Inject("", "/scale", {.lose_reply = true});
  workloads.SetDemand("web", 2);
  loop.Run(70s);
  Heal();
  workloads.SetDemand("web", 10);
  RunReconciles(50s);
  EXPECT_EQ(ScaleWrites(), (Lines{"scale 2", "scale 3"}));
}

TEST_F(ReconcilerTest, AnUnknownOutcomeFreesItsSlotForOthers) {
  options.autoscalers.max_scale_writes = 1;
  workloads.Deploy("api", 4);
  Autoscale();
  server.Apply("autoscalers", "api", {{"spec", test::FakeWorkloads::Spec("api")}});
  Start();
  Inject("", "/web/scale", {.status = 503});
  workloads.SetDemand("web", 8);
  loop.Run(6s);
  EXPECT_EQ(Reason("AbleToScale"), "FailedUpdateScale");
  workloads.SetDemand("api", 8);
  loop.Run(6s);
  EXPECT_EQ(workloads.Replicas("api"), 8);
  EXPECT_EQ(workloads.Replicas("web"), 4);
}

TEST_F(ReconcilerTest, ARefusedWriteLeavesNoIntentAndIsRetried) {
  Autoscale(OnePodAMinute("scaleDown"));
  Start();
  Inject("PATCH", "/scale", {.status = 403});
  workloads.SetDemand("web", 3);
  RunReconciles();
  EXPECT_EQ(Reason("AbleToScale"), "FailedUpdateScale");
  EXPECT_FALSE(Status().contains("scaleEvents")) << Status();
  Heal();
  loop.Run(9s);
  EXPECT_EQ(workloads.Replicas("web"), 3);
}

TEST_F(ReconcilerTest, DoesNotScaleDownOnAStaleCacheButDoesScaleUp) {
  Autoscale();
  Start();
  Inject("GET", "/api/v1/namespaces/default/pods", {.status = 500});
  server.DropWatches();
  workloads.SetDemand("web", 2);
  RunReconciles();
  EXPECT_EQ(Reason("AbleToScale"), "StaleCache");
  EXPECT_EQ(workloads.Replicas("web"), 4);
  workloads.SetDemand("web", 6);
  loop.Run(6s);
  EXPECT_EQ(workloads.Replicas("web"), 6);
}

TEST_F(ReconcilerTest, HoldsTheCountWhileMetricsFail) {
  Autoscale();
  Start();
  Inject("GET", "metrics.k8s.io", {.status = 503});
  workloads.SetDemand("web", 1);
  RunReconciles();
  EXPECT_EQ(Reason("ScalingActive"), "FailedGetResourceMetric");
  EXPECT_EQ(workloads.Replicas("web"), 4);
  Heal();
  loop.Run(10s);
  EXPECT_EQ(workloads.Replicas("web"), 1);
}

TEST_F(ReconcilerTest, StoresTheEndOfAWindowAndRemovesItAfterwards) {
  Autoscale({{"behavior", {{"scaleDown", {{"stabilizationWindowSeconds", 300}}}}}});
  Start();
  workloads.SetDemand("web", 2);
  RunReconciles();
  EXPECT_EQ(Reason("AbleToScale"), "ScaleDownStabilized");
  const Timestamp end = ParseTimestamp(Status().value("stabilizedUntil", "")).value();
  RunReconciles(end - loop.system_time());
  EXPECT_EQ(workloads.Replicas("web"), 4);
  loop.Run(20s);
  EXPECT_EQ(workloads.Replicas("web"), 2);
  EXPECT_FALSE(Status().contains("stabilizedUntil"));
}

TEST_F(ReconcilerTest, AnAutoscalerYieldsToANativeHpaUntilThatIsDeleted) {
  options.autoscalers.native = false;
  Autoscale();
  Autoscale(Json::object(), "horizontalpodautoscalers");
  workloads.SetDemand("web", 8);
  Start();
  RunReconciles();
  EXPECT_EQ(Reason("ScalingActive"), "TargetAlreadyAutoscaled");
  EXPECT_EQ(workloads.Replicas("web"), 4);
  server.Delete("horizontalpodautoscalers", "web");
  loop.Run(100ms);
  EXPECT_EQ(workloads.Replicas("web"), 8);
}

TEST_F(ReconcilerTest, TwoHpasOnTheSamePodsBothHold) {
  for (const char* name : {"one", "two"})
    Autoscale(Json::object(), "horizontalpodautoscalers", name);
  workloads.SetDemand("web", 8);
  Start();
  RunReconciles();
  for (const char* name : {"one", "two"})
    EXPECT_EQ(Reason("ScalingActive", "horizontalpodautoscalers", name), "AmbiguousSelector");
  EXPECT_EQ(workloads.Replicas("web"), 4);
}

TEST_F(ReconcilerTest, ReportsWhatBlocksIt) {
  const struct {
    Json spec;
    const char* condition;
    const char* reason;
  } cases[] = {
      {{{"maxReplicas", 0}}, "ScalingActive", "InvalidSpec"},
      {{{"scaleTargetRef", {{"name", "absent"}}}}, "AbleToScale", "FailedGetScale"},
      {{{"mode", "Paused"}}, "AbleToScale", "Paused"},
  };
  workloads.SetDemand("web", 8);
  Start();
  for (const auto& each : cases) {
    Autoscale(each.spec);
    RunReconciles();
    EXPECT_EQ(Reason(each.condition), each.reason);
    EXPECT_EQ(workloads.Replicas("web"), 4) << each.reason;
  }
}

TEST_F(ReconcilerTest, ADryRunWritesNothingAtAll) {
  options.autoscalers.dry_run = true;
  Autoscale();
  Start();
  workloads.SetDemand("web", 8);
  RunReconciles();
  EXPECT_EQ(
      process->manager().autoscalers().reconcilers().begin()->second.status()->desired_replicas, 8);
  EXPECT_EQ(writes, Lines{});
  EXPECT_EQ(events, Lines{});
}

TEST_F(ReconcilerTest, StandsBackFromAWriterOfAnotherNameOnceItWritesAgain) {
  Autoscale(Json::object(), "horizontalpodautoscalers");
  Start();
  const auto stands_back_after = [&](const char* manager) {
    server.Apply("horizontalpodautoscalers", "web",
                 {{"metadata",
                   {{"managedFields",
                     {{{"manager", manager},
                       {"subresource", "status"},
                       {"time", FormatTimestamp(loop.system_time())}}}}}}});
    loop.Run(15s);
    return process->manager().autoscalers().standing_back();
  };
  EXPECT_FALSE(stands_back_after("ballast"));
  EXPECT_FALSE(stands_back_after("ballast"));
  EXPECT_FALSE(stands_back_after("all-in-one"));
  EXPECT_TRUE(stands_back_after("all-in-one"));
  loop.Run(1min);
  EXPECT_TRUE(stands_back_after("kubelite"));
}

TEST_F(ReconcilerTest, AWriteByStockInKubeSystemCountsForAllNamespaces) {
  Autoscale(Json::object(), "horizontalpodautoscalers");
  Autoscale(Json::object(), "horizontalpodautoscalers", "kube-system/dns");
  Start();
  server.Apply("horizontalpodautoscalers", "kube-system/dns",
               {{"metadata",
                 {{"managedFields",
                   {{{"manager", "k3s"},
                     {"subresource", "status"},
                     {"time", FormatTimestamp(loop.system_time())}}}}}}});
  workloads.SetDemand("web", 8);
  loop.Run(59s);
  EXPECT_EQ(workloads.Replicas("web"), 4);
  loop.Run(3s);
  EXPECT_EQ(workloads.Replicas("web"), 8);
}

TEST_F(ReconcilerTest, StandsBackWhileTheStockControllerWrites) {
  Autoscale(Json::object(), "horizontalpodautoscalers");
  Start();
  server.Apply("horizontalpodautoscalers", "web",
               {{"metadata",
                 {{"managedFields",
                   {{{"manager", "kube-controller-manager"},
                     {"subresource", "status"},
                     {"time", FormatTimestamp(loop.system_time())}}}}}}});
  workloads.SetDemand("web", 8);
  loop.Run(59s);
  EXPECT_TRUE(process->manager().autoscalers().standing_back());
  EXPECT_EQ(workloads.Replicas("web"), 4);
  loop.Run(3s);
  EXPECT_EQ(workloads.Replicas("web"), 8);
}

}  // namespace
}  // namespace ballast::controller
