#include "spread/webster.h"

#include <gtest/gtest.h>

#include <vector>

namespace ballast::spread {
namespace {

TEST(WebsterTest, GivesEachReplicaToTheLargestQuotient) {
  const struct {
    const char* name;
    int count;
    std::vector<Allocation> allocations;
    std::vector<int> want;
    int left_over = 0;
  } cases[] = {
      // The quotients in order: 53, 24, 23, 17.7, 10.6, 8, 7.7, 7.6.
      {"a few", 5, {{53}, {24}, {23}}, {3, 1, 1}},
      {"more", 7, {{53}, {24}, {23}}, {3, 2, 2}},
      {"an exact division", 900, {{5}, {3}, {1}}, {500, 300, 100}},
      {"a tie goes to the one with fewer", 3, {{5}, {1}}, {2, 1}},
      {"then to the earlier one", 4, {{2}, {2}, {2}}, {2, 1, 1}},
      {"but first to one that had the replica", 3, {{2}, {.weight = 2, .held = 2}}, {1, 2}},
      {"replicas given before count", 3, {{1, 4}, {1}}, {4, 3}},
      {"no weight, no replicas", 3, {{0}, {1}}, {0, 3}},
      {"limits leave some over", 9, {{7, 0, 2}, {1, 0, 4}}, {2, 4}, 3},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    std::vector<Allocation> allocations = c.allocations;
    EXPECT_EQ(Apportion(c.count, allocations), c.left_over);
    for (std::size_t i = 0; i < allocations.size(); ++i)
      EXPECT_EQ(allocations[i].replicas, c.want[i]) << i;
  }
}

TEST(WebsterTest, AnOddHashOfTheUidReversesTies) {
  EXPECT_FALSE(ReversesTies(""));
  EXPECT_FALSE(ReversesTies("a"));  // FNV-1a gives 0xe40c292c.
  EXPECT_TRUE(ReversesTies("b"));   // 0xe70c2de5.
}

}  // namespace
}  // namespace ballast::spread
