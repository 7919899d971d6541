#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using OneWriterTest = ClusterTest;

TEST_F(OneWriterTest, StandsBackFromNativeHpasWhileTheStockControllerActs) {
  Workload native = Autoscaled("native", 2, 50);
  Workload own = Deploy("own", 2, 50);
  own.Autoscale(kOwnKind);
  // Ballast detects the stock controller by its status writes, which need a changing reading.
  Workload varying = Autoscaled("varying", 1, 50);
  const std::jthread vary_load =
      Every(300ms, [&, step = 0]() mutable { varying.SetLoad(47 + ++step % 7); });
  auto stock = cluster().StartControllerManager(kStockAutoscaler,
                                                {"--horizontal-pod-autoscaler-sync-period=1s"});
  AwaitActive(native);

  const Ballast& ballast = StartBehindProxy({"--sync-period=3s"});
  ASSERT_SOON(ballast.Metric("ballast_standing_back").value_or(0), 1);
  EXPECT_TRUE(ballast.Logged("standing back"));
  ASSERT_SOON(native.Events() + varying.Events(), HasSubstr("Warning StockControllerActive"));
  native.SetLoad(100);
  own.SetLoad(100);
  ASSERT_SOON(native.Replicas(), 4);
  ASSERT_SOON(own.Replicas(), 4);
  EXPECT_EQ(proxy().Forwarded(Writes("/native/scale")).size(), 0);

  stock.reset();
  native.SetLoad(150);
  ASSERT_SOON(native.Replicas(), 6);
  EXPECT_EQ(ballast.Metric("ballast_standing_back"), 0);
}

TEST_F(OneWriterTest, AnAutoscalerYieldsToANativeHpaOnItsTarget) {
  Workload web = Deploy("web", 2, 100);
  web.Autoscale(kOwnKind, {{"minReplicas", 9}});
  const Json native =
      api().Create(With(Autoscaler(kNativeKind, web.target()), "/metadata/name", "competing"));
  const Ballast& ballast = Start();

  ASSERT_SOON(web.Condition("ScalingActive"), "False TargetAlreadyAutoscaled");
  EXPECT_THAT(web.ConditionMessage("ScalingActive"), HasSubstr("competing"));
  ASSERT_SOON(web.Replicas(), 4);
  // The reconciles of the Autoscaler count as errors, and those of the HPA do not.
  EXPECT_STAYS(web.Replicas(), 4,
               Together({Reconciles(ballast, 1, {R"(error="internal")"}),
                         Reconciles(ballast, 1, {R"(error="none")"})}));

  api().Delete(PathOf(native));
  ASSERT_SOON(web.Replicas(), 9);
}

TEST_F(OneWriterTest, AnAutoscalerYieldsToANativeHpaThatBallastDoesNotRun) {
  Workload web = Deploy("web", 2, 100);
  api().Create(Autoscaler(kNativeKind, web.target()));
  web.Autoscale(kOwnKind);
  const Ballast& ballast = Start({"--native-hpa=false"});

  ASSERT_SOON(web.Condition("ScalingActive"), "False TargetAlreadyAutoscaled");
  EXPECT_STAYS(web.Replicas(), 2, Reconciles(ballast));
}

TEST_F(OneWriterTest, TheOlderOfTwoAutoscalersDrivesTheirTarget) {
  Workload web = Deploy("web", 2, 100);
  // Later in the alphabet, so that only its age can favour it.
  const Json older =
      api().Create(With(Autoscaler(kOwnKind, web.target()), "/metadata/name", "zebra"));
  ASSERT_SOON(TimeAgo(), testing::Gt(At(older, "/metadata/creationTimestamp").get<std::string>()));
  web.Autoscale(kOwnKind, {{"minReplicas", 9}});
  Start();

  ASSERT_SOON(web.Condition("ScalingActive"), "False TargetAlreadyAutoscaled");
  EXPECT_THAT(web.ConditionMessage("ScalingActive"), HasSubstr("zebra"));
  ASSERT_SOON(web.Replicas(), 4);
}

TEST_F(OneWriterTest, HpasWhoseTargetsSharePodsAreAmbiguous) {
  Workload web = Autoscaled("web", 2, 50);
  Workload twin(api(), metrics(),
                With(Target("Deployment", ns(), "web", 2), "/metadata/name", "twin"));
  twin.Autoscale(kNativeKind);
  const Ballast& ballast = Start();
  ASSERT_SOON(web.Condition("ScalingActive"), "False AmbiguousSelector");
  ASSERT_SOON(twin.Condition("ScalingActive"), "False AmbiguousSelector");
  web.SetLoad(100);
  EXPECT_STAYS(web.Replicas() + twin.Replicas(), 4, Reconciles(ballast, 2));
}

using RestartTest = BothKindsTest;
FOR_BOTH_KINDS(RestartTest);

TEST_P(RestartTest, PoliciesAndWindowsHoldAcrossARestart) {
  Workload shrinking = Deploy("shrinking", 4, 10);
  shrinking.Autoscale(GetParam(), WithBehavior("scaleDown", Rules("Pods", 1, 600s)));
  Workload growing = Deploy("growing", 2, 200);
  growing.Autoscale(GetParam(), WithBehavior("scaleUp", Rules("Pods", 1, 600s)));
  Workload waiting = Deploy("waiting", 4, 10);
  waiting.Autoscale(GetParam(), WithBehavior("scaleDown", {{"stabilizationWindowSeconds", 600}}));
  Ballast& first = Start();
  ASSERT_SOON(shrinking.Replicas(), 3);
  ASSERT_SOON(growing.Replicas(), 3);
  first.Kill();

  Start();
  EXPECT_STAYS((std::array{shrinking.Replicas(), growing.Replicas(), waiting.Replicas()}),
               testing::ElementsAre(3, 3, 4),
               Together({Reports(shrinking, {11, 12, 13}), Reports(growing, {201, 202, 203}),
                         Reports(waiting, {11, 12, 13})}));
}

TEST_P(RestartTest, APolicyHoldsThoughNothingIsWrittenAfterTheScale) {
  Workload web = Deploy("web", 4, 10);
  web.Autoscale(GetParam(), WithBehavior("scaleDown", Rules("Pods", 1, 600s)));
  // As if the process died at the very moment that its write landed.
  const auto scaled = std::make_shared<bool>(false);
  proxy().server().Inject({[scaled](const HttpRequest& request) {
                             return std::exchange(*scaled, *scaled || Writes("/scale")(request));
                           },
                           Hang()});
  Ballast& first = StartBehindProxy();
  ASSERT_SOON(web.Replicas(), 3);
  first.Kill();

  Start();
  EXPECT_STAYS(web.Replicas(), 3, Reports(web, {11, 12, 13}));
}

}  // namespace
}  // namespace ballast::test
