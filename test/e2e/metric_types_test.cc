#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using MetricTypeTest = BothKindsTest;
FOR_BOTH_KINDS(MetricTypeTest);

TEST_P(MetricTypeTest, ScalesOnEveryTypeOfMetricAndTarget) {
  metrics().SetCustom(ns(), "services", "hits", {{"900", "front"}, {"1", "other"}});
  metrics().SetExternal(ns(), "queue", {{"20"}, {"40"}});
  const struct {
    const char* name;
    Json metric;
    int replicas;
    const char* source;
    const char* current;
  } cases[] = {
      {"cpu-utilization", ResourceMetric("cpu", Utilization(25)), 4, "resource",
       R"({"averageUtilization":50,"averageValue":"1"})"},
      {"memory-value", ResourceMetric("memory", AverageValue("200Mi")), 3, "resource",
       R"({"averageValue":"300Mi"})"},
      {"container-utilization", ContainerMetric("app", "cpu", Utilization(30)), 6,
       "containerResource", R"({"averageUtilization":90,"averageValue":"900m"})"},
      {"container-value", ContainerMetric("sidecar", "cpu", AverageValue("200m")), 1,
       "containerResource", R"({"averageValue":"100m"})"},
      {"pods", PodsMetric("sessions", AverageValue("10")), 7, "pods", R"({"averageValue":"35"})"},
      {"object-value", ServiceMetric("front", "hits", Value("200")), 9, "object",
       R"({"value":"900"})"},
      {"object-average", ServiceMetric("front", "hits", AverageValue("180")), 5, "object",
       R"({"averageValue":"450"})"},
      {"external-value", ExternalMetric("queue", Value("15")), 8, "external", R"({"value":"60"})"},
      {"external-average", ExternalMetric("queue", AverageValue("6")), 10, "external",
       R"({"averageValue":"30"})"},
  };
  std::vector<Workload> workloads;
  for (const auto& each : cases) {
    Workload& workload =
        workloads.emplace_back(api(), metrics(), Target("Deployment", ns(), each.name, 2));
    workload.AddPods(2, {{"spec", {{"containers", {Container("app"), Container("sidecar")}}}}});
    workload.SetUsage({{"app", {0.9, 250}}, {"sidecar", {0.1, 50}}});
    if (each.metric["type"] == "Pods") workload.SetPodsMetric("sessions", "35");
    workload.Autoscale(GetParam(), OnMetric(each.metric));
  }
  Start();

  for (std::size_t i = 0; i < workloads.size(); ++i) {
    SCOPED_TRACE(cases[i].name);
    ASSERT_SOON(workloads[i].Replicas(), cases[i].replicas);
    ASSERT_SOON(At(workloads[i].Status(), "/desiredReplicas").get<int>(), cases[i].replicas);
    EXPECT_EQ(workloads[i].Status()["currentMetrics"][0][cases[i].source]["current"].dump(),
              cases[i].current);
  }
}

TEST_P(MetricTypeTest, FollowsTheLoadUpAndDownAndSaysWhy) {
  Workload web = Deploy("web", 4, 50);
  web.Autoscale(GetParam(), {{"maxReplicas", 6}});
  Start();
  AwaitActive(web);
  EXPECT_EQ(web.Condition("ScalingLimited"), "False DesiredWithinRange");
  EXPECT_FALSE(web.Status().contains("lastScaleTime"));

  web.SetLoad(100);
  ASSERT_SOON(web.Replicas(), 6);
  ASSERT_SOON(web.Condition("ScalingLimited"), "True TooManyReplicas");
  ASSERT_SOON(web.Events(), HasSubstr("Normal SuccessfulRescale New size: 6; reason: cpu resource "
                                      "utilization (percentage of request) above target"));
  ASSERT_SOON(web.Status().contains("lastScaleTime"), true);

  web.SetLoad(25);
  ASSERT_SOON(web.Replicas(), 2);
  ASSERT_SOON(web.Events(), HasSubstr("New size: 2; reason: All metrics below target"));
}

using MetricSourceTest = ClusterTest;

TEST_F(MetricSourceTest, SelectorsChooseAmongSeries) {
  const Labels orders({Labels::Entry("queue", "orders")});
  const Labels mail({Labels::Entry("queue", "mail")});
  metrics().SetExternal(ns(), "depth",
                        {{.value = "30", .labels = orders}, {.value = "900", .labels = mail}});
  metrics().SetCustom(ns(), "services", "depth",
                      {{"40", "front", {}, orders}, {"900", "front", {}, mail}});
  const Json selector = {{"matchLabels", {{"queue", "orders"}}}};
  Workload external = Deploy("external", 2, 50);
  external.Autoscale(kNativeKind, OnMetric(With(ExternalMetric("depth", AverageValue("10")),
                                                "/external/metric/selector", selector)));
  Workload object = Deploy("object", 2, 50);
  object.Autoscale(kNativeKind, OnMetric(With(ServiceMetric("front", "depth", AverageValue("10")),
                                              "/object/metric/selector", selector)));
  const Ballast& ballast = Start();

  ASSERT_SOON(external.Replicas(), 3);
  ASSERT_SOON(object.Replicas(), 4);
  EXPECT_STAYS(external.Replicas() + object.Replicas(), 7, Reconciles(ballast, 2));
}

