#include "test/e2e/fixture.h"

#include <fmt/format.h>

#include "test/support/program.h"

namespace ballast::test {
namespace {

struct Site {
  Site() { InstallCustomResources(cluster); }

  Cluster cluster;
  MetricsApi metrics{cluster};
  std::string token = InstallRoles(cluster);
  int namespaces = 0;
};

std::unique_ptr<Site> shared_site;

Site& SharedSite() {
  if (!shared_site) shared_site = std::make_unique<Site>();
  return *shared_site;
}

}  // namespace

Poller Until(Evidence evidence) {
  return [evidence = std::move(evidence)](const Check& check) {
    const auto start = Stopwatch::now();
    const bool held = HoldsUntil(evidence.what, evidence.seen, check);
    ReportTime("watched until " + evidence.what, start);
    return held;
  };
}

void ReportTime(const std::string& what, Stopwatch::time_point start) {
  Say(fmt::format("[   TIME   ] {}: {:.1f} s", what, SecondsSince(start)));
}

void ProcessTest::TearDown() {
  for (Ballast& ballast : processes_) EXPECT_EQ(ballast.Stop(), "");
  if (!HasFailure()) return;
  for (Ballast& ballast : processes_) {
    const std::string log = ballast.process().Log();
    Say("Log of ballast:\n" + (HasSanitizerReport(log) ? log : Tail(log)));
  }
}

Ballast& ProcessTest::RunBallast(const Arguments& flags, const Variables& variables) {
  return processes_.emplace_back(flags, variables);
}

ClusterTest::ClusterTest()
    : ns_(fmt::format("test-{}", ++SharedSite().namespaces)), proxy_(cluster()) {
  api().Create(Namespace(ns_));
}

void ClusterTest::TearDown() {
  ProcessTest::TearDown();
  metrics().server().Heal();
}

void ClusterTest::TearDownTestSuite() { shared_site.reset(); }

Cluster& ClusterTest::cluster() { return SharedSite().cluster; }
MetricsApi& ClusterTest::metrics() { return SharedSite().metrics; }
const std::string& ClusterTest::token() { return SharedSite().token; }

Workload ClusterTest::Deploy(const std::string& name, int replicas, double load,
                             const std::string& kind) {
  Workload workload(api(), metrics(), Target(kind, ns_, name, replicas));
  workload.AddPods(replicas);
  workload.SetLoad(load);
  return workload;
}

Workload ClusterTest::Autoscaled(const std::string& name, int replicas, double load) {
  Workload workload = Deploy(name, replicas, load);
  workload.Autoscale(kNativeKind);
  return workload;
}

Ballast& ClusterTest::Launch(const Arguments& flags, const Variables& variables) {
  return RunBallast(Arguments{"--namespace=" + ns_, "--native-hpa",
                              fmt::format("--sync-period={}ms", kSyncPeriod.count()),
                              "--downscale-stabilization=0s", "--leader-elect=false"} +
                        flags,
                    variables);
}

Ballast& ClusterTest::Start(const Arguments& flags, const Variables& variables) {
  return Launch(Arguments{"--kubeconfig=" + cluster().WriteKubeconfig(token()).string()} + flags,
                variables);
}

Ballast& ClusterTest::StartBehindProxy(const Arguments& flags) {
  const Path kubeconfig = cluster().WriteKubeconfig(token(), proxy_.Url());
  return Launch(Arguments{"--kubeconfig=" + kubeconfig.string()} + flags);
}

void ClusterTest::AwaitActive(const Workload& workload) {
  Await(workload.name() + " to become active",
        [&] { return workload.Condition("ScalingActive") == "True ValidMetricFound"; });
}

void ClusterTest::AwaitReconcileAt(Workload& workload, int load) {
  Await(fmt::format("{} to report {}%", workload.name(), load), Reports(workload, {load}).seen);
}

}  // namespace ballast::test
