#include "rebalancer/policy.h"

#include <gtest/gtest.h>

#include <cmath>

#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

TEST(PolicyTest, RefusesInvalidThresholds) {
  const struct {
    const char* name;
    NodeThresholds thresholds;
    bool valid;
  } cases[] = {
      {"all inherited", {}, true},
      {"cpu alone", {Thresholds{30}, Thresholds{70}}, true},
      {"low over high", {Thresholds{80}, Thresholds{70}}, false},
      {"distances may be in any order", {Thresholds{20}, Thresholds{10}, true}, true},
      {"different resources", {Thresholds{30}, Thresholds{70, 70}}, false},
      {"half a pair", {Thresholds{30}}, false},
      {"over 100", {Thresholds{30}, Thresholds{101}}, false},
      {"not a number", {Thresholds{std::nan("")}, Thresholds{70}}, false},
      {"a lower threshold alone", {.memory_evict_lower_percent = 70}, false},
      {"a memory threshold alone", {.memory_evict_threshold_percent = 85}, true},
      {"a negative one", {.memory_evict_threshold_percent = -5}, false},
      {"lower under it", {{}, {}, false, 85, 84}, true},
      {"lower equal to it", {{}, {}, false, 85, 85}, false},
      {"lower over it", {{}, {}, false, 85, 86}, false},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(static_cast<bool>(MakePolicy(c.thresholds, {})), c.valid);
  }
}

TEST(PolicyTest, TheMostSpecificValidNodeSloWinsAndThenTheOldest) {
  World world;
  const std::vector<const Node*> nodes{&world.AddNode("a"), &world.AddNode("b"),
                                       &world.AddNode("c", {}, "west")};
  const NodeSlo young{"a-young", Timestamp(2s), *Selector::Parse("zone=east")};
  const NodeSlo old{
      "old", Timestamp(1s), *Selector::Parse("zone=east"), {.memory_evict_threshold_percent = 90}};
  const NodeSlo narrow{"narrow", Timestamp(3s), *Selector::Parse("zone=east,host=a")};
  const NodeSlo broken{"broken", {}, {}, {Thresholds{30}}};
  const Policies policies = ResolvePolicies({}, std::vector{&young, &old, &narrow, &broken}, nodes);
  EXPECT_EQ(policies.all[policies.of_node[0]].node_slo, "narrow");
  EXPECT_EQ(policies.all[policies.of_node[1]].memory, (MemoryThresholds{90, 88}));
  EXPECT_EQ(policies.of_node[2], 0U);
  EXPECT_EQ(policies.statuses[0].overridden_by, (std::vector<std::string>{"narrow", "old"}));
  EXPECT_EQ(policies.statuses[1].selected_nodes, 2);
  EXPECT_EQ(policies.statuses[1].governed_nodes, 1);
  EXPECT_TRUE(policies.statuses[3].error);
}

}  // namespace
}  // namespace ballast::rebalancer
