#pragma once

#include "cluster/scheduling_cache.h"
#include "spread/capacity.h"

namespace ballast::controller {

// Measures members for one turn of the loop, and indexes each cluster at most once.
class CapacityEstimator {
 public:
  explicit CapacityEstimator(scheduling::ScoreWeights weights) : weights_(weights) {}

  // `pod` must outlive the estimator.
  spread::MemberCapacity Measure(const cluster::SchedulingCache& cache, std::string_view ns,
                                 const Pod& pod, Timestamp now) {
    constexpr int kMaxRoom = 150'000;  // Kubernetes supports no more pods in one cluster.
    const Index& index = indexes_.try_emplace(&cache, cache, weights_, now).first->second;
    const scheduling::NamespaceView* view = index.nodes.FindNamespace(ns);
    if (view == nullptr) return {};
    return spread::MeasureMember(index.nodes, index.scores, *view, pod, kMaxRoom);
  }

 private:
  struct Index {
    Index(const cluster::SchedulingCache& cache, scheduling::ScoreWeights weights, Timestamp now)
        : owned(cache.TakeSnapshot()),
          nodes(owned->snapshot),
          scores(spread::ScoreNodes(nodes, cache.history(), weights, now)) {}

    std::unique_ptr<cluster::OwnedSnapshot> owned;
    scheduling::NodeIndex nodes;
    std::vector<std::optional<double>> scores;
  };

  scheduling::ScoreWeights weights_;
  std::map<const cluster::SchedulingCache*, Index> indexes_;
};

}  // namespace ballast::controller
