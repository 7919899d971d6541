#include <fmt/format.h>

#include "test/e2e/fixture.h"
#include "test/support/live_workloads.h"

namespace ballast::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

Json SpreadMemberOf(const std::string& name, const std::string& cluster = "") {
  Json member = {
      {"name", name},
      {"group", name},
      {"targetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", name}}}};
  if (!cluster.empty()) member["cluster"] = cluster;
  return member;
}

// A Deployment's spec for pods of the one service, in that zone if one is given.
Json OfService(const std::string& zone = "") {
  Json spec = With({}, "/template/metadata/labels/service", "shop");
  if (!zone.empty()) spec["template"]["spec"]["nodeSelector"]["topology.kubernetes.io/zone"] = zone;
  return spec;
}

class SpreadTest : public ClusterTest {
 protected:
  void TearDown() override {
    ClusterTest::TearDown();
    for (const char* kind : {"deployments", "replicasets"})
      api().Delete(fmt::format("/apis/apps/v1/namespaces/{}/{}", ns(), kind));
    api().Delete("/api/v1/namespaces/" + ns() + "/pods");
    api().Delete("/api/v1/nodes");
  }

  Json Spread(const std::string& name, int replicas, const std::vector<Json>& members) {
    return With(Object("ballast.dev/v1alpha1", "Spread", ns(), name), "/spec",
                {{"replicas", replicas},
                 {"selector", {{"matchLabels", {{"service", "shop"}}}}},
                 {"members", members}});
  }

  int CountOf(const std::string& name, ApiClient& server = api()) {
    return At(server.Get(PathOf(Object("apps/v1", "Deployment", ns(), name))), "/spec/replicas");
  }

  std::vector<int> Counts(const Arguments& names) {
    std::vector<int> counts;
    for (const std::string& name : names) counts.push_back(CountOf(name));
    return counts;
  }

  static std::string ConditionText(const Json& spread, const std::string& type) {
    const Json stored = api().Get(PathOf(spread));
    std::string text = ConditionOf(stored, type);
    for (const Json& each : At(stored, "/status/conditions")) {
      if (each.at("type") == type) text += ": " + each.value("message", "");
    }
    return text;
  }

  static void Resize(const Json& spread, int replicas) {
    api().Patch(PathOf(spread) + "/scale", {{"spec", {{"replicas", replicas}}}});
  }
};

TEST_F(SpreadTest, DividesOverThreeZonesUnderAnAutoscalerAndShiftsWhenOneFails) {
  LiveWorkloads live(cluster(), metrics(), ns(), 1s,
                     {.count = 3, .zones = 3, .startup = 2s, .bind = false});
  const auto scheduler = cluster().StartScheduler();
  const Arguments zones = {"zone-0", "zone-1", "zone-2"};
  std::vector<Json> members;
  for (const std::string& zone : zones) {
    live.Deploy(zone, 1, OfService(zone));
    live.SetDemand(zone, 0.5);
    members.push_back(SpreadMemberOf(zone));
  }
  Ballast& ballast =
      StartBehindProxy({"--cpu-initialization-period=0s", "--downscale-stabilization=1h",
                        "--spread-patience=3s", "--spread-retry-after=8s"});
  ballast.AwaitReady();
  EXPECT_THAT(proxy().Forwarded(AnyRequest("/nodes")), IsEmpty()) << "while there is no Spread";

  const Json spread = api().Create(Spread("shop", 3, members));
  const Json autoscaler = api().Create(Autoscaler(kOwnKind, spread));
  ASSERT_SOON(ConditionOf(api().Get(PathOf(autoscaler)), "ScalingActive"), "True ValidMetricFound");
  for (const std::string& zone : zones) live.SetDemand(zone, 1);
  ASSERT_SOON(Counts(zones), ElementsAre(2, 2, 2));
  ASSERT_SOON(cluster().Kubectl({"get", "spread", "-n", ns()}),
              ContainsRegex("shop +6 +6 +Even +zone-0=2 \\(score 20[0-9]+, room 6\\), zone-1=2"));
  api().Delete(PathOf(autoscaler));

  const auto set_ready = [](const char* status) {
    api().Patch("/api/v1/nodes/node-2/status",
                {{"status", {{"conditions", {{{"type", "Ready"}, {"status", status}}}}}}});
  };
  set_ready("False");
  ASSERT_SOON(Counts(zones), ElementsAre(3, 3, 0));
  EXPECT_STAYS(Counts(zones), ElementsAre(3, 3, 0), SpreadReconciles(ballast));
  set_ready("True");
  // The other zones keep their extra pods until those of the recovered zone are ready.
  Await("the share to return", [&] {
    const std::vector<int> counts = Counts(zones);
    EXPECT_GE(counts[0] + counts[1] + std::ssize(live.Pods("zone-2")), 6);
    return counts == std::vector{2, 2, 2};
  });

  Resize(spread, 27);
  ASSERT_SOON(Counts(zones), ElementsAre(9, 9, 9));
  ASSERT_SOON(ConditionText(spread, "Placed"),
              "False InsufficientRoom: 3 of the replicas fit nowhere");
  api().Delete(PathOf(spread));
  // The status of a later Spread shows that ballast has seen the deletion.
  const Json later = api().Create(Spread("later", 1, {SpreadMemberOf("absent")}));
  ASSERT_SOON(ConditionText(later, "MembersReachable"), StartsWith("False TargetNotFound"));
  EXPECT_STAYS(Counts(zones), ElementsAre(9, 9, 9), SpreadReconciles(ballast));
}

