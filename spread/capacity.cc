#include "spread/capacity.h"

#include "scheduling/fit.h"

namespace ballast::rebalancer {

std::vector<std::optional<double>> ScoreNodes(const Cluster& cluster, const UsageHistory& history,
                                              ScoreWeights weights, Timestamp now) {
  std::vector<std::optional<double>> scores(cluster.nodes().size());
  for (NodeIndex node = 0; node < scores.size(); ++node) {
    const auto usage = history.OfNode(cluster.nodes()[node]->name, now);
    if (!usage) continue;
    const Load allocatable = cluster.Allocatable(node);
    scores[node] = PlacementScore(usage->mean, allocatable,
                                  BalanceScore(cluster.Requested(node), allocatable), weights);
  }
  return scores;
}

MemberRoom MeasureMember(const Cluster& cluster, std::span<const std::optional<double>> node_scores,
                         const NamespaceView& home, const Pod& pod, int limit) {
  const Resident subject{&pod, &home};
  Fit fit(cluster, subject);
  double sum = 0;
  int measured = 0;
  for (NodeIndex node = 0; node < node_scores.size(); ++node) {
    if (!node_scores[node] || !fit.Reaches(node)) continue;
    sum += *node_scores[node];
    ++measured;
  }
  MemberRoom result;
  if (measured > 0) result.score = static_cast<int>(sum / measured);
  if (fit.judged()) result.room = std::move(fit).CountRoom(limit);
  return result;
}

}  // namespace ballast::rebalancer
