#pragma once

#include "api/pod.h"
#include "api/text_map.h"
#include "cluster/label_index.h"
#include "cluster/workload.h"
#include "kube/codec/autoscaler.h"
#include "runtime/subscription.h"

namespace ballast::cluster {

class ClusterCache;

// The pods that one autoscaler counts.
struct Claim {
  const kube::AutoscalerObject* claimant = nullptr;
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
  TextMap<LabelIndex<Claim>> namespaces_;
};

}  // namespace ballast::cluster
