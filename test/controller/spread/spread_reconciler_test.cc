#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

class SpreadReconcilerTest : public ControllerTest {
 protected:
  SpreadReconcilerTest() { workloads.Deploy("api", 4); }

  void Spread(const char* name, int replicas) {
    Json members;
    for (const char* member : {"api", "web"})
      members.push_back({{"name", member},
                         {"group", member},
                         {"targetRef", test::FakeWorkloads::Spec(member)["scaleTargetRef"]}});
    server.Apply("spreads", name,
                 {{"spec",
                   {{"replicas", replicas},
                    {"members", members},
                    {"selector", {{"matchLabels", {{"tier", "a"}}}}}}}});
  }

  [[nodiscard]] int SpreadReconciles() const {
    return process->Count(R"(ballast_reconciles_total{controller="spread")");
  }
};

TEST_F(SpreadReconcilerTest, DividesTheCountAndThenWritesNothing) {
  Spread("all", 12);
  Start();
  loop.Run(1min);
  EXPECT_EQ(workloads.Replicas("api"), 6);
  EXPECT_EQ(workloads.Replicas("web"), 6);
  EXPECT_EQ(Status("spreads", "all")["readyReplicas"], 12);
  writes.clear();
  const int before = SpreadReconciles();
  loop.Run(1min);
  EXPECT_EQ(SpreadReconciles(), before + 4);
  EXPECT_EQ(writes, Lines{});
}

TEST_F(SpreadReconcilerTest, ReportsAndRetriesARefusedWrite) {
  Inject("PATCH", "/web/scale", {.status = 403});
  Spread("all", 12);
  Start();
  EXPECT_EQ(Reason("MembersReachable", "spreads", "all"), "FailedUpdateScale");
  EXPECT_EQ(workloads.Replicas("api"), 6);
  Heal();
  loop.Run(9s);
  EXPECT_EQ(workloads.Replicas("web"), 6);
  EXPECT_EQ(Reason("MembersReachable", "spreads", "all"), "AllReachable");
}

TEST_F(SpreadReconcilerTest, RetriesItsStatusBeforeTheNextPeriod) {
  Inject("PATCH", "/status", {.status = 500});
  Spread("all", 8);
  options.clusters.sync_period = 10min;
  Start();
  EXPECT_EQ(Status("spreads", "all"), Json::object());
  Heal();
  loop.Run(9s);
  EXPECT_EQ(Status("spreads", "all")["replicas"], 8);
}

TEST_F(SpreadReconcilerTest, LeavesAMemberToAnAutoscalerOrAnOlderSpread) {
  Spread("older", 8);
  loop.Run(2s);
  Spread("newer", 20);
  Start();
  EXPECT_EQ(Reason("MembersReachable", "spreads", "older"), "AllReachable");
  EXPECT_EQ(Reason("MembersReachable", "spreads", "newer"), "MemberClaimed");
  EXPECT_EQ(workloads.Replicas("web"), 4);
  Autoscale();
  loop.Run(16s);
  EXPECT_EQ(Reason("MembersReachable", "spreads", "older"), "MemberClaimed");
  EXPECT_EQ(Reason("ScalingActive"), "ValidMetricFound");
}

}  // namespace
}  // namespace ballast::controller
