#include "controller/rebalancer/plan_inputs.h"

namespace ballast::controller {

PlanInputs::PlanInputs(cluster::ClusterCache& cluster,
                       std::shared_ptr<cluster::SchedulingCache> scheduling)
    : cluster_(cluster),
      scheduling_(std::move(scheduling)),
      deployments_(cluster.workloads(cluster::BuiltInKind::kDeployment)),
      stateful_sets_(cluster.workloads(cluster::BuiltInKind::kStatefulSet)),
      node_slos_(cluster.registry(), {.resource = kube::kNodeSlos, .may_be_absent = true},
                 kube::DecodeNodeSlo),
      subscriptions_{node_slos_.Acquire(""), cluster.replica_sets().Acquire(""),
                     deployments_.Acquire(""), stateful_sets_.Acquire("")} {
  scheduling_->Require();
}

PlanInputs::~PlanInputs() = default;

Loadable<Ok> PlanInputs::readiness() const {
  const Loadable<Ok> nodes = scheduling_->readiness();
  const Loadable<Ok> workloads =
      kube::HealthOf({&node_slos_, &cluster_.replica_sets(), &deployments_, &stateful_sets_}, "");
  return nodes.failed() || workloads ? nodes : workloads;
}

rebalancer::Policies PlanInputs::ResolvePolicies(const rebalancer::Policy& flags,
                                                 std::span<const Node* const> nodes,
                                                 const OnStatus& on_status) const {
  std::vector<const kube::NodeSloObject*> readable;
  node_slos_.ForEach([&](std::string_view /*ns*/, const kube::NodeSloObject& slo) {
    if (slo.problem.empty()) return readable.push_back(&slo);
    if (on_status) on_status(slo, {Error{slo.problem}});
  });
  rebalancer::Policies policies = rebalancer::ResolvePolicies(
      flags, std::vector<const NodeSlo*>(readable.begin(), readable.end()), nodes);
  for (std::size_t i = 0; on_status && i < readable.size(); ++i)
    on_status(*readable[i], policies.statuses[i]);
  return policies;
}

rebalancer::WorkloadSet PlanInputs::ChangingWorkloads() const {
  rebalancer::WorkloadSet changing;
  for (const auto* workloads : {&deployments_, &stateful_sets_}) {
    workloads->ForEach([&](std::string_view /*ns*/, const kube::Scale& each) {
      if (each.rolling_out || each.status_replicas != each.spec_replicas) changing.insert(each.uid);
    });
  }
  cluster_.replica_sets().ForEach([&](std::string_view /*ns*/, const kube::ObjectMeta& set) {
    if (changing.contains(set.controller_uid)) changing.insert(set.uid);
  });
  return changing;
}

}  // namespace ballast::controller