TEST_F(MetricSourceTest, AFailingMetricAllowsGrowthButNoShrinking) {
  Workload web = Deploy("web", 4, 10);
  web.Autoscale(
      kNativeKind,
      {{"metrics",
        {ResourceMetric("cpu", Utilization(50)), ExternalMetric("absent", AverageValue("10"))}}});
  const Ballast& ballast = Start();
  ASSERT_SOON(web.Condition("ScalingActive"), "False FailedGetExternalMetric");
  EXPECT_STAYS(web.Replicas(), 4, Reconciles(ballast));

  web.SetLoad(75);
  ASSERT_SOON(web.Replicas(), 6);
}

TEST_F(MetricSourceTest, OldAndNegativeReadingsAreNotBelieved) {
  Workload web = Deploy("web", 4, 50);
  web.Autoscale(kNativeKind, OnMetric(ExternalMetric("queue", AverageValue("10"))));
  // The old one comes first, since it would not replace a later one.
  metrics().SetExternal(ns(), "queue", {{.value = "10", .age = 1h}});
  Start();
  for (const Series& reading : {Series{.value = "10", .age = 1h}, Series{.value = "-10"}}) {
    SCOPED_TRACE(reading.value);
    metrics().SetExternal(ns(), "queue", {reading});
    ASSERT_SOON(web.Condition("ScalingActive"), "False FailedGetExternalMetric");
    EXPECT_EQ(web.Replicas(), 4);
    metrics().SetExternal(ns(), "queue", {{"40"}});
    AwaitActive(web);
  }
}

TEST_F(MetricSourceTest, AMissingResourceMetricsApiIsNamedAndPickedUpLater) {
  metrics().Unregister(kResourceMetrics);
  Workload web = Autoscaled("web", 4, 25);
  const Ballast& ballast = Start();
  EXPECT_TRUE(Eventually(
      [&] { return web.Condition("ScalingActive") == "False FailedGetResourceMetric"; }));
  EXPECT_THAT(web.ConditionMessage("ScalingActive"), HasSubstr("metrics.k8s.io"));
  EXPECT_STAYS(web.Replicas(), 4, Reconciles(ballast));

  metrics().Register(kResourceMetrics);
  ASSERT_SOON(web.Replicas(), 2);
}

TEST_F(MetricSourceTest, FollowsAnAdapterFromV1beta2ToV1beta1) {
  Workload web = Deploy("web", 2, 50);
  web.SetPodsMetric("sessions", "10");
  web.Autoscale(kNativeKind, OnMetric(PodsMetric("sessions", AverageValue("10"))));
  Start();
  AwaitActive(web);

  metrics().Unregister(kCustomMetrics);
  metrics().Register(kOldCustomMetrics);
  web.SetPodsMetric("sessions", "20");
  EXPECT_TRUE(Eventually([&] { return web.Replicas() == 4; }));

  metrics().Unregister(kOldCustomMetrics);
  metrics().Register(kCustomMetrics);
}

TEST_F(MetricSourceTest, NamesInASpecCannotEscapeTheirUrlSegmentOrNamespace) {
  const std::string odd_name = "a b?watch=1#c&d";
  metrics().SetExternal(ns(), odd_name, {{"30"}});
  Workload odd = Deploy("odd", 2, 50);
  odd.Autoscale(kNativeKind, OnMetric(ExternalMetric(odd_name, AverageValue("10"))));

  metrics().SetCustom(ns(), "metrics", "total", {{"40", ns()}});
  metrics().SetCustom("kube-system", "metrics", "total", {{"900", "kube-system"}});
  Workload curious = Deploy("curious", 2, 50);
  curious.Autoscale(kNativeKind,
                    OnMetric(With(ServiceMetric("kube-system", "total", AverageValue("10")),
                                  "/object/describedObject/kind", "Namespace")));

  metrics().SetExternal(ns(), "queue", {{"900"}});
  Workload smuggler = Deploy("smuggler", 2, 50);
  smuggler.Autoscale(kNativeKind,
                     OnMetric(With(ExternalMetric("queue", AverageValue("10")),
                                   "/external/metric/selector/matchLabels/a", "b&smuggled=1")));
  StartBehindProxy();

  ASSERT_SOON(odd.Replicas(), 3);
  ASSERT_SOON(curious.Replicas(), 4);
  ASSERT_SOON(smuggler.Condition("ScalingActive"), StartsWith("False"));
  EXPECT_EQ(proxy().Forwarded(AnyRequest("&smuggled=")).size(), 0);
  EXPECT_EQ(proxy().Forwarded(AnyRequest("kube-system")).size(), 0);
}

}  // namespace
}  // namespace ballast::test
