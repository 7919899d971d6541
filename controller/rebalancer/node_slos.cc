#include "controller/rebalancer/node_slos.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace ballast::controller {

NodeSlos::NodeSlos(ClusterCache& cluster, std::function<void()> on_change)
    : client_(cluster.client()),
      cache_(
          client_, cluster.OptionalKind({"ballast.dev", "v1alpha1", "nodeslos"}),
          kube::DecodeNodeSlo,
          [this, on_change = std::move(on_change)](std::string_view /*ns*/,
                                                   const kube::NodeSloObject* before,
                                                   const kube::NodeSloObject* after) {
            if (after == nullptr) patchers_.erase(before->name);
            if (before == nullptr || after == nullptr ||
                before->stored.generation != after->stored.generation)
              on_change();
          },
          std::cref(cluster.on_availability)) {
  cache_.watches.SetNamespaces({""});
}

rebalancer::Policies NodeSlos::Resolve(const rebalancer::Policy& flags,
                                       std::span<const Node* const> nodes, bool publish) {
  std::vector<const kube::NodeSloObject*> readable;
  cache_.store.ForEach([&](std::string_view /*ns*/, const kube::NodeSloObject& slo) {
    if (slo.problem.empty()) return readable.push_back(&slo);
    if (publish) Publish(slo, {Error{slo.problem}});
  });
  rebalancer::Policies policies = rebalancer::ResolvePolicies(
      flags, std::vector<const NodeSlo*>(readable.begin(), readable.end()), nodes);
  for (std::size_t i = 0; publish && i < readable.size(); ++i)
    Publish(*readable[i], policies.statuses[i]);
  return policies;
}

void NodeSlos::Publish(const kube::NodeSloObject& slo, const rebalancer::NodeSloStatus& status) {
  Conditions conditions = slo.stored.conditions;
  const Timestamp now = client_.now().wall;
  conditions.Set("Accepted", !status.error, status.error ? "InvalidSpec" : "Valid",
                 status.error ? status.error->message : "the lines are in force", now);
  const bool overridden = !status.overridden_by.empty();
  conditions.Set("Overridden", overridden, overridden ? "Overlap" : "NoOverlap",
                 overridden ? fmt::format("{} of the selected nodes follow {}",
                                          status.selected_nodes - status.governed_nodes,
                                          fmt::join(status.overridden_by, ", "))
                            : "no other NodeSLO takes precedence on its nodes",
                 now);
  patchers_.try_emplace(slo.name, client_, cache_.watches.resource(), "", slo.name)
      .first->second.Publish(slo.stored, {{"observedGeneration", slo.stored.generation},
                                          {"selectedNodes", status.selected_nodes},
                                          {"governedNodes", status.governed_nodes},
                                          {"conditions", kube::EncodeConditions(conditions)}});
}

}  // namespace ballast::controller
