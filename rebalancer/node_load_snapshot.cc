#include "rebalancer/node_load_snapshot.h"

#include <algorithm>

namespace ballast::rebalancer {

NodeLoadSnapshot::NodeLoadSnapshot(const NodeIndex& index, const MoveLog& move_log,
                                   const Context& context)
    : weights_(context.options.weights) {
  const std::vector<NodeLoad> loads = AssessNodes(index, move_log, context);
  for (NodeId node = 0; node < loads.size(); ++node) {
    if (loads[node].node_class == NodeClass::kUnmeasured) continue;
    nodes_[HashName(index.nodes()[node]->name)] = {loads[node], index.Requested(node)};
  }
  for (const InFlightMove& tracked : move_log.in_flight) {
    if (!tracked.awaits_binding()) continue;
    // The pod's shared parts belong to the thread that made them.
    unbound_.emplace_back(tracked.move).pod = {
        tracked.move.pod.name, std::make_shared<PodIdentity>(*tracked.move.pod.identity)};
    const auto found = nodes_.find(HashName(tracked.move.destination));
    if (found != nodes_.end()) found->second.reserved += tracked.move.usage;
  }
  for (const PodInfo& info : index.pods()) {
    const auto& owner = info.pod->identity->owner;
    if (!owner || !info.ready()) continue;
    if (const auto usage = context.history.OfPod(info.ns->name, info.pod->name, context.now.wall)) {
      Total& total = workloads_[HashName(owner->uid)];
      total.usage += usage->latest;
      ++total.pods;
    }
  }
}

const NodeLoadSnapshot::Entry* NodeLoadSnapshot::FindNode(std::string_view name) const {
  const auto found = nodes_.find(HashName(name));
  return found == nodes_.end() ? nullptr : &found->second;
}

const Move* NodeLoadSnapshot::FindMove(const Pod& pod) const {
  if (!pod.identity->owner) return nullptr;
  const auto found = std::ranges::find(unbound_, pod.identity->owner->uid, &Move::workload);
  return found == unbound_.end() ? nullptr : &*found;
}

Load NodeLoadSnapshot::ExpectedUsage(const Pod& pod) const {
  if (const Move* move = FindMove(pod)) return move->usage;
  const auto& owner = pod.identity->owner;
  const auto found = owner ? workloads_.find(HashName(owner->uid)) : workloads_.end();
  return found == workloads_.end() ? RequestedLoad(pod) : found->second.usage / found->second.pods;
}

Load RequestedLoad(const Pod& pod) {
  return {static_cast<double>(pod.resources->EffectiveRequest("cpu").value_or(0)),
          static_cast<double>(pod.resources->EffectiveRequest("memory").value_or(0))};
}

}  // namespace ballast::rebalancer
