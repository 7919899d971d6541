#include "rebalancer/victims.h"

#include <gtest/gtest.h>

#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

TEST(VictimsTest, TheSmallestPodThatIsEnoughGoesFirstAndThenTheLargest) {
  World world;
  world.Define("a", {300, 2000});
  world.Define("b", {700, 100});
  world.Define("c", {1600, 600});
  world.Define("d", {800, 400});
  for (const auto& [name, workload] : world.workloads) world.AddPod(name, "");
  const NodeIndex index(world.View());
  const struct {
    const char* name;
    Load excess;
    const char* want;
  } cases[] = {
      {"CPU alone is over", {750, 0}, "dcba"},
      {"memory alone is over", {0, 500}, "cadb"},
      {"no pod is enough", {5000, 0}, "cdba"},
      {"both are over", {750, 500}, "cdab"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    std::vector<Victim> victims;
    for (const PodInfo& info : index.pods()) {
      victims.push_back({&info, {.latest = world.workloads[info.pod->identity->owner->uid].usage}});
    }
    RankVictims(Cause::kHighLoad, c.excess, victims);
    std::string order;
    for (const Victim& victim : victims) order += victim.info->pod->identity->owner->uid;
    EXPECT_EQ(order, c.want);
  }
}

TEST(VictimsTest, MemoryPressureEvictsBestEffortPodsUntilUnderTheLowerThreshold) {
  const struct {
    const char* name;
    double used;
    std::optional<int> lower;  // Eviction starts at 88%.
    const char* want;
  } cases[] = {
      {"just under the threshold", 8799, {}, ""},
      {"at it, lowest priority and largest first", 8800, {}, "b"},
      {"the default is two points lower", 9100, {}, "ba"},
      {"a higher priority goes last", 8800, 78, "bac"},
      {"a burstable pod with no destination stays", 8800, 10, "bac"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    World world;
    world.policy = *MakePolicy(
        {.memory_evict_threshold_percent = 88, .memory_evict_lower_percent = c.lower}, {});
    world.options.limits.per_node = 10;
    world.AddNode("node", {0, c.used - 4500});
    world.AddMovable("a", "node", {0, 150}).scheduling->qos = QosClass::kBestEffort;
    world.AddMovable("b", "node", {0, 450}).scheduling->qos = QosClass::kBestEffort;
    world.AddMovable("c", "node", {0, 900}).scheduling->qos = QosClass::kBestEffort;
    world.workloads["c"].scheduling->priority = 5;
    world.AddMovable("d", "node", {0, 3000});
    world.Scrape();
    std::string evicted;
    for (const Move& move : world.Decide().moves) evicted += move.workload();
    EXPECT_EQ(evicted, c.want);
  }
}

}  // namespace
}  // namespace ballast::rebalancer
