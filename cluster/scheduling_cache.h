#pragma once

#include "cluster/cluster_cache.h"
#include "kube/codec/node.h"
#include "scheduling/snapshot.h"

namespace ballast::controller {

// A snapshot together with the tables that it points into. It also points into the caches, so it
// is valid until the loop's next turn.
struct Survey {
  rebalancer::Snapshot snapshot;
  kube::TextMap<std::map<std::string, rebalancer::Volume, std::less<>>> volumes;
};

// What it takes to judge where a pod can run in one cluster: every node, pod and volume, and the
// nodes' recent usage. The rebalancer and all Spreads share one, and while there is none, nothing
// of this is watched or read. Loop only.
class Placement {
 public:
  explicit Placement(Cluster& cluster);
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement();

  // Whether a first list or a first read of usage is still awaited.
  [[nodiscard]] bool loading() const;
  // Why the caches cannot be trusted now; empty if they can.
  [[nodiscard]] std::string Problem() const;

  // The nodes alone, by name.
  [[nodiscard]] rebalancer::Snapshot Nodes() const;
  [[nodiscard]] std::unique_ptr<Survey> TakeSurvey() const;

  [[nodiscard]] kube::Cache<kube::NodeObject>& nodes() { return nodes_; }
  [[nodiscard]] const rebalancer::UsageHistory& history() const { return history_; }
  // The pods that workloads of one kind would make, each named as its workload.
  [[nodiscard]] DemandedCache<Pod>& Templates(BuiltInKind kind);

  void ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const;

  Signal<> on_samples;

 private:
  void Widen();
  void RecordSamples();
  void AddVolumes(Survey& survey) const;

  Cluster& cluster_;
  kube::Cache<kube::NodeObject> nodes_;
  kube::Cache<kube::NamespaceObject> namespaces_;
  kube::Cache<kube::VolumeClaim> claims_;
  kube::Cache<kube::PersistentVolume> volumes_;
  kube::PodDecoder template_decoder_;
  std::map<BuiltInKind, DemandedCache<Pod>> templates_;
  rebalancer::UsageHistory history_;
  bool widened_ = false;
  bool sampled_ = false;  // The first answers, or failures, are in the history.
  kube::Timer record_timer_{[this] { RecordSamples(); }};
  std::vector<Registration> registrations_;
};

}  // namespace ballast::controller
