#include "rebalancer/tracking.h"

#include <algorithm>

namespace ballast::rebalancer {
namespace {

// A scale-up may add pods beside the replacement. They are alike, so any of them will do.
const PodInfo* FindReplacement(const InFlightMove& tracked, std::span<const PodInfo* const> pods) {
  const PodInfo* found = nullptr;
  for (const PodInfo* info : pods) {
    const Pod& pod = *info->pod;
    if (pod.terminating || pod.placement->node_name.empty()) continue;
    if (std::ranges::count(tracked.move.siblings, HashName(pod.placement->uid)) > 0) continue;
    if (found == nullptr || pod.name == tracked.replacement) found = info;
  }
  return found;
}

bool WasWasted(const InFlightMove& tracked, const NodeIndex& index,
               const std::vector<NodeLoad>& loads) {
  if (tracked.bound_node == tracked.move.pod.placement->node_name) return true;
  const NodeId node = index.FindNode(tracked.bound_node);
  if (node == kNoNode || loads[node].node_class == NodeClass::kUnmeasured) return false;
  return !(loads[node].measured + loads[node].arriving).Within(loads[node].high);
}

}  // namespace

std::vector<Outcome> TrackMoves(const NodeIndex& index, const Context& context, MoveLog& move_log) {
  const Now now = context.now;
  move_log.Expire(context.options, now.instant);
  std::vector<Outcome> outcomes;
  for (InFlightMove& tracked : move_log.in_flight) {
    const auto pods = index.PodsOwnedBy(tracked.move.workload());
    const auto is_evicted = [&](const PodInfo* each) {
      return each->pod->placement->uid == tracked.move.pod.placement->uid;
    };
    if (!tracked.gone && std::ranges::none_of(pods, is_evicted)) tracked.gone = now.wall;
    if (tracked.ended) continue;
    const PodInfo* replacement = FindReplacement(tracked, pods);
    if (replacement != nullptr && replacement->pod->name != tracked.replacement) {
      tracked.replacement = replacement->pod->name;
      tracked.bound_node = replacement->pod->placement->node_name;
      tracked.landed_load.reset();
      outcomes.push_back({Outcome::Kind::kLanded, tracked});
    }
    const bool ready = replacement != nullptr && replacement->ready();
    if (ready || now.instant - tracked.evicted.instant >= context.options.move_timeout) {
      tracked.ended = now.instant;
      outcomes.push_back({ready ? Outcome::Kind::kReady : Outcome::Kind::kTimedOut, tracked});
    }
  }
  if (outcomes.empty()) return outcomes;
  // Judged only now, so that replacements which landed together are counted together.
  const std::vector<NodeLoad> loads = AssessNodes(index, move_log, context);
  for (InFlightMove& tracked : move_log.in_flight) {
    const NodeId node = index.FindNode(tracked.bound_node);
    if (tracked.landed_load || node == kNoNode) continue;
    tracked.landed_load = loads[node].measured + loads[node].arriving;
  }
  for (auto& [kind, tracked] : outcomes) {
    if (kind == Outcome::Kind::kLanded && WasWasted(tracked, index, loads)) {
      kind = Outcome::Kind::kWasted;
    }
    if (kind == Outcome::Kind::kWasted || kind == Outcome::Kind::kTimedOut) {
      move_log.BackOff(tracked.move.workload(), context.options.failure_back_off, now.instant);
    }
  }
  return outcomes;
}

}  // namespace ballast::rebalancer
