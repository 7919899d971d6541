#include "recommender/limit.h"

#include <gtest/gtest.h>

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

TEST(LimitTest, AppliesPoliciesAndBounds) {
  using enum Limit;
  using Select = ScalingRules::Select;
  const Instant now{1h};
  const auto pods = [](int value, std::chrono::seconds period = 60s) {
    return Policy{Policy::Type::kPods, value, period};
  };
  const auto percent = [](int value) { return Policy{Policy::Type::kPercent, value, 60s}; };
  // The same rules in both directions.
  const auto both = [](std::vector<Policy> policies, Select select = Select::kMax) {
    const ScalingRules rules{.select = select, .policies = std::move(policies)};
    return Behavior{rules, rules};
  };
  const Sparse<Behavior> none;
  const Behavior defaults;
  const std::vector<Policy> mixed{pods(3), percent(25)};
  const struct {
    const char* name;
    Sparse<Behavior> behavior;
    int current;
    int wanted;
    int want;
    Limit want_limit;
    std::vector<ScaleEvent> events;
    Bounds bounds{2, 200};
  } cases[] = {
      {"no behavior, in range", none, 6, 11, 11, kNone},
      {"no behavior doubles", none, 6, 70, 12, kScaleUpRate},
      {"no behavior always allows 4", none, 1, 70, 4, kScaleUpRate, {}, {1, 200}},
      {"no behavior falls at any rate", none, 90, 1, 2, kMinimum},
      {"down to zero", none, 6, 0, 0, kNone, {}, {0, 200}},
      {"the maximum under the rate", none, 150, 900, 200, kMaximum},
      {"the maximum equal to the rate", none, 100, 900, 200, kMaximum},
      {"defaults add 4", defaults, 3, 70, 7, kScaleUpRate},
      {"defaults double", defaults, 7, 70, 14, kScaleUpRate},
      {"defaults fall at any rate", defaults, 90, 1, 2, kMinimum},
      {"Max up takes pods", both(mixed), 8, 70, 11, kScaleUpRate},
      {"Max up takes percent", both(mixed), 40, 70, 50, kScaleUpRate},
      {"Max down takes pods", both(mixed), 8, 2, 5, kScaleDownRate},
      {"Max down takes percent", both(mixed), 40, 2, 30, kScaleDownRate},
      {"Min up", both(mixed, Select::kMin), 40, 70, 43, kScaleUpRate},
      {"Min down", both(mixed, Select::kMin), 40, 2, 37, kScaleDownRate},
      {"Disabled up", both(mixed, Select::kDisabled), 40, 70, 40, kScaleUpRate},
      {"Disabled down", both(mixed, Select::kDisabled), 40, 2, 40, kScaleDownRate},
      {"exactly at the rate", both({pods(3)}), 40, 37, 37, kNone},
      {"the minimum equal to the rate", both({pods(3)}), 5, 1, 2, kMinimum},
      {"percent rounds up", both({percent(2)}), 7, 70, 8, kScaleUpRate},
      {"percent rounds down", both({percent(2)}), 7, 2, 6, kScaleDownRate},
      {"110 * 1.1 is over 121 in doubles", both({percent(10)}), 110, 190, 122, kScaleUpRate},
      {"40 * (1 - 0.9) is under 4", both({percent(90)}), 40, 2, 3, kScaleDownRate},
      {"over 100% down", both({percent(400)}), 40, 1, 2, kMinimum},
      {"percent leaves zero", both({percent(50)}), 0, 9, 1, kScaleUpRate, {}, {0, 200}},
      {"pods from the period's start", both({pods(5)}), 20, 70, 23, kScaleUpRate, {{now - 59s, 2}}},
      {"an event expires at the edge", both({pods(5)}), 20, 70, 25, kScaleUpRate, {{now - 60s, 2}}},
      {"percent from the period's start",
       both({percent(50)}),
       20,
       70,
       24,
       kScaleUpRate,
       {{now - 9s, 4}}},
      {"the same down", both({percent(50)}), 20, 2, 12, kScaleDownRate, {{now - 9s, -4}}},
      {"both directions count",
       both({pods(5)}),
       20,
       70,
       29,
       kScaleUpRate,
       {{now - 30s, -6}, {now - 9s, 2}}},
      {"overspent up", both({pods(5)}), 20, 70, 20, kScaleUpRate, {{now - 9s, 8}}},
      {"overspent down", both({pods(5)}), 20, 2, 20, kScaleDownRate, {{now - 9s, -8}}},
      {"each policy has its period",
       both({pods(3, 20s), pods(9, 120s)}),
       20,
       70,
       23,
       kScaleUpRate,
       {{now - 30s, 8}}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Limited limited =
        ApplyLimits(c.current, c.wanted, c.bounds, c.behavior, c.events, Rules({}, {}), now);
    EXPECT_EQ(limited.replicas, c.want);
    EXPECT_EQ(limited.limit, c.want_limit);
  }
}

}  // namespace
}  // namespace ballast::recommender
