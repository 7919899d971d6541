#pragma once

#include <unordered_map>

#include "cluster/workload.h"
#include "kube/codec/autoscaler.h"
#include "kube/codec/spread.h"
#include "runtime/subscription.h"

namespace ballast::cluster {

// A cached object that would write a target's scale. Exactly one of the two is set.
struct TargetOwner {
  const kube::AutoscalerObject* autoscaler = nullptr;
  const kube::SpreadObject* spread = nullptr;

  bool operator==(const TargetOwner&) const = default;
};

// Says which object may scale each target of one cluster: a native HPA, or else an Autoscaler, or
// else a Spread. Among those of one kind, the oldest wins. Loop only.
class OwnerIndex {
 public:
  void Add(TargetKey target, TargetOwner owner);
  void Remove(TargetKey target, TargetOwner owner);

  // Neither is set if nothing claims the target.
  [[nodiscard]] TargetOwner OwnerOf(TargetKey target) const;

  // Reports each of a target's other claimants when one is added or removed.
  [[nodiscard]] const auto& contended() const { return contended_; }

 private:
  std::unordered_map<TargetKey, std::vector<TargetOwner>> claimants_;
  Signal<TargetOwner> contended_;
};

}  // namespace ballast::cluster
