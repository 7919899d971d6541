#include <csignal>

#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

class LeaderTest : public ClusterTest {
 protected:
  LeaderTest() { AllowLeaseIn(cluster(), ns()); }

  static bool Leads(const Ballast& ballast) { return ballast.Metric("ballast_leader") == 1; }

  // The first instance, which is behind the proxy.
  Ballast& StartLeader(const Arguments& flags = {}) {
    Ballast& leader = StartBehindProxy(Arguments{"--leader-elect=true"} + flags);
    Await("a leader", [&] { return Leads(leader); });
    AwaitActive(web_);
    return leader;
  }

  Ballast& StartStandby(const Arguments& flags = {}) {
    Ballast& standby = Start(Arguments{"--leader-elect=true"} + flags);
    standby.AwaitReady();
    EXPECT_FALSE(Leads(standby));
    return standby;
  }

  [[nodiscard]] Json Lease() const {
    return api().Get(PathOf(Object("coordination.k8s.io/v1", "Lease", ns(), "ballast")))["spec"];
  }

  [[nodiscard]] std::size_t WritesBesideTheLease() {
    return proxy().Forwarded(Writes()).size() - proxy().Forwarded(Writes("/leases")).size();
  }

  const Arguments short_lease_ = {"--leader-elect-lease-duration=6s",
                                  "--leader-elect-renew-deadline=5s",
                                  "--leader-elect-retry-period=500ms"};
  // This Lease outlasts the test, so the leader changes only if it is released.
  const Arguments long_lease_ = {"--leader-elect-lease-duration=10m",
                                 "--leader-elect-renew-deadline=5m"};
  Workload web_ = Autoscaled("web", 2, 50);
};

TEST_F(LeaderTest, AStandbyIsWarmButWritesNothing) {
  const Ballast& leader = Start(Arguments{"--leader-elect=true"} + long_lease_);
  ASSERT_SOON(Leads(leader), true);
  Ballast& standby = StartBehindProxy({"--leader-elect=true", "--leader-elect-retry-period=500ms"});
  standby.AwaitReady();
  ASSERT_SOON(proxy().Forwarded(Watches("/pods")).size(), Ge(1));

  web_.SetLoad(100);
  ASSERT_SOON(web_.Replicas(), 4);
  EXPECT_STAYS(WritesBesideTheLease(), 0,
               Together({Requests(proxy(), Reads("/leases"), 3), Reconciles(leader)}));
  EXPECT_FALSE(Leads(standby));
}

TEST_F(LeaderTest, SigtermHandsTheLeaseOver) {
  Ballast& leader = StartLeader(long_lease_);
  const Ballast& standby = StartStandby(long_lease_);
  const Json before = Lease();

  const auto start = Stopwatch::now();
  EXPECT_EQ(leader.Stop(), "");
  ASSERT_SOON(Leads(standby), true);
  ReportTime("takeover after SIGTERM", start);

  EXPECT_NE(Lease().at("holderIdentity"), before.at("holderIdentity"));
  EXPECT_EQ(Lease().value("leaseTransitions", 0), before.value("leaseTransitions", 0) + 1);
  web_.SetLoad(100);
  ASSERT_SOON(web_.Replicas(), 4);
}

TEST_F(LeaderTest, PoliciesAndWindowsHoldAcrossAFailover) {
  Workload limited = Deploy("limited", 4, 50);
  limited.Autoscale(kNativeKind, WithBehavior("scaleDown", Rules("Pods", 1, 600s)));
  Workload waiting = Deploy("waiting", 4, 10);
  waiting.Autoscale(kOwnKind, WithBehavior("scaleDown", {{"stabilizationWindowSeconds", 600}}));
  Ballast& leader = StartLeader(short_lease_);
  StartStandby(short_lease_);
  limited.SetLoad(10);
  ASSERT_SOON(limited.Replicas(), 3);

  leader.Kill();
  EXPECT_STAYS(std::pair(limited.Replicas(), waiting.Replicas()), testing::Pair(3, 4),
               Together({Reports(limited, {11, 12, 13}), Reports(waiting, {11, 12, 13})}));
}

TEST_F(LeaderTest, AStandbyTakesOverFromAKilledLeader) {
  Ballast& leader = StartLeader();
  const Ballast& standby = StartStandby();

  const auto start = Stopwatch::now();
  leader.Kill();
  web_.SetLoad(100);
  ASSERT_SOON(Leads(standby), true);
  ReportTime("takeover after SIGKILL, with a Lease of 15 s", start);
  ASSERT_SOON(web_.Replicas(), 4);
}

TEST_F(LeaderTest, ALeaderPausedPastItsLeaseWritesNothingOnWaking) {
  Ballast& leader = StartLeader(short_lease_);
  // This one never scales, which leaves the other something to write when it wakes.
  Ballast& standby = StartStandby(long_lease_ + Arguments{"--tolerance=100"});
  leader.process().Signal(SIGSTOP);
  ASSERT_SOON(Leads(standby), true);
  AwaitReconcileAt(web_, 100);

  const std::size_t writes = WritesBesideTheLease();
  leader.process().Signal(SIGCONT);
  ASSERT_SOON(Leads(leader), false);
  EXPECT_STAYS(WritesBesideTheLease(), writes,
               Together({Requests(proxy(), Reads("/leases"), 3), Reconciles(standby)}));
  EXPECT_EQ(web_.Replicas(), 2);

  EXPECT_EQ(standby.Stop(), "");
  ASSERT_SOON(web_.Replicas(), 4) << ": it should have stayed on as a standby";
}

TEST_F(LeaderTest, ALeaderThatCannotRenewStopsWriting) {
  const Ballast& leader = StartLeader(short_lease_);
  proxy().server().Inject({AnyRequest("/leases"), Hang()});
  ASSERT_SOON(Leads(leader), false);
  web_.SetLoad(100);
  // It reconciles nothing now. A further attempt on the Lease shows that it still runs.
  const auto attempts = [&] { return proxy().server().hits(); };
  EXPECT_STAYS(
      web_.Replicas(), 2,
      Then(Elapsed(2 * kSyncPeriod), Increase("the number of Lease requests", attempts, 1)));

  proxy().server().Heal();
  ASSERT_SOON(web_.Replicas(), 4);
}

}  // namespace
}  // namespace ballast::test
