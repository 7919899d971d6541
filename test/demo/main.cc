// Runs ballast on a local control plane against a load that rises and falls, and then against a hot
// node.
#include <fmt/format.h>
#include <gflags/gflags.h>

#include <algorithm>
#include <array>

#include "test/support/ballast.h"
#include "test/support/busy_nodes.h"
#include "test/support/live_workloads.h"
#include "test/support/objects.h"
#include "test/support/program.h"

DEFINE_int32(rounds, 1, "How many times the load rises and falls");

namespace ballast::test {
namespace {

constexpr const char* kNamespace = "default";
constexpr const char* kApp = "web";
constexpr int kTargetPercent = 50;
constexpr int kMinReplicas = 2;
constexpr auto kScrapePeriod = 3s;
constexpr auto kScaleDownWindow = 12s;
constexpr auto kHotWindow = 10s;

struct Phase {
  double cores;
  std::chrono::seconds length;
};
constexpr std::array<Phase, 6> kPhases = {
    {{1, 6s}, {2, 9s}, {4, 9s}, {8, 18s}, {3, 21s}, {1, 24s}}};

void Introduce(const Cluster& cluster, const Ballast& ballast) {
  Say(fmt::format(R"(
The Deployment "{app}" has pods of one core. Its Autoscaler keeps them at {target}% CPU, and waits
{window} s before it removes any. While this runs, look from another terminal:

  {kubectl} --kubeconfig {kubeconfig} get autoscalers,deployments,pods
  {kubectl} --kubeconfig {kubeconfig} describe autoscaler {app}
  curl http://127.0.0.1:{port}/metrics

  TIME  LOAD (CORES)  UTILIZATION  REPLICAS  PODS (# ready, . starting))",
                  fmt::arg("app", kApp), fmt::arg("target", kTargetPercent),
                  fmt::arg("window", kScaleDownWindow.count()),
                  fmt::arg("kubectl", FindProgram("kubectl")),
                  fmt::arg("kubeconfig", cluster.admin_kubeconfig().string()),
                  fmt::arg("port", ballast.port())));
}

// The utilization is the one that ballast reports, so it follows the load by up to a scrape.
std::string Row(double cores, int replicas, int ready, const Json& autoscaler) {
  const Json percent =
      At(autoscaler, "/status/currentMetrics/0/resource/current/averageUtilization");
  const bool held = ConditionOf(autoscaler, "AbleToScale") == "True ScaleDownStabilized";
  return fmt::format(
      "{:12.1f}  {:>11}  {:8}  {}{}{}", cores, percent.is_null() ? "-" : percent.dump() + "%",
      replicas, std::string(std::min(ready, replicas), '#'),
      std::string(std::max(replicas - ready, 0), '.'), held ? "  (held by the window)" : "");
}

void FollowALoad(Cluster& cluster, MetricsApi& metrics, const Ballast& ballast) {
  ApiClient& api = cluster.api();
  LiveWorkloads workloads(cluster, metrics, kNamespace, kScrapePeriod, {.count = 3, .startup = 2s});
  const Json deployment = workloads.Deploy(kApp, kMinReplicas);
  const Json autoscaler = api.Create(
      With(Autoscaler(kOwnKind, deployment, ResourceMetric("cpu", Utilization(kTargetPercent))),
           "/spec/minReplicas", kMinReplicas));

  Introduce(cluster, ballast);

  const auto start = Stopwatch::now();
  int most_replicas = 0;
  int replicas = 0;
  std::string last_row;
  for (int step = 0; step < FLAGS_rounds * std::ssize(kPhases); ++step) {
    const Phase& phase = kPhases[step % kPhases.size()];
    workloads.SetDemand(kApp, phase.cores);
    for (const auto end = Stopwatch::now() + phase.length; Stopwatch::now() < end;) {
      replicas = At(api.Get(PathOf(deployment)), "/spec/replicas");
      most_replicas = std::max(most_replicas, replicas);
      const std::string row =
          Row(phase.cores, replicas, static_cast<int>(workloads.Pods(kApp).size()),
              api.Get(PathOf(autoscaler)));
      if (std::exchange(last_row, row) != row) {
        Say(fmt::format("{:5.0f}s  {}", SecondsSince(start), row));
      }
      WaitUntil(Stopwatch::now() + 1s);
    }
  }

  Say(fmt::format("\nReplicas went from {} up to {} and down to {}.", kMinReplicas, most_replicas,
                  replicas));
  if (replicas == most_replicas) throw std::runtime_error("ballast did not follow the load");
  api.Delete(PathOf(autoscaler));
}

void CoolAHotNode(Cluster& cluster, MetricsApi& metrics, const Path& kubeconfig) {
  constexpr int kNodes = 3;
  constexpr double kNodeCores = 8;
  BusyNodes nodes(cluster, metrics, kNamespace, {.count = kNodes, .startup = 2s});
  nodes.SetBackground(1, {5, 0});
  nodes.Deploy("search", {1.2, 2000}, {0, 0, 0, 0, 0, 0});
  nodes.StartScheduler();
  WaitUntil(Stopwatch::now() + 2s);
  Say("\nNow six pods that request little and use much share node-0. `ballast plan` says:\n\n" +
      OutputOf({BallastBinary(), "plan", "--kubeconfig=" + kubeconfig.string()}));
  Say(
      fmt::format("The rebalancer acts once the node has been hot for {} s.\n\n"
                  "  TIME  CPU OF NODE-0  NODE-1  NODE-2  TAINTED",
                  kHotWindow.count()));

  const auto start = Stopwatch::now();
  std::string last_row;
  Await("node-0 to cool", [&] {
    const auto percent = [&](int node) { return 100 * nodes.UsageOf(node).cores / kNodeCores; };
    const std::vector<int> tainted = nodes.TaintedWith("ballast.dev/no-headroom");
    const std::string row = fmt::format("{:12.0f}% {:6.0f}% {:6.0f}%  {}", percent(0), percent(1),
                                        percent(2), fmt::join(tainted, " "));
    if (std::exchange(last_row, row) != row)
      Say(fmt::format("{:5.0f}s  {}", SecondsSince(start), row));
    return percent(0) < 70 && nodes.NodesOf("search").size() == 6 && tainted.empty();
  });
}

int Demonstrate() {
  Say("Starting etcd, kube-apiserver and kube-controller-manager on loopback...");
  Cluster cluster;
  MetricsApi metrics(cluster);
  InstallCustomResources(cluster);
  const Path kubeconfig = cluster.WriteKubeconfig(InstallRoles(cluster));
  // Periods of minutes are shortened to seconds, to keep the demo short.
  Ballast ballast({"--kubeconfig=" + kubeconfig.string(), "--sync-period=3s",
                   fmt::format("--leader-elect-resource-namespace={}", kBallastNamespace),
                   fmt::format("--downscale-stabilization={}s", kScaleDownWindow.count()),
                   "--cpu-initialization-period=0s", "--rebalance=evict",
                   fmt::format("--rebalance-window={}s", kHotWindow.count())});
  ballast.AwaitReady();
  FollowALoad(cluster, metrics, ballast);
  CoolAHotNode(cluster, metrics, kubeconfig);

  Say("\nStopping everything.");
  const std::string fault = ballast.Stop();
  if (!fault.empty()) throw std::runtime_error(fault + ":\n" + Tail(ballast.process().Log()));
  return 0;
}

}  // namespace
}  // namespace ballast::test

int main(int argc, char** argv) {
  return ballast::test::RunProgram(argc, argv, "shows ballast following a load on a local cluster",
                                   ballast::test::Demonstrate);
}
