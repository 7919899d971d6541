#include "controller/rebalancer/reports.h"

#include <fmt/format.h>
#include <glog/logging.h>

#include <nlohmann/json.hpp>

#include "kube/codec/status.h"

namespace ballast::controller {

using rebalancer::NodeReport;

std::string DescribeSkipReasons(const NodeReport& node) {
  std::vector<std::string> parts;
  parts.reserve(node.skip_reasons.size());
  for (const auto& [reason, pods] : node.skip_reasons)
    parts.push_back(
        fmt::format("{} pod{}: {}", pods, pods == 1 ? "" : "s", Describe(reason).meaning));
  return parts.empty() ? "the load is not its pods'" : fmt::to_string(fmt::join(parts, "; "));
}

void ReportNodeChanges(const rebalancer::Plan& before, const rebalancer::Plan& after,
                       kube::EventRecorder* events) {
  for (const NodeReport& node : after.nodes) {
    const auto known = std::ranges::lower_bound(before.nodes, node.name, {}, &NodeReport::name);
    const bool is_known = known != before.nodes.end() && known->name == node.name;
    const auto say = [&](kube::EventType type, const char* reason, const std::string& message) {
      LOG(INFO) << "node " << node.name << ": " << message;
      // The kubelet puts the name where the UID belongs, and `kubectl describe` looks for that.
      if (events != nullptr)
        events->Record({{"v1", "Node", node.name}, "", node.name}, type, reason, message);
    };
    const bool was_draining = is_known && known->load.drain;
    if (node.load.drain && !was_draining) {
      const bool high = node.load.drain->cause == rebalancer::Cause::kHighLoad;
      say(kube::EventType::kWarning, high ? "HighLoad" : "MemoryOverThreshold",
          fmt::format("it uses {:.0f}% of its CPU and {:.0f}% of its memory",
                      100 * node.load.measured.cpu / node.load.allocatable.cpu,
                      100 * node.load.measured.memory / node.load.allocatable.memory));
    }
    if (node.still_overloaded && !(is_known && known->still_overloaded))
      say(kube::EventType::kWarning, "CannotRebalance",
          "it cannot be relieved: " + DescribeSkipReasons(node));
    if (was_draining && !node.load.drain &&
        node.load.node_class != rebalancer::NodeClass::kUnmeasured)
      say(kube::EventType::kNormal, "Relieved", "no more pods need to leave it");
  }
}

void ReportNewMoves(const rebalancer::Plan& before, const rebalancer::Plan& after) {
  for (const rebalancer::Move& move : after.moves) {
    const auto is_same = [&](const auto& each) {
      return each.pod.placement->uid == move.pod.placement->uid;
    };
    LOG_IF(INFO, std::ranges::none_of(before.moves, is_same)) << fmt::format(
        "would move {}/{} from {} to {}", move.ns, move.pod.name, move.pod.placement->node_name,
        move.destination.empty() ? "nowhere" : move.destination);
  }
}

void ReportNodeSlo(const kube::NodeSloObject& slo, const rebalancer::NodeSloStatus& status,
                   Timestamp now, JsonStatus& writer) {
  Conditions conditions = slo.stored.conditions;
  conditions.Set("Accepted", !status.error, status.error ? "InvalidSpec" : "Valid",
                 status.error ? status.error->message : "the thresholds are in force", now);
  const bool overridden = !status.overridden_by.empty();
  conditions.Set("Overridden", overridden, overridden ? "Overlap" : "NoOverlap",
                 overridden ? fmt::format("{} of the selected nodes follow {}",
                                          status.selected_nodes - status.governed_nodes,
                                          fmt::join(status.overridden_by, ", "))
                            : "no other NodeSLO takes precedence on its nodes",
                 now);
  writer.Set(slo.stored, {{"observedGeneration", slo.stored.generation},
                          {"selectedNodes", status.selected_nodes},
                          {"governedNodes", status.governed_nodes},
                          {"conditions", kube::EncodeConditions(conditions)}});
}

}  // namespace ballast::controller
