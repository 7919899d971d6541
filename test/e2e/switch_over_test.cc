#include <fmt/format.h>

#include "test/e2e/install_fixture.h"
#include "test/support/live_workloads.h"

namespace ballast::test {
namespace {

// The real kubeadm, set up as on a control-plane node of `cluster`, with its files in a folder.
class Kubeadm {
 public:
  explicit Kubeadm(const Cluster& cluster) : cluster_(cluster) {
    std::filesystem::copy(cluster.authority().certificate(), folder_.path() / "ca.crt");
    std::filesystem::copy(KeyOf(cluster.authority()), folder_.path() / "ca.key");
  }

  // The controller manager's static pod, after the patches in a folder.
  [[nodiscard]] Json ControllerManager(const Path& patches) const {
    const Outcome outcome =
        RunToEnd({FindProgram("kubeadm"), "init", "phase", "control-plane", "controller-manager",
                  "--dry-run", "--config", Configuration(patches)},
                 {{"KUBEADM_INIT_DRYRUN_DIR", folder_.path()}});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return ObjectsIn(folder_.path() / "kube-controller-manager.yaml").at(0);
  }

  [[nodiscard]] Path KubeconfigOf(const std::string& user) const {
    return folder_.Write(
        "user.conf", OutputOf({FindProgram("kubeadm"), "kubeconfig", "user", "--client-name", user,
                               "--config", Configuration("")}));
  }

 private:
  static Path KeyOf(const Authority& authority) {
    const std::string openssl = FindProgram("openssl");
    const std::string wanted =
        OutputOf({openssl, "x509", "-noout", "-pubkey", "-in", authority.certificate()});
    for (const auto& file :
         std::filesystem::directory_iterator(authority.certificate().parent_path())) {
      if (RunToEnd({openssl, "pkey", "-pubout", "-in", file.path()}).output == wanted) return file;
    }
    throw std::runtime_error("the authority has no key");
  }

  // Names the version and the runtime, which kubeadm would otherwise go and look for. It refuses
  // to advertise loopback; the address given instead is reserved for examples, and never dialled.
  [[nodiscard]] Path Configuration(const Path& patches) const {
    return folder_.Write("kubeadm.yaml", fmt::format(R"(
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {{advertiseAddress: 192.0.2.1}}
nodeRegistration: {{name: node-0, criSocket: "unix://{0}/absent.sock"}}
patches: {{directory: "{1}"}}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: {2}
controlPlaneEndpoint: 127.0.0.1:{3}
certificatesDir: {0}
)",
                                                     folder_.path().string(), patches.string(),
                                                     version_, cluster_.port()));
  }

