#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/discovery.h"
#include "metrics/query_pool.h"
#include "metrics/resource/usage_cache.h"
#include "test/kube/client_harness.h"

namespace ballast::test {

// One cluster and one workload, as a controller presents them to a metric source.
struct SourceHarness : ClientHarness {
  metrics::ClusterApis cluster() { return {*client, discovery, usage, timeout}; }
  metrics::WatchRequest NewWatchRequest(const char* ns = "shop") {
    return {cluster(), ns, [this](bool changed) { reads.push_back(changed); },
            owner.value_or(NameHash{++watches})};
  }
  [[nodiscard]] metrics::ReadRequest NewReadRequest() const {
    return {metric, rules, selector, pods, foreign_pods};
  }
  Loadable<metrics::Value, MetricError> Read(metrics::Watch& watch) const {
    return watch.Read(NewReadRequest());
  }

  kube::Discovery discovery{*client, [] {}};
  metrics::UsageCache usage{*client, {}};
  metrics::QueryPool pool{loop};
  Duration timeout = metrics::kDefaultMetricsTimeout;
  std::optional<NameHash> owner;  // Without it, each watch has its own.
  std::uint64_t watches = 0;
  MetricSpec metric;
  recommender::Rules rules{{}, {}};
  Selector selector;
  std::vector<const Pod*> pods;
  std::vector<const Pod*> foreign_pods;
  std::vector<bool> reads;  // The argument of each `on_read`.
};

// Such as "5 - 7", where the second pod has no sample.
inline std::string PerPodValues(const metrics::Value& value) {
  std::string text;
  for (const std::optional<Sample>& sample : value.per_pod)
    text += (text.empty() ? "" : " ") + (sample ? std::to_string(sample->value) : "-");
  return text;
}

}  // namespace ballast::test
