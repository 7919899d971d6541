#include "recommender/stabilize.h"

#include <gtest/gtest.h>

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

TEST(StabilizeTest, AWindowHoldsACountButNeverMovesIt) {
  const Instant now{1h};
  const AutoscalerSpec plain;  // Scales down after 300 s.
  const AutoscalerSpec windows{.behavior = Behavior{{.window = 40s}, {.window = 90s}}};
  const AutoscalerSpec no_windows{.behavior = Behavior{{.window = 0s}, {.window = 0s}}};
  const struct {
    const char* name;
    const AutoscalerSpec& spec;
    int proposal;  // The count is 12.
    std::vector<Proposal> earlier;
    int want;
  } cases[] = {
      {"no history", plain, 3, {}, 3},
      {"the highest proposal holds", plain, 3, {{now - 200s, 9}, {now - 20s, 6}}, 9},
      {"a lower one does not", plain, 7, {{now - 20s, 2}}, 7},
      {"without behavior the edge counts", plain, 3, {{now - 300s, 9}}, 9},
      {"an expired one does not", plain, 3, {{now - 301s, 9}, {now - 20s, 6}}, 6},
      {"scale-up is immediate", plain, 20, {{now - 1s, 3}}, 20},
      {"an old peak adds nothing", plain, 3, {{now - 20s, 30}}, 12},
      {"with behavior the edge does not count", windows, 3, {{now - 90s, 9}, {now - 89s, 6}}, 6},
      {"the lowest holds a scale-up", windows, 20, {{now - 39s, 14}, {now - 5s, 17}}, 14},
      {"each direction has its own window", windows, 20, {{now - 40s, 14}}, 20},
      {"an old low removes nothing", windows, 20, {{now - 5s, 2}}, 12},
      {"no window, down", no_windows, 3, {{now - 1s, 9}}, 3},
      {"no window, up", no_windows, 20, {{now - 1s, 14}}, 20},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(Stabilize(12, {now, c.proposal}, c.earlier, Rules({}, c.spec)).replicas, c.want);
  }
}

}  // namespace
}  // namespace ballast::recommender
