// The two label indexes, each against a plain scan.
#include <gmock/gmock.h>

#include "cluster/cluster_cache.h"
#include "cluster/pod_index.h"
#include "cluster/selector_index.h"
#include "test/fake/manual_loop.h"
#include "test/fake/scripted_transport.h"
#include "test/support/dice.h"

namespace ballast::cluster {
namespace {

Labels RandomLabels(test::Dice& dice) {
  std::vector<Labels::Entry> entries;
  for (const char* key : {"a", "b", "c"}) {
    if (dice.Chance(0.7)) entries.emplace_back(key, dice.OneOf({"1", "2", "3"}));
  }
  return Labels(entries);
}

Selector RandomSelector(test::Dice& dice) {
  return *Selector::Parse(dice.OneOf({"a=1", "a in (1,2)", "a!=3", "!a", "a", "a>1"}) +
                          std::string(dice.OneOf({"", ",b=2", ",b notin (1)", ",c,b in (2,3)"})));
}

TEST(PodIndexTest, SelectsWhatAScanWouldThroughEveryChange) {
  test::Dice dice(1);
  std::vector<std::shared_ptr<const PodIdentity>> identities(12);
  for (auto& each : identities) each = std::make_shared<PodIdentity>(RandomLabels(dice));
  PodIndex index;
  std::map<int, Pod> pods;  // Odd numbers are in one namespace, and even ones in another.
  const auto ns_of = [](int number) { return number % 2 == 0 ? "even" : "odd"; };
  for (int step = 0; step < 3000; ++step) {
    const int number = dice.Between(0, 29);
    Pod changed{.identity = identities[dice.Between(0, 11)]};
    if (!pods.contains(number)) {
      index.Update(ns_of(number), nullptr, &(pods[number] = changed));
    } else if (dice.Chance(0.5)) {
      std::swap(pods[number], changed);
      index.Update(ns_of(number), &changed, &pods[number]);
    } else {
      index.Update(ns_of(number), &pods[number], nullptr);
      pods.erase(number);
    }

    const Selector selector = RandomSelector(dice);
    std::multiset<const Pod*> scanned;
    for (const auto& [other, pod] : pods) {
      if (other % 2 == 0 && selector.Matches(pod.identity->labels)) scanned.insert(&pod);
    }
    std::multiset<const Pod*> selected;
    index.Select("even", selector, [&](const PodSet& group) {
      selected.insert(group.pods.begin(), group.pods.end());
    });
    ASSERT_EQ(selected, scanned) << "step " << step << ": " << selector.ToString();
  }
}

// The cluster is asked for nothing, so its client never connects.
void WithIdleCluster(const std::function<void(const ClusterCache&)>& check) {
  test::ManualLoop loop;
  test::ScriptedTransport transport;
  const auto client = test::NewClient(loop, transport);
  check(ClusterCache(*client, {}));
}

TEST(SelectorIndexTest, FindsAConflictExactlyWhenAScanWould) {
  WithIdleCluster([](const ClusterCache& cluster) {
    test::Dice dice(1);
    SelectorIndex claims;
    std::array<Claim, 4> all;
    std::array<Subscription, 4> registrations;
    for (int step = 0; step < 3000; ++step) {
      const int changed = dice.Between(0, 3);
      registrations.at(changed).reset();
      all.at(changed).selector = RandomSelector(dice);
      if (dice.Chance(0.6)) registrations.at(changed) = claims.Register("here", all.at(changed));

      const PodIdentity pods{RandomLabels(dice)};
      std::set<const Claim*> conflicts;
      for (std::size_t i = 1; i < all.size(); ++i) {
        if (registrations.at(i) && all.at(i).selector.Matches(pods.labels))
          conflicts.insert(&all.at(i));
      }
      if (conflicts.empty()) conflicts.insert(nullptr);
      ASSERT_THAT(conflicts,
                  testing::Contains(claims.FindConflict(cluster, "here", pods, all.data())));
      ASSERT_EQ(claims.FindConflict(cluster, "elsewhere", pods, nullptr), nullptr);
    }
  });
}

TEST(SelectorIndexTest, AClaimDoesNotCoverThePodsOfAnotherWorkload) {
  WithIdleCluster([](const ClusterCache& cluster) {
    SelectorIndex claims;
    const Claim claim{{}, *Selector::Parse("app"), {BuiltInKind::kStatefulSet, "1"}};
    const Subscription registration = claims.Register("here", claim);
    const auto conflict_for = [&](const std::optional<Owner>& owner) {
      return claims.FindConflict(
          cluster, "here", {Labels(std::vector<Labels::Entry>{{"app", "db"}}), owner}, nullptr);
    };
    EXPECT_EQ(conflict_for(Owner{"apps", "StatefulSet", "db", "1"}), &claim);
    EXPECT_EQ(conflict_for(std::nullopt), &claim);
    EXPECT_EQ(conflict_for(Owner{"apps", "StatefulSet", "other", "2"}), nullptr);
  });
}

}  // namespace
}  // namespace ballast::cluster
