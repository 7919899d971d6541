#include "rebalancer/skip_reason.h"

namespace ballast::rebalancer {

ObstacleText Describe(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::kStaticPod:
      return {"StaticPod", "static pod"};
    case Obstacle::kNoController:
      return {"NoController", "no controller would replace it"};
    case Obstacle::kDaemonSet:
      return {"DaemonSet", "belongs to a DaemonSet"};
    case Obstacle::kJob:
      return {"Job", "belongs to a Job"};
    case Obstacle::kOptedOut:
      return {"OptedOut", "annotated against eviction"};
    case Obstacle::kPriority:
      return {"Priority", "priority is too high"};
    case Obstacle::kStorage:
      return {"Storage", "protected by its storage"};
    case Obstacle::kFiltered:
      return {"Filtered", "outside the namespace or label filter"};
    case Obstacle::kTooYoung:
      return {"TooYoung", "started too recently"};
    case Obstacle::kUnmeasured:
      return {"Unmeasured", "no fresh usage sample"};
    case Obstacle::kTooSmall:
      return {"TooSmall", "uses too little to help"};
    case Obstacle::kLastReadyReplica:
      return {"LastReadyReplica", "last ready replica"};
    case Obstacle::kWorkloadChanging:
      return {"WorkloadChanging", "workload is scaling, rolling out or not all ready"};
    case Obstacle::kBackedOff:
      return {"BackedOff", "an earlier move of its workload failed"};
    case Obstacle::kUnjudgeable:
      return {"Unjudgeable", "has a scheduling constraint that cannot be judged"};
    case Obstacle::kNoLowNode:
      return {"NoLowNode", "no low node can take it"};
    case Obstacle::kNoHeadroom:
      return {"NoHeadroom", "would put any other node over its high line"};
    case Obstacle::kSchedulingRules:
      return {"SchedulingRules", "no node with headroom passes its scheduling rules"};
    case Obstacle::kUnsteerable:
      return {"Unsteerable", "soft taints cannot steer its replacement"};
    case Obstacle::kTaintLimit:
      return {"TaintLimit", "steering it would taint too many nodes"};
    case Obstacle::kMoveLimit:
      return {"MoveLimit", "a limit on moves is zero"};
  }
  return {};
}

}  // namespace ballast::rebalancer
