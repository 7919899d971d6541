#include "controller/autoscaler/input_collector.h"

#include <fmt/format.h>

#include "recommender/recommend.h"

namespace ballast::controller {

using cluster::BuiltInKind;
using cluster::ScaleClient;

InputCollector::InputCollector(const InputSources& sources, std::string_view ns,
                               const kube::AutoscalerObject& object,
                               std::function<void(bool changed)> on_update,
                               std::function<void()> on_resize)
    : object_(object),
      on_update_(std::move(on_update)),
      target_(sources.cluster, ns, object.spec.target,
              [this, on_resize = std::move(on_resize)](ScaleClient::Change change) {
                if (change == ScaleClient::Change::kReplaced) OnTargetReplaced();
                if (change == ScaleClient::Change::kResized) on_resize();
              }),
      conflicts_(target_, object),
      metrics_(sources.metrics, sources.cluster, ns, HashName(object.uid), object.spec.metrics,
               on_update_),
      pod_source_(sources.pod_sources(ns, object.spec.target, [this] { on_update_(true); })),
      pods_(sources.cluster.pods().Acquire(ns)) {
  if (target_.built_in() == BuiltInKind::kDeployment)
    replica_sets_ = sources.cluster.replica_sets().Acquire(ns);
  OnTargetReplaced();
}

// Pods are claimed as soon as the selector is known, so that the first of two conflicting
// autoscalers cannot act before the second has been reconciled.
void InputCollector::OnTargetReplaced() {
  if (const auto kind = target_.built_in())
    conflicts_.Claim(
        target_.cluster().workloads(*kind).Find(target_.ns(), object_.spec.target.name));
  on_update_(true);
}

Loadable<Inputs, BlockedCondition> InputCollector::Collect(const recommender::History& history,
                                                           const recommender::Rules& rules,
                                                           const Now& now) {
  const auto owned = conflicts_.CheckOwnership();
  if (!owned) {
    conflicts_.Claim(nullptr);
    Suspend();
    return owned.As<Inputs>();
  }

  const auto view = target_.Get();
  if (view.pending()) return Pending{};
  conflicts_.Claim(view ? view->scale : nullptr);
  if (view.failed()) {
    Suspend();
    return BlockedCondition{kAbleToScale, "FailedGetScale",
                            "cannot get the target's scale: " + view.error().message};
  }
  const kube::Scale& scale = *view->scale;
  Inputs inputs{&scale,
                {.spec_replicas = scale.spec_replicas,
                 .status_replicas = scale.status_replicas,
                 .stale = owned->stale || view->stale}};
  if (!recommender::NeedsMetrics(object_.spec, scale.spec_replicas, history, rules, now)) {
    Suspend();
    return inputs;
  }

  Parts parts;
  if (!(pod_source_ ? CollectMembers(inputs, parts) : CollectPods(target_, scale, inputs, parts)))
    return Pending{};
  inputs.workload.pods = inputs.pods;
  inputs.workload.pods_known = !inputs.pods_unknown;
  if (!inputs.pods_unknown && !metrics_.Read(object_.spec.metrics, rules, parts, inputs))
    return Pending{};
  return inputs;
}

bool InputCollector::CollectMembers(Inputs& inputs, Parts& parts) {
  const Loadable<PodSource::Members> members = pod_source_->Get();
  if (members.failed())
    inputs.pods_unknown = {kScalingActive, "FailedGetSpread", members.error().message};
  if (!members) return members.failed();
  inputs.workload.stale |= members->partial;
  inputs.workload.status_replicas = members->status_replicas;
  inputs.workload.copies = members->copies;
  for (const auto& [target, scale] : members->visible) {
    if (!CollectPods(*target, *scale, inputs, parts)) return false;
  }
  return true;
}

bool InputCollector::CollectPods(const ScaleClient& target, const kube::Scale& scale,
                                 Inputs& inputs, Parts& parts) {
  const auto unknown = [&](std::string_view reason, std::string message) {
    inputs.pods_unknown = {kScalingActive, reason, std::move(message)};
    return true;
  };
  if (!scale.selector)
    return unknown("InvalidSelector",
                   "the target's selector is invalid: " + scale.selector.error().message);
  if (scale.selector->empty())
    return unknown("InvalidSelector", "the target's scale has no selector");

  cluster::ClusterCache& cluster = target.cluster();
  for (const kube::CacheState* state :
       {&cluster.pods().StateOf(target.ns()), &cluster.replica_sets().StateOf(target.ns())}) {
    if (state->health.pending()) return false;
    if (!state->synced) return unknown("FailedListPods", state->health.error().message);
    inputs.workload.stale |= !state->health;
    if (target.built_in() != BuiltInKind::kDeployment) break;  // Only its pods have ReplicaSets.
  }

  // Its labels are unknown, so it may be any workload's.
  if (const Error* why = cluster.pods().FindSetAside(target.ns())) {
    inputs.workload.stale = true;
    inputs.set_aside = why;
  }

  MetricReader::Part& part = parts.emplace_back(&cluster, &*scale.selector, inputs.pods.size());
  const kube::AutoscalerObject* conflict = nullptr;
  cluster.SelectPods(target.ns(), *scale.selector, {target.built_in(), scale.uid},
                     [&](const cluster::PodSet& set, bool foreign) {
                       std::vector<const Pod*>& into = foreign ? part.foreign : inputs.pods;
                       into.insert(into.end(), set.pods.begin(), set.pods.end());
                       if (!foreign && conflict == nullptr && &cluster == &target_.cluster())
                         conflict = conflicts_.FindConflict(*set.identity);
                     });
  part.count = inputs.pods.size() - part.first;
  inputs.workload.foreign_pods += static_cast<int>(part.foreign.size());
  if (conflict == nullptr) return true;
  return unknown("AmbiguousSelector",
                 fmt::format("{} also counts pods that the selector {} matches", conflict->Title(),
                             scale.selector->ToString()));
}

}  // namespace ballast::controller
