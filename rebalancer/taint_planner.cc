#include "rebalancer/taint_planner.h"

#include <algorithm>

#include "scheduling/fit.h"

namespace ballast::rebalancer {

Convoy::Member Convoy::MakeMember(const Traveller& traveller) const {
  Member member{traveller, std::vector<bool>(loads_.size())};
  const Fit fit(cluster_, *traveller.pod);
  for (NodeIndex node = 0; node < loads_.size(); ++node) member.reaches[node] = fit.Reaches(node);
  return member;
}

bool Convoy::NeedsTaint(NodeIndex node, const Member* joining) const {
  const NodeLoad& load = loads_[node];
  if (load.drain && load.drain->cause == Cause::kMemoryPressure) return true;
  bool reached = joining != nullptr && joining->reaches[node];
  Load unbooked = reached ? joining->traveller.usage : Load{};
  for (const Member& member : members_) {
    if (!member.reaches[node]) continue;
    reached = true;
    if (member.traveller.destination != node) unbooked += member.traveller.usage;
  }
  return reached && !load.CanTake(unbooked);
}

// Otherwise the others could use up a traveller's destination and leave it only tainted nodes.
bool Convoy::HoldsAllRequests(NodeIndex node, const Member& joining) const {
  Requests sum = cluster_.RequestsOf(*joining.traveller.pod->pod);
  if (!joining.reaches[node]) return true;
  for (const Member& member : members_) {
    if (!member.reaches[node] || member.traveller.destination == node) continue;
    const Requests& requests = cluster_.RequestsOf(*member.traveller.pod->pod);
    std::ranges::transform(sum, requests, sum.begin(), std::plus{});
  }
  return cluster_.HasRoom(sum, node);
}

bool Convoy::Admits(const Traveller& traveller) const {
  for (const Member& member : members_) {
    if (Interfere(*member.traveller.pod, *traveller.pod)) return false;
  }
  // FindDestination has already judged a traveller that goes alone.
  if (options_.steering == Steering::kExtender || members_.empty()) return true;
  const Member joining = MakeMember(traveller);
  const auto stays_open = [&](NodeIndex node) {
    return node == kNoNode || !joining.reaches[node] ||
           (!NeedsTaint(node, &joining) && HoldsAllRequests(node, joining));
  };
  if (!stays_open(traveller.destination)) return false;
  for (const Member& member : members_) {
    if (!stays_open(member.traveller.destination)) return false;
  }
  int tainted = 0;
  for (NodeIndex node = 0; node < loads_.size(); ++node)
    tainted += NeedsTaint(node, &joining) ? 1 : 0;
  return tainted <= options_.max_tainted_nodes;
}

void Convoy::Add(const Traveller& traveller) { members_.push_back(MakeMember(traveller)); }

std::vector<NodeIndex> Convoy::NodesToTaint() const {
  std::vector<NodeIndex> nodes;
  if (options_.steering == Steering::kExtender) return nodes;
  for (NodeIndex node = 0; node < loads_.size(); ++node) {
    if (NeedsTaint(node, nullptr)) nodes.push_back(node);
  }
  std::ranges::sort(nodes, {}, [&](NodeIndex node) {
    const NodeLoad& load = loads_[node];
    const bool pressed = load.drain && load.drain->cause == Cause::kMemoryPressure;
    return std::tuple(!pressed, -load.peak.ShareOf(load.ceiling), node);
  });
  nodes.resize(std::min<std::size_t>(nodes.size(), std::max(options_.max_tainted_nodes, 0)));
  return nodes;
}

}  // namespace ballast::rebalancer
