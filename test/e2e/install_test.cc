#include <fmt/format.h>

#include <set>

#include "test/e2e/install_fixture.h"

namespace ballast::test {
namespace {

Arguments HelmCommand(const TemporaryDirectory& home, const Arguments& arguments) {
  return Arguments{FindProgram("env"), "HOME=" + home.path().string(), FindProgram("helm")} +
         arguments;
}

// By kind and name.
std::map<std::string, Json> Catalogue(const std::vector<Json>& objects) {
  std::map<std::string, Json> catalogue;
  for (const Json& object : objects) {
    catalogue[fmt::format("{}/{}", object.at("kind").get<std::string>(),
                          At(object, "/metadata/name").get<std::string>())] = object;
  }
  return catalogue;
}

class ManifestsTest : public testing::Test {
 protected:
  [[nodiscard]] Outcome Helm(const Arguments& arguments) const {
    return RunToEnd(HelmCommand(directory_, arguments));
  }

  [[nodiscard]] std::map<std::string, Json> Chart(const std::string& ns,
                                                  const std::string& values) const {
    const Path folder = directory_.NewPath("chart");
    OutputOf(HelmCommand(directory_, {"template", "ballast", Shipped("chart"), "--namespace", ns,
                                      "--set", values, "--output-dir", folder}));
    return Catalogue(ObjectsIn(folder / "ballast/templates"));
  }

  [[nodiscard]] std::map<std::string, Json> Kustomized(const Path& folder) const {
    return Catalogue(ObjectsIn(
        directory_.Write("all.yaml", OutputOf({FindProgram("kubectl"), "kustomize", folder}))));
  }

  TemporaryDirectory directory_;
};

TEST_F(ManifestsTest, GeneratedFilesAreCurrent) {
  OutputOf({BALLAST_SOURCE_DIR "/hack/render-manifests.sh", directory_.path()});
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory_.path())) {
    if (entry.is_directory()) continue;
    ++files;
    EXPECT_EQ(ReadFile(Shipped(entry.path().lexically_relative(directory_.path()))),
              ReadFile(entry))
        << "run hack/render-manifests.sh";
  }
  EXPECT_GT(files, 0);
}

TEST_F(ManifestsTest, KustomizeAndTheChartInstallTheSameObjects) {
  auto plain = Kustomized(Shipped(""));
  EXPECT_EQ(plain.erase("Namespace/ballast-system"), 1);
  for (auto& [name, object] : Chart(kBallastNamespace, "shadow=false")) {
    if (object["kind"] == "CustomResourceDefinition") object["metadata"].erase("annotations");
    EXPECT_EQ(Json::diff(plain[name], object), Json::array()) << name;
    plain.erase(name);
  }
  EXPECT_THAT(plain, IsEmpty());
}

TEST_F(ManifestsTest, RightsToWriteFollowTheValues) {
  const auto holds = [](const std::string& name) { return testing::Contains(testing::Key(name)); };
  EXPECT_THAT(
      Chart("any", "rebalance=report,spreads=false"),
      AllOf(holds("ClusterRole/ballast-placement"), Not(holds("ClusterRole/ballast-rebalancer")),
            Not(holds("ClusterRole/ballast-native-hpa"))));
  EXPECT_THAT(
      Chart("any", "rebalance=evict,nativeHpa=true"),
      AllOf(holds("ClusterRole/ballast-rebalancer"), holds("ClusterRole/ballast-native-hpa")));

  std::set<std::string> verbs;
  for (const auto& [name, object] : Chart("any", "shadow=true,nativeHpa=true,rebalance=report")) {
    EXPECT_THAT(name, testing::EndsWith("/ballast-shadow"));
    for (const Json& rule : At(object, "/rules")) {
      for (const std::string verb : rule["verbs"]) verbs.insert(verb);
    }
  }
  EXPECT_THAT(verbs, testing::ElementsAre("get", "list", "watch"));
}

