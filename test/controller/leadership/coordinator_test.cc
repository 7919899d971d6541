#include "test/controller/fixture.h"
#include "test/support/dice.h"

namespace ballast::controller {
namespace {

// "web" has an Autoscaler and "native" an HPA.
class CoordinatorTest : public ControllerTest {
 protected:
  CoordinatorTest() {
    workloads.Deploy("native", 4);
    Autoscale();
    Autoscale(test::FakeWorkloads::Spec("native"), "horizontalpodautoscalers", "native");
  }

  std::unique_ptr<Process> Install(const char* lease_ns, bool native = true,
                                   const char* scope = "") {
    options.lease = {.ns = lease_ns};
    options.autoscalers.native = native;
    options.autoscalers.scope = scope;
    return std::make_unique<Process>(loop, transport, options);
  }

  std::unique_ptr<Process> Running(const char* lease_ns, bool native = true,
                                   const char* scope = "") {
    auto installed = Install(lease_ns, native, scope);
    loop.Run(3s);
    return installed;
  }

  void Stop(std::unique_ptr<Process>& running) {
    bool stopped = false;
    running->manager().Stop([&] { stopped = true; });
    while (!stopped) loop.Run(10ms);
    running.reset();
  }

  static std::string DutiesOf(const std::unique_ptr<Process>& running) {
    std::string names;
    for (const Duty duty : kDuties) {
      if (running->manager().coordinator()->Does(duty))
        names.append(names.empty() ? "" : " ").append(NameOf(duty));
    }
    return names;
  }

