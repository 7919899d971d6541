#include "controller/autoscaler/scale_write_limiter.h"

#include <gmock/gmock.h>

namespace ballast::controller {
namespace {

TEST(StepGateTest, AdmitsScaleUpsFirstAndLetsNobodyJumpTheLine) {
  struct Scene {
    ScaleWriteLimiter gate{1};
    std::map<std::string, Subscription> waiting;
  };
  const OnLoop<Scene> scene(new Scene);
  std::vector<std::string> admitted;
  std::promise<void> line_is_empty;
  RunOnLoop([&] {
    ScaleWriteLimiter& gate = scene->gate;
    Subscription slot = gate.TryEnter();
    EXPECT_TRUE(slot);
    EXPECT_FALSE(gate.idle());
    EXPECT_FALSE(gate.TryEnter()) << "it is full";
    for (const char* name : {"down 1", "up 1", "up withdrawn", "down 2", "up 2"}) {
      scene->waiting[name] = gate.Wait(name[0] == 'u', [&, name] {
        if (scene->gate.TryEnter()) admitted.emplace_back(name);
        scene->waiting.erase(name);
        if (scene->waiting.empty()) line_is_empty.set_value();
      });
    }
    scene->waiting.erase("up withdrawn");
    slot.reset();
    EXPECT_FALSE(gate.TryEnter()) << "others are waiting";
  });
  ASSERT_EQ(line_is_empty.get_future().wait_for(std::chrono::minutes{1}),
            std::future_status::ready);
  EXPECT_THAT(admitted, testing::ElementsAre("up 1", "up 2", "down 1", "down 2"));
  EXPECT_TRUE(RunOnLoop([&] { return scene->gate.idle(); }));
}

}  // namespace
}  // namespace ballast::controller
