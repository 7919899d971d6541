#include "cluster/owner_index.h"

#include <glog/logging.h>

#include <algorithm>
#include <tuple>

namespace ballast::cluster {
namespace {

std::tuple<std::size_t, Timestamp, std::string_view> PrecedenceOf(TargetOwner owner) {
  if (const kube::AutoscalerObject* object = owner.autoscaler)
    return {static_cast<std::size_t>(object->kind), object->created, object->name};
  return {kube::kAutoscalerKinds.size(), owner.spread->created, owner.spread->name};
}

}  // namespace

void OwnerIndex::Add(TargetKey target, TargetOwner owner) {
  std::vector<TargetOwner>& claimants = claimants_[target];
  for (const TargetOwner other : claimants) contended_.Notify(other);
  claimants.push_back(owner);
}

void OwnerIndex::Remove(TargetKey target, TargetOwner owner) {
  std::vector<TargetOwner>& claimants = claimants_[target];
  const auto found = std::find(claimants.begin(), claimants.end(), owner);
  CHECK(found != claimants.end());
  claimants.erase(found);
  for (const TargetOwner other : claimants) contended_.Notify(other);
  if (claimants.empty()) claimants_.erase(target);
}

TargetOwner OwnerIndex::OwnerOf(TargetKey target) const {
  const auto found = claimants_.find(target);
  if (found == claimants_.end()) return {};
  return std::ranges::min(found->second, {}, PrecedenceOf);
}

}  // namespace ballast::cluster
