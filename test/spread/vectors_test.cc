#include "test/rebalancer/vectors.h"

#include <set>

#include "spread/group_selection.h"
#include "spread/webster.h"
#include "test/spread/scene.h"

namespace ballast::spread {
namespace {

using nlohmann::json;
using rebalancer::ForEachVector;

std::vector<Candidate> CandidatesFrom(const json& list, const char* available = "available") {
  std::vector<Candidate> candidates;
  for (const json& each : list) candidates.push_back({each["score"], each[available]});
  return candidates;
}

std::int64_t GroupScoreOf(const json& input, const char* members) {
  const std::vector<Candidate> candidates = CandidatesFrom(input[members]);
  return input["type"] == "Duplicated"
             ? DuplicatedGroupScore(candidates, input["replicas"])
             : DividedGroupScore(candidates, input["replicas"], input["minGroups"]);
}

// Where the reference fails we still select, and the shortfall becomes a condition.
std::set<std::string> FeasibleSelection(const json& input, const json& list, const char* available,
                                        int min_groups, int needed) {
  const std::vector<Candidate> candidates = CandidatesFrom(list, available);
  std::set<std::string> names;
  std::int64_t sum = 0;
  for (const std::size_t index : SelectGroups(candidates, min_groups, input["maxGroups"], needed)) {
    names.insert(list[index]["name"].get<std::string>());
    sum += candidates[index].available;
  }
  if (sum < needed || std::ssize(names) < input["minGroups"].get<int>()) return {};
  return names;
}

OUTSIDE_TEST("BALLAST_VECTORS", SpreadVectorsTest, GroupScores) {
  ForEachVector("group_score", [](const json& input, const json& expected) {
    EXPECT_EQ(GroupScoreOf(input, "members"), expected["score"].get<int>());
  });
  ForEachVector("group_compare", [](const json& input, const json& expected) {
    EXPECT_EQ(GroupScoreOf(input, "first") >= GroupScoreOf(input, "second"),
              expected["firstAtLeastSecond"].get<bool>());
  });
}

OUTSIDE_TEST("BALLAST_VECTORS", SpreadVectorsTest, Selection) {
  ForEachVector("select_groups", [](const json& input, const json& expected) {
    EXPECT_EQ(FeasibleSelection(input, input["groups"], "size", input["minGroups"],
                                input["clusterMinGroups"]),
              expected["groups"].get<std::set<std::string>>());
  });
  ForEachVector("select_members", [](const json& input, const json& expected) {
    const int needed = input["type"] == "Divided" ? input["replicas"].get<int>() : 0;
    // This rule always takes as many as it may.
    EXPECT_EQ(FeasibleSelection(input, input["members"], "available", input["maxGroups"], needed),
              expected.value("members", std::set<std::string>{}));
  });
}

OUTSIDE_TEST("BALLAST_VECTORS", SpreadVectorsTest, Webster) {
  ForEachVector("webster", [](const json& input, const json& expected) {
    std::vector<std::string> names;
    for (const auto& entry : input["weights"].items()) names.push_back(entry.key());
    if (ReversesTies(input.value("uid", ""))) std::ranges::reverse(names);
    std::vector<Allocation> allocations(names.size());
    std::ranges::transform(names, allocations.begin(), [&](const std::string& name) {
      return Allocation{input["weights"][name],
                        input.value("start", json::object()).value(name, 0)};
    });
    EXPECT_EQ(Apportion(input["seats"], allocations), 0);
    for (std::size_t index = 0; index < names.size(); ++index) {
      EXPECT_EQ(allocations[index].replicas, expected["seats"][names[index]].get<int>());
    }
  });
}

OUTSIDE_TEST("BALLAST_VECTORS", SpreadVectorsTest, Division) {
  ForEachVector("divide", [](const json& input, const json& expected) {
    // Not taken: dynamic-fresh-redraws-a-skewed-split. A Spread has no trigger to start afresh.
    if (input.value("mode", "") == "Fresh") return;
    const std::map<std::string, Division> divisions{{"StaticWeight", Division::kStaticWeight},
                                                    {"DynamicWeight", Division::kDynamicWeight},
                                                    {"Aggregated", Division::kAggregated},
                                                    {"Duplicated", Division::kDuplicated}};
    SpreadScene scene(divisions.at(input["strategy"]), input["replicas"]);
    for (const json& member : input["members"]) {
      const std::string name = member["name"];
      scene.Add(name, "all", member.value("free", 1000),
                input.value("current", json::object()).value(name, 0));
      const auto weights = member.value("weights", std::vector<int>{});
      scene.spec.members.back().weight = weights.empty() ? 0 : std::ranges::max(weights);
    }
    const std::vector<int> counts = scene.Reconcile();
    EXPECT_EQ(scene.plan.unplaced > 0, expected.contains("error"));
    if (expected.contains("error")) return;
    for (std::size_t index = 0; index < counts.size(); ++index) {
      EXPECT_EQ(counts[index], expected["replicas"].value(scene.spec.members[index].name, 0));
    }
  });
}

}  // namespace
}  // namespace ballast::spread
