#pragma once

#include "test/e2e/fixture.h"
#include "test/e2e/manifest_files.h"

namespace ballast::test {

// One cluster for the suite, without ballast installed. Each test installs and
// uninstalls it as a page of docs/ says.
class InstallTest : public ProcessTest {
 public:
  static void SetUpTestSuite() { site_ = std::make_unique<Site>(); }
  static void TearDownTestSuite() { site_.reset(); }

 protected:
  static Cluster& cluster() { return site_->cluster; }
  static ApiClient& api() { return cluster().api(); }
  static MetricsApi& metrics() { return site_->metrics; }

  // Applies as a user would, and fails on any warning.
  static void Apply(const Arguments& sources) {
    cluster().Kubectl(Arguments{"apply", "--warnings-as-errors"} + sources);
    cluster().AwaitCustomResources();
  }

  // Also ends `ns`, as the namespace controller would.
  static void Remove(const Arguments& sources, const std::string& ns) {
    cluster().Kubectl(Arguments{"delete", "--wait=false"} + sources);
    const std::string path = PathOf(Namespace(ns));
    api().Call("PUT", path + "/finalize", With(api().Get(path), "/spec/finalizers", Json::array()));
    ASSERT_SOON(api().Call("GET", path).status, 404);
    ASSERT_SOON(api().List(Path(kAutoscalerDefinition).parent_path()).size(), 0U);
  }

  // With the arguments of a shipped container, but listening on loopback alone.
  Ballast& RunContainer(const Json& container, const std::string& ns, const Path& kubeconfig) {
    Arguments flags;
    for (std::string flag : container.at("args")) {
      if (flag.starts_with("--metrics-bind-address=") || flag.starts_with("--kubeconfig="))
        continue;
      if (const auto at = flag.find("$(POD_NAMESPACE)"); at != std::string::npos) {
        flag.replace(at, std::string::npos, ns);
      }
      flags.push_back(flag);
    }
    return RunBallast(flags + Arguments{"--kubeconfig=" + kubeconfig.string()});
  }

  // Runs what a pod of an installed Deployment would, as its service account, until both of its
  // probes pass. Its namespace must admit the pod.
  Ballast& RunPodOf(const std::string& ns, const std::string& deployment) {
    const Json spec = At(api().Get(PathOf(Object("apps/v1", "Deployment", ns, deployment))),
                         "/spec/template/spec");
    const Json pod = With(Object("v1", "Pod", ns, deployment), "/spec", spec);
    api().Post(CollectionOf(pod) + "?dryRun=All", pod);
    const Json container = At(spec, "/containers/0");
    const std::string token = cluster().TokenFor(ns, spec.at("serviceAccountName"));
    Ballast& ballast = RunContainer(container, ns, cluster().WriteKubeconfig(token));
    for (const std::string probe : {"livenessProbe", "readinessProbe"}) {
      Await(probe,
            [&] { return ballast.Get(At(container.at(probe), "/httpGet/path")).status == 200; });
    }
    return ballast;
  }

 private:
  struct Site {
    Cluster cluster;
    MetricsApi metrics{cluster};
  };
  static inline std::unique_ptr<Site> site_;
};

}  // namespace ballast::test