TEST_F(SpreadTest, TwoReplicasGoOneToEachZoneAndFaultsAreNamed) {
  LiveWorkloads live(cluster(), metrics(), ns(), 1s, {.count = 2, .zones = 2, .bind = false});
  const auto scheduler = cluster().StartScheduler();
  live.Deploy("a", 2, OfService("zone-0"));
  live.Deploy("b", 0, OfService("zone-1"));
  api().Create(Autoscaler(kNativeKind, live.Deploy("driven", 1)));
  const Ballast& ballast = Start();
  const Json pair = api().Create(Spread("a-pair", 2, {SpreadMemberOf("a"), SpreadMemberOf("b")}));
  ASSERT_SOON(Counts({"a", "b"}), ElementsAre(1, 1));

  const struct {
    const char* name;
    std::vector<Json> members;
    const char* condition;
  } cases[] = {
      {"missing",
       {SpreadMemberOf("c")},
       R"(False TargetNotFound: member c: Deployment "c" not found)"},
      {"remote", {SpreadMemberOf("a", "far")}, R"(False UnknownCluster: member a: cluster "far")"},
      {"second",
       {SpreadMemberOf("a")},
       "False MemberClaimed: member a: its target is a member of Spread a-pair"},
      {"competing",
       {SpreadMemberOf("driven")},
       "False MemberClaimed: member driven: HorizontalPodAutoscaler driven"},
      {"twice",
       {SpreadMemberOf("b"), With(SpreadMemberOf("b"), "/name", "again")},
       R"(False InvalidSpec: member "again")"},
      {"itself",
       {With(SpreadMemberOf("itself"),
             {{"targetRef", {{"apiVersion", "ballast.dev/v1alpha1"}, {"kind", "Spread"}}}})},
       R"(False InvalidSpec: member "itself" is a Spread)"},
  };
  for (const auto& each : cases) {
    const Json spread = api().Create(Spread(each.name, 5, each.members));
    ASSERT_SOON(ConditionText(spread, "MembersReachable"), StartsWith(each.condition));
  }
  const Json repeated = Spread("repeated", 1, {SpreadMemberOf("a"), SpreadMemberOf("a")});
  EXPECT_THAT(api().Call("POST", CollectionOf(repeated), repeated).body, HasSubstr("Duplicate"));
  EXPECT_STAYS(Counts({"a", "b", "driven"}), ElementsAre(1, 1, 1),
               SpreadReconciles(ballast, 1 + static_cast<int>(std::size(cases))));

  Resize(pair, 3);
  ASSERT_SOON(Counts({"a", "b"}), UnorderedElementsAre(1, 2));
  api().Patch(PathOf(pair), {{"spec", {{"division", "Duplicated"}}}});
  ASSERT_SOON(Counts({"a", "b"}), ElementsAre(3, 3));
}

TEST_F(SpreadTest, PoolsTwoClustersAndOutlivesTheLossOfOne) {
  Cluster west;
  MetricsApi west_metrics(west);
  west.api().Create(Namespace(ns()));
  LiveWorkloads far(west, west_metrics, ns(), 1s);
  LiveWorkloads near(cluster(), metrics(), ns(), 1s);
  near.Deploy("east", 1, OfService());
  far.Deploy("west", 1, OfService());
  near.SetDemand("east", 0.5);
  far.SetDemand("west", 0.5);
  Ballast& ballast =
      Start({"--member-kubeconfig=" + west.WriteKubeconfig(InstallRoles(west)).string(),
             "--cpu-initialization-period=0s", "--spread-patience=5s"});
  const Json spread =
      api().Create(Spread("shop", 2, {SpreadMemberOf("east"), SpreadMemberOf("west", "local")}));
  const Json autoscaler = api().Create(With(Autoscaler(kOwnKind, spread), "/spec/minReplicas", 2));
  const auto total = [&] { return At(api().Get(PathOf(spread)), "/spec/replicas").get<int>(); };
  const auto counts = [&] { return std::vector{CountOf("east"), CountOf("west", west.api())}; };

  // The load is in the other cluster, so only pooled metrics call for four.
  far.SetDemand("west", 1.5);
  ASSERT_SOON(counts(), ElementsAre(2, 2));
  ASSERT_SOON(At(api().Get(PathOf(spread)), "/status/readyReplicas"), 4);

  // The load of the reachable cluster alone calls for one replica.
  west.KillApiServer();
  ASSERT_SOON(ConditionText(spread, "MembersReachable"),
              StartsWith("False Unreachable: member west"));
  ASSERT_SOON(CountOf("east"), 4);
  EXPECT_EQ(ballast.Metric("ballast_cache_stale", {R"(cache="pods",cluster="local")"}), 1);
  EXPECT_GE(ballast.Metric("ballast_api_requests_total", {R"(cluster="local")", R"(code="0")"}), 1);
  EXPECT_STAYS(total(), 4, Reconciles(ballast));
  near.SetDemand("east", 3);
  ASSERT_SOON(CountOf("east"), 6);

  // Pods that leave the east take their share of the last scrape along. A window covers that dip.
  api().Patch(PathOf(autoscaler),
              {{"spec", WithBehavior("scaleDown", {{"stabilizationWindowSeconds", 600}})}});
  far.SetDemand("west", 0);
  west.StartApiServer();
  ASSERT_SOON(counts(), ElementsAre(3, 3));
  ASSERT_SOON(ConditionText(spread, "MembersReachable"), StartsWith("True AllReachable"));
  EXPECT_FALSE(ballast.Logged("from 4 to 2"));
}

}  // namespace
}  // namespace ballast::test
