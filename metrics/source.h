#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "api/loadable.h"
#include "api/reading.h"
#include "api/selector.h"
#include "metrics/timeout.h"
#include "recommender/inputs.h"

namespace ballast::kube {
class Client;
class Discovery;
}  // namespace ballast::kube

// All that the controllers know of metrics. Each source has a folder here, and a case in the switch
// in cmd/metric_sources.cc.
namespace ballast::metrics {

class UsageCache;

// The cluster whose workload is measured.
struct ClusterApis {
  kube::Client& client;
  kube::Discovery& discovery;
  UsageCache& usage;
  Duration timeout = kDefaultMetricsTimeout;  // For each request, to whatever server.
};

struct WatchRequest {
  ClusterApis cluster;
  std::string_view ns;  // It outlives the watch.
  // Called on each answer or failure of the source; it must not destroy any watch. `changed` is
  // false if the data is known to be the same as before.
  std::function<void(bool changed)> on_read;
  NameHash owner{};  // The autoscaler, whose share of the queues its requests use.
};

// Valid during the call. The metric is the same for every read of one watch.
struct ReadRequest {
  const MetricSpec& metric;
  const recommender::Rules& rules;
  const Selector& selector;  // This and the pods are empty unless the metric is per pod.
  std::span<const Pod* const> pods;
  std::span<const Pod* const> foreign_pods;  // Selected too, but another workload's.
};

// The first three fields are as in a Reading.
struct Value {
  ReadingId id{};
  std::vector<std::optional<Sample>> per_pod;
  std::vector<Sample> series;
  bool stale = false;  // The source is failing or late, and this is its last value.
};

// One metric of one workload, kept current for as long as this lives. Loop only.
class Watch {
 public:
  virtual ~Watch() = default;

  // Never blocks. After a pending result, `on_read` or Discovery's `on_answer` will be called.
  virtual Loadable<Value, MetricError> Read(const ReadRequest& request) = 0;

  // Nobody will read for a while, as on a standby. The next Read resumes it.
  virtual void Suspend() {}
};

class Source {
 public:
  virtual ~Source() = default;

  // Null for MetricType::kUnknown. The source must outlive the watch.
  virtual std::unique_ptr<Watch> StartWatch(MetricType type, WatchRequest request) = 0;
};

}  // namespace ballast::metrics
