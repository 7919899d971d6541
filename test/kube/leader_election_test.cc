#include "kube/leader_election.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "test/kube/client_harness.h"
#include "test/support/parsed.h"

namespace ballast::kube {
namespace {

using namespace std::chrono_literals;

struct LeaderElectionTest : testing::Test, test::ClientHarness {
  using Change = LeaderElection::Change;
  using Changes = std::vector<Change>;

  // Another process writes the Lease. Its clock is decades behind, which must not matter.
  void Store(const std::string& holder, int duration = 15) {
    spec = R"({"holderIdentity":")" + holder + R"(","leaseTransitions":3,"leaseDurationSeconds":)" +
           std::to_string(duration) + R"(,"renewTime":"2001-01-01T00:00:00.)" +
           std::to_string(++version) + R"(Z"})";
  }
  [[nodiscard]] std::string Stored(const char* field) const {
    return Parsed(spec).root()[field].Dump();
  }

  // Answers as the API server would. An empty `spec` is no Lease.
  void Serve(const test::ExchangePtr& exchange, const std::string& method) {
    ASSERT_EQ(exchange->line(), method + " /apis/coordination.k8s.io/v1/namespaces/system/leases" +
                                    (method == "POST" ? "" : "/ballast"));
    if (method != "POST" && spec.empty()) return exchange->Reply(404);
    if (method != "GET") {
      const JsonDocument body = Parsed(exchange->request.body);
      if (body.root()["metadata"]["resourceVersion"].Text() !=
          (spec.empty() ? "" : std::to_string(version)))
        return exchange->Reply(409);
      spec = body.root()["spec"].Dump();
      ++version;
    }
    exchange->Reply(200, R"({"metadata":{"resourceVersion":")" + std::to_string(version) +
                             R"("},"spec":)" + spec + "}");
  }

  void Acquire() {
    Serve(Take(), "GET");
    Serve(Take(), "POST");
    ASSERT_TRUE(election.IsLeader());
    ASSERT_EQ(std::exchange(changes, {}), Changes{Change::kGained});
  }

  std::string spec;
  int version = 0;
  Changes changes;
  bool released = false;
  LeaderElection election{*client, {.ns = "system"}, NewIdentity(loop), [this](Change change) {
                            changes.push_back(change);
                          }};
};

TEST_F(LeaderElectionTest, CreatesTheLeaseAndRenewsItWithoutReading) {
  EXPECT_FALSE(election.IsLeader());
  Acquire();
  for (int i = 0; i < 10; ++i) Serve(TakeAfter(2s), "PUT");
  EXPECT_EQ(Stored("acquireTime"), R"("2027-01-04T00:00:00.000000Z")");
  EXPECT_EQ(Stored("renewTime"), R"("2027-01-04T00:00:20.000000Z")");
  EXPECT_EQ(Stored("leaseDurationSeconds"), "15");
  EXPECT_EQ(Stored("leaseTransitions"), "0");
  EXPECT_TRUE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
}

TEST_F(LeaderElectionTest, TheDeadlineCountsFromWhenTheLastRenewalWasSent) {
  Acquire();
  const auto slow = TakeAfter(2s);
  loop.Run(4s);
  Serve(slow, "PUT");
  loop.Run(6s - test::kTick);
  EXPECT_TRUE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
  loop.Run(test::kTick);
  EXPECT_FALSE(election.IsLeader());
  EXPECT_EQ(changes, Changes{Change::kLost});
}

TEST_F(LeaderElectionTest, APausedProcessKnowsAtOnceAndRegainsAnUntouchedLease) {
  Acquire();
  loop.Skip(10s);
  EXPECT_FALSE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
  Serve(Take(), "PUT");
  EXPECT_TRUE(election.IsLeader());
  EXPECT_EQ(changes, (Changes{Change::kLost, Change::kRegained}));
}

TEST_F(LeaderElectionTest, TakesOverOnceTheLeaseIsUnchangedForItsOwnDuration) {
  Store("other", 5);
  Serve(Take(), "GET");
  Store("other", 5);  // A renewal restarts the wait.
  for (const Duration wait : {2s, 2s, 2s, 1s}) Serve(TakeAfter(wait), "GET");
  EXPECT_FALSE(election.IsLeader());
  Serve(Take(), "PUT");
  EXPECT_EQ(changes, Changes{Change::kGained});
  EXPECT_EQ(Stored("leaseTransitions"), "4");
  EXPECT_EQ(Stored("acquireTime"), R"("2027-01-04T00:00:07.000000Z")");
}

