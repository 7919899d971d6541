#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

TEST(PlanPropertyTest, KeepsLimitsThresholdsAndAntiAffinity) {
  EXPECT_TRUE(rc::check([] {
    const auto draw = [](int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); };
    World world;
    world.history = scheduling::UsageHistory({.length = 5s});
    world.options.limits.total = draw(5);
    for (int node = 0; node < 4; ++node) world.AddNode(std::to_string(node), {2000.0 * node, 0});
    for (const std::string name : {"a", "b", "c"}) {
      world.Define(name, {1.0 * draw(2000), 1.0 * draw(2000)}).scheduling->anti_affinity = {
          {.selector = App(name), .topology_key = "host"}};
      for (int pod = draw(5); pod > 0; --pod) world.AddPod(name, std::to_string(draw(4)));
    }
    world.Observe(5s);
    const Plan plan = world.Decide();
    RC_ASSERT(std::ssize(plan.moves) <= world.options.limits.total);
    std::set<std::string> moved;
    for (const Move& move : plan.moves) {
      RC_ASSERT(moved.insert(move.workload()).second);
      RC_ASSERT(plan.nodes[std::stoi(move.pod.placement->node_name)].load.node_class ==
                NodeClass::kHigh);
      RC_ASSERT(plan.nodes[std::stoi(move.destination)].after.Within({7000, 7000}));
      RC_ASSERT(std::ranges::count(plan.tainted, move.destination) == 0);
      for (const Pod& pod : world.pods) {
        RC_ASSERT(pod.identity != move.pod.identity ||
                  pod.placement->node_name != move.destination);
      }
    }
  }));
}

}  // namespace
}  // namespace ballast::rebalancer
