#include <ctime>

#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using WriteFaultTest = ClusterTest;

TEST_F(WriteFaultTest, AConflictLeadsToANewDecisionNotARepeat) {
  Workload web = Autoscaled("web", 2, 100);
  // Somebody switches the workload off between ballast's read and its write.
  proxy().server().Inject({Writes("/scale"),
                           [&](const HttpRequest& request, Connection& client) {
                             web.SetReplicas(0);
                             proxy().Forward(request, client);
                           },
                           1});
  const Ballast& ballast = StartBehindProxy();
  ASSERT_SOON(web.Condition("ScalingActive"), "False ScalingDisabled");
  EXPECT_STAYS(web.Replicas(), 0, Reconciles(ballast));
}

TEST_F(WriteFaultTest, AWriteWhoseAnswerIsLostCountsOnce) {
  Workload web = Deploy("web", 4, 10);
  web.Autoscale(kNativeKind, WithBehavior("scaleDown", Rules("Pods", 1, 600s)));
  proxy().server().Inject({Writes("/scale"), proxy().LoseResponse(), 1});
  StartBehindProxy();
  ASSERT_SOON(web.Replicas(), 3);
  EXPECT_STAYS(web.Replicas(), 3, Reports(web, {11, 12, 13}));
}

TEST_F(WriteFaultTest, AFailingScaleWriteIsReportedAndRetried) {
  const Workload web = Autoscaled("web", 2, 100);
  proxy().server().Inject({Writes("/scale"), Answer(StatusResponse(500, "InternalError"))});
  StartBehindProxy();
  ASSERT_SOON(web.Condition("AbleToScale"), "False FailedUpdateScale");
  ASSERT_SOON(web.Events(), HasSubstr("Warning FailedRescale New size: 4"));

  proxy().server().Heal();
  ASSERT_SOON(web.Replicas(), 4);
  ASSERT_SOON(web.Condition("AbleToScale"), StartsWith("True"));
}

TEST_F(WriteFaultTest, ARepeatedWarningIsOneEventWithACount) {
  Deploy("web", 2, 50).Autoscale(kNativeKind, OnMetric(ExternalMetric("absent", Value("1"))));
  Start();
  const auto counts = [&] {
    std::vector<int> all;
    for (const Json& event : api().List("/api/v1/namespaces/" + ns() +
                                        "/events?fieldSelector=reason=FailedGetExternalMetric")) {
      all.push_back(event.at("count"));
    }
    return all;
  };
  ASSERT_SOON(counts(), testing::ElementsAre(Ge(2)));
}

TEST_F(WriteFaultTest, AStatusIsNotLostToFailingWrites) {
  Workload web = Autoscaled("web", 2, 50);
  StartBehindProxy();
  AwaitActive(web);
  int replicas = 2;
  for (const Handler& failure : {Answer(StatusResponse(409, "Conflict")),
                                 Answer(StatusResponse(503, "ServiceUnavailable")), Disconnect()}) {
    proxy().server().Inject({Writes("/status"), failure, 3});
    web.SetLoad(25 * ++replicas);
    ASSERT_SOON(web.Status().value("currentReplicas", 0), replicas);
    EXPECT_EQ(proxy().server().hits(), 3);
  }
}

TEST_F(WriteFaultTest, WaitsAsLongAsRetryAfterAsks) {
  constexpr auto kRetryAfter = 3s;
  const Workload web = Autoscaled("web", 2, 100);
  proxy().server().Inject({Writes("/scale"), Throttle(kRetryAfter), 1});
  // A lower bound on a wait, measured from before it began, cannot fail on a slow machine.
  const auto start = Stopwatch::now();
  StartBehindProxy();
  ASSERT_SOON(web.Replicas(), 4);
  EXPECT_GE(SecondsSince(start), kRetryAfter.count());
}

class OutageTest : public ClusterTest {
 protected:
  // The shipped rules, for an account of this test's own, but for those on pods.
  static Json RulesWithoutPods(Json rules) {
    Json kept = Json::array();
    for (Json& rule : rules) {
      if (rule["apiGroups"][0].get<std::string>().empty()) {
        std::erase(rule["resources"].get_ref<Json::array_t&>(), "pods");
      }
      if (!rule["resources"].empty()) kept.push_back(rule);
    }
    return kept;
  }

  static Json ShippedRules() {
    Json rules = Json::array();
    for (const char* role : {"ballast", "ballast-native-hpa"}) {
      const Json more = api().Get(PathOf(Object(kRbacVersion, "ClusterRole", "", role)))["rules"];
      rules.insert(rules.end(), more.begin(), more.end());
    }
    return rules;
  }
};

