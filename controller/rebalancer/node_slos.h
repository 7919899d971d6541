#pragma once

#include "cluster/cluster_cache.h"
#include "kube/codec/node.h"
#include "rebalancer/policy.h"

namespace ballast::controller {

// The NodeSLOs: which nodes each governs, and their statuses. Loop only.
class NodeSlos {
 public:
  NodeSlos(ClusterCache& cluster, std::function<void()> on_change);

  [[nodiscard]] const kube::WatchSet& watches() const { return cache_.watches; }

  // With `publish`, each NodeSLO's status is brought into line with the result.
  rebalancer::Policies Resolve(const rebalancer::Policy& flags, std::span<const Node* const> nodes,
                               bool publish);

 private:
  void Publish(const kube::NodeSloObject& slo, const rebalancer::NodeSloStatus& status);

  kube::Client& client_;
  std::map<std::string, kube::StatusPatcher> patchers_;
  kube::Cache<kube::NodeSloObject> cache_;
};

}  // namespace ballast::controller
