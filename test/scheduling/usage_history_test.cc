#include "scheduling/usage_history.h"

#include <gtest/gtest.h>

namespace ballast::scheduling {
namespace {

TEST(UsageHistoryTest, AShortWindowSurvivesLateSamplesButNoGap) {
  using std::chrono::seconds;
  const struct {
    const char* name;
    seconds spacing;
    seconds lag;
    bool whole;
  } cases[] = {
      {"prompt", seconds{15}, seconds{0}, true},
      {"read when older than the gap", seconds{15}, seconds{30}, true},
      {"read when stale", seconds{15}, seconds{41}, false},
      {"too far apart", seconds{21}, seconds{0}, false},
  };
  for (const auto& c : cases) {
    UsageHistory history({seconds{30}, seconds{20}});
    Timestamp now{std::chrono::days{1}};
    for (int sample = 0; sample < 4; ++sample) {
      now += c.spacing;
      history.Prune(now);
      history.RecordNode("node", {now - c.lag, 1, 1}, now);
    }
    EXPECT_EQ(history.OfNode("node", now).value_or(NodeUsage{}).whole_window, c.whole) << c.name;
  }
}

}  // namespace
}  // namespace ballast::scheduling
