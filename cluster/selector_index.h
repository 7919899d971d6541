#pragma once

#include "cluster/cluster_cache.h"
#include "cluster/owner_index.h"

namespace ballast::controller {

// The pods that one autoscaler counts.
struct Claim {
  CachedAutoscaler claimant;
  Selector selector;
  Ownership ownership;
};

// Finds the autoscalers that count the same pods, at a cost that does not grow with their number.
class SelectorIndex {
 public:
  // The claim must stay as it is, and where it is, while it is registered.
  [[nodiscard]] Subscription Register(std::string_view ns, const Claim& claim);

  // Another claim that covers these pods, or null.
  [[nodiscard]] const Claim* FindConflict(const ClusterCache& cluster, std::string_view ns,
                                          const PodIdentity& pods, const Claim* own) const;

 private:
  kube::TextMap<LabelIndex<Claim>> namespaces_;
};

}  // namespace ballast::controller
