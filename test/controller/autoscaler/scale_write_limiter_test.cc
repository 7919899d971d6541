#include "controller/autoscaler/scale_write_limiter.h"

#include <gmock/gmock.h>

#include "test/fake/manual_loop.h"

namespace ballast::controller {
namespace {

TEST(ScaleWriteLimiterTest, AdmitsScaleUpsFirstAndLetsNobodyJumpTheQueue) {
  test::ManualLoop loop;
  ScaleWriteLimiter limiter(loop, 1);
  Subscription slot = limiter.TryEnter();
  EXPECT_TRUE(slot);
  EXPECT_FALSE(limiter.idle());
  EXPECT_FALSE(limiter.TryEnter()) << "it is full";

  std::map<std::string, Subscription> waiting;
  std::vector<std::string> admitted;
  for (const char* name : {"down 1", "up 1", "up withdrawn", "down 2", "up 2"}) {
    waiting[name] = limiter.Wait(name[0] == 'u', [&, name] {
      if (limiter.TryEnter()) admitted.emplace_back(name);
      waiting.erase(name);
    });
  }
  waiting.erase("up withdrawn");
  slot.reset();
  EXPECT_FALSE(limiter.TryEnter()) << "others are waiting";
  loop.Run();
  EXPECT_THAT(admitted, testing::ElementsAre("up 1", "up 2", "down 1", "down 2"));
  EXPECT_TRUE(limiter.idle());
}

}  // namespace
}  // namespace ballast::controller
