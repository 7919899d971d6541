#pragma once

#include "cluster/pod_index.h"
#include "kube/cache/namespace_demand.h"
#include "kube/codec/object.h"
#include "kube/codec/pod.h"
#include "kube/codec/scale.h"
#include "kube/codec/spread.h"
#include "kube/discovery.h"
#include "metrics/resource/usage_cache.h"
#include "scheduling/usage_history.h"

namespace ballast::controller {

class AutoscalerObjects;
class SchedulingCache;

// A target kind whose objects we watch whole, and whose pods' owners we understand.
enum class BuiltInKind : std::uint8_t {
  kDeployment,
  kStatefulSet,
  kReplicaSet,
  kReplicationController
};

[[nodiscard]] std::optional<BuiltInKind> BuiltInKindOf(std::string_view group,
                                                       std::string_view kind);

// Which of the pods that a target's selector matches are its own.
struct Ownership {
  std::optional<BuiltInKind> kind;  // Other kinds go by selector alone.
  std::string uid;

  bool operator==(const Ownership&) const = default;
};

// Names one target in one cluster, whatever the version in its reference.
[[nodiscard]] std::string TargetKey(std::string_view ns, std::string_view group,
                                    std::string_view kind, std::string_view name);

// Everything that we keep in memory of one cluster's workloads. Each cache is filled only for the
// namespaces that someone needs. Loop only.
class ClusterCache {
 public:
  struct Options {
    Duration sync_period = std::chrono::seconds{15};
    bool look_once = false;    // List, but do not watch.
    std::string pod_selector;  // Narrows pods, their owners and their metrics.
    scheduling::WindowOptions window;
    std::string member_kubeconfig;  // Its contexts are the other clusters of Spreads.
    kube::RateLimit member_rate_limit;
    std::function<void(kube::Client&)> prepare_member;
  };

  ClusterCache(kube::Client& client, Options options);
  ~ClusterCache();

  [[nodiscard]] const Options& options() const { return options_; }

  [[nodiscard]] kube::Client& client() const { return client_; }
  [[nodiscard]] kube::Discovery& discovery() { return discovery_; }
  [[nodiscard]] DemandedCache<Pod>& pods() { return pods_; }
  [[nodiscard]] const PodIndex& pod_index() const { return pod_index_; }
  [[nodiscard]] DemandedCache<kube::ObjectMeta>& replica_sets() { return replica_sets_; }
  [[nodiscard]] DemandedCache<kube::Scale>& Workloads(BuiltInKind kind);
  // The versions of a custom kind's objects, which tell when a scale has to be read again.
  [[nodiscard]] DemandedCache<kube::ObjectMeta>& Versions(const kube::Resource& resource,
                                                          std::string_view kind);
  [[nodiscard]] metrics::UsageCache& usage() { return usage_; }
  [[nodiscard]] NamespaceDemand& usage_demand() { return usage_demand_; }

  [[nodiscard]] kube::WatchSpec WatchSpecOf(kube::Resource resource) const;
  // For a kind whose CRD need not be installed.
  [[nodiscard]] kube::WatchSpec OptionalKind(kube::Resource resource) const;
  [[nodiscard]] DemandedCache<kube::SpreadObject>& spreads() { return spreads_; }

  // Each exists for as long as anyone holds it.
  [[nodiscard]] std::shared_ptr<SchedulingCache> SharePlacement();
  [[nodiscard]] std::shared_ptr<AutoscalerObjects> ShareAutoscalers(const std::string& ns);
  void KeepPlacementOfPods(bool keep);

  // The cluster of a context in the member kubeconfig, or this one for the empty name. Its
  // availability and its reads of usage are announced as our own.
  Result<ClusterCache*> Member(const std::string& context);

  // Whether another workload provably controls these pods.
  [[nodiscard]] bool IsForeign(std::string_view ns, const PodIdentity& pods,
                               const Ownership& target) const;

  // `visit(pod)` for each pod that matches and is not foreign.
  void SelectOwnPods(std::string_view ns, const Selector& selector, const Ownership& target,
                     const auto& visit) const {
    pod_index_.Select(ns, selector, [&](const PodGroup& group) {
      if (IsForeign(ns, *group.identity, target)) return;
      for (const Pod* pod : group.pods) visit(*pod);
    });
  }

  // Calls back when the target with this TargetKey changes. `rebound` says that it came, went or
  // changed its selector.
  [[nodiscard]] Subscription ListenToTarget(const std::string& key,
                                            std::function<void(bool rebound)> listener);

  // `visit(watch_set)` for each kind that may be watched.
  void ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const;

  Signal<> on_availability;                // A cache's state changed, or discovery answered.
  Signal<std::string_view> on_usage_read;  // With its scope.
  Signal<> on_node_usage_read;
  Signal<std::string_view, const Pod*, const Pod*> on_pod;
  Signal<std::string_view, const kube::SpreadObject*, const kube::SpreadObject*> on_spread;

 private:
  struct Remote;

  void NotifyTarget(const std::string& key, bool rebound) const;

  kube::Client& client_;
  Options options_;
  kube::Discovery discovery_;
  std::multimap<NameHash, std::function<void(bool)>> target_listeners_;
  kube::PodDecoder pod_decoder_;
  PodIndex pod_index_;
  DemandedCache<Pod> pods_;
  DemandedCache<kube::ObjectMeta> replica_sets_;
  std::map<BuiltInKind, DemandedCache<kube::Scale>> workloads_;
  std::map<std::string, DemandedCache<kube::ObjectMeta>> versions_;
  metrics::UsageCache usage_;
  NamespaceDemand usage_demand_{
      [this](const kube::Namespaces& namespaces) { usage_.SetNamespaces(namespaces); }};
  DemandedCache<kube::SpreadObject> spreads_;
  std::weak_ptr<SchedulingCache> scheduling_;
  std::map<std::string, std::weak_ptr<AutoscalerObjects>> autoscalers_;
  std::map<std::string, std::unique_ptr<Remote>> members_;
};

}  // namespace ballast::controller
