#include "spread/group_selection.h"

#include <gmock/gmock.h>

namespace ballast::spread {
namespace {

TEST(GroupSelectionTest, ScoresCapacityFirstAndThenMembers) {
  const struct {
    const char* name;
    std::vector<Candidate> members;
    int min_groups;  // For 13 replicas.
    std::int64_t divided;
    std::int64_t duplicated;
  } cases[] = {
      {"no members", {}, 1, 0, 0},
      {"too small", {{90, 4}, {45, 5}}, 1, 9067, 0},
      {"one member is enough", {{90, 13}, {45, 70}}, 1, 13090, 2067},
      {"two are needed", {{90, 12}, {45, 70}, {10, 70}}, 1, 13067, 2027},
      {"a share is rounded up, from minGroups members",
       {{90, 70}, {40, 1}, {10, 1}},
       2,
       7065,
       1090},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(DividedGroupScore(c.members, 13, c.min_groups), c.divided);
    EXPECT_EQ(DuplicatedGroupScore(c.members, 13), c.duplicated);
  }
}

TEST(GroupSelectionTest, TakesTheFewestBestGroupsThatAreLargeEnough) {
  const struct {
    const char* name;
    std::vector<Candidate> groups;
    int min_groups;
    int max_groups;
    int needed;
    std::vector<std::size_t> want;
  } cases[] = {
      {"the best alone", {{20, 9}, {70, 9}, {50, 9}}, 1, 3, 9, {1}},
      {"more for capacity", {{20, 9}, {70, 9}, {50, 9}}, 1, 3, 10, {1, 2}},
      {"more for the minimum", {{20, 9}, {70, 9}, {50, 9}}, 2, 3, 0, {1, 2}},
      {"a tie goes to the earlier", {{50, 9}, {50, 9}}, 1, 1, 9, {0}},
      {"fewer than the minimum exist", {{50, 9}}, 2, 3, 9, {0}},
      {"a larger one replaces the worst", {{70, 3}, {50, 4}, {20, 15}}, 2, 2, 17, {0, 2}},
      {"the highest total that fits", {{70, 1}, {65, 8}, {60, 8}, {5, 15}}, 2, 2, 16, {1, 2}},
      {"the largest if none are enough", {{70, 3}, {50, 4}, {20, 15}}, 2, 2, 99, {1, 2}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_THAT(SelectGroups(c.groups, c.min_groups, c.max_groups, c.needed),
                testing::UnorderedElementsAreArray(c.want));
  }
}

}  // namespace
}  // namespace ballast::spread
