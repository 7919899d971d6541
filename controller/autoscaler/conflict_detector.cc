#include "controller/autoscaler/conflict_detector.h"

#include <fmt/format.h>

namespace ballast::controller {

using kube::AutoscalerKind;

const kube::AutoscalerObject* ConflictDetector::owner() const {
  return target_.cluster()
      .owners()
      .OwnerOf(cluster::KeyOf(target_.ns(), object().spec.target))
      .autoscaler;
}

Loadable<ConflictDetector::Owned, BlockedCondition> ConflictDetector::CheckOwnership() {
  const auto state_of = [this](AutoscalerKind kind) -> const kube::CacheState& {
    return target_.cluster().autoscalers(kind).StateOf(target_.ns());
  };
  const bool stale = !state_of(object().kind).health;
  if (object().kind == AutoscalerKind::kNative || object().spec.mode == Mode::kDryRun)
    return Owned{stale};

  const kube::CacheState& natives = state_of(AutoscalerKind::kNative);
  if (natives.health.pending()) return Pending{};
  const Error* unknown = natives.synced ? nullptr : &natives.health.error();
  for (const AutoscalerKind kind : kube::kAutoscalerKinds) {
    if (unknown == nullptr)
      unknown = target_.cluster().autoscalers(kind).FindSetAside(target_.ns());
  }
  if (unknown != nullptr) {
    return BlockedCondition{kScalingActive, "FailedListAutoscalers",
                            "another autoscaler may drive the target: " + unknown->message};
  }
  const kube::AutoscalerObject* first = owner();
  if (first == &object()) return Owned{stale || !natives.health};
  const ObjectRef& target = object().spec.target;
  return BlockedCondition{
      kScalingActive, "TargetAlreadyAutoscaled",
      fmt::format("{} already drives {} {}", first->Title(), target.kind, target.name)};
}

void ConflictDetector::Claim(const kube::Scale* scale) {
  const bool owned = object().kind == AutoscalerKind::kNative || owner() == &object();
  if (!owned || scale == nullptr || !scale->has_selector()) return registered_.reset();
  if (registered_ && claim_.ownership.uid == scale->uid && claim_.selector == *scale->selector)
    return;
  registered_.reset();
  claim_.selector = *scale->selector;
  claim_.ownership = {target_.built_in(), scale->uid};
  registered_ = target_.cluster().selectors().Register(target_.ns(), claim_);
}

const kube::AutoscalerObject* ConflictDetector::FindConflict(const PodIdentity& pods) const {
  if (!registered_) return nullptr;
  cluster::ClusterCache& cluster = target_.cluster();
  const cluster::Claim* other =
      cluster.selectors().FindConflict(cluster, target_.ns(), pods, &claim_);
  return other == nullptr ? nullptr : other->claimant;
}

}  // namespace ballast::controller
