#include "runtime/event_loop.h"

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "test/fake/manual_loop.h"

namespace ballast {
namespace {

using namespace std::chrono_literals;

TEST(TimerTest, FiresByDueTimeAndThenInTheOrderSet) {
  test::ManualLoop loop;
  std::string fired;
  Timer a(loop, [&] { fired += 'a'; });
  Timer b(loop, [&] { fired += 'b'; });
  Timer c(loop, [&] { fired += 'c'; });
  a.FireAfter(2s);
  c.FireAfter(1s);
  b.FireAfter(1s);
  loop.Run(1s - 1ns);
  EXPECT_EQ(fired, "");
  loop.Run(1ns);
  EXPECT_EQ(fired, "cb");
  EXPECT_TRUE(a.pending());
  EXPECT_FALSE(b.pending());
  loop.Run(1h);
  EXPECT_EQ(fired, "cba");
}

TEST(TimerTest, FireAtReplacesTheTimeAndFireByKeepsTheEarlier) {
  const struct {
    const char* name;
    void (Timer::*set)(Instant);
    Duration second;
    Duration want;
  } cases[] = {
      {"FireAt, later", &Timer::FireAt, 9s, 9s}, {"FireAt, earlier", &Timer::FireAt, 1s, 1s},
      {"FireBy, later", &Timer::FireBy, 9s, 5s}, {"FireBy, earlier", &Timer::FireBy, 1s, 1s},
      {"in the past", &Timer::FireAt, -1s, 0s},
  };
  for (const auto& c : cases) {
    test::ManualLoop loop;
    const Instant start = loop.now();
    std::vector<Duration> fired;
    Timer timer(loop, [&] { fired.push_back(loop.now() - start); });
    timer.FireAfter(5s);
    (timer.*c.set)(start + c.second);
    loop.Run(1min);
    EXPECT_EQ(fired, std::vector{c.want}) << c.name;
  }
}

TEST(TimerTest, ACallbackMayCancelDestroyAndSetTimers) {
  test::ManualLoop loop;
  std::string fired;
  Timer cancelled(loop, [&] { fired += "cancelled "; });
  auto destroyed = std::make_unique<Timer>(loop, [&] { fired += "destroyed "; });
  Timer later(loop, [&] { fired += "later"; });
  std::unique_ptr<Timer> first;
  first = std::make_unique<Timer>(loop, [&] {
    first.reset();
    cancelled.Cancel();
    destroyed.reset();
    later.FireAfter(1s);
    fired += "first ";
  });
  for (Timer* timer : {first.get(), &cancelled, destroyed.get()}) timer->FireAfter(1s);
  loop.Run(2s);
  EXPECT_EQ(fired, "first later");
}

TEST(EventLoopTest, SlowTimersYieldToOtherWork) {
  test::ManualLoop loop;
  std::string order;
  Timer slow(loop, [&] {
    order += "slow ";
    loop.Post([&] { order += "posted "; });
    loop.Skip(5ms);
  });
  Timer next(loop, [&] { order += "next"; });
  slow.FireAfter({});
  next.FireAfter({});
  loop.Run();
  EXPECT_EQ(order, "slow posted next");
}

TEST(EventLoopDeathTest, LoopOnlyCodeAbortsOnAnotherThread) {
  test::ManualLoop loop;
  Timer timer(loop, [] {});
  const auto set_timer = [&] { timer.FireAfter(1s); };
  EXPECT_DEATH(std::thread(set_timer).join(), "loop-only code ran on another thread");
  std::thread([&] { loop.Post(set_timer); }).join();
  loop.Run();
  EXPECT_TRUE(timer.pending());
}

}  // namespace
}  // namespace ballast
