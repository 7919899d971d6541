#pragma once

#include "cluster/cluster_cache.h"
#include "controller/autoscaler/inputs.h"

namespace ballast::controller {

// Holds the metric watches of one autoscaler, and merges their values into readings. Loop only.
class MetricReader {
 public:
  // The pods of one workload: the target itself, or a member of a Spread.
  struct Part {
    cluster::ClusterCache* cluster;
    const Selector* selector;
    std::size_t first = 0;  // Its range in Inputs::pods.
    std::size_t count = 0;
    std::vector<const Pod*> foreign;
  };

  // `owner` and `on_read` are as in a WatchRequest. `ns` must outlive the reader.
  MetricReader(metrics::Source& source, cluster::ClusterCache& local, std::string_view ns,
               NameHash owner, std::span<const MetricSpec> specs,
               std::function<void(bool)> on_read);

  // Fills in `inputs.readings`. False while one is pending. `specs` are as at construction.
  bool Read(std::span<const MetricSpec> specs, const recommender::Rules& rules,
            std::span<const Part> parts, Inputs& inputs);

  void Suspend();

 private:
  struct Slot {
    cluster::ClusterCache* cluster = nullptr;
    std::unique_ptr<metrics::Watch> watch;
  };

  // Null for a metric that is invalid.
  metrics::Watch* WatchIn(Slot& slot, cluster::ClusterCache& cluster, const MetricSpec& metric);

  metrics::Source& source_;
  cluster::ClusterCache& local_;
  std::string_view ns_;
  NameHash owner_;
  std::function<void(bool)> on_read_;
  std::vector<Slot> local_slots_;   // By metric.
  std::vector<Slot> member_slots_;  // For the parts that those do not serve, in the order of use.
};

}  // namespace ballast::controller
