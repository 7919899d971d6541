// One object, tenant, dependency or second install goes wrong, and a healthy tenant must not
// notice. Ballast has the shipped roles and FlowSchemas. test/controller/isolation_test.cc has the
// bounds on time.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "encoding/base64.h"
#include "test/e2e/fixture.h"
#include "test/support/prometheus.h"

namespace ballast::test {
namespace {

class TenantTest : public ClusterTest {
 protected:
  // Its right count is the value of the external metric of its name.
  static Workload Tenant(const std::string& ns, const std::string& name,
                         const std::string& kind = kOwnKind) {
    api().Put(Namespace(ns));
    metrics().SetExternal(ns, name, {{"2"}});
    // With no status, since no controller would keep that current.
    Workload workload(api(), metrics(),
                      With(Target("Deployment", ns, name, 2), {{"status", nullptr}}));
    workload.Autoscale(kind, With(OnMetric(ExternalMetric(name, AverageValue("1"))),
                                  WithBehavior("scaleUp", Rules("Pods", 100, 1s))));
    return workload;
  }

  void ExpectToFollow(const Workload& workload, std::initializer_list<int> counts) {
    for (const int count : counts) {
      const auto start = Stopwatch::now();
      metrics().SetExternal(ns(), workload.name(), {{std::to_string(count)}});
      ASSERT_SOON(workload.Replicas(), count);
      ReportTime(fmt::format("{} reached {}", workload.name(), count), start);
    }
  }

  // For all namespaces, with the Lease that the chart gives it.
  Ballast& StartInstall(const Arguments& flags = {}, const Variables& variables = {}) {
    return Start(install_ + flags, variables);
  }

