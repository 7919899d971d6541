#include "controller/rebalancer/deletion_costs.h"

#include <glog/logging.h>

#include "kube/codec/patch.h"
#include "rebalancer/deletion_cost.h"

namespace ballast::controller {

Subscription WriteDeletionCosts(const rebalancer::NodeLoadSnapshot& loads,
                                const cluster::ScaleClient& target, const kube::Scale& scale,
                                int removals, const std::function<void()>& on_done) {
  // Of the kinds that we know, only ReplicaSets and ReplicationControllers heed the cost.
  if (target.built_in() == cluster::BuiltInKind::kStatefulSet || !scale.has_selector())
    return nullptr;
  const cluster::ClusterCache& cluster = target.cluster();
  const std::vector<const Pod*> pods =
      cluster.OwnPods(target.ns(), *scale.selector, {target.built_in(), scale.uid});
  const kube::Resource& resource = cluster.pods().resource();
  const auto calls = std::make_shared<std::list<kube::Call>>();
  for (const auto& [pod, cost] : PlanDeletionCosts(loads, pods, removals)) {
    const auto call = calls->emplace(calls->end());
    *call = cluster.client().Send({.lane = kube::Lane::kStatus,
                                   .method = kube::Method::kPatch,
                                   .resource = resource.Name(),
                                   .path = resource.Path(target.ns(), pod->name),
                                   .body = kube::EncodeDeletionCostPatch(*pod, cost),
                                   .timeout = std::chrono::seconds{2}},
                                  [&under_way = *calls, call, on_done](const kube::Reply& reply) {
                                    if (!reply) {
                                      LOG_EVERY_T(WARNING, 10)
                                          << "cannot set a pod's deletion cost: "
                                          << reply.error().message;
                                    }
                                    under_way.erase(call);
                                    if (under_way.empty()) on_done();
                                  });
  }
  return calls->empty() ? nullptr : calls;
}

}  // namespace ballast::controller
