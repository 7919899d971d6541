#include "cluster/selector_index.h"

namespace ballast::controller {
namespace {

// For selectors that need no label to be present, and so may match any pod.
constexpr NameHash kAnyPod{};

}  // namespace

Subscription SelectorIndex::Register(std::string_view ns, const Claim& claim) {
  auto& entry = *namespaces_.try_emplace(std::string(ns)).first;
  const auto for_each_mark = [term = entry.second.Narrowest(claim.selector)](const auto& visit) {
    term == nullptr ? visit(kAnyPod) : ForEachMark(*term, visit);
  };
  for_each_mark([&](NameHash mark) { entry.second.Insert(mark, &claim); });
  return OnUnsubscribe([this, &entry, &claim, for_each_mark] {
    for_each_mark([&](NameHash mark) { entry.second.Erase(mark, &claim); });
    if (entry.second.empty()) namespaces_.erase(namespaces_.find(entry.first));
  });
}

const Claim* SelectorIndex::FindConflict(const ClusterCache& cluster, std::string_view ns,
                                         const PodIdentity& pods, const Claim* own) const {
  const LabelIndex<Claim>* index = kube::FindIn(namespaces_, ns);
  if (index == nullptr) return nullptr;
  const Claim* conflict = nullptr;
  const auto search = [&](NameHash mark) {
    for (const Claim* claim : index->At(mark)) {
      if (conflict != nullptr) return;
      if (claim != own && claim->selector.Matches(pods.labels) &&
          !cluster.IsForeign(ns, pods, claim->ownership)) {
        conflict = claim;
      }
    }
  };
  search(kAnyPod);
  ForEachMark(pods.labels, search);
  return conflict;
}

}  // namespace ballast::controller