  const Arguments install_ = {"--namespace=", "--leader-elect=true",
                              "--leader-elect-resource-namespace=ballast-system"};
  const std::string bad_ = ns() + "-bad";
  Workload web_ = Tenant(ns(), "web");
};

TEST_F(TenantTest, AWebhookThatHangsInOneNamespace) {
  const HttpServer webhook(ServerTls(cluster().serving_identity()), Hang());
  Json policy = Json::parse(R"({"name": "policy.example.test", "admissionReviewVersions": ["v1"],
      "sideEffects": "None", "timeoutSeconds": 30, "rules": [{"apiGroups": ["apps"],
      "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["deployments/scale"]}]})");
  policy["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"] = bad_;
  policy["clientConfig"] = {
      {"url", fmt::format("https://127.0.0.1:{}/", webhook.port())},
      {"caBundle", EncodeBase64(ReadFile(cluster().authority().certificate()))}};
  api().Create(With(
      Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "policy"),
      "/webhooks", Json::array({policy})));
  std::list<Workload> others;
  for (int i = 0; i < 20; ++i) {
    const std::string name = fmt::format("w{}", i);
    others.push_back(Tenant(bad_, name));
    metrics().SetExternal(bad_, name, {{"5"}});
  }
  const Ballast& ballast = StartInstall();
  ExpectToFollow(web_, {8, 4});
  ASSERT_SOON(others.front().Condition("AbleToScale"), "False FailedUpdateScale");
  ExpectToFollow(web_, {8, 4});
  EXPECT_FALSE(ballast.Logged("cannot watch"));
  for (const Workload& each : others) api().Delete(each.autoscaler_path());
}

TEST_F(TenantTest, ManyHungQueriesUnderASmallRequestBudget) {
  Json list;
  for (int i = 0; i < 200; ++i)
    list.push_back(ExternalMetric(fmt::format("hung-{}", i), AverageValue("1")));
  metrics().server().Inject({AnyRequest("/hung-"), Hang()});
  const Workload hog = Tenant(bad_, "hog");
  api().Patch(hog.autoscaler_path(), With({}, "/spec/metrics", list));
  api().Patch(web_.autoscaler_path(),
              With({}, "/spec/fallback", {{"afterSeconds", 1}, {"replicas", 50}}));
  const Ballast& ballast =
      StartInstall({"--kube-api-qps=20", "--kube-api-burst=20", "--metrics-timeout=10s"});
  ExpectToFollow(web_, {8, 4});
  ASSERT_SOON(hog.Condition("ScalingActive"), "False FailedGetExternalMetric");
  ExpectToFollow(web_, {8, 4});
  EXPECT_FALSE(ballast.Logged("to 50"));
  EXPECT_TRUE(cluster().HasDispatched("ballast-queries", "workload-low"));
  const std::string events = hog.Events();
  EXPECT_LE(std::ranges::count(events, '\n'), 20) << "ten for each of two reasons:\n" << events;
  api().Delete(hog.autoscaler_path());
}

TEST_F(TenantTest, APodThatIsHugeOnceEscapedAndAnAutoscalerThatIsDeep) {
  Ballast& first = StartInstall();
  ExpectToFollow(web_, {3});
  api().Create(With(Pod(ns(), "big", "other"), "/spec/containers/0/env",
                    Json::array({{{"name", "DOC"}, {"value", std::string(1'450'000, '<')}}})));
  const Workload deep = Tenant(ns(), "deep");
  const Json nested = Json::parse(std::string(2000, '[') + std::string(2000, ']'));
  api().Patch(deep.autoscaler_path() + "/status",
              With({}, "/status/currentMetrics",
                   Json::array({{{"type", "External"}, {"external", {{"nested", nested}}}}})));
  ExpectToFollow(web_, {8, 4});
  EXPECT_FALSE(first.Logged("cannot watch"));
  EXPECT_EQ(first.Stop(), "");
  StartInstall();
  ExpectToFollow(web_, {8, 4});
  ExpectToFollow(deep, {8});
  api().Delete(PathOf(Pod(ns(), "big", "other")));
}

TEST_F(TenantTest, ANameServerThatNeverAnswersForPrometheus) {
  const Workload blind = Tenant(bad_, "blind");
  api().Patch(blind.autoscaler_path(),
              {{"spec", OnMetric(PrometheusMetric("up", AverageValue("1")))}});
  const Path kubeconfig = cluster().WriteKubeconfig(token(), proxy().Url());
  const Ballast& ballast = StartInstall(
      {"--kubeconfig=" + kubeconfig.string(), "--prometheus-url=http://silent.example.test:9090",
       "--prometheus-namespaces=*", "--metrics-timeout=2s"},
      Resolving("127.0.0.1"));
  ASSERT_SOON(blind.Condition("ScalingActive"), "False FailedGetPrometheusMetric");
  proxy().server().DropConnections();
  ExpectToFollow(web_, {8, 4});
  EXPECT_GE(ballast.Metric("ballast_api_requests_total", {R"(resource="Prometheus")"}), 1);
  api().Delete(blind.autoscaler_path());
}

TEST_F(TenantTest, AStandardErrorThatNobodyReads) {
  const Path pipe = directory().NewPath("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int held = open(pipe.c_str(), O_RDWR | O_NONBLOCK);
  while (write(held, "x", 1) == 1) {
  }
  Process ballast({BallastBinary(), "--kubeconfig=" + cluster().WriteKubeconfig(token()).string(),
                   "--metrics-bind-address=0", "--namespace=" + ns(), "--leader-elect=false",
                   "--sync-period=1s", "--downscale-stabilization=0s"},
                  pipe);
  ExpectToFollow(web_, {8, 4});
  ballast.Signal(SIGTERM);
  EXPECT_EQ(ballast.Wait(), 0);
  close(held);
}

using SecondInstallTest = TenantTest;

TEST_F(SecondInstallTest, OneWithAnotherLeaseYieldsAndSaysToWhom) {
  Ballast& chart = StartInstall();
  ExpectToFollow(web_, {3});
  const Ballast& laptop =
      RunBallast({"--kubeconfig=" + cluster().admin_kubeconfig().string(), "--sync-period=1s"});
  ASSERT_SOON(laptop.Logged("which holds the Lease ballast-system/ballast"), true);
  ExpectToFollow(web_, {8, 4});
  EXPECT_EQ(laptop.Metric("ballast_api_requests_total", {R"(verb="patch")"}), std::nullopt);
  EXPECT_EQ(chart.Stop(), "");
  ExpectToFollow(web_, {8});
}

TEST_F(SecondInstallTest, NativeHpasFallToTheProcessThatCanDoThem) {
  const Workload native = Tenant(ns(), "native", kNativeKind);
  const Ballast& chart = StartInstall({"--native-hpa=false"});
  ExpectToFollow(web_, {3});
  const Ballast& sidecar = StartInstall();
  ExpectToFollow(native, {8, 4});
  EXPECT_EQ(chart.Metric("ballast_duty", {R"(duty="autoscalers")"}), 1);
  EXPECT_EQ(sidecar.Metric("ballast_duty", {R"(duty="autoscalers")"}), 0);
  EXPECT_EQ(sidecar.Metric("ballast_duty", {R"(duty="native-hpa")"}), 1);
}

TEST_F(SecondInstallTest, ATenantsForgedManagedFieldsStopOnlyItsOwnHpas) {
  const Workload native = Tenant(ns(), "native", kNativeKind);
  const Workload forged = Tenant(bad_, "forged", kNativeKind);
  const Ballast& ballast = StartInstall({"--sync-period=2s"});
  const std::jthread forger =
      Every(1s, [&] { api().Patch(forged.autoscaler_path(), ForgedStockWrite()); });
  ASSERT_SOON(ballast.Metric("ballast_standing_back"), 1);
  ExpectToFollow(native, {8, 4});
}

TEST_F(SecondInstallTest, EtcdIsRestoredFromABackup) {
  StartInstall();
  ExpectToFollow(web_, {3});
  const Path backup = directory().NewPath("backup");
  cluster().BackUp(backup);
  InParallel(1000, [&](int i) {
    api().Call("PATCH", PathOf(Namespace(ns())),
               With({}, "/metadata/annotations/n", std::to_string(i)));
  });
  ExpectToFollow(web_, {10});
  api().Patch(web_.autoscaler_path(), With({}, "/spec/maxReplicas", 99));
  cluster().Restore(backup);
  ExpectToFollow(web_, {10, 5});
  ExpectToFollow(Tenant(ns(), "late"), {6});
}

}  // namespace
}  // namespace ballast::test