  void ExpectBothToScaleOnce(int replicas) {
    writes.clear();
    for (const char* name : {"web", "native"}) workloads.SetDemand(name, replicas);
    loop.Run(7s);
    EXPECT_EQ(ScaleWrites(), Lines(2, "scale " + std::to_string(replicas)));
  }
};

TEST_F(CoordinatorTest, TheNewcomerYieldsAndTakesOverOnlyAfterTheOthersStandbys) {
  auto chart = Running("ballast-system");
  auto standby = Running("ballast-system");
  const auto laptop = Running("kube-system");
  ExpectBothToScaleOnce(8);
  EXPECT_EQ(laptop->manager().coordinator()->YieldsTo(Duty::kNativeHpas), "ballast-system/ballast");
  Stop(chart);
  loop.Run(10s);
  EXPECT_EQ(DutiesOf(standby), "autoscalers native-hpa");
  EXPECT_EQ(laptop->reconciles(), 0);
  standby.reset();
  loop.Run(23s);
  EXPECT_EQ(DutiesOf(laptop), "autoscalers native-hpa");
  ExpectBothToScaleOnce(12);
}

TEST_F(CoordinatorTest, WhatTheLeaderCannotDoFallsToOneProcessThatCan) {
  auto chart = Running("ballast-system", false);
  auto sidecar = Running("ballast-system");
  const auto second = Running("ballast-system");
  EXPECT_EQ(DutiesOf(chart), "autoscalers");
  EXPECT_EQ(DutiesOf(sidecar), "native-hpa");
  EXPECT_EQ(DutiesOf(second), "");
  ExpectBothToScaleOnce(8);
  sidecar.reset();
  loop.Run(18s);
  EXPECT_EQ(DutiesOf(second), "native-hpa");
  Stop(chart);
  loop.Run(3s);
  EXPECT_EQ(DutiesOf(second), "autoscalers native-hpa");
  ExpectBothToScaleOnce(12);
}

TEST_F(CoordinatorTest, ALeaseElsewhereCountsOnceTheClusterRoleBindingNamesItsNamespace) {
  server.Apply("clusterrolebindings", "ballast", {{"subjects", {{{"namespace", "charted"}}}}});
  const auto chart = Running("charted");
  const auto laptop = Running("kube-system");
  EXPECT_EQ(DutiesOf(chart), "autoscalers native-hpa");
  EXPECT_EQ(DutiesOf(laptop), "");
}

TEST_F(CoordinatorTest, AnInstallThatOthersDoNotBelieveGivesWayToThem) {
  const auto odd = Running("elsewhere");
  const auto chart = Running("ballast-system");
  EXPECT_EQ(DutiesOf(odd), "");
  ExpectBothToScaleOnce(8);
}

TEST_F(CoordinatorTest, AnInstallForOneNamespaceKeepsItOnlyIfItCameFirst) {
  auto narrow = Running("default", true, "default");
  const auto wide = Running("kube-system");
  ExpectBothToScaleOnce(8);
  EXPECT_EQ(DutiesOf(wide), "autoscalers native-hpa");
  EXPECT_EQ(wide->reconciles(), 0);
  Stop(narrow);
  loop.Run(9s);
  narrow = Running("default", true, "default");
  ExpectBothToScaleOnce(12);
  EXPECT_EQ(narrow->reconciles(), 0);
}

TEST_F(CoordinatorTest, ARivalDoesNotExpireInAViewThatHasStopped) {
  auto narrow = Running("default", true, "default");
  const auto wide = Running("kube-system");
  Inject("GET", "/v1/leases", {.status = 500});
  server.DropWatches();
  loop.Run(1min);
  ExpectBothToScaleOnce(8);
  EXPECT_EQ(wide->reconciles(), 0);
  narrow.reset();
  Heal();
  loop.Run(30s);
  ExpectBothToScaleOnce(12);
}

TEST_F(CoordinatorTest, ANarrowInstallGivesWayToAWideOneThatCannotSeeIt) {
  const auto narrow = Running("default", true, "default");
  Inject("GET", "/v1/leases?labelSelector=ballast.dev%2Flease&limit", {.status = 403});
  const auto blind = Running("kube-system");
  EXPECT_EQ(DutiesOf(narrow), "");
  ExpectBothToScaleOnce(8);
}

TEST_F(CoordinatorTest, WithoutTheRightToSeeOthersItGoesByItsOwnLease) {
  Inject("GET", "/v1/leases", {.status = 403});
  const auto only = Running("default");
  ExpectBothToScaleOnce(8);
}

TEST_F(CoordinatorTest, ItBeginsNothingWhileItCannotTellWhatOthersDo) {
  Inject("GET", "/v1/leases", {.status = 500});
  const auto only = Running("default");
  loop.Run(1min);
  EXPECT_EQ(DutiesOf(only), "");
  Heal();
  loop.Run(2s);
  EXPECT_EQ(DutiesOf(only), "autoscalers native-hpa");
}

TEST_F(CoordinatorTest, HoweverInstallsComeAndGoEachDutyHasOneProcess) {
  test::Dice dice(1);
  server.fate = [&](const auto& /*exchange*/) { return Fate{.delay = dice.Between(1, 80) * 1ms}; };
  std::array<std::unique_ptr<Process>, 4> processes;
  const auto doing = [&](Duty duty) {
    return std::ranges::count_if(processes, [&](const auto& each) {
      return each && each->manager().coordinator()->Does(duty);
    });
  };
  for (int round = 0; round < 40; ++round) {
    SCOPED_TRACE(round);
    server.watch_lag = dice.Between(1, 1500) * 1ms;
    bool any_native = false;
    for (auto& each : processes) {
      if (each && dice.Chance(0.2)) Stop(each);
      if (!each || dice.Chance(0.3))
        each = Install(dice.OneOf({"kube-system", "ballast-system"}), dice.Chance(0.5));
      any_native |= each->manager().duties().Has(Duty::kNativeHpas);
    }
    for (int step = 0; step < 2500; ++step) {
      loop.Run(20ms);
      ASSERT_LE(std::max(doing(Duty::kAutoscalers), doing(Duty::kNativeHpas)), 1);
    }
    ASSERT_EQ(doing(Duty::kAutoscalers), 1);
    ASSERT_EQ(doing(Duty::kNativeHpas), any_native ? 1 : 0);
  }
}

}  // namespace
}  // namespace ballast::controller
