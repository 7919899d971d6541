#pragma once

#include "cluster/cluster_cache.h"
#include "controller/telemetry.h"
#include "kube/event_recorder.h"
#include "rebalancer/tracking.h"

namespace ballast::controller {

// Carries out moves through the Eviction API, keeps the ledger of them, and tells operators what
// came of each. Loop only.
class Evictor {
 public:
  // `on_refusal` follows each move that is taken back.
  Evictor(ClusterCache& cluster, Telemetry& telemetry, const rebalancer::Options& options,
          std::function<void()> on_refusal);

  void Evict(const rebalancer::Move& move);
  // Advances the ledger to what the cluster shows. Call it before each plan.
  void Track(const scheduling::NodeIndex& cluster, const rebalancer::Context& context);

  [[nodiscard]] const rebalancer::MoveLog& move_log() const { return move_log_; }
  [[nodiscard]] kube::EventRecorder& events() { return events_; }
  [[nodiscard]] bool idle() const { return calls_.empty(); }
  [[nodiscard]] int CountUnderWay() const;
  // Whether a move of this pod's workload is under way.
  [[nodiscard]] bool IsMoving(const Pod& pod) const;
  // Whether the pod replaces one that we evicted, and may still be warming up.
  [[nodiscard]] bool IsReplacement(const Pod& pod) const;

 private:
  void OnReply(const rebalancer::Move& move, const kube::Reply& reply);
  void TakeBack(const rebalancer::Move& move);
  void Report(const rebalancer::Outcome& outcome);

  ClusterCache& cluster_;
  Telemetry& telemetry_;
  const rebalancer::Options& options_;
  std::function<void()> on_refusal_;
  kube::EventRecorder events_;
  rebalancer::MoveLog move_log_;
  std::map<std::string, kube::Call> calls_;                   // By pod UID.
  std::vector<std::pair<Instant, rebalancer::Move>> doubts_;  // Evictions with no clear answer.
};

}  // namespace ballast::controller
