#include "cluster/selector_index.h"

#include "cluster/cluster_cache.h"

namespace ballast::cluster {
namespace {

// For selectors that need no label to be present, and so may match any pod.
constexpr NameHash kAnyPod{};

}  // namespace

Subscription SelectorIndex::Register(std::string_view ns, const Claim& claim) {
  auto& entry = *namespaces_.try_emplace(std::string(ns)).first;
  const auto for_each_key = [term = entry.second.Narrowest(claim.selector)](const auto& visit) {
    term == nullptr ? visit(kAnyPod) : ForEachIndexKey(*term, visit);
  };
  for_each_key([&](NameHash index_key) { entry.second.Insert(index_key, &claim); });
  return OnUnsubscribe([this, &entry, &claim, for_each_key] {
    for_each_key([&](NameHash index_key) { entry.second.Erase(index_key, &claim); });
    if (entry.second.empty()) namespaces_.erase(namespaces_.find(entry.first));
  });
}

const Claim* SelectorIndex::FindConflict(const ClusterCache& cluster, std::string_view ns,
                                         const PodIdentity& pods, const Claim* own) const {
  const LabelIndex<Claim>* index = FindIn(namespaces_, ns);
  if (index == nullptr) return nullptr;
  const Claim* conflict = nullptr;
  const auto search = [&](NameHash index_key) {
    for (const Claim* claim : index->At(index_key)) {
      if (conflict != nullptr) return;
      if (claim != own && claim->selector.Matches(pods.labels) &&
          !cluster.IsForeign(ns, pods, claim->ownership)) {
        conflict = claim;
      }
    }
  };
  search(kAnyPod);
  ForEachIndexKey(pods.labels, search);
  return conflict;
}

}  // namespace ballast::cluster