TEST_F(OutageTest, SurvivesTheApiServerBeingKilled) {
  AllowLeaseIn(cluster(), ns());
  Workload steady = Autoscaled("steady", 4, 50);
  Workload rising = Autoscaled("rising", 2, 50);
  Start({"--leader-elect=true"});
  AwaitActive(steady);

  cluster().KillApiServer();
  rising.SetLoad(100);
  cluster().StartApiServer();
  const auto start = Stopwatch::now();
  ASSERT_SOON(rising.Replicas(), 4);
  rising.SetLoad(25);
  ASSERT_SOON(rising.Replicas(), 1);
  ReportTime("scaled up and down again after the API server's return", start);
  EXPECT_THAT(steady.Events(), Not(HasSubstr("SuccessfulRescale")));
  EXPECT_EQ(steady.Replicas(), 4);
}

TEST_F(OutageTest, BacksOffWhileEveryRequestFails) {
  Workload web = Autoscaled("web", 4, 50);
  const Ballast& ballast = StartBehindProxy();
  AwaitActive(web);
  proxy().server().Inject({AnyRequest(), Answer(StatusResponse(500, "InternalError"))});
  proxy().server().DropConnections();
  web.SetLoad(25);
  const auto failing_since = Stopwatch::now();
  ASSERT_SOON(proxy().server().hits(), Ge(30));
  EXPECT_STAYS(web.Replicas(), 4, Reconciles(ballast));
  EXPECT_LT(proxy().server().hits() / SecondsSince(failing_since), 30) << "requests a second";

  proxy().server().Heal();
  const auto start = Stopwatch::now();
  ASSERT_SOON(web.Replicas(), 2);
  ReportTime("resumed after 5xx", start);
}

TEST_F(OutageTest, AMissingPermissionIsLoggedAndScalingResumesOnceGranted) {
  const Path kubeconfig =
      cluster().WriteKubeconfig(cluster().TokenFor(ns(), "limited"), proxy().Url());
  cluster().Grant(ns(), "limited", RulesWithoutPods(ShippedRules()));
  Workload web = Autoscaled("web", 4, 25);
  Ballast& ballast = Launch({"--kubeconfig=" + kubeconfig.string()});
  const std::string refusal = R"(resource "pods")";
  ASSERT_SOON(ballast.process().Log(), HasSubstr(refusal));
  EXPECT_STAYS(web.Replicas(), 4, Reconciles(ballast));
  cluster().Grant(ns(), "limited", ShippedRules());
  ASSERT_SOON(web.Replicas(), 2);

  // The server checks permission only when a watch starts.
  const std::size_t logged = ballast.process().Log().size();
  cluster().Grant(ns(), "limited", RulesWithoutPods(ShippedRules()));
  ApiClient limited(cluster().port(), ClientTls(cluster().authority().certificate()),
                    cluster().TokenFor(ns(), "limited"));
  ASSERT_SOON(limited.Call("GET", "/api/v1/pods").status, 403);
  proxy().server().DropConnections();
  ASSERT_SOON(ballast.process().Log().substr(logged), HasSubstr(refusal));
  EXPECT_STAYS(web.Replicas(), 2, Reports(web, {12, 11, 10}));

  cluster().Grant(ns(), "limited", ShippedRules());
  const auto start = Stopwatch::now();
  ASSERT_SOON(web.Replicas(), 1);
  ReportTime("resumed after a permission returned", start);
}

TEST_F(OutageTest, AWallClockJumpAffectsNeitherWindowsNorReadings) {
  const Path offset = directory().Write("offset", "+0");
  const Variables stepped_clock = {{"LD_PRELOAD", BALLAST_STEPPED_CLOCK},
                                   {"CLOCK_OFFSET_FILE", offset},
                                   {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  Workload waiting = Autoscaled("waiting", 4, 10);
  Workload rising = Autoscaled("rising", 2, 50);
  Start({"--downscale-stabilization=30m"}, stepped_clock);
  AwaitActive(waiting);

  int replicas = 2;
  for (const char* step : {"+7200", "-7200"}) {
    SCOPED_TRACE(step);
    WriteFile(offset, step);
    const auto shown = std::stoll(RunToEnd({FindProgram("date"), "+%s"}, stepped_clock).output);
    ASSERT_GT(std::abs(shown - std::time(nullptr)), 3600) << "the clock did not step";
    rising.SetLoad(25 * ++replicas);
    ASSERT_SOON(rising.Replicas(), replicas);
    AwaitReconcileAt(waiting, 10 + replicas);
    EXPECT_EQ(waiting.Replicas(), 4);
  }
}

}  // namespace
}  // namespace ballast::test