TEST_F(LeaderElectionTest, StandsByAfterLosingARaceForAFreeLease) {
  Store("");
  Serve(Take(), "GET");
  Store("other");
  Serve(Take(), "PUT");
  Serve(TakeAfter(2s), "GET");
  Serve(TakeAfter(2s), "GET");
  EXPECT_FALSE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
}

TEST_F(LeaderElectionTest, StepsDownForAnotherHolderAndLaterGainsRatherThanRegains) {
  Acquire();
  Store("other");
  Serve(TakeAfter(2s), "PUT");
  Serve(Take(), "GET");
  EXPECT_FALSE(election.IsLeader());
  Store("");
  Serve(TakeAfter(2s), "GET");
  Serve(Take(), "PUT");
  EXPECT_EQ(changes, (Changes{Change::kLost, Change::kGained}));
}

TEST_F(LeaderElectionTest, AConflictWithNoNewHolderCostsNoLeadership) {
  Acquire();
  ++version;
  Serve(TakeAfter(2s), "PUT");
  Serve(Take(), "GET");
  Serve(Take(), "PUT");
  loop.Run(9s);
  EXPECT_TRUE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
}

TEST_F(LeaderElectionTest, TheLeaderRecreatesADeletedLease) {
  Acquire();
  spec.clear();
  Serve(TakeAfter(2s), "PUT");
  Serve(TakeAfter(2s), "GET");
  Serve(Take(), "POST");
  loop.Run(9s);
  EXPECT_TRUE(election.IsLeader());
  EXPECT_EQ(changes, Changes{});
}

TEST_F(LeaderElectionTest, AStandbyWaitsOutTheHolderOfADeletedLease) {
  Store("other", 5);
  Serve(Take(), "GET");
  spec.clear();
  for (const Duration wait : {2s, 2s, 1s}) Serve(TakeAfter(wait), "GET");
  Serve(Take(), "POST");
  EXPECT_EQ(changes, Changes{Change::kGained});
}

TEST_F(LeaderElectionTest, ReleaseFreesTheLeaseEvenDuringARenewal) {
  Acquire();
  const auto renewal = TakeAfter(2s);
  election.Release([&] { released = true; });
  EXPECT_FALSE(election.IsLeader());
  Serve(renewal, "PUT");  // The server applies it all the same.
  Serve(Take(), "GET");
  EXPECT_FALSE(released);
  Serve(Take(), "PUT");
  EXPECT_TRUE(released);
  EXPECT_EQ(Stored("holderIdentity"), R"("")");
  EXPECT_EQ(Stored("leaseDurationSeconds"), "1");
  loop.Run(1min);
  EXPECT_EQ(Untaken(), 0);
  EXPECT_EQ(changes, Changes{});
}

TEST_F(LeaderElectionTest, ReleaseLeavesALeaseThatAnotherHasTaken) {
  Acquire();
  Store("other");
  election.Release([&] { released = true; });
  Serve(Take(), "GET");
  EXPECT_TRUE(released);
  EXPECT_EQ(Untaken(), 0);
}

TEST_F(LeaderElectionTest, AStandbyReleasesWithoutARequest) {
  Store("other");
  Serve(Take(), "GET");
  election.Release([&] { released = true; });
  EXPECT_TRUE(released);
  loop.Run(1min);
  EXPECT_EQ(Untaken(), 0);
}

TEST_F(LeaderElectionTest, ANewAnnouncementIsWrittenAtOnceEvenAfterAWriteUnderWay) {
  Acquire();
  election.Announce("first");
  const auto first = Take();
  election.Announce("second");
  Serve(first, "PUT");
  const auto second = Take();
  EXPECT_PRED2(test::Contains, first->request.body, R"("ballast.dev/duties":"first")");
  EXPECT_PRED2(test::Contains, second->request.body, R"("ballast.dev/duties":"second")");
  Serve(second, "PUT");
  TakeAfter(2s);
}

}  // namespace
}  // namespace ballast::kube
