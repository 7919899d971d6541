#include "rebalancer/deletion_cost.h"

#include <algorithm>
#include <map>
#include <set>

namespace ballast::rebalancer {
namespace {

// Just under the default, so that a pod which a user has made cheaper still goes first.
constexpr std::int32_t kHotPodCost = -1;

std::set<const Pod*> ChooseHotPods(const NodeLoadSnapshot& loads, std::span<const Pod* const> pods,
                                   int removals) {
  struct HotNode {
    const NodeLoad* load = nullptr;
    Load level;
    std::vector<const Pod*> pods;
  };
  std::map<std::string_view, HotNode> nodes;
  for (const Pod* pod : pods) {
    if (pod->terminating || pod->finished()) continue;
    // Pods that are not ready go first whatever their cost.
    if (pod->readiness != Readiness::kTrue) {
      --removals;
      continue;
    }
    const NodeLoadSnapshot::Entry* entry = loads.FindNode(pod->placement->node_name);
    if (entry == nullptr || !entry->load.drain) continue;
    if (pod->placement->deletion_cost && !pod->placement->deletion_cost_is_ours) continue;
    nodes.try_emplace(pod->placement->node_name, HotNode{&entry->load, entry->load.level})
        .first->second.pods.push_back(pod);
  }
  std::set<const Pod*> chosen;
  while (std::ssize(chosen) < removals && !nodes.empty()) {
    const auto hottest = std::ranges::max_element(nodes, {}, [](const auto& entry) {
      return entry.second.level.ShareOf(entry.second.load->drain->goal);
    });
    HotNode& node = hottest->second;
    chosen.insert(node.pods.back());
    node.level = node.level - loads.ExpectedUsage(*node.pods.back());
    node.pods.pop_back();
    if (node.pods.empty() || node.level.Within(node.load->drain->goal)) nodes.erase(hottest);
  }
  return chosen;
}

}  // namespace

std::vector<CostChange> PlanDeletionCosts(const NodeLoadSnapshot& loads,
                                          std::span<const Pod* const> pods, int removals) {
  const std::set<const Pod*> chosen = ChooseHotPods(loads, pods, removals);
  std::vector<CostChange> changes;
  for (const Pod* pod : pods) {
    if (chosen.contains(pod)) {
      if (pod->placement->deletion_cost != kHotPodCost) changes.push_back({pod, kHotPodCost});
    } else if (pod->placement->deletion_cost_is_ours && !pod->terminating) {
      changes.push_back({pod, std::nullopt});
    }
  }
  return changes;
}

}  // namespace ballast::rebalancer
