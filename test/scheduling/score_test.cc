#include "scheduling/score.h"

#include <gtest/gtest.h>

namespace ballast::scheduling {
namespace {

TEST(ScoreTest, BalanceIsTheSchedulersMeasure) {
  const struct {
    const char* name;
    Load on_node;
    Load pod;
    int score;  // With the pod.
    int improvement;
    Load allocatable{800, 1600};
  } cases[] = {
      {"even before and after", {200, 400}, {100, 200}, 100, 75},
      {"a pod skews an empty node", {}, {400, 200}, 81, 65},
      {"a pod evens out a node", {400, 0}, {0, 800}, 100, 87},
      {"the worst", {}, {0, 1600}, 50, 50},
      {"the best", {800, 0}, {0, 1600}, 100, 100},
      {"a share stops at the whole", {800, 1200}, {800, 0}, 87, 75},
      {"a resource that the node lacks is dropped", {}, {400, 0}, 100, 75, {800, 0}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(BalanceScore(c.on_node + c.pod, c.allocatable), c.score);
    EXPECT_EQ(BalanceImprovement(c.on_node, c.pod, c.allocatable), c.improvement);
  }
}

}  // namespace
}  // namespace ballast::scheduling
