#include "controller/rebalancer/evictor.h"

#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

// An evictor, and a move of one cached pod.
struct EvictorScene : FakeCluster {
  EvictorScene() {
    workloads.Deploy("web", 1);
    server.Apply("pods", "web-1",
                 Json::parse(R"({"spec": {"nodeName": "hot"}, "metadata": {"ownerReferences": [
        {"controller": true, "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "set"}]}})"));
    loop.Run(1s);
    move = {.ns = "default", .pod = *cache.pods().Find("default", "web-1"), .destination = "cool"};
  }

  void Evict(Fate fate) {
    server.fate = [this, fate](const test::ScriptedExchange& exchange) {
      if (!exchange.line().ends_with("/eviction")) return Fate{};
      bodies.push_back(exchange.request.body);
      return fate;
    };
    evictor.Evict(move);
    loop.Run(1s);
  }

  void TrackAfter(Duration time) {
    loop.Run(time);
    const scheduling::Snapshot empty;
    evictor.Track(scheduling::NodeIndex(empty),
                  {scheduling::UsageHistory({}), {}, options, client->now()});
  }

  [[nodiscard]] bool Counted(const std::string& result) const {
    return telemetry.Render().find(R"(cause="high_load",result=")" + result + "\"} 1\n") !=
           std::string::npos;
  }

  std::unique_ptr<kube::Client> client = test::NewClient(loop, transport);
  cluster::ClusterCache cache{*client, {}};
  std::vector<Subscription> acquired = {cache.KeepSchedulingFields(), cache.pods().Acquire("")};
  Telemetry telemetry;
  rebalancer::Options options;
  int cancelled = 0;
  Evictor evictor{cache, telemetry, options, [this] { ++cancelled; }};
  rebalancer::Move move;
  Lines bodies;
};

TEST(EvictorTest, KeepsAMoveUnlessItCertainlyDidNotHappen) {
  const struct {
    const char* name;
    Fate fate;
    const char* result;
    bool in_flight;
  } cases[] = {
      {"accepted", {}, "evicted", true},
      {"a disruption budget", {.status = 429}, "refused", false},
      {"two budgets on one pod", {.status = 500}, "refused", false},
      {"a gateway's error", {.status = 502}, "unknown", true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EvictorScene scene;
    scene.Evict(each.fate);
    ASSERT_EQ(scene.bodies.size(), 1);
    EXPECT_EQ(Json::parse(scene.bodies[0])["deleteOptions"]["preconditions"]["uid"],
              scene.move.pod.placement->uid);
    EXPECT_TRUE(scene.evictor.idle());
    EXPECT_TRUE(scene.Counted(each.result));
    EXPECT_EQ(scene.evictor.IsMoving(scene.move.pod), each.in_flight);
    EXPECT_EQ(scene.evictor.move_log().IsBackedOff("set", scene.loop.now()), !each.in_flight);
    EXPECT_EQ(scene.cancelled, each.in_flight ? 0 : 1);
  }
}

TEST(EvictorTest, SendsNothingWithoutTheLease) {
  EvictorScene scene;
  scene.client->GuardWrites([] { return false; });
  scene.Evict({});
  EXPECT_EQ(scene.bodies, Lines{});
  EXPECT_TRUE(scene.Counted("refused"));
}

TEST(EvictorTest, CancelsAnUnansweredMoveIfThePodIsStillThereAfterThirtySeconds) {
  EvictorScene scene;
  scene.Evict({.status = 504});
  scene.TrackAfter(28s);
  EXPECT_EQ(scene.evictor.CountInFlight(), 1);
  scene.TrackAfter(2s);
  EXPECT_EQ(scene.evictor.CountInFlight(), 0);
  EXPECT_EQ(scene.cancelled, 1);
}

TEST(EvictorTest, KeepsAnUnansweredMoveWhosePodIsGoneUntilItTimesOut) {
  EvictorScene scene;
  scene.Evict({.status = 504});
  scene.workloads.DeleteOnePod("web");
  scene.TrackAfter(40s);
  EXPECT_EQ(scene.evictor.CountInFlight(), 1);
  Pod replacement = scene.move.pod;
  replacement.placement.Edit().uid = "new";
  EXPECT_TRUE(scene.evictor.IsReplacement(replacement));
  scene.TrackAfter(scene.options.move_timeout);
  EXPECT_EQ(scene.evictor.CountInFlight(), 0);
  EXPECT_EQ(scene.cancelled, 0);
  EXPECT_THAT(scene.telemetry.Render(), testing::HasSubstr(R"(outcome="timed_out"} 1)"));
}

}  // namespace
}  // namespace ballast::controller
