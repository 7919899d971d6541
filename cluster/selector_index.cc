#include "cluster/selector_index.h"

namespace ballast::controller {
namespace {

// For selectors that need no label to be present, and so may match any pod.
constexpr NameHash kAnyPod{};

}  // namespace

Registration Claims::Register(std::string_view space, const Claim& claim) {
  auto& entry = *spaces_.try_emplace(std::string(space)).first;
  const auto for_each_mark = [term = entry.second.Narrowest(claim.selector)](const auto& visit) {
    term == nullptr ? visit(kAnyPod) : ForEachMark(*term, visit);
  };
  for_each_mark([&](NameHash mark) { entry.second.Insert(mark, &claim); });
  return OnDrop([this, &entry, &claim, for_each_mark] {
    for_each_mark([&](NameHash mark) { entry.second.Erase(mark, &claim); });
    if (entry.second.empty()) spaces_.erase(spaces_.find(entry.first));
  });
}

const Claim* Claims::Rival(const Cluster& cluster, std::string_view space, const PodIdentity& pods,
                           const Claim* own) const {
  const LabelIndex<Claim>* index = kube::FindIn(spaces_, space);
  if (index == nullptr) return nullptr;
  const Claim* rival = nullptr;
  const auto search = [&](NameHash mark) {
    for (const Claim* claim : index->At(mark)) {
      if (rival != nullptr) return;
      if (claim != own && claim->selector.Matches(pods.labels) &&
          !cluster.IsForeign(space, pods, claim->ownership)) {
        rival = claim;
      }
    }
  };
  search(kAnyPod);
  ForEachMark(pods.labels, search);
  return rival;
}

}  // namespace ballast::controller
