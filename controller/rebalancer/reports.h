#pragma once

#include "controller/json_status.h"
#include "kube/codec/node.h"
#include "kube/event_recorder.h"
#include "rebalancer/plan.h"

// What the rebalancer tells operators about its plans.
namespace ballast::controller {

// Such as "3 pods: it is its workload's last ready replica; 1 pod: ...".
[[nodiscard]] std::string DescribeSkipReasons(const rebalancer::NodeReport& node);

// Logs what has changed for each node, and records it as events unless `events` is null.
void ReportNodeChanges(const rebalancer::Plan& before, const rebalancer::Plan& after,
                       kube::EventRecorder* events);

// Logs the moves that are new, for a rebalancer that does not evict.
void ReportNewMoves(const rebalancer::Plan& before, const rebalancer::Plan& after);

void ReportNodeSlo(const kube::NodeSloObject& slo, const rebalancer::NodeSloStatus& status,
                   Timestamp now, JsonStatus& writer);

}  // namespace ballast::controller
