#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using EndpointTest = ClusterTest;

TEST_F(EndpointTest, MetricsDescribeEachAutoscalerUntilItIsDeleted) {
  const Workload web = Autoscaled("web", 2, 100);
  const Ballast& ballast = Start();
  const Arguments labels = {R"(kind="HorizontalPodAutoscaler")", R"(name="web")",
                            "namespace=\"" + ns() + "\""};
  const auto series = [&](const std::string& name) {
    return ballast.Metric("ballast_autoscaler_" + name, labels).value_or(-1);
  };
  ASSERT_SOON(series("current_replicas"), 4);
  EXPECT_EQ(series("desired_replicas"), 4);
  EXPECT_EQ(series("min_replicas"), 1);
  EXPECT_EQ(series("max_replicas"), 100);
  EXPECT_EQ(series("metric_value"), 100);
  EXPECT_EQ(series("metric_target"), 50);

  const std::string stock = "horizontal_pod_autoscaler_controller_";
  EXPECT_EQ(ballast.Metric(stock + "reconciliations_total", {R"(action="scale_up")"}), 1);
  EXPECT_GE(ballast.Metric(stock + "reconciliation_duration_seconds_count"), 2);
  EXPECT_GE(ballast.Metric(stock + "metric_computation_total", {R"(metric_type="Resource")"}), 2);
  EXPECT_GE(ballast.Metric(stock + "metric_computation_duration_seconds_count"), 2);
  EXPECT_GE(ballast.Metric("ballast_api_requests_total"), 5);
  EXPECT_THAT(ballast.Get("/metrics").body, AllOf(HasSubstr("\nballast_queue_lateness_seconds"),
                                                  HasSubstr("\nballast_cache_age_seconds")));

  api().Delete(web.autoscaler_path());
  ASSERT_SOON(series("current_replicas"), -1);
}

TEST_F(EndpointTest, ReadinessWaitsForTheCaches) {
  const Workload web = Autoscaled("web", 2, 100);
  proxy().server().Inject(
      {Reads("/horizontalpodautoscalers"), Answer(StatusResponse(500, "Down"))});
  const Ballast& ballast = StartBehindProxy();
  ASSERT_SOON(proxy().server().hits(), Ge(2));
  EXPECT_EQ(ballast.Get("/readyz").status, 503);
  EXPECT_EQ(ballast.Get("/healthz").status, 200);

  proxy().server().Heal();
  ASSERT_SOON(ballast.Get("/readyz").status, 200);
  ASSERT_SOON(web.Replicas(), 4);
}

TEST_F(EndpointTest, ASteadyStateWritesNothingAndReadsNoScale) {
  Workload web = Autoscaled("web", 2, 50);
  const Ballast& ballast = StartBehindProxy();
  AwaitReconcileAt(web, 51);
  const auto costly = [&] {
    return proxy().Forwarded(Writes()).size() + proxy().Forwarded(Reads("/scale")).size();
  };
  const std::size_t before = costly();
  EXPECT_STAYS(costly(), before, Reconciles(ballast));
  EXPECT_THAT(proxy().Forwarded(Writes()).at(0).headers.at("user-agent"), StartsWith("ballast"));
}

TEST_F(EndpointTest, TakesTheStockControllersFlags) {
  Workload web = Autoscaled("web", 2, 50);
  Start({"--horizontal-pod-autoscaler-tolerance=0.6",
         "--concurrent-horizontal-pod-autoscaler-syncs=5"});
  AwaitReconcileAt(web, 75);
  EXPECT_EQ(web.Replicas(), 2);
  web.SetLoad(100);
  ASSERT_SOON(web.Replicas(), 4);
}

TEST_F(EndpointTest, SigtermEndsItCleanlyWhileRequestsHang) {
  Workload web = Autoscaled("web", 2, 50);
  Ballast& ballast = StartBehindProxy();
  AwaitActive(web);
  proxy().server().Inject({Writes(), Hang()});
  web.SetLoad(100);
  ASSERT_SOON(proxy().server().hits(), Ge(1));

  const auto start = Stopwatch::now();
  EXPECT_EQ(ballast.Stop(), "");
  ReportTime("exit after SIGTERM", start);
}

TEST_F(EndpointTest, SigtermEndsItCleanlyInTheMidstOfWork) {
  Workload web = Autoscaled("web", 2, 100);
  for (int run = 0; run < 20; ++run) {
    web.SetReplicas(2);
    Ballast& ballast = Start();
    // Polled without a pause, so that the signal meets the writes that follow.
    const auto deadline = Stopwatch::now() + kDefaultTimeout;
    while (web.Replicas() == 2) ASSERT_LT(Stopwatch::now(), deadline);
    WaitUntil(Stopwatch::now() + run * 1ms);
    ASSERT_EQ(ballast.Stop(), "") << "in run " << run;
  }
}

}  // namespace
}  // namespace ballast::test
