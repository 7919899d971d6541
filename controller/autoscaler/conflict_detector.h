#pragma once

#include "cluster/scale_client.h"
#include "controller/autoscaler/inputs.h"

namespace ballast::controller {

// Keeps one autoscaler from fighting another over a target or over pods. Loop only.
class ConflictDetector {
 public:
  struct Owned {
    bool stale = false;  // A cache of autoscalers may have missed a change.
  };

  ConflictDetector(const cluster::ScaleClient& target, const kube::AutoscalerObject& object)
      : target_(target), claim_{&object} {}

  // Fails if another autoscaler takes precedence on the target, or may do so.
  Loadable<Owned, BlockedCondition> CheckOwnership();

  // Claims the pods that this scale selects, if the target is ours. Null gives up the claim.
  void Claim(const kube::Scale* scale);

  // Another autoscaler that counts these pods of the local cluster too, or null.
  [[nodiscard]] const kube::AutoscalerObject* FindConflict(const PodIdentity& pods) const;

 private:
  [[nodiscard]] const kube::AutoscalerObject& object() const { return *claim_.claimant; }
  [[nodiscard]] const kube::AutoscalerObject* owner() const;

  const cluster::ScaleClient& target_;
  cluster::Claim claim_;
  Subscription registered_;
};

}  // namespace ballast::controller
