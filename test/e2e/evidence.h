// A test that something does not happen has to show that ballast had the chance to do it. Evidence
// is that proof: EXPECT_STAYS checks its condition until the evidence has been seen.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "test/support/ballast.h"
#include "test/support/proxy.h"
#include "test/support/workload.h"

namespace ballast::test {

// The --sync-period of the tests.
inline constexpr Timeout kSyncPeriod = 1s;

// Counts from the first call of `seen`, so each is for one use. It must not outlive its arguments.
struct Evidence {
  std::string what;
  Check seen;
};

// Three reconciles for each of that many autoscalers, the last at least two sync periods from now
// and so on a new reading. The autoscalers of a process share the counter: give the number of all
// that it reconciles with those `labels`, or use Reports to follow each by itself.
[[nodiscard]] Evidence Reconciles(const Ballast& ballast, int autoscalers = 1,
                                  const Arguments& labels = {});

// The same for Spreads, and for the rebalancer's assessments of the nodes.
[[nodiscard]] Evidence SpreadReconciles(const Ballast& ballast, int spreads = 1);
[[nodiscard]] Evidence RebalancerReconciles(const Ballast& ballast);

// Publishes each load in turn, once the autoscaler's status has shown the one before. Each must
// differ from the last.
[[nodiscard]] Evidence Reports(Workload& workload, std::vector<int> loads);

// For a ballast that cannot reach its API server: six more failed `attempts`, the last of them at
// least two seconds from now, and so several steps into the back-off.
[[nodiscard]] Evidence Retries(const std::function<double()>& attempts);

// That many more requests pass through the proxy.
[[nodiscard]] Evidence Requests(const Proxy& proxy, RequestFilter filter, int count);

[[nodiscard]] Evidence Increase(const std::string& what, std::function<double()> counter,
                                int amount);

// No proof by itself. Combine it with other evidence where a rule depends on time.
[[nodiscard]] Evidence Elapsed(Timeout duration);

[[nodiscard]] Evidence Together(std::vector<Evidence> parts);

// `second` counts only from when `first` has been seen.
[[nodiscard]] Evidence Then(Evidence first, Evidence second);

}  // namespace ballast::test
