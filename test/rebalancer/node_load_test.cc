#include "rebalancer/node_load.h"

#include <gtest/gtest.h>

#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

TEST(NodeLoadTest, AThresholdIsRoundedDownInDoubles) {
  EXPECT_EQ(ThresholdAt(25, 4003), 1000);
  EXPECT_EQ(ThresholdAt(58, 100), 57);  // 58 * 0.01 * 100 is just under 58.
}

// With the default thresholds of 30% and 70%.
TEST(NodeLoadTest, EverySampleOfTheWindowMustAgreeOnAClass) {
  const struct {
    const char* name;
    Load earlier;
    Load latest;
    NodeClass want;
    bool cordoned = false;
  } cases[] = {
      {"at the low threshold", {3000, 3000}, {3000, 3000}, NodeClass::kLow},
      {"one resource over it", {500, 3001}, {500, 3001}, NodeClass::kNormal},
      {"low only now", {3500, 0}, {500, 0}, NodeClass::kNormal},
      {"low but cordoned", {500, 0}, {500, 0}, NodeClass::kNormal, true},
      {"at the high threshold", {7000, 7000}, {7000, 7000}, NodeClass::kNormal},
      {"one resource over that", {500, 7100}, {500, 7100}, NodeClass::kHigh},
      {"high only now", {6500, 0}, {9500, 0}, NodeClass::kNormal},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    World world;
    world.AddNode("node", c.earlier).unschedulable = c.cordoned;
    world.Observe();
    world.bases["node"] = c.latest;
    world.Observe(5s);
    EXPECT_EQ(world.Decide().nodes[0].load.node_class, c.want);
  }
}

}  // namespace
}  // namespace ballast::rebalancer
