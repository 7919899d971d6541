#include "rebalancer/extender.h"

#include <algorithm>
#include <cmath>

namespace ballast::rebalancer {
namespace {

constexpr int kTopScore = 10;
constexpr int kNeutralScore = 5;

// The load that a node gains with the pod. A replacement's is already reserved on its destination.
Load AddedLoad(const NodeLoadSnapshot::Entry& entry, std::string_view node, const Move* move,
               Load usage) {
  return move != nullptr && move->destination == node ? entry.reserved : entry.reserved + usage;
}

}  // namespace

std::vector<Admission> FilterNodes(const NodeLoadSnapshot& loads, const Pod& pod,
                                   std::span<const std::string_view> nodes) {
  const Move* move = loads.FindMove(pod);
  std::vector<Admission> admissions;
  admissions.reserve(nodes.size());
  for (const std::string_view node : nodes) {
    const NodeLoadSnapshot::Entry* entry = loads.FindNode(node);
    if (entry != nullptr && entry->load.under_memory_pressure()) {
      admissions.push_back(Admission::kMemoryPressure);
    } else if (move != nullptr && (entry == nullptr || !entry->load.CanTake(AddedLoad(
                                                           *entry, node, move, move->usage)))) {
      admissions.push_back(Admission::kNoHeadroom);
    } else if (move != nullptr && node == move->destination) {
      admissions.assign(nodes.size(), Admission::kNotTheDestination);
      admissions[std::ranges::find(nodes, node) - nodes.begin()] = Admission::kAdmitted;
      return admissions;
    } else {
      admissions.push_back(Admission::kAdmitted);
    }
  }
  // A pod on a busy node is better than one that stays pending, unless memory is running out.
  for (const Admission refusal : {Admission::kNoHeadroom, Admission::kMemoryPressure}) {
    if (std::ranges::count(admissions, Admission::kAdmitted) > 0) break;
    std::ranges::replace(admissions, refusal, Admission::kAdmitted);
  }
  return admissions;
}

std::vector<int> PrioritizeNodes(const NodeLoadSnapshot& loads, const Pod& pod,
                                 std::span<const std::string_view> nodes) {
  const Move* move = loads.FindMove(pod);
  const Load usage = loads.ExpectedUsage(pod);
  const Load requests = RequestedLoad(pod);
  std::vector<int> scores(nodes.size());
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const NodeLoadSnapshot::Entry* entry = loads.FindNode(nodes[index]);
    if (entry == nullptr) {
      scores[index] = kNeutralScore;
      continue;
    }
    const NodeLoad& load = entry->load;
    const Load added = AddedLoad(*entry, nodes[index], move, usage);
    if (!load.CanTake(added)) continue;
    const int balance =
        scheduling::BalanceImprovement(entry->requested, requests, load.allocatable);
    ranked.emplace_back(
        PlacementScore(load.peak + added, load.allocatable, balance, loads.weights()), index);
  }
  if (ranked.empty()) return scores;
  const double worst = std::ranges::min(ranked).first;
  const double best = std::ranges::max(ranked).first;
  // Differences of less than a point each are noise, and are not stretched.
  const double step = std::max((best - worst) / (kTopScore - 1), 1.0);
  for (const auto& [score, index] : ranked) {
    scores[index] = kTopScore - static_cast<int>(std::lround((best - score) / step));
  }
  return scores;
}

}  // namespace ballast::rebalancer
