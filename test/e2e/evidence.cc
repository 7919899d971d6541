#include "test/e2e/evidence.h"

#include <fmt/format.h>

#include <optional>

namespace ballast::test {
namespace {

// A burst of events can cause several reconciles at once, all on the same reading. So the last
// round counts only after two sync periods.
Evidence ThreeRounds(const Ballast& ballast, const std::string& series, const Arguments& labels,
                     int objects) {
  const auto counter = [=, &ballast] { return ballast.Metric(series, labels).value_or(0); };
  const std::string name = fmt::format("{}{{{}}}", series, fmt::join(labels, ","));
  return Together({Increase(name, counter, 3 * objects),
                   Then(Elapsed(2 * kSyncPeriod), Increase("it", counter, objects))});
}

}  // namespace

Evidence Reconciles(const Ballast& ballast, int autoscalers, const Arguments& labels) {
  return ThreeRounds(ballast, "horizontal_pod_autoscaler_controller_reconciliations_total", labels,
                     autoscalers);
}

Evidence SpreadReconciles(const Ballast& ballast, int spreads) {
  return ThreeRounds(ballast, "ballast_reconciles_total", {R"(controller="spread")"}, spreads);
}

Evidence RebalancerReconciles(const Ballast& ballast) {
  return ThreeRounds(ballast, "ballast_reconciles_total", {R"(controller="rebalancer")"}, 1);
}

Evidence Reports(Workload& workload, std::vector<int> loads) {
  std::string what = fmt::format("{} reports {}%", workload.name(), fmt::join(loads, "%, "));
  return {std::move(what),
          [&workload, loads = std::move(loads), published = std::size_t{0}]() mutable {
            constexpr const char* kLoad = "/currentMetrics/0/resource/current/averageUtilization";
            if (published > 0 && At(workload.Status(), kLoad) != loads[published - 1]) return false;
            if (published == loads.size()) return true;
            workload.SetLoad(loads[published++]);
            return false;
          }};
}

Evidence Retries(const std::function<double()>& attempts) {
  return Together({Increase("the number of attempts", attempts, 6),
                   Then(Elapsed(2s), Increase("it", attempts, 1))});
}

Evidence Requests(const Proxy& proxy, RequestFilter filter, int count) {
  return Increase(
      "the number of requests",
      [&proxy, filter = std::move(filter)] { return proxy.Forwarded(filter).size(); }, count);
}

Evidence Increase(const std::string& what, std::function<double()> counter, int amount) {
  return {fmt::format("{} rises by {}", what, amount),
          [counter = std::move(counter), amount, first = std::optional<double>()]() mutable {
            const double value = counter();
            if (!first) first = value;
            return value >= *first + amount;
          }};
}

Evidence Elapsed(Timeout duration) {
  return {fmt::format("{} ms go by", duration.count()),
          [duration, start = std::optional<Stopwatch::time_point>()]() mutable {
            if (!start) start = Stopwatch::now();
            return Stopwatch::now() >= *start + duration;
          }};
}

Evidence Together(std::vector<Evidence> parts) {
  std::string what;
  for (const Evidence& part : parts) what += (what.empty() ? "" : "; ") + part.what;
  return {what, [parts = std::move(parts)]() mutable {
            std::erase_if(parts, [](const Evidence& part) { return part.seen(); });
            return parts.empty();
          }};
}

Evidence Then(Evidence first, Evidence second) {
  std::string what = first.what + ", then " + second.what;
  return {std::move(what),
          [first = std::move(first), second = std::move(second), begun = false]() mutable {
            begun = begun || first.seen();
            return begun && second.seen();
          }};
}

}  // namespace ballast::test
