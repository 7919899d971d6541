#include "runtime/fair_queue.h"

#include <gtest/gtest.h>

#include <list>
#include <random>
#include <string>

#include "test/fake/manual_loop.h"

namespace ballast {
namespace {

using namespace std::chrono_literals;

// Work is named by its namespace's letter and then its object, such as "a1".
struct QueueHarness {
  explicit QueueHarness(FairQueue::Limits limits) : queue(loop, limits) {}

  FairQueue::Ticket& Add(const std::string& name, Duration handicap = {}) {
    FairQueue::Ticket& ticket =
        tickets.emplace_back(queue, FairQueue::Flow{HashName(name.substr(0, 1)), HashName(name)},
                             [this, name] { served += name + ' '; });
    ticket.Wait(handicap);
    return ticket;
  }

  std::string ServedAfter(Duration time = {}) {
    loop.Run(time);
    return std::exchange(served, "");
  }

  // Ends each piece of work as it begins, and returns their order.
  std::string ServeAll() {
    for (loop.Run(); queue.held() > 0; loop.Run())
      tickets.remove_if([](const auto& each) { return each.holding(); });
    return ServedAfter();
  }

  test::ManualLoop loop;
  FairQueue queue;
  std::list<FairQueue::Ticket> tickets;
  std::string served;
};

TEST(FairQueueTest, NamespacesTakeTurnsAndSoDoTheirObjects) {
  QueueHarness h({1});
  for (const char* name : {"a1", "a1", "a1", "a2", "b1", "b2", "c1"}) h.Add(name);
  EXPECT_EQ(h.ServeAll(), "a1 b1 c1 a2 b2 a1 a1 ");
}

TEST(FairQueueTest, AHandicapWearsOffAndWaitingAgainKeepsThePlace) {
  QueueHarness h({1});
  FairQueue::Ticket& first = h.Add("a0");
  FairQueue::Ticket& down = h.Add("a-down", 2s);
  h.loop.Run(1s);
  h.Add("a-early");
  h.loop.Run(2s);
  h.Add("a-late");
  EXPECT_FALSE(down.TryEnter(2s));
  first.Leave();
  EXPECT_EQ(h.ServeAll(), "a0 a-early a-down a-late ");
}

TEST(FairQueueTest, SlowWorkGivesUpItsSlotToOtherNamespacesOnly) {
  QueueHarness h({2});
  for (const char* name : {"a1", "a2", "a3"}) h.Add(name);
  EXPECT_EQ(h.ServedAfter(), "a1 a2 ");
  h.Add("b1");
  EXPECT_EQ(h.ServedAfter(999ms), "");
  EXPECT_EQ(h.ServedAfter(1ms), "b1 ");
  EXPECT_EQ(h.ServedAfter(1h), "");
}

TEST(FairQueueTest, OffendersShareASmallLaneUntilTheyArePromptOrForgotten) {
  for (const bool prompt : {true, false}) {
    QueueHarness h({4, 2});
    const auto add_three = [&] {
      for (const char* name : {"a1", "a2", "a3"}) h.Add(name);
    };
    add_three();
    EXPECT_EQ(h.ServedAfter(4s), "a1 a2 a3 ");
    h.tickets.clear();
    add_three();
    h.Add("a4");
    EXPECT_EQ(h.ServedAfter(), "a1 a4 ");
    if (prompt) {
      EXPECT_EQ(h.ServeAll(), "a2 a3 ");
    } else {
      h.tickets.clear();
      h.loop.Run(FairQueue::kOffenceMemory);
    }
    add_three();
    EXPECT_EQ(h.ServedAfter(), "a1 a2 a3 ");
  }
}

TEST(FairQueueTest, HoweverOthersHangANewNamespaceWaitsForOneRoundAtMost) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    constexpr std::size_t kSlots = 16;
    QueueHarness h({kSlots, 4});
    const auto namespaces = 1 + random() % 6;
    for (int step = 0; step < 30; ++step) {
      for (auto i = random() % 20; i > 0; --i) {
        h.Add(static_cast<char>('a' + random() % namespaces) + std::to_string(random() % 40),
              random() % 3 * 1s);
      }
      h.tickets.remove_if([&](const auto& /*each*/) { return random() % 20 == 0; });
      h.loop.Run(random() % 2000 * 1ms);
      const FairQueue::Ticket& healthy = h.Add("z");
      h.loop.Run(2 * FairQueue::kSlotTime);
      ASSERT_TRUE(healthy.holding());
      h.tickets.pop_back();
      ASSERT_LE(h.queue.held(), FairQueue::kMaxLoad * kSlots + 4);
    }
    (void)h.ServeAll();
    EXPECT_TRUE(h.tickets.empty());
    EXPECT_EQ(h.queue.waiting(), 0);
  }
}

}  // namespace
}  // namespace ballast
