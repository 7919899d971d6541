#include "runtime/token_bucket.h"

#include <gtest/gtest.h>

#include <chrono>

namespace ballast {
namespace {

using namespace std::chrono_literals;

TEST(TokenBucketTest, RefillsAtItsRateUpToItsBurst) {
  const struct {
    const char* name;
    Duration at;
    int tokens;
    Duration next_at;
  } steps[] = {
      {"it starts full", 0ms, 3, 500ms},
      {"half a token is none", 250ms, 0, 500ms},
      {"a refusal costs nothing", 500ms, 1, 1000ms},
      {"fractions are kept", 1750ms, 2, 2000ms},
      {"idle time earns only the burst", 1h, 3, 1h + 500ms},
  };
  const Instant start{};
  TokenBucket bucket(2, 3, start);
  for (const auto& step : steps) {
    int taken = 0;
    while (bucket.TryTake(start + step.at)) ++taken;
    EXPECT_EQ(taken, step.tokens) << step.name;
    EXPECT_EQ(bucket.NextAt() - start, step.next_at) << step.name;
  }
}

}  // namespace
}  // namespace ballast
