#include "controller/rebalancer/deletion_costs.h"

#include <glog/logging.h>

#include "kube/codec/pod.h"
#include "rebalancer/deletion_cost.h"

namespace ballast::controller {

bool DeletionCosts::Prepare(const rebalancer::NodeLoadSnapshot& loads,
                            std::span<const Pod* const> pods, int removals) {
  // The watch may not show the marks yet, and one that was refused must not be tried for ever.
  constexpr std::chrono::seconds kGoodFor{5};
  if (!calls_.empty()) return false;
  if (SteadyNow() - written_at_ < kGoodFor) return true;
  const kube::Resource resource{"", "v1", "pods"};
  for (const auto& [pod, cost] : PlanDeletionCosts(loads, pods, removals)) {
    const auto call = calls_.emplace(calls_.end());
    *call = client_.Send({.lane = kube::Lane::kStatus,
                          .method = kube::Method::kPatch,
                          .resource = resource.Name(),
                          .path = resource.Path(ns_, pod->name),
                          .body = kube::EncodeDeletionCostPatch(*pod, cost),
                          .timeout = std::chrono::seconds{2}},
                         [this, call](const kube::Reply& reply) {
                           if (!reply) {
                             LOG_EVERY_T(WARNING, 10)
                                 << "cannot set a pod's deletion cost: " << reply.error().message;
                           }
                           written_at_ = SteadyNow();
                           if (calls_.size() == 1) on_written_();
                           calls_.erase(call);
                         });
  }
  return calls_.empty();
}

}  // namespace ballast::controller
