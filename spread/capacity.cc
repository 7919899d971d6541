#include "spread/capacity.h"

#include "scheduling/fit.h"

namespace ballast::spread {

std::vector<std::optional<double>> ScoreNodes(const scheduling::NodeIndex& index,
                                              const scheduling::UsageHistory& history,
                                              scheduling::ScoreWeights weights, Timestamp now) {
  std::vector<std::optional<double>> scores(index.nodes().size());
  for (scheduling::NodeId node = 0; node < scores.size(); ++node) {
    const auto usage = history.OfNode(index.nodes()[node]->name, now);
    if (!usage) continue;
    const scheduling::Load allocatable = index.Allocatable(node);
    scores[node] = PlacementScore(usage->mean, allocatable,
                                  BalanceScore(index.Requested(node), allocatable), weights);
  }
  return scores;
}

MemberCapacity MeasureMember(const scheduling::NodeIndex& index,
                             std::span<const std::optional<double>> node_scores,
                             const scheduling::NamespaceView& ns, const Pod& pod, int limit) {
  const scheduling::PodInfo subject{&pod, &ns};
  scheduling::Fit fit(index, subject);
  double sum = 0;
  int measured = 0;
  for (scheduling::NodeId node = 0; node < node_scores.size(); ++node) {
    if (!node_scores[node] || !fit.PassesNodeRules(node)) continue;
    sum += *node_scores[node];
    ++measured;
  }
  MemberCapacity result;
  if (measured > 0) result.score = static_cast<int>(sum / measured);
  if (fit.judged()) result.room = std::move(fit).CountFitting(limit);
  return result;
}

}  // namespace ballast::spread
