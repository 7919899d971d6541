#include "runtime/backoff.h"

#include <gtest/gtest.h>

#include <chrono>
#include <set>

#include "test/fake/manual_loop.h"

namespace ballast {
namespace {

using namespace std::chrono_literals;

TEST(BackoffTest, DoublesWithJitterUpToEightSecondsUntilReset) {
  test::ManualLoop loop;
  Backoff backoff;
  std::set<Duration> waits;
  for (int round = 0; round < 20; ++round) {
    for (const Duration ceiling : {500ms, 1000ms, 2000ms, 4000ms, 8000ms, 8000ms, 8000ms}) {
      const Duration wait = backoff.Next(loop);
      EXPECT_GE(wait, ceiling / 2);
      EXPECT_LE(wait, ceiling);
      waits.insert(wait);
    }
    backoff.Reset();
  }
  EXPECT_GT(waits.size(), 100);
}

TEST(BackoffTest, RetryAfterOnlyLengthensAWaitAndOnlyToAMinute) {
  test::ManualLoop loop;
  EXPECT_GE(Backoff().Next(loop, 1ms), 250ms);
  EXPECT_EQ(Backoff().Next(loop, 20s), 20s);
  EXPECT_EQ(Backoff().Next(loop, 1h), 1min);
}

}  // namespace
}  // namespace ballast
