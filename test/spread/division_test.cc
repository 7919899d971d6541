#include <gtest/gtest.h>

#include "test/spread/scene.h"

namespace ballast::spread {
namespace {

TEST(DivisionTest, DividesReplicasOverTheMembersOfOneGroup) {
  using enum Division;
  struct Member {
    int room = 100;
    int replicas = 0;
    int weight = 1;
  };
  const struct {
    const char* name;
    Division division;
    int replicas;
    std::vector<Member> members;
    std::vector<int> want;
    int unplaced = 0;
  } cases[] = {
      {"duplicated", kDuplicated, 7, {{}, {}}, {7, 7}},
      {"static, exact", kStaticWeight, 14, {{.weight = 5}, {.weight = 2}}, {10, 4}},
      {"static, rounded", kStaticWeight, 9, {{.weight = 5}, {.weight = 2}}, {6, 3}},
      {"static, a tie", kStaticWeight, 11, {{}, {}, {}}, {4, 4, 3}},
      {"static, one without weight", kStaticWeight, 5, {{.weight = 0}, {}}, {0, 5}},
      {"static, none with weight", kStaticWeight, 6, {{.weight = 0}, {.weight = 0}}, {3, 3}},
      {"static ignores room", kStaticWeight, 8, {{1}, {}}, {4, 4}, 3},
      {"dynamic starts by room", kDynamicWeight, 10, {{35}, {15}}, {7, 3}},
      {"dynamic rounds by Webster", kDynamicWeight, 7, {{53}, {24}, {23}}, {3, 2, 2}},
      {"dynamic divides only an increase", kDynamicWeight, 14, {{10, 9}, {30, 1}}, {10, 4}},
      {"dynamic shrinks in proportion", kDynamicWeight, 5, {{0, 12}, {90, 3}}, {4, 1}},
      {"dynamic keeps a skew", kDynamicWeight, 10, {{0, 9}, {90, 1}}, {9, 1}},
      {"dynamic without enough room", kDynamicWeight, 10, {{3}, {3}}, {5, 5}, 4},
      {"aggregated into the largest", kAggregated, 9, {{5}, {20}, {10}}, {0, 9, 0}},
      {"aggregated into two", kAggregated, 24, {{5}, {20}, {10}}, {0, 16, 8}},
      {"aggregated prefers one in use", kAggregated, 7, {{5, 3}, {90}}, {7, 0}},
      {"aggregated spills over", kAggregated, 13, {{5, 3}, {45}, {20}}, {4, 9, 0}},
      {"aggregated shrinks to the largest", kAggregated, 8, {{50, 3}, {50, 8}}, {0, 8}},
      {"aggregated without enough room", kAggregated, 10, {{3}, {3}}, {5, 5}, 4},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    SpreadScene scene(c.division, c.replicas);
    for (const Member& member : c.members) {
      scene.Add(std::to_string(scene.states.size()), "all", member.room, member.replicas);
      scene.spec.members.back().weight = member.weight;
    }
    EXPECT_EQ(scene.Reconcile(), c.want);
    EXPECT_EQ(scene.plan.unplaced, c.unplaced);
  }
}

}  // namespace
}  // namespace ballast::spread