  const Cluster& cluster_;
  TemporaryDirectory folder_;
  std::string version_ = OutputOf({FindProgram("kubeadm"), "version", "--output=short"});
};

// A real controller manager, with the controllers that its static pod names.
std::unique_ptr<Process> RunControllersOf(Cluster& cluster, const Json& pod) {
  Arguments flags = {"--horizontal-pod-autoscaler-sync-period=1s",
                     "--node-monitor-grace-period=1h"};  // Simulated nodes send no heartbeats.
  for (const std::string word : At(pod, "/spec/containers/0/command")) {
    if (word.starts_with("--controllers=")) flags.push_back(word);
  }
  // LiveWorkloads runs these two.
  return cluster.StartControllerManager("-deployment-controller,-replicaset-controller", flags);
}

TEST_F(InstallTest, TheSidecarTakesOverAndHandsBackWithNoChangeOfReplicas) {
  const Kubeadm kubeadm(cluster());
  const Json stock_pod = kubeadm.ControllerManager("");
  const Json patched_pod = kubeadm.ControllerManager(Shipped("kubeadm"));
  for (const Json& change : Json::diff(stock_pod, patched_pod))
    EXPECT_EQ(change["op"], "add") << change;
  api().Post(CollectionOf(patched_pod) + "?dryRun=All&fieldValidation=Strict", patched_pod);

  // "steady" is on target, and "held" is kept up by the scale-down window alone. Neither may
  // change. "probe" shows who is in charge.
  const std::string ns = "switched";
  api().Create(Namespace(ns));
  LiveWorkloads live(cluster(), metrics(), ns, 500ms);
  const Json steady = live.Deploy("steady", 3);
  const Json held = live.Deploy("held", 4);
  const Json probe = live.Deploy("probe", 2);
  live.SetDemand("steady", 1.5);
  live.SetDemand("held", 0.4);
  live.SetDemand("probe", 1);
  live.ScrapeNow();
  for (const Json& target : {steady, held, probe}) api().Create(Autoscaler(kNativeKind, target));
  const auto replicas = [&] { return At(api().Get(PathOf(probe)), "/spec/replicas").get<int>(); };
  // With a reading of its own, so that the status shows a reconcile by the current controller.
  const auto await_holding_at = [&](int percent) {
    live.SetDemand("held", 4 * percent / 100.0);
    Await("a reconcile that holds the count", [&] {
      const Json hpa = api().Get(PathOf(Autoscaler(kNativeKind, held)));
      return At(hpa, "/status/currentMetrics/0/resource/current/averageUtilization") == percent &&
             ConditionOf(hpa, "AbleToScale") == "True ScaleDownStabilized";
    });
  };
  auto controllers = RunControllersOf(cluster(), stock_pod);
  await_holding_at(10);

  Arguments sources;
  for (const char* file : {"namespace.yaml", "crds", "sidecar/rbac.yaml"}) {
    sources = sources + Arguments{"--filename", Shipped(file)};
  }
  Apply(sources);
  // A Deployment comes and goes, and leaves the sidecar its rights.
  const Arguments deployment = {"--filename", Shipped("rbac"), "--filename",
                                Shipped("workload.yaml")};
  Apply(deployment);
  cluster().Kubectl(Arguments{"delete", "--wait=false"} + deployment);
  const Path identity = kubeadm.KubeconfigOf(kBallastUser);
  controllers.reset();
  controllers = RunControllersOf(cluster(), patched_pod);
  Json sidecar = At(patched_pod, "/spec/containers/1");
  sidecar["args"].push_back("--sync-period=1s");  // It waits out stock's last write for 4 periods.
  Ballast& ballast = RunContainer(sidecar, "kube-system", identity);
  await_holding_at(20);
  live.SetDemand("probe", 1.5);
  ASSERT_SOON(replicas(), 3);
  ASSERT_SOON(ballast.Metric("ballast_api_requests_total", {R"(verb="patch")", "/scale"}), 1);
  EXPECT_EQ(ballast.Metric("ballast_api_requests_total", {R"(code="403")"}), std::nullopt);

  EXPECT_TRUE(cluster().HasDispatched("ballast-sidecar-leader-election", "leader-election"));
  EXPECT_TRUE(cluster().HasDispatched("ballast-sidecar", "workload-high"));

  // The patched controller manager is at work, yet leaves HPAs alone.
  ASSERT_SOON(
      At(api().Get(PathOf(Object(kRbacVersion, "ClusterRole", "", "edit"))), "/rules").dump(),
      HasSubstr("ballast.dev"));
  EXPECT_EQ(ballast.Stop(), "");
  live.SetDemand("probe", 2.5);
  // A dry run shows that an autoscaler would act by now. The return of a deleted service account
  // shows that the controller manager still runs.
  Ballast& witness = RunBallast({"--kubeconfig=" + identity.string(), "--namespace=" + ns,
                                 "--native-hpa", "--dry-run", "--sync-period=1s"});
  witness.AwaitReady();
  const Evidence scale_up_due = {"the dry run wants 5 replicas", [&] {
                                   return witness.Metric("ballast_autoscaler_desired_replicas",
                                                         {R"(name="probe")"}) == 5;
                                 }};
  const std::string account = PathOf(Object("v1", "ServiceAccount", ns, "default"));
  api().Delete(account);
  const Evidence account_restored = {"the service account is back",
                                     [&] { return api().Call("GET", account).status == 200; }};
  EXPECT_STAYS(replicas(), 3, Together({account_restored, scale_up_due, Reconciles(witness, 3)}));
  EXPECT_EQ(witness.Stop(), "");

  controllers.reset();
  controllers = RunControllersOf(cluster(), stock_pod);
  ASSERT_SOON(replicas(), 5);
  await_holding_at(15);
  for (const Json& target : {steady, held}) {
    EXPECT_EQ(At(api().Get(PathOf(target)), "/metadata/generation"),
              At(target, "/metadata/generation"));
  }

  controllers.reset();
  cluster().Kubectl({"delete", "hpa", "--all", "--namespace", ns});
  Remove(sources, kBallastNamespace);
}

}  // namespace
}  // namespace ballast::test
