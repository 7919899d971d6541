#include "metrics/resource/usage_table.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/parsed.h"

namespace ballast::metrics {
namespace {

constexpr Timestamp kLater = std::chrono::sys_days{std::chrono::year{2026} / 1 / 2};

std::string PodMetrics(std::string_view name, int second, std::string_view cpu) {
  return fmt::format(R"({{"metadata": {{"name": "{}"}}, "timestamp": "2026-01-01T00:00:{:02}Z",
      "window": "15s", "containers": [{{"name": "app", "usage": {{"cpu": "{}", "memory": "1Ki"}}}},
                                      {{"name": "proxy", "usage": {{"cpu": "5m"}}}}]}})",
                     name, second, cpu);
}

UsageTable TableOf(const std::vector<std::string>& items, const UsageTable* previous = nullptr,
                   Timestamp now = kLater) {
  UsageTable table;
  for (const std::string& item : items) table.Add(Parsed(item).root());
  table.Seal(previous, now);
  return table;
}

TEST(UsageTableTest, SumsContainersOnlyIfEachHasAValidReading) {
  const UsageTable table = TableOf({PodMetrics("web", 1, "100000001n"), PodMetrics("bad", 1, "-1m"),
                                    PodMetrics("huge", 1, "1e30"), PodMetrics("odd", 1, "much")});
  const auto value = [&](const char* pod, const char* resource,
                         std::optional<NameHash> container = {}) {
    const auto sample = table.SampleOf(HashName(pod), HashName(resource), container);
    return sample ? std::optional(sample->value) : std::nullopt;
  };
  EXPECT_EQ(value("web", "cpu"), 106);
  EXPECT_EQ(value("web", "cpu", HashName("proxy")), 5);
  EXPECT_EQ(value("web", "memory", HashName("app")), 1'024'000);
  EXPECT_EQ(value("web", "memory"), std::nullopt);
  EXPECT_EQ(value("web", "cpu", HashName("absent")), std::nullopt);
  EXPECT_EQ(value("absent", "cpu"), std::nullopt);
  EXPECT_EQ(value("odd", "cpu"), std::nullopt);
  EXPECT_EQ(value("bad", "cpu"), -1);
  EXPECT_EQ(value("huge", "cpu"), std::numeric_limits<Milli>::max());
}

TEST(UsageTableTest, ReadsANodeAndATimestampThatWasNeverSet) {
  const UsageTable table = TableOf({R"({"metadata": {"name": "node"}, "window": "20.5s",
      "timestamp": "0001-01-01T00:00:00Z", "usage": {"cpu": "2"}})"});
  EXPECT_EQ(table.SampleOf(HashName("node"), HashName("cpu")),
            (Sample{2000, std::nullopt, std::chrono::milliseconds{20'500}}));
}

TEST(UsageTableTest, GetsANewIdOnlyWhenAReadingChanges) {
  const std::string a = PodMetrics("a", 10, "1");
  const std::string b = PodMetrics("b", 11, "1");
  const UsageTable first = TableOf({a, b});
  EXPECT_EQ(first.latest_name(), "b");
  const struct {
    const char* name;
    std::vector<std::string> items;
    bool changed;
  } cases[] = {
      {"another order", {b, a}, false},
      {"a pod has left", {a}, false},
      {"from a replica that lags", {a, PodMetrics("b", 5, "2")}, false},
      {"a later reading", {a, PodMetrics("b", 12, "1")}, true},
      {"another value", {a, PodMetrics("b", 11, "2")}, true},
      {"a new pod", {a, b, PodMetrics("c", 1, "1")}, true},
  };
  for (const auto& c : cases)
    EXPECT_EQ(TableOf(c.items, &first).id() != first.id(), c.changed) << c.name;
}

TEST(UsageTableTest, AReadingNeverReplacesALaterOneUnlessThatIsFromTheFuture) {
  const UsageTable held = TableOf({PodMetrics("a", 10, "1"), PodMetrics("b", 11, "1")});
  const std::vector mixed = {PodMetrics("a", 20, "2"), PodMetrics("b", 5, "3")};
  const auto cpu = [](const UsageTable& table, const char* pod) {
    return table.SampleOf(HashName(pod), HashName("cpu"), HashName("app")).value().value;
  };
  EXPECT_EQ(cpu(TableOf(mixed, &held), "a"), 2000);
  EXPECT_EQ(cpu(TableOf(mixed, &held), "b"), 1000);
  EXPECT_EQ(cpu(TableOf(mixed, &held, kLater - std::chrono::days{2}), "b"), 3000);

  const struct {
    const char* name;
    std::vector<std::string> items;
    bool older;
  } cases[] = {
      {"mixed", mixed, false},
      {"the latest pod has left", {PodMetrics("a", 10, "1")}, false},
      {"stuck", {PodMetrics("a", 1, "1"), PodMetrics("gone", 1, "1")}, true},
      {"stuck since before a rollout", {PodMetrics("gone", 1, "1")}, true},
      {"after a rollout", {PodMetrics("new", 12, "1")}, false},
  };
  for (const auto& c : cases)
    EXPECT_EQ(TableOf(c.items).IsOlderThan(held, kLater), c.older) << c.name;
}

}  // namespace
}  // namespace ballast::metrics
