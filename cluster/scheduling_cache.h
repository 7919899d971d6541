#pragma once

#include "cluster/cluster_cache.h"
#include "kube/codec/node.h"
#include "scheduling/snapshot.h"
#include "scheduling/usage_history.h"

namespace ballast::cluster {

// A snapshot together with the tables that it points into. It also points into the caches, so it
// is valid until the loop's next turn, unless it is detached.
struct OwnedSnapshot {
  // Copies what it points to in the caches. Any thread may then read it, but it must still be
  // destroyed on the loop.
  void Detach();

  scheduling::Snapshot snapshot;
  TextMap<std::map<std::string, scheduling::Volume, std::less<>>> volumes;
  std::deque<Node> nodes;
  std::deque<Pod> pods;
  std::deque<std::pair<std::string, Labels>> namespaces;
};

// What it takes to judge where a pod can run in one cluster: every node, pod and volume, and the
// nodes' recent usage. The rebalancer and all Spreads share one. Loop only.
class SchedulingCache {
 public:
  SchedulingCache(ClusterCache& cluster, scheduling::WindowOptions window);
  ~SchedulingCache();

  // Makes its informers count for readiness. Spreads can do without them; the rebalancer cannot.
  void Require();

  // Of the informers.
  Loadable<Ok> health() const;
  // The same, but also pending until the first reads of usage have ended.
  Loadable<Ok> readiness() const;

  // The nodes alone, by name.
  [[nodiscard]] scheduling::Snapshot Nodes() const;
  [[nodiscard]] std::unique_ptr<OwnedSnapshot> TakeSnapshot() const;

  [[nodiscard]] const kube::Informer<kube::NodeObject>& nodes() const { return nodes_; }
  // Stores the reply to one of our own writes, ahead of the watch.
  void NoteWrite(kube::NodeObject node);
  [[nodiscard]] const scheduling::UsageHistory& history() const { return history_; }
  // The pods that workloads of one kind would make, each named as its workload.
  [[nodiscard]] const kube::Informer<Pod>& Templates(BuiltInKind kind);

  // Follows each batch of samples, and each change of health.
  [[nodiscard]] const auto& updates() const { return updates_; }

 private:
  void ScheduleUpdate();
  void Update();
  void AcquireAllPods();
  void AddVolumes(OwnedSnapshot& owned) const;

  ClusterCache& cluster_;
  kube::Informer<kube::NodeObject> nodes_;
  kube::Informer<kube::NamespaceObject> namespaces_;
  kube::Informer<kube::VolumeClaim> claims_;
  kube::Informer<kube::PersistentVolume> volumes_;
  kube::PodDecoder template_decoder_;
  std::map<BuiltInKind, kube::Informer<Pod>> templates_;
  scheduling::UsageHistory history_;
  bool has_all_pods_ = false;
  bool sampled_ = false;  // The first answers, or failures, are in the history.
  Signal<> updates_;
  Timer update_timer_{cluster_.loop(), [this] { Update(); }};
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::cluster