TEST_F(ManifestsTest, TheChartPassesLintAndNamesABadValue) {
  const Outcome lint = Helm({"lint", "--strict", Shipped("chart")});
  EXPECT_EQ(lint.status, 0) << lint.output;
  const std::pair<const char*, const char*> cases[] = {
      {"replica=3", "replica"},
      {"rebalance=on", "rebalance"},
      {"extraArgs={tolerance=1}", "extraArgs"},
      {"shadow=true,rebalance=evict", "a shadow cannot evict"}};
  for (const auto& [values, cause] : cases) {
    const Outcome outcome = Helm({"template", Shipped("chart"), "--set", values});
    EXPECT_NE(outcome.status, 0) << values;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST_F(ManifestsTest, AnInstalledTreeHasThePluginAndManifestsOfThisVersion) {
  OutputOf({FindProgram("cmake"), "--install", BALLAST_BUILD_DIR, "--prefix", directory_.path()});
  const Outcome plugin = RunToEnd({FindProgram("kubectl"), "ballast", "version"},
                                  {{"PATH", directory_.path() / "bin"}});
  ASSERT_THAT(plugin.output, testing::MatchesRegex("ballast [0-9.]+\n"));
  EXPECT_THAT(OutputOf({FindProgram("ldd"), directory_.path() / "bin/ballast"}),
              HasSubstr("/lib/ballast/libstdc++.so.6"));
  const std::string version = plugin.output.substr(plugin.output.find(' ') + 1);
  const std::string image = "image: ballast:" + version.substr(0, version.size() - 1);

  const Path manifests = directory_.path() / "share/ballast/manifests";
  EXPECT_THAT(Helm({"template", manifests / "chart"}).output,
              AllOf(HasSubstr(image), HasSubstr("autoscalers.ballast.dev")));
  EXPECT_THAT(ReadFile(manifests / "kubeadm/kube-controller-manager-ballast+json.yaml"),
              HasSubstr(image));
}

TEST_F(ManifestsTest, TheBuiltProgramLoadsNoLibraryFromTheWorkingDirectory) {
  WriteFile(directory_.path() / "libz.so.1", "not a library");
  const Outcome outcome = RunToEnd({FindProgram("env"), "--chdir", directory_.path(),
                                    Path(BALLAST_BUILD_DIR) / "ballast", "version"});
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

// Two pods at twice their target, in a new namespace.
Workload Overloaded(ApiClient& api, MetricsApi& metrics, const std::string& ns,
                    const std::string& kind) {
  api.Create(Namespace(ns));
  Workload web(api, metrics, Target("Deployment", ns, "web", 2));
  web.AddPods(2);
  web.SetLoad(100);
  web.Autoscale(kind);
  return web;
}

TEST_F(InstallTest, AShadowReadsAndLeavesNothingBehind) {
  const Arguments source = {"--kustomize", Shipped("shadow")};
  Apply(source);
  const Workload web = Overloaded(api(), metrics(), "watched", kNativeKind);
  Ballast& shadow = RunPodOf("ballast-shadow", "ballast-shadow");
  ASSERT_SOON(shadow.Metric("ballast_autoscaler_desired_replicas", {R"(namespace="watched")"}), 4);
  EXPECT_EQ(shadow.Metric("ballast_api_requests_total", {R"(code="403")"}), std::nullopt);
  EXPECT_EQ(shadow.Stop(), "");
  EXPECT_EQ(web.Replicas(), 2);

  api().Delete(web.autoscaler_path());
  Remove(source, "ballast-shadow");
}

TEST_F(InstallTest, TheKustomizeBaseScalesAndFailsOver) {
  const Arguments source = {"--kustomize", Shipped("")};
  Apply(source);
  const Workload web = Overloaded(api(), metrics(), "kustomized", kOwnKind);
  Ballast& leader = RunPodOf(kBallastNamespace, "ballast");
  ASSERT_SOON(web.Replicas(), 4);
  Ballast& standby = RunPodOf(kBallastNamespace, "ballast");
  EXPECT_EQ(standby.Metric("ballast_leader"), 0);
  EXPECT_EQ(leader.Metric("ballast_api_requests_total", {R"(code="403")"}), std::nullopt);
  EXPECT_EQ(leader.Stop(), "");
  api().Patch(web.autoscaler_path(), With({}, "/spec/minReplicas", 6));
  ASSERT_SOON(web.Replicas(), 6);
  EXPECT_EQ(standby.Stop(), "");

  Remove(source, kBallastNamespace);
  EXPECT_EQ(web.Replicas(), 6);
}

TEST_F(InstallTest, TheChartScalesInAnyNamespaceAndUninstallingKeepsAutoscalers) {
  api().Create(With(ObjectsIn(Shipped("namespace.yaml")).at(0), "/metadata/name", "charted"));
  const auto helm = [&](const Arguments& arguments) {
    const std::string output = OutputOf(
        HelmCommand(directory(), arguments + Arguments{"--namespace=charted", "--kubeconfig",
                                                       cluster().admin_kubeconfig()}));
    EXPECT_THAT(output, Not(ContainsRegex("Warning|WARN")));
  };
  helm({"install", "ballast", Shipped("chart")});
  cluster().AwaitCustomResources();
  const Workload own = Overloaded(api(), metrics(), "own", kOwnKind);
  const Workload native = Overloaded(api(), metrics(), "native", kNativeKind);
  helm({"upgrade", "ballast", Shipped("chart"), "--set",
        "nativeHpa=true,extraArgs={--tolerance=0.05}", "--set",
        "customTargets[0].apiGroup=example.test,customTargets[0].resource=widgets"});
  Ballast& ballast = RunPodOf("charted", "ballast");
  ASSERT_SOON(own.Replicas(), 4);
  ASSERT_SOON(native.Replicas(), 4);
  EXPECT_EQ(ballast.Metric("ballast_api_requests_total", {R"(code="403")"}), std::nullopt);
  EXPECT_TRUE(cluster().HasDispatched("ballast-leader-election", "leader-election"));
  EXPECT_TRUE(cluster().HasDispatched("ballast", "workload-high"));
  Ballast& laptop = RunBallast({"--kubeconfig=" + cluster().admin_kubeconfig().string()});
  ASSERT_SOON(laptop.Metric("ballast_yielding", {R"(lease="charted/ballast")"}), 1);
  EXPECT_EQ(laptop.Stop(), "");
  EXPECT_EQ(ballast.Stop(), "");

  helm({"uninstall", "ballast"});
  EXPECT_EQ(api().Call("GET", own.autoscaler_path()).status, 200);
  api().Delete(native.autoscaler_path());
  Remove({"--filename", Shipped("crds"), "--filename",
          directory().Write("namespace.json", Namespace("charted").dump())},
         "charted");
}

}  // namespace
}  // namespace ballast::test
