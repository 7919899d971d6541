#include "rebalancer/tracking.h"

#include <algorithm>

namespace ballast::rebalancer {
namespace {

// A scale-up may add pods beside the replacement. They are alike, so any of them will do.
const PodInfo* FindReplacement(const InFlightMove& flight, std::span<const PodInfo* const> pods) {
  const PodInfo* found = nullptr;
  for (const PodInfo* info : pods) {
    const Pod& pod = *info->pod;
    if (pod.terminating || pod.placement->node_name.empty()) continue;
    if (std::ranges::count(flight.move.siblings, HashName(pod.placement->uid)) > 0) continue;
    if (found == nullptr || pod.name == flight.replacement) found = info;
  }
  return found;
}

bool WasWasted(const InFlightMove& flight, const NodeIndex& index,
               const std::vector<NodeLoad>& loads) {
  if (flight.landed_on == flight.move.pod.placement->node_name) return true;
  const NodeId node = index.FindNode(flight.landed_on);
  if (node == kNoNode || loads[node].node_class == NodeClass::kUnmeasured) return false;
  return !(loads[node].measured + loads[node].arriving).Within(loads[node].high);
}

}  // namespace

std::vector<Outcome> TrackMoves(const NodeIndex& index, const Context& context, MoveLog& move_log) {
  const Now now = context.now;
  move_log.Expire(context.options, now.instant);
  std::vector<Outcome> outcomes;
  for (InFlightMove& flight : move_log.in_flight) {
    const auto pods = index.PodsOwnedBy(flight.move.workload());
    const auto is_evicted = [&](const PodInfo* each) {
      return each->pod->placement->uid == flight.move.pod.placement->uid;
    };
    if (!flight.gone && std::ranges::none_of(pods, is_evicted)) flight.gone = now.wall;
    if (flight.ended) continue;
    const PodInfo* replacement = FindReplacement(flight, pods);
    if (replacement != nullptr && replacement->pod->name != flight.replacement) {
      flight.replacement = replacement->pod->name;
      flight.landed_on = replacement->pod->placement->node_name;
      flight.landed_load.reset();
      outcomes.push_back({Outcome::Kind::kLanded, flight});
    }
    const bool ready = replacement != nullptr && replacement->ready();
    if (ready || now.instant - flight.evicted.instant >= context.options.move_timeout) {
      flight.ended = now.instant;
      outcomes.push_back({ready ? Outcome::Kind::kReady : Outcome::Kind::kTimedOut, flight});
    }
  }
  if (outcomes.empty()) return outcomes;
  // Judged only now, so that replacements which landed together are counted together.
  const std::vector<NodeLoad> loads = AssessNodes(index, move_log, context);
  for (InFlightMove& flight : move_log.in_flight) {
    const NodeId node = index.FindNode(flight.landed_on);
    if (flight.landed_load || node == kNoNode) continue;
    flight.landed_load = loads[node].measured + loads[node].arriving;
  }
  for (auto& [kind, flight] : outcomes) {
    if (kind == Outcome::Kind::kLanded && WasWasted(flight, index, loads)) {
      kind = Outcome::Kind::kWasted;
    }
    if (kind == Outcome::Kind::kWasted || kind == Outcome::Kind::kTimedOut) {
      move_log.BackOff(flight.move.workload(), context.options.failure_back_off, now.instant);
    }
  }
  return outcomes;
}

}  // namespace ballast::rebalancer
