#pragma once

#include "cluster/cluster_cache.h"
#include "kube/codec/node.h"
#include "scheduling/snapshot.h"

namespace ballast::controller {

// A snapshot together with the tables that it points into. It also points into the caches, so it
// is valid until the loop's next turn.
struct OwnedSnapshot {
  scheduling::Snapshot snapshot;
  kube::TextMap<std::map<std::string, scheduling::Volume, std::less<>>> volumes;
};

// What it takes to judge where a pod can run in one cluster: every node, pod and volume, and the
// nodes' recent usage. The rebalancer and all Spreads share one, and while there is none, nothing
// of this is watched or read. Loop only.
class SchedulingCache {
 public:
  explicit SchedulingCache(ClusterCache& cluster);
  SchedulingCache(const SchedulingCache&) = delete;
  SchedulingCache& operator=(const SchedulingCache&) = delete;
  ~SchedulingCache();

  // Whether a first list or a first read of usage is still awaited.
  [[nodiscard]] bool loading() const;
  // Why the caches cannot be trusted now; empty if they can.
  [[nodiscard]] std::string Problem() const;

  // The nodes alone, by name.
  [[nodiscard]] scheduling::Snapshot Nodes() const;
  [[nodiscard]] std::unique_ptr<OwnedSnapshot> TakeSnapshot() const;

  [[nodiscard]] kube::Cache<kube::NodeObject>& nodes() { return nodes_; }
  [[nodiscard]] const scheduling::UsageHistory& history() const { return history_; }
  // The pods that workloads of one kind would make, each named as its workload.
  [[nodiscard]] DemandedCache<Pod>& Templates(BuiltInKind kind);

  void ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const;

  Signal<> on_samples;

 private:
  void Widen();
  void RecordSamples();
  void AddVolumes(OwnedSnapshot& owned) const;

  ClusterCache& cluster_;
  kube::Cache<kube::NodeObject> nodes_;
  kube::Cache<kube::NamespaceObject> namespaces_;
  kube::Cache<kube::VolumeClaim> claims_;
  kube::Cache<kube::PersistentVolume> volumes_;
  kube::PodDecoder template_decoder_;
  std::map<BuiltInKind, DemandedCache<Pod>> templates_;
  scheduling::UsageHistory history_;
  bool widened_ = false;
  bool sampled_ = false;  // The first answers, or failures, are in the history.
  Timer record_timer_{[this] { RecordSamples(); }};
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
