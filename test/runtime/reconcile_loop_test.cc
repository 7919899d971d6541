#include "runtime/reconcile_loop.h"

#include <gtest/gtest.h>

#include <chrono>
#include <utility>
#include <vector>

#include "test/fake/manual_loop.h"

namespace ballast {
namespace {

using namespace std::chrono_literals;

class ReconcileLoopTest : public testing::Test {
 protected:
  using Times = std::vector<Duration>;

  void SetUp() override {
    reconciles_.SetActive(true);
    ASSERT_EQ(RunsIn(0s), Times{0s});
  }

  // When it ran, counted from the start of the test.
  Times RunsIn(Duration time) {
    loop_.Run(time);
    return std::exchange(runs_, {});
  }

  test::ManualLoop loop_;
  const Instant start_ = loop_.now();
  Times runs_;
  ReconcileLoop reconciles_{loop_, [this] { runs_.push_back(loop_.now() - start_); }};
};

TEST_F(ReconcileLoopTest, OneRunAtTheEarliestTimeServesAllRequests) {
  for (const Duration delay : {5s, 2s, 9s}) reconciles_.Enqueue(delay);
  EXPECT_EQ(reconciles_.due(), start_ + 2s);
  EXPECT_EQ(RunsIn(1min), Times{2s});
}

TEST_F(ReconcileLoopTest, DropsRequestsWhileInactiveAndRunsOnBecomingActive) {
  reconciles_.Enqueue(1s);
  reconciles_.SetActive(false);
  reconciles_.Enqueue(2s);
  loop_.Run(10s);
  reconciles_.RunNow();
  loop_.Run(10s);
  reconciles_.SetActive(true);
  EXPECT_EQ(RunsIn(10s), Times{20s});
  reconciles_.SetActive(true);  // No change, and so no request.
  reconciles_.Enqueue(1s);
  EXPECT_EQ(RunsIn(10s), Times{31s});
}

TEST_F(ReconcileLoopTest, RunNowReplacesARequest) {
  reconciles_.Enqueue(5s);
  reconciles_.RunNow();
  EXPECT_EQ(RunsIn(1min), Times{0s});
}

TEST_F(ReconcileLoopTest, TheRateLimitDelaysOnlyRequestsBeforeIt) {
  reconciles_.RateLimitUntil(start_ + 3s);
  reconciles_.Enqueue();
  EXPECT_EQ(RunsIn(10s), Times{3s});
  reconciles_.RateLimitUntil(start_ + 13s);
  reconciles_.Enqueue(5s);
  EXPECT_EQ(RunsIn(10s), Times{15s});
}

TEST_F(ReconcileLoopTest, ARequestThatFallsDueWhileBlockedRunsOnUnblock) {
  reconciles_.Block();
  reconciles_.Enqueue(1s);
  loop_.Run(10s);
  reconciles_.Unblock();
  EXPECT_EQ(RunsIn(1min), Times{10s});
}

TEST_F(ReconcileLoopTest, UnblockIsNoRequestOfItsOwn) {
  reconciles_.Block();
  reconciles_.Enqueue(15s);
  loop_.Run(10s);
  reconciles_.Unblock();
  EXPECT_EQ(RunsIn(1min), Times{15s});
}

}  // namespace
}  // namespace ballast
