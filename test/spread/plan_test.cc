#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "spread/capacity.h"
#include "test/rebalancer/world.h"
#include "test/spread/scene.h"

namespace ballast::spread {
namespace {

using namespace std::chrono_literals;
using rebalancer::App;
using rebalancer::World;
using Counts = std::vector<int>;

constexpr Division kDividing[] = {Division::kEven, Division::kStaticWeight,
                                  Division::kDynamicWeight, Division::kAggregated};

SpreadScene TwoZones(Division division) {
  SpreadScene scene(division, 8);
  scene.Add("a", "east", 100, 4);
  scene.Add("b", "west", 100, 4);
  return scene;
}

TEST(SpreadTest, AnUnreachableMembersShareLeavesAndReturnsOnceItIsReady) {
  for (const Division division : kDividing) {
    SCOPED_TRACE(static_cast<int>(division));
    SpreadScene scene = TwoZones(division);
    scene.states[1].reachable = false;
    EXPECT_EQ(scene.Settle(), (Counts{4, 4}));
    EXPECT_EQ(scene.Settle(1min), (Counts{8, 4}));
    scene.states[1].reachable = true;
    scene.states[1].ready = 0;
    EXPECT_EQ(scene.Reconcile(), (Counts{8, 4}));
    EXPECT_TRUE(scene.plan.shifting);
    scene.states[1].ready = 3;
    EXPECT_EQ(scene.Reconcile(), (Counts{5, 4}));
    EXPECT_EQ(scene.Settle(), (Counts{4, 4}));
  }
}

TEST(SpreadTest, StuckPodsShiftAfterTheReceiverIsReadyAndReturnLater) {
  for (const Division division : kDividing) {
    SCOPED_TRACE(static_cast<int>(division));
    SpreadScene scene = TwoZones(division);
    scene.states[1].stuck = 3;
    scene.states[1].ready = 1;
    EXPECT_EQ(scene.Reconcile(), (Counts{4, 4}));
    EXPECT_EQ(scene.Reconcile(1min), (Counts{7, 4}));
    EXPECT_EQ(scene.Settle(), (Counts{7, 1}));
    EXPECT_EQ(scene.Settle(4min), (Counts{7, 1}));
    EXPECT_EQ(scene.Reconcile(1min), (Counts{7, 4}));
    EXPECT_EQ(scene.Settle(), (Counts{4, 4}));
  }
}

TEST(SpreadTest, ASpareGroupSubstitutesOnlyWhileASelectedOneIsDown) {
  SpreadScene scene = TwoZones(Division::kEven);
  scene.spec.max_groups = 2;
  scene.Add("c", "north").score = 100;
  EXPECT_EQ(scene.Settle(), (Counts{4, 4, 0}));
  scene.states[0].reachable = false;
  scene.Reconcile();
  EXPECT_EQ(scene.Settle(1min), (Counts{4, 4, 4}));
  scene.states[0].reachable = true;
  EXPECT_EQ(scene.Settle(), (Counts{4, 4, 0}));
}

TEST(SpreadTest, ARestartInMidShiftShrinksNothing) {
  SpreadScene scene = TwoZones(Division::kEven);
  scene.states[0].replicas = scene.states[0].ready = 8;
  scene.states[1].ready = 0;
  EXPECT_EQ(scene.Reconcile(), (Counts{8, 4}));
}

TEST(SpreadTest, AssignsWhatFitsNowhere) {
  SpreadScene scene(Division::kEven, 10);
  scene.Add("a", "east", 1);
  scene.Add("b", "west", 7);
  EXPECT_EQ(scene.Reconcile(), (Counts{3, 7}));
  EXPECT_EQ(scene.plan.unplaced, 2);
}

TEST(SpreadTest, DividesTheLargestCount) {
  SpreadScene scene = TwoZones(Division::kEven);
  scene.spec.replicas = std::numeric_limits<int>::max();
  EXPECT_EQ(scene.Reconcile(), (Counts{1 << 30, (1 << 30) - 1}));
}

int DrawBelow(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

void ExpectFairGroups(const SpreadScene& scene) {
  std::vector<std::int64_t> shares;
  for (const auto& group : scene.plan.groups) {
    if (group.selected) shares.push_back(group.share);
  }
  const auto [min_groups, max_groups] = std::ranges::minmax(shares);
  if (scene.spec.division == Division::kEven) RC_ASSERT(max_groups - min_groups <= 1);
  if (scene.spec.division != Division::kAggregated) RC_ASSERT(min_groups > 0 || max_groups <= 1);
}

TEST(SpreadPropertyTest, PartsSumAreFairAndMoveTheFewestWhateverTheScores) {
  EXPECT_TRUE(rc::check([] {
    SpreadScene scene(kDividing[DrawBelow(4)], 0);
    scene.spec.max_groups = 1 + DrawBelow(4);
    for (int member = DrawBelow(6); member >= 0; --member) {
      scene.Add(std::to_string(member), std::to_string(DrawBelow(4)), 50 + DrawBelow(500));
      scene.spec.members.back().weight = 1 + DrawBelow(9);
    }
    Counts before(scene.states.size());
    for (int round = 0; round < 3; ++round) {
      const int total = DrawBelow(2 + DrawBelow(40));
      const int change = std::abs(total - std::exchange(scene.spec.replicas, total));
      for (MemberState& state : scene.states) state.score = DrawBelow(101);
      const Counts after = scene.Settle();
      int moved = 0;
      for (std::size_t index = 0; index < after.size(); ++index)
        moved += std::abs(after[index] - before[index]);
      RC_ASSERT(std::reduce(after.begin(), after.end()) == total);
      RC_ASSERT(moved == change);
      ExpectFairGroups(scene);
      before = after;
    }
  }));
}

TEST(SpreadTest, ValidationNamesTheFault) {
  using S = SpreadSpec&;
  const struct {
    void (*spoil)(S);
    const char* want;
  } cases[] = {
      {[](S s) { s.replicas = -1; }, "negative"},
      {[](S s) { s.members.clear(); }, "at least one member"},
      {[](S s) { s.members[1].name = "a"; }, "\"a\" is listed twice"},
      {[](S s) {
         s.members[1].target = {"apps/v1beta2", "Deployment", "a"};
       },
       "\"b\" has the same target"},
      {[](S s) {
         s.members[1].target = {"ballast.dev/v1alpha1", "Spread", "web"};
       },
       "\"b\" is a Spread"},
      {[](S s) { s.members[1].target.name = "a/b"; }, "\"b\" needs a targetRef"},
      {[](S s) { s.members[1].weight = -1; }, "\"b\" has a negative weight"},
      {[](S s) { s.max_groups = 0; }, "maxGroups"},
      {[](S s) { s.min_groups = 3; }, "number of groups"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.want);
    SpreadSpec spec = TwoZones(Division::kEven).spec;
    ASSERT_TRUE(ValidateSpread(spec));
    c.spoil(spec);
    const Result<Ok> result = ValidateSpread(spec);
    ASSERT_FALSE(result);
    EXPECT_NE(result.error().message.find(c.want), std::string::npos);
  }
}

TEST(MemberRoomTest, CountsPodsByTheFitRulesAndScoresTheirNodes) {
  using S = PodScheduling&;
  const struct {
    const char* name;
    void (*arrange)(S);
    std::optional<int> room;
    int score;
  } cases[] = {
      {"requests", [](S) {}, 300, 90},
      {"one zone",
       [](S s) { s.node_rules.node_selector = Labels({Labels::Entry("zone", "west")}); }, 100, 70},
      {"host port", [](S s) { s.host_ports = {{80}}; }, 3, 90},
      {"one a zone",
       [](S s) { s.anti_affinity = {{.selector = App("web"), .topology_key = "zone"}}; }, 2, 90},
      {"spread", [](S s) { s.spread = {{.selector = App("web"), .topology_key = "zone"}}; }, 201,
       90},
      {"unjudgeable", [](S s) { s.unjudgeable = true; }, std::nullopt, 90},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    World world;
    world.AddNode("a");
    world.AddNode("b");
    world.AddNode("c", {6000, 0}, "west");
    c.arrange(*world.Define("web").scheduling);
    const Pod& pod = world.AddPod("web", "");
    world.Scrape();
    const scheduling::NodeIndex index(world.View());
    const auto scores = ScoreNodes(index, world.history, {}, world.now.wall);
    const MemberCapacity found =
        MeasureMember(index, scores, *index.FindNamespace("shop"), pod, 1000);
    EXPECT_EQ(found.room, c.room);
    EXPECT_EQ(found.score, c.score);
  }
}

}  // namespace
}  // namespace ballast::spread
