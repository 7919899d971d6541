#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

class ManagerTest : public ControllerTest {
 protected:
  ManagerTest() {
    options.lease = {.ns = "default"};
    Autoscale();
  }

  [[nodiscard]] std::string Holder() const {
    return server.Get("leases", "ballast")["spec"]["holderIdentity"];
  }
};

TEST_F(ManagerTest, IsReadyOnceEveryCacheInUseIsListed) {
  Inject("GET", "/deployments", {.status = 403});
  Start();
  EXPECT_THAT(process->manager().Unready(), testing::HasSubstr("cannot list deployments.apps"));
  Heal();
  loop.Run(10s);
  EXPECT_EQ(process->manager().Unready(), "");
}

TEST_F(ManagerTest, AStandbyTakesOverWhenTheLeaderStops) {
  Start();
  Process standby(loop, transport, options);
  RunReconciles();
  EXPECT_EQ(standby.manager().Unready(), "");
  EXPECT_EQ(standby.reconciles(), 0);

  bool stopped = false;
  process->manager().Stop([&] { stopped = true; });
  workloads.SetDemand("web", 8);
  loop.Run(6s);
  EXPECT_TRUE(stopped);
  EXPECT_TRUE(standby.manager().leading());
  EXPECT_EQ(ScaleWrites(), Lines{"scale 8"});
}

TEST_F(ManagerTest, KeepsTheLeaseIfItStopsDuringAScaleWrite) {
  Start();
  Inject("PATCH", "/scale", {.hang = true});
  workloads.SetDemand("web", 8);
  loop.Run(6s);
  bool stopped = false;
  process->manager().Stop([&] { stopped = true; });
  loop.Run(1s);
  EXPECT_TRUE(stopped);
  EXPECT_NE(Holder(), "");
}

TEST_F(ManagerTest, WritesNothingWithoutTheLeaseAndResumesWithIt) {
  Start();
  Inject("", "/leases", {.status = 500});
  loop.Run(11s);
  EXPECT_FALSE(process->manager().leading());
  workloads.SetDemand("web", 8);
  loop.Run(1min);
  EXPECT_EQ(writes, Lines{});
  Heal();
  loop.Run(3s);
  EXPECT_EQ(workloads.Replicas("web"), 8);
}

}  // namespace
}  // namespace ballast::controller
