#include <gmock/gmock.h>

#include "rebalancer/deletion_cost.h"
#include "rebalancer/extender.h"
#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

class NodeLoadSnapshotTest : public ::testing::Test, protected World {
 protected:
  NodeLoadSnapshotTest() {
    AddNode("hot", {4000, 0});
    AddNode("busy", {4000, 0});
    AddNode("idle");
    Define("web", {1000, 0});
    for (const char* node : {"hot", "hot", "hot", "hot", "busy"})
      all.push_back(&AddPod("web", node));
    Observe();
  }

  NodeLoadSnapshot Loads() { return {NodeIndex(View()), move_log, MakeContext()}; }

  std::vector<Pod*> all;
  const std::vector<std::string_view> offered{"hot", "busy", "idle", "new"};
};

TEST_F(NodeLoadSnapshotTest, ScoresAScaleUpByMeasuredLoadAndRefusesItNothing) {
  EXPECT_EQ(PrioritizeNodes(Loads(), *all[0], offered), (std::vector{0, 1, 10, 5}));
  EXPECT_THAT(FilterNodes(Loads(), *all[0], offered), ::testing::Each(Admission::kAdmitted));
}

TEST_F(NodeLoadSnapshotTest, ConfinesAReplacementButAlwaysLeavesItANode) {
  using enum Admission;
  Evict(Decide().moves.at(0));
  const Pod& pod = AddPod("web", "");
  EXPECT_EQ(FilterNodes(Loads(), pod, offered),
            (std::vector{kNotTheDestination, kNotTheDestination, kAdmitted, kNotTheDestination}));
  EXPECT_EQ(FilterNodes(Loads(), pod, std::span(offered).first(2)),
            (std::vector{kNoHeadroom, kAdmitted}));
  EXPECT_EQ(FilterNodes(Loads(), pod, std::span(offered).first(1)), std::vector{kAdmitted});
}

TEST_F(NodeLoadSnapshotTest, LowersDeletionCostOnlyOnHotNodesAndKeepsAUsersValue) {
  all[3]->placement.Edit().deletion_cost = 7;
  all[4]->placement.Edit().deletion_cost = -1;
  all[4]->placement.Edit().deletion_cost_is_ours = true;
  const std::vector<const Pod*> workload(all.begin(), all.end());
  EXPECT_EQ(PlanDeletionCosts(Loads(), workload, 1),
            (std::vector<CostChange>{{all[2], -1}, {all[4], {}}}));
  EXPECT_EQ(PlanDeletionCosts(Loads(), workload, 4),
            (std::vector<CostChange>{{all[1], -1}, {all[2], -1}, {all[4], {}}}));
}

}  // namespace
}  // namespace ballast::rebalancer
